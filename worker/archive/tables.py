"""The archive's tables, and how a result changes them.

A data folder keeps these tables, so a change to them, or to `fold`, needs a new format of folder.
"""

import math
import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping

import msgspec

from worker.archive.search import address_key, fold
from worker.archive.terms import terms
from worker.results import AlignmentRecord, Removal, Result, ScoredSentence, TopicsRecord, to_json

TABLES = """
-- The number of changes so far.
CREATE TABLE revision AS SELECT 0 AS number;

-- `revision` is that of the last change to the article or a comment, and `changes` counts those.
-- `erased` is the revision at which words were last replaced or removed.
-- `folded` is the text that a search looks in, and `record` is the published JSON.
CREATE TABLE articles (
    id TEXT PRIMARY KEY, language TEXT, revision INT, changes INT DEFAULT 0, erased INT,
    comments INT, latest REAL, folded TEXT, url TEXT, record BLOB
);
CREATE INDEX articles_by_url ON articles (url);
CREATE INDEX articles_in_order ON articles (latest DESC, comments DESC, id, folded);

-- Unless a comment `is_dated`, its `time` is when it was received, or else infinitely early.
-- `scope` is passage, story or none. `sentence`, its `topic` and `score` are null unless it is
-- pinned. `placed_by` is editor or reviewer if it is corrected, or examples if they moved it.
-- `links` lists its rows of that table, which another version's stemmer might not find again.
CREATE TABLE comments (
    number INTEGER PRIMARY KEY, id TEXT UNIQUE, article TEXT, parent TEXT, time REAL, is_dated INT,
    scope TEXT, sentence INT, topic INT, score REAL, placed_by TEXT, folded TEXT, links TEXT,
    record BLOB
);
CREATE INDEX comments_in_order ON comments (article, time, is_dated, scope, sentence, topic);
CREATE INDEX comments_by_place ON comments (article, scope, sentence, topic, score, time, id);
CREATE INDEX comments_by_placer ON comments (article, placed_by, time) WHERE placed_by IS NOT NULL;
CREATE INDEX comments_by_parent ON comments (parent) WHERE parent IS NOT NULL;

-- How many comments are in each place, which would take long to count in a busy article.
-- `sentence` and `topic` are -1 for those that are not pinned.
CREATE TABLE places (
    article TEXT, scope TEXT, sentence INT, topic INT, comments INT,
    PRIMARY KEY (article, scope, sentence, topic)
) WITHOUT ROWID;

-- Everything that a comment names, pinned or not: a `kind` is topic, sentence, term or kind.
CREATE TABLE links (
    article TEXT, kind TEXT, target, score REAL, comment INT, word TEXT,
    PRIMARY KEY (article, kind, target, score DESC, comment)
) WITHOUT ROWID;

-- A point or a question is known by the id of any of its comments. When one is removed, this keeps
-- the ids of the others, under an address such as point/ID.
CREATE TABLE former_fellows (address TEXT PRIMARY KEY, ids TEXT);

CREATE TRIGGER comment_added AFTER INSERT ON comments BEGIN
    INSERT INTO places
    VALUES (new.article, new.scope, ifnull(new.sentence, -1), ifnull(new.topic, -1), 1)
    ON CONFLICT DO UPDATE SET comments = comments + 1;
    INSERT OR IGNORE INTO links
    SELECT new.article, json_extract(value, '$[0]'), json_extract(value, '$[1]'),
           json_extract(value, '$[2]'), new.number, json_extract(value, '$[3]')
    FROM json_each(new.links);
END;
CREATE TRIGGER comment_removed AFTER DELETE ON comments BEGIN
    UPDATE places SET comments = comments - 1 WHERE (article, scope, sentence, topic)
        = (old.article, old.scope, ifnull(old.sentence, -1), ifnull(old.topic, -1));
    DELETE FROM links WHERE (article, kind, target, score, comment) IN (
        SELECT article, kind, target, score, comment FROM json_each(old.links) CROSS JOIN links
        WHERE (article, kind, target, score, comment) = (
            old.article, json_extract(value, '$[0]'), json_extract(value, '$[1]'),
            json_extract(value, '$[2]'), old.number
        )
    );
END;
"""
NO_TIME = float("-inf")

decode_comment = msgspec.json.Decoder(AlignmentRecord).decode


