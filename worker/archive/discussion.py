"""What the page and the API ask of the archive."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal

import msgspec

from worker.archive.archive import NO_TIME, strong_sentences
from worker.archive.search import containing
from worker.archive.terms import terms
from worker.archive.themes import ThemesAndQuestions
from worker.results import AlignmentRecord, ScoredSentence, Sentence, TopicsRecord

TERMS = 12
_EXCERPT = 90  # characters
# The orders of the index. Without times, the latest are the most discussed.
SORTS = {
    "latest": "latest DESC, comments DESC, id",
    "comments": "comments DESC, id",
    "title": "folded, id",
}


class Discussion:
    """One article and its comments."""

    def __init__(self, db: sqlite3.Connection, record: bytes, comments: int, revision: int) -> None:
        self._db = db
        self.article = msgspec.msgpack.decode(record, type=TopicsRecord)
        self.id = self.article.article_id
        self.total = comments
        self.revision = revision

    @property
    def headline(self) -> str:
        return self.article.title or excerpt(self.article.sentences[0].text)

    def scopes(self) -> Counter[str]:
        """How many comments are on a `passage`, on the `story` and on `none`: `total` in all."""
        query = "SELECT scope, count(*) FROM comments WHERE article = ? GROUP BY scope"
        return Counter(dict(self._db.execute(query, [self.id])))

    def pinned(self, kind: Literal["topic", "sentence"]) -> Counter[int]:
        """How many comments are pinned to each. A comment is pinned to one at most."""
        query = f"""SELECT {kind}, count(*) FROM comments WHERE article = ? AND scope = 'passage'
                    GROUP BY {kind}"""
        return Counter(dict(self._db.execute(query, [self.id])))

    def placed_by(self) -> Counter[str]:
        """How many comments an `editor` has corrected, and how many those `examples` moved."""
        query = """SELECT placed_by, count(*) FROM comments
                   WHERE article = ? AND placed_by IS NOT NULL GROUP BY placed_by"""
        return Counter(dict(self._db.execute(query, [self.id])))

    def counts(self, kind: Literal["topic", "sentence"]) -> Counter[int]:
        """How many comments name each, in any of their three places."""
        query = "SELECT target, count(*) FROM links WHERE article = ? AND kind = ? GROUP BY target"
        return Counter(dict(self._db.execute(query, [self.id, kind])))

    def busiest_sentence(self) -> Sentence | None:
        counts = self.pinned("sentence")
        busiest = max(self.article.sentences, key=lambda sentence: counts[sentence.id])
        return busiest if counts[busiest.id] else None

    def comment(self, number: int) -> dict[str, Any]:
        """As the API gives it."""
        comment = self.record("number", number)
        assert comment
        return self.shown(comment, strong_sentences(comment))

    def shown(self, comment: AlignmentRecord, sentences: list[ScoredSentence]) -> dict[str, Any]:
        shown: dict[str, Any] = msgspec.to_builtins(comment)
        for field in ("schema", "article_version", "model"):
            del shown[field]
        shown["sentences"] = [{"id": s.id, "score": s.score} for s in sentences]
        return shown | {"parent_excerpt": self.parent_excerpt(comment)}

    def record(self, column: Literal["number", "id"], key: int | str) -> AlignmentRecord | None:
        query = f"SELECT record FROM comments WHERE {column} = ? AND +article = ?"
        row = self._db.execute(query, [key, self.id]).fetchone()
        return msgspec.msgpack.decode(row[0], type=AlignmentRecord) if row else None

    def corrected_and_latest(self, most: int) -> list[bytes]:
        """The records of every corrected comment, and of the latest `most` of the others."""
        corrected = "SELECT record FROM comments WHERE article = ? AND placed_by = 'editor'"
        others = """SELECT record FROM comments WHERE article = ? AND placed_by IS NOT 'editor'
                    ORDER BY time DESC, number DESC LIMIT ?"""
        rows = *self._db.execute(corrected, [self.id]), *self._db.execute(others, [self.id, most])
        return [record for (record,) in rows]

    def parent_text(self, comment: AlignmentRecord) -> str | None:
        parent = self.record("id", comment.parent_id) if comment.parent_id else None
        return parent.text if parent else None

    def parent_excerpt(self, comment: AlignmentRecord) -> str | None:
        text = self.parent_text(comment)
        return text and excerpt(text)

    def themes_and_questions(self) -> ThemesAndQuestions | None:
        """None until `ThemeCache` has found them."""
        query = "SELECT record FROM themes WHERE article = ? AND record IS NOT NULL"
        row = self._db.execute(query, [self.id]).fetchone()
        return msgspec.msgpack.decode(row[0], type=ThemesAndQuestions) if row else None

    def times(self) -> list[tuple[float, int | str]]:
        """When each dated comment was written, in order, with its pinned topic or its scope."""
        query = """SELECT time, coalesce(topic, scope) FROM comments WHERE article = ? AND time > ?
                   ORDER BY time"""
        return self._db.execute(query, [self.id, NO_TIME]).fetchall()

    def missed_terms(self) -> list[tuple[str, int]]:
        """The commonest words that unmatched comments share and the article lacks, with counts."""
        texts = [self.article.title, *(sentence.text for sentence in self.article.sentences)]
        known = terms("\n".join(texts), self.article.language)
        query = """SELECT target, count(*) AS n FROM links WHERE article = ? AND kind = 'term'
                   GROUP BY target HAVING n > 1 ORDER BY n DESC, target LIMIT ?"""
        shared = self._db.execute(query, [self.id, TERMS + len(known)]).fetchall()
        missed = [(stem, count) for stem, count in shared if stem not in known]
        return [(self._spelling(stem), count) for stem, count in missed[:TERMS]]

    def _spelling(self, stem: str) -> str:
        """The commonest, and of equals one in lower case."""
        query = """SELECT word FROM links WHERE article = ? AND kind = 'term' AND target = ?
                   GROUP BY word ORDER BY count(*) DESC, word DESC LIMIT 1"""
        return str(self._db.execute(query, [self.id, stem]).fetchone()[0])


def find(db: sqlite3.Connection, article_id: str) -> Discussion | None:
    query = "SELECT record, comments, revision FROM articles WHERE id = ?"
    row = db.execute(query, [article_id]).fetchone()
    return Discussion(db, *row) if row else None


def discussions(
    db: sqlite3.Connection, offset: int = 0, limit: int = -1, search: str = "", sort: str = "latest"
) -> Iterator[Discussion]:
    condition, words = containing(search)
    query = f"""SELECT record, comments, revision FROM articles WHERE {condition}
                ORDER BY {SORTS[sort]} LIMIT ? OFFSET ?"""
    return (Discussion(db, *row) for row in db.execute(query, [*words, limit, offset]))


def totals(db: sqlite3.Connection, search: str = "") -> tuple[int, int]:
    """How many articles there are, and comments on them."""
    condition, words = containing(search)
    query = f"SELECT count(*), total(comments) FROM articles WHERE {condition}"
    articles, comments = db.execute(query, words).fetchone()
    return articles, int(comments)


def count_orphans(db: sqlite3.Connection) -> int:
    """Comments on no known article."""
    return int(db.execute("SELECT count(*) FROM comments").fetchone()[0]) - totals(db)[1]


def excerpt(text: str) -> str:
    line = " ".join(text.split())
    if len(line) <= _EXCERPT:
        return line
    cut = line.rfind(" ", _EXCERPT // 2, _EXCERPT)
    return line[: cut if cut > 0 else _EXCERPT] + "…"
