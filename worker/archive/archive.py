"""The last result for every article and comment, indexed for the page.

It lives in a temporary SQLite file, so memory does not grow with it. SQLite unlinks that file as
it opens it, so no text outlives the process.
"""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec

from worker.archive.search import address_key, fold
from worker.archive.terms import terms
from worker.results import AlignmentRecord, Removal, Result, ScoredSentence, TopicsRecord

_TABLES = """
PRAGMA temp_store = FILE;
PRAGMA journal_mode = OFF;  -- a failed write ends the process, and the file with it
PRAGMA cache_size = -16000;
PRAGMA secure_delete = ON;

-- `folded` is the text that a search looks in.
CREATE TABLE articles (
    id TEXT PRIMARY KEY, language TEXT, revision INT, comments INT, latest REAL, folded TEXT,
    url TEXT, record BLOB
);
CREATE INDEX articles_by_url ON articles (url);
CREATE INDEX articles_in_order ON articles (latest DESC, comments DESC, id);

-- `time` is infinitely early where there is none. `scope` is passage, story or none.
-- `sentence`, its `topic` and `score` are null unless the comment is pinned.
-- `placed_by` is editor for a corrected comment, examples for one that they moved, and else null.
CREATE TABLE comments (
    number INTEGER PRIMARY KEY, id TEXT UNIQUE, article TEXT, parent TEXT, time REAL,
    scope TEXT, sentence INT, topic INT, score REAL, placed_by TEXT, folded TEXT, record BLOB
);
CREATE INDEX comments_in_order ON comments (article, time, scope, topic);
CREATE INDEX comments_by_place ON comments (article, scope, sentence, topic, score, time, id);
CREATE INDEX comments_by_placer ON comments (article, placed_by, time) WHERE placed_by IS NOT NULL;

-- Themes and questions, as found at `time` among that many `comments`. They are readers' words,
-- so the row goes as soon as the article or any of its comments is changed or removed.
CREATE TABLE themes (article TEXT PRIMARY KEY, comments INT, time REAL, record BLOB);

-- Everything that a comment names, pinned or not: a `kind` is topic, sentence or term.
CREATE TABLE links (
    article TEXT, kind TEXT, target, score REAL, comment INT, word TEXT,
    PRIMARY KEY (article, kind, target, score DESC, comment)
) WITHOUT ROWID;
"""
_LINK = "INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?, ?, ?)"
_Link = tuple[str, str, int | str, float, int | None, str | None]
NO_TIME = float("-inf")


