"""What the page and the API ask of the archive."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal

import msgspec

from worker.archive.excerpts import excerpt
from worker.archive.findings import MOST_COMMENTS, Addressed, Findings
from worker.archive.search import containing
from worker.archive.span import ALWAYS, Span
from worker.archive.tables import decode_comment, decode_comments, strong_sentences
from worker.archive.terms import terms
from worker.archive.versions import per_version
from worker.results import AlignmentRecord, ScoredSentence, Sentence, TopicsRecord

TERMS = 12
# The orders of the index. Without times, the latest are the most discussed.
SORTS = {
    "latest": "latest DESC, comments DESC, id",
    "comments": "comments DESC, id",
    "title": "folded, id",
}
_COLUMNS = """record, comments, revision, changes, erased, terms,
              (SELECT lists FROM counts WHERE article = id)"""

_Counted = Literal[
    "scope", "placed_by", "kind", "topic", "sentence", "pinned topic", "pinned sentence"
]


class Discussion:
    """One article and its comments.

    Long answers are fetched as one JSON value, since each row would wait for Python's global lock.
    """

    def __init__(
        self, db: sqlite3.Connection, row: tuple[bytes, int, int, int, int, int, bytes]
    ) -> None:
        self._db = db
        self.published, self.total, self.revision, self.changes, self.erased = row[:5]
        self.terms_revision, self._counts = row[5], msgspec.msgpack.decode(row[6])
        self.article = msgspec.json.decode(self.published, type=TopicsRecord)
        self.id = self.article.article_id
        self.found: Findings | None = None  # until `FindingsCache` attaches them

    @property
    def headline(self) -> str:
        return self.article.title or excerpt(self.article.sentences[0].text)

    def counts(self, kind: _Counted) -> Counter[Any]:
        """The length of each list of that kind, by its target. `Listing` says what each holds."""
        return Counter(dict(sorted(self._counts.get(kind, {}).items())))

    def count(self, span: Span) -> int:
        if span == ALWAYS:
            return self.total
        query = f"SELECT count(*) FROM comments WHERE article = ? AND {span.condition()}"
        return int(self._db.execute(query, [self.id]).fetchone()[0])

    def pinned(self, kind: Literal["topic", "sentence"], span: Span = ALWAYS) -> Counter[int]:
        """How many comments are pinned to each. A comment is pinned to one at most."""
        if span == ALWAYS:
            return self.counts("pinned topic" if kind == "topic" else "pinned sentence")
        query = f"""SELECT {kind}, count(*) FROM comments WHERE article = ? AND scope = 'passage'
                    AND {span.condition()} GROUP BY {kind}"""
        return Counter(self._pairs(query))

    def busiest_sentence(self) -> Sentence | None:
        counts = self.pinned("sentence")
        busiest = max(self.article.sentences, key=lambda sentence: counts[sentence.id])
        return busiest if counts[busiest.id] > 1 else None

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
        return decode_comment(row[0]) if row else None

    def latest(self, span: Span = ALWAYS) -> bytes:
        """Their records, as JSON Lines. Ties go by id, and not by the order of arrival."""
        return self._records(f"{span.condition()} ORDER BY time DESC, id LIMIT {MOST_COMMENTS}")

    def reports(self, span: Span) -> bytes:
        """The same for the comments that report an error."""
        linked = "SELECT comment FROM links WHERE (article, kind, target) = (?1, 'kind', 'error')"
        condition = f"number IN ({linked}) AND {span.condition()}"
        return self._records(f"{condition} ORDER BY time DESC, id LIMIT {MOST_COMMENTS}")

    def corrected_and_latest(self, most: int) -> list[AlignmentRecord]:
        """Every corrected comment, and the latest `most` of the others."""
        corrected = "placed_by IN ('editor', 'reviewer')"
        others = f"({corrected}) IS NOT TRUE ORDER BY time DESC, number DESC LIMIT {most}"
        return [*decode_comments(self._records(corrected)), *decode_comments(self._records(others))]

    def fellows(self, kind: Addressed, comment_id: str) -> list[str]:
        """The comments of the point or question that this one is in, or was in until removed."""
        query = """WITH RECURSIVE fellow(id) AS (SELECT :id UNION SELECT value FROM fellow
                   JOIN former_fellows ON address = :kind || '/' || fellow.id, json_each(ids))
                   SELECT id FROM fellow"""
        former = [id for (id,) in self._db.execute(query, {"kind": kind, "id": comment_id})]
        groups = self.found.groups(kind) if self.found else []
        for id in former:
            if own := next((ids for ids in groups if id in ids), None):
                return own
        # Points are formed anew as comments come, and may leave out the one in their address.
        if kind == "point" and self.found and (comment := self.record("id", comment_id)):
            return self.found.nearest_point(comment.text, self.article.language)
        return former[1:]

    def parent_text(self, comment: AlignmentRecord) -> str | None:
        """None if the parent is abusive, since this is shown without being asked for."""
        parent = self.record("id", comment.parent_id) if comment.parent_id else None
        return parent.text if parent and "abusive" not in parent.kinds else None

    def parent_excerpt(self, comment: AlignmentRecord) -> str | None:
        text = self.parent_text(comment)
        return text and excerpt(text)

    def times(self) -> list[tuple[float, int | str]]:
        """When each dated comment was written, in order, with its pinned topic or its scope."""
        query = """SELECT json_group_array(json_array(time, ifnull(topic, scope))) FROM (
                   SELECT time, topic, scope FROM comments WHERE article = ? AND is_dated
                   ORDER BY time)"""
        (times,) = self._db.execute(query, [self.id]).fetchone()
        return msgspec.json.decode(times, type=list[tuple[float, int | str]])

    def missed_terms(self) -> list[tuple[str, int]]:
        """The commonest words that unmatched comments share and the article lacks, with counts."""
        known = _own_terms(self)
        query = """SELECT target, count(*) AS n FROM links WHERE article = ? AND kind = 'term'
                   GROUP BY target HAVING n > 1 ORDER BY n DESC, target LIMIT ?"""
        shared = self._pairs(query, TERMS + len(known))
        missed = sorted(shared.keys() - known, key=lambda stem: (-shared[stem], stem))[:TERMS]
        spellings = self._spellings(missed) if missed else {}
        return [(spellings[stem], shared[stem]) for stem in missed]

    def _pairs(self, query: str, *values: object) -> dict[Any, Any]:
        """A query's two columns, as keys and values. Its first parameter is the article's id."""
        whole = f"WITH pair(a, b) AS ({query}) SELECT json_group_array(json_array(a, b)) FROM pair"
        return dict(msgspec.json.decode(self._db.execute(whole, [self.id, *values]).fetchone()[0]))

    def _records(self, clauses: str) -> bytes:
        """They are chosen by number, or the sorting would hold them all once more."""
        query = f"""SELECT CAST(group_concat(record, char(10)) AS BLOB) FROM comments
                    WHERE number IN (SELECT number FROM comments WHERE article = ? AND {clauses})"""
        return self._db.execute(query, [self.id]).fetchone()[0] or b""

    def _spellings(self, stems: list[str]) -> dict[str, str]:
        """The commonest of each, and of equals one in lower case."""
        query = """SELECT value, (
                   SELECT word FROM links WHERE article = ? AND kind = 'term' AND target = value
                   GROUP BY word ORDER BY count(*) DESC, word DESC LIMIT 1) FROM json_each(?)"""
        return self._pairs(query, msgspec.json.encode(stems).decode())


@per_version
def _own_terms(discussion: Discussion) -> frozenset[str]:
    article = discussion.article
    texts = [article.title, *(sentence.text for sentence in article.sentences)]
    return frozenset(terms("\n".join(texts), article.language))


def find(db: sqlite3.Connection, article_id: str) -> Discussion | None:
    query = f"SELECT {_COLUMNS} FROM articles WHERE id = ?"
    row = db.execute(query, [article_id]).fetchone()
    return Discussion(db, row) if row else None


def discussions(
    db: sqlite3.Connection, offset: int = 0, limit: int = -1, search: str = "", sort: str = "latest"
) -> Iterator[Discussion]:
    condition, words = containing(search)
    query = f"""SELECT {_COLUMNS} FROM articles WHERE {condition}
                ORDER BY {SORTS[sort]} LIMIT ? OFFSET ?"""
    return (Discussion(db, row) for row in db.execute(query, [*words, limit, offset]))


def totals(db: sqlite3.Connection, search: str = "") -> tuple[int, int]:
    """How many articles there are, and comments on them."""
    condition, words = containing(search)
    query = f"SELECT count(*), total(comments) FROM articles WHERE {condition}"
    articles, comments = db.execute(query, words).fetchone()
    return articles, int(comments)


def count_orphans(db: sqlite3.Connection) -> int:
    """Comments on no known article."""
    return int(db.execute("SELECT count(*) FROM comments").fetchone()[0]) - totals(db)[1]
