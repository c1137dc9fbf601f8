"""The archive's tables, and how a result changes them.

A data folder keeps these tables, so a change to them, or to `fold`, needs a new format of folder.
"""

import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import msgspec

from worker.archive.search import address_key, fold
from worker.archive.terms import terms
from worker.results import AlignmentRecord, Removal, Result, ScoredSentence, TopicsRecord, to_json

TABLES = """
-- The number of changes so far.
CREATE TABLE revision AS SELECT 0 AS number;

-- `revision` is that of the last change to the article or a comment, and `changes` counts those.
-- `erased` is the revision at which words were last replaced or removed, and `terms` is that of
-- the last change to the article or an unmatched comment.
-- `folded` is the text that a search looks in, and `record` is the published JSON.
CREATE TABLE articles (
    id TEXT PRIMARY KEY, language TEXT, revision INT, changes INT DEFAULT 0, erased INT, terms INT,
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

-- How many comments are in each of an article's lists. A busy one would take long to count.
-- `lists` is MessagePack, such as {"scope": {"story": 2}, "topic": {0: 2, 3: 1}}.
CREATE TABLE counts (article TEXT PRIMARY KEY, lists BLOB) WITHOUT ROWID;

-- Everything that a comment names, pinned or not: a `kind` is topic, sentence, term or kind.
-- They are in order of arrival, and not of score, so that a walk over an article writes few pages.
CREATE TABLE links (
    article TEXT, kind TEXT, target, score REAL, comment INT, word TEXT,
    PRIMARY KEY (article, kind, target, comment)
) WITHOUT ROWID;

-- A point or a question is known by the id of any of its comments. When one is removed, this keeps
-- the ids of the others, under an address such as point/ID.
CREATE TABLE IF NOT EXISTS former_fellows (address TEXT PRIMARY KEY, ids TEXT);

CREATE TRIGGER comment_added AFTER INSERT ON comments BEGIN
    INSERT OR IGNORE INTO links
    SELECT new.article, json_extract(value, '$[0]'), json_extract(value, '$[1]'),
           json_extract(value, '$[2]'), new.number, json_extract(value, '$[3]')
    FROM json_each(new.links);
END;
CREATE TRIGGER comment_removed AFTER DELETE ON comments BEGIN
    DELETE FROM links WHERE (article, kind, target, comment) IN (
        SELECT article, kind, target, comment FROM json_each(old.links) CROSS JOIN links
        WHERE (article, kind, target, comment)
            = (old.article, json_extract(value, '$[0]'), json_extract(value, '$[1]'), old.number)
    );
END;
"""
NO_TIME = float("-inf")

_decoder = msgspec.json.Decoder(AlignmentRecord)
decode_comment, decode_comments = _decoder.decode, _decoder.decode_lines


@dataclass
class _Change:
    """What some results have done to one article and its comments."""

    results: int = 0
    erased: bool = False
    terms: bool = False
    counts: Counter[tuple[str, int | str]] = field(default_factory=Counter)  # to be added


class Tables:
    """Writes in the transaction of the connection's owner, who commits."""

    def __init__(
        self, db: sqlite3.Connection, fellows: Mapping[str, list[str]], *, links: bool = True
    ) -> None:
        """`fellows` has the comments of each point and question that has been shown."""
        self._db, self._fellows, self._has_links = db, fellows, links
        self._changes = defaultdict[str, _Change](_Change)  # by article
        self._received = self._time = NO_TIME  # of the last comment with no date

    def apply(self, results: Iterable[Result], received: Mapping[str, float]) -> None:
        """`received` has the time at which each comment came, by its id, if that is known."""
        self._changes.clear()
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
        for article_id, change in self._changes.items():
            total = self._add_counts(article_id, change.counts)
            self._db.execute(
                """UPDATE articles SET revision = number, changes = changes + ?, comments = ?,
                   erased = iif(?, number, erased), terms = iif(?, number, terms),
                   latest = (SELECT max(time) FROM comments WHERE article = articles.id)
                   FROM revision WHERE id = ?""",
                [change.results, total, change.erased, change.terms, article_id],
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
        change = self._changes[article.article_id]
        change.results, change.erased, change.terms = change.results + 1, True, True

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
        self._count(comment, 1)

    def _count(self, comment: AlignmentRecord, step: int) -> None:
        change = self._changes[comment.article_id]
        change.results += 1
        change.terms |= not comment.topics
        for each in _lists(comment):
            change.counts[each] += step

    def _add_counts(self, article_id: str, added: Counter[tuple[str, int | str]]) -> int:
        """Returns how many comments the article now has."""
        query = "SELECT lists FROM counts WHERE article = ?"
        row = self._db.execute(query, [article_id]).fetchone()
        lists = defaultdict(dict, msgspec.msgpack.decode(row[0]) if row else {})
        for (kind, target), step in added.items():
            if count := lists[kind].pop(target, 0) + step:
                lists[kind][target] = count
        row = article_id, msgspec.msgpack.encode(lists)
        self._db.execute("REPLACE INTO counts VALUES (?, ?)", row)
        return sum(lists["scope"].values())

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
        self._count(old := decode_comment(row[2]), -1)
        self._changes[old.article_id].erased |= not heir or _quotable(heir) != _quotable(old)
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


def _lists(comment: AlignmentRecord) -> set[tuple[str, int | str]]:
    """The counted lists that it is in, each with a kind and a target."""
    scope, sentence, topic, _ = _place(comment)
    named = strong_sentences(comment) if comment.topics else []
    lists = [
        ("scope", scope),
        ("pinned sentence", sentence),
        ("pinned topic", topic),
        ("placed_by", _placed_by(comment)),
        *(("kind", kind) for kind in comment.kinds),
        *(("topic", each.id) for each in comment.topics),
        *(("sentence", each.id) for each in named),
    ]
    return {(kind, target) for kind, target in lists if target is not None}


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