class Archive:
    """One thread may write while others read."""

    def __init__(self, *, links: bool = True) -> None:
        """`links` are slow to build, and only the API reads them."""
        self._has_links = links
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(_TABLES)
        self._lock = threading.Lock()
        self.revision = 0  # grows with every change

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """The tables, which stay as they are meanwhile."""
        with self._lock:
            yield self._db

    def apply(self, results: Iterable[Result]) -> None:
        with self._lock, self._db:
            self.revision += 1
            touched: set[str] = set()
            for result in results:
                match result:
                    case AlignmentRecord():
                        touched.update(self._put_comment(result))
                    case TopicsRecord():
                        self._put_article(result)
                        touched.add(result.article_id)
                    case Removal(comment_id=str(comment_id)):
                        touched.update(self._remove_comment(comment_id)[1])
                    case Removal(article_id=article_id):
                        self._forget_terms(article_id)
                        self._forget_themes(article_id)
                        self._db.execute("DELETE FROM articles WHERE id = ?", [article_id])
            self._db.executemany(
                """UPDATE articles SET revision = :revision,
                   comments = (SELECT count(*) FROM comments WHERE article = :id),
                   latest = (SELECT max(time) FROM comments WHERE article = :id) WHERE id = :id""",
                [{"revision": self.revision, "id": article_id} for article_id in touched],
            )

    def clear(self) -> None:
        with self._lock, self._db:
            self.revision += 1
            for table in ("articles", "comments", "links", "themes"):
                self._db.execute(f"DELETE FROM {table}")

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _put_article(self, article: TopicsRecord) -> None:
        if self._has_links and self._language(article.article_id) != article.language:
            self._forget_terms(article.article_id)
            query = "SELECT number, record FROM comments WHERE article = ? AND scope = 'none'"
            for number, record in self._db.execute(query, [article.article_id]):
                comment = msgspec.msgpack.decode(record, type=AlignmentRecord)
                self._db.executemany(_LINK, _term_links(number, comment, article.language))
        self._forget_themes(article.article_id)
        title = fold(article.title or article.sentences[0].text)
        url = address_key(article.url) if article.url else None
        self._db.execute(
            "REPLACE INTO articles (id, language, folded, url, record) VALUES (?, ?, ?, ?, ?)",
            [article.article_id, article.language, title, url, msgspec.msgpack.encode(article)],
        )

    def _forget_themes(self, article_id: str | None) -> None:
        self._db.execute("DELETE FROM themes WHERE article = ?", [article_id])

    def _forget_terms(self, article_id: str | None) -> None:
        self._db.execute("DELETE FROM links WHERE article = ? AND kind = 'term'", [article_id])

    def _put_comment(self, comment: AlignmentRecord) -> list[str]:
        """Returns the articles that change. An edited comment keeps its number."""
        number, touched = self._remove_comment(comment.comment_id)
        time = comment.created_at.timestamp() if comment.created_at else NO_TIME
        heading = number, comment.comment_id, comment.article_id, comment.parent_id, time
        place = *_place(comment), _placed_by(comment)
        number = self._db.execute(
            "INSERT INTO comments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [*heading, *place, fold(comment.text), msgspec.msgpack.encode(comment)],
        ).lastrowid
        self._db.executemany(_LINK, self._links(number, comment))
        return [*touched, comment.article_id]

    def _remove_comment(self, comment_id: str) -> tuple[int | None, list[str]]:
        """Returns the number that it had, and the articles that change."""
        query = "SELECT number, record FROM comments WHERE id = ?"
        if not (row := self._db.execute(query, [comment_id]).fetchone()):
            return None, []
        number, old = row[0], msgspec.msgpack.decode(row[1], type=AlignmentRecord)
        # Working the links out again is cheaper than keeping an index of them by comment.
        self._db.executemany(
            "DELETE FROM links WHERE (article, kind, target, score, comment) = (?, ?, ?, ?, ?)",
            [link[:-1] for link in self._links(number, old)],
        )
        self._db.execute("DELETE FROM comments WHERE number = ?", [number])
        self._forget_themes(old.article_id)
        return number, [old.article_id]

    def _links(self, number: int | None, comment: AlignmentRecord) -> list[_Link]:
        if not self._has_links:
            return []
        if comment.topics:
            named = ("topic", comment.topics), ("sentence", strong_sentences(comment))
            return [
                (comment.article_id, kind, match.id, match.score, number, None)
                for kind, matches in named
                for match in matches
            ]
        language = self._language(comment.article_id)
        return [] if language is None else _term_links(number, comment, language)

    def _language(self, article_id: str) -> str | None:
        query = "SELECT language FROM articles WHERE id = ?"
        row = self._db.execute(query, [article_id]).fetchone()
        return str(row[0]) if row else None


def strong_sentences(comment: AlignmentRecord) -> list[ScoredSentence]:
    """A result may name three sentences however poor the last two. The API leaves those out."""
    return [s for s in comment.sentences if s.score >= comment.sentences[0].score / 4]


def _place(comment: AlignmentRecord) -> tuple[str, int | None, int | None, float | None]:
    """Its scope, and for a pinned comment the sentence, the topic and how sure that is."""
    if comment.scope == "passage" and comment.sentences:
        first = comment.sentences[0]
        return "passage", first.id, first.topic, comment.passage_confidence or first.score
    return "story" if comment.topics else "none", None, None, None


def _placed_by(comment: AlignmentRecord) -> str | None:
    if comment.via == "editor" or comment.set_aside:
        return "editor"
    return "examples" if comment.moved else None


def _term_links(number: int | None, comment: AlignmentRecord, language: str) -> list[_Link]:
    """A comment is read in its article's language, so it has terms only while that is here."""
    found = terms(comment.text, language)
    return [(comment.article_id, "term", stem, 0, number, word) for stem, word in found.items()]