class Tables:
    """Writes in the transaction of the connection's owner, who commits."""

    def __init__(
        self, db: sqlite3.Connection, fellows: Mapping[str, list[str]], *, links: bool = True
    ) -> None:
        """`fellows` has the comments of each point and question that has been shown."""
        self._db, self._fellows, self._has_links = db, fellows, links
        self._changes = Counter[str]()  # by article
        self._erased: set[str] = set()
        self._received = self._time = NO_TIME  # of the last comment with no date

    def apply(self, results: Iterable[Result], received: Mapping[str, float]) -> None:
        """`received` has the time at which each comment came, by its id, if that is known."""
        self._changes, self._erased = Counter(), set()
        self._db.execute("UPDATE revision SET number = number + 1")
        for result in results:
            match result:
                case AlignmentRecord():
                    self._put_comment(result, received.get(result.comment_id))
                case TopicsRecord():
                    self._put_article(result)
                case Removal(comment_id=str(comment_id)):
                    self._remove_comment(comment_id)
                case Removal(article_id=article_id):
                    self._db.execute("DELETE FROM articles WHERE id = ?", [article_id])
        self._db.executemany(
            """UPDATE articles SET revision = number, changes = changes + :changes,
               erased = iif(:erased, number, erased),
               comments = (SELECT total(comments) FROM places WHERE article = :id),
               latest = (SELECT max(time) FROM comments WHERE article = :id)
               FROM revision WHERE id = :id""",
            [
                {"id": id, "changes": changes, "erased": id in self._erased}
                for id, changes in self._changes.items()
            ],
        )

    def language(self, article_id: str) -> str | None:
        query = "SELECT CAST(language AS BLOB) FROM articles WHERE id = ?"
        row = self._db.execute(query, [article_id]).fetchone()
        return row[0].decode() if row else None

    def _put_article(self, article: TopicsRecord) -> None:
        title = fold(article.title or article.sentences[0].text)
        url = address_key(article.url) if article.url else None
        self._db.execute(
            "REPLACE INTO articles (id, language, folded, url, record) VALUES (?, ?, ?, ?, ?)",
            [article.article_id, article.language, title, url, to_json(article)],
        )
        self._changes[article.article_id] += 1
        self._erased.add(article.article_id)

    def _put_comment(self, comment: AlignmentRecord, received: float | None) -> None:
        """An edited comment keeps its number, and its time if it has no date."""
        number, time = self._delete(comment.comment_id, comment) or (None, None)
        if comment.created_at:
            time = comment.created_at.timestamp()
        elif time is None:
            time = NO_TIME if received is None else self._in_turn(received)
        heading = number, comment.comment_id, comment.article_id, comment.parent_id
        place = *_place(comment), _placed_by(comment)
        content = fold(comment.text), to_json(self._links(comment)).decode(), to_json(comment)
        self._db.execute(
            "INSERT INTO comments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [*heading, time, bool(comment.created_at), *place, *content],
        )
        self._changes[comment.article_id] += 1

    def _in_turn(self, received: float) -> float:
        """Of the comments that were received at one moment, the last is the newest."""
        is_tied, self._received = received == self._received, received
        self._time = math.nextafter(self._time, math.inf) if is_tied else received
        return self._time

    def _remove_comment(self, comment_id: str) -> None:
        if self._delete(comment_id, None):
            for address in (f"point/{comment_id}", f"question/{comment_id}"):
                if ids := self._fellows.get(address):
                    row = address, to_json(ids).decode()
                    self._db.execute("REPLACE INTO former_fellows VALUES (?, ?)", row)

    def _delete(self, comment_id: str, heir: AlignmentRecord | None) -> tuple[int, float] | None:
        """Returns the number and the time that it had."""
        query = "SELECT number, time, record FROM comments WHERE id = ?"
        if not (row := self._db.execute(query, [comment_id]).fetchone()):
            return None
        self._db.execute("DELETE FROM comments WHERE number = ?", [row[0]])
        old = decode_comment(row[2])
        self._changes[old.article_id] += 1
        if not heir or _quotable(heir) != _quotable(old):
            self._erased.add(old.article_id)
        return row[0], row[1]

    def _links(self, comment: AlignmentRecord) -> list[tuple[object, ...]]:
        """Each has a kind, a target and a score, and a term has its spelling too."""
        kinds: list[tuple[object, ...]] = [("kind", kind, 0) for kind in comment.kinds]
        if not self._has_links:
            return kinds
        if comment.topics:
            named = ("topic", comment.topics), ("sentence", strong_sentences(comment))
            return kinds + [(kind, m.id, m.score) for kind, matches in named for m in matches]
        # A comment is read in its article's language, so it has terms only once that has come.
        language = self.language(comment.article_id)
        found = terms(comment.text, language) if language else {}
        return kinds + [("term", stem, 0, word) for stem, word in found.items()]


def strong_sentences(comment: AlignmentRecord) -> list[ScoredSentence]:
    """A result may name three sentences however poor the last two. The API leaves those out."""
    return [s for s in comment.sentences if s.score >= comment.sentences[0].score / 4]


def _quotable(comment: AlignmentRecord) -> tuple[object, ...]:
    """If any of this changes, the brief must stop quoting the comment as it did, at once."""
    given = comment.kinds_by and comment.kinds, comment.point_by, comment.point, comment.resolved
    return comment.article_id, comment.text, *given


def _place(comment: AlignmentRecord) -> tuple[str, int | None, int | None, float | None]:
    """Its scope, and for a pinned comment the sentence, the topic and how sure that is."""
    if comment.scope == "passage" and comment.sentences:
        first = comment.sentences[0]
        return "passage", first.id, first.topic, comment.passage_confidence or first.score
    return "story" if comment.topics else "none", None, None, None


def _placed_by(comment: AlignmentRecord) -> str | None:
    if comment.via == "editor" or comment.set_aside:
        return "editor"
    if comment.via == "reviewer":
        return "reviewer"
    return "examples" if comment.moved else None
