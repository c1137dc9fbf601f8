"""The lists of an article's comments: which are in each, in what order, and cursors into it."""

import base64
import sqlite3
from typing import Any, Literal, NamedTuple

import msgspec
import orjson

from models.text.words.language import language
from worker.archive.discussion import Discussion
from worker.archive.search import containing
from worker.archive.tables import NO_TIME

GROUPS = "point", "theme", "question", "error"  # the lists that need the article's findings

# Ties go by id, which unlike the order of arrival is the same however the results were read.
# The shorter id comes first, so that 9 is before 10.
_ORDER = "ORDER BY rank DESC, length(id), id"
_LINKED = (
    "links JOIN comments ON number = comment WHERE links.article = ? AND kind = ? AND target = ?"
)

Place = tuple[float, str]  # a comment's rank in a list, and its id


def write_cursor(place: Place) -> str:
    return base64.urlsafe_b64encode(msgspec.msgpack.encode(place)).decode().rstrip("=")


def read_cursor(cursor: str) -> Place:
    """An empty one is the start of any list. Raises ValueError if it is not one."""
    if not cursor:
        return float("inf"), ""
    try:
        return msgspec.msgpack.decode(base64.urlsafe_b64decode(cursor + "=="), type=Place)
    except msgspec.DecodeError as error:
        raise ValueError(cursor) from error


class CommentFilter(NamedTuple):
    """Names one list. `Listing._selection` has the kinds."""

    kind: str
    target: int | str | None = None


class _Selection(NamedTuple):
    rank: str  # an SQL expression: the highest comes first
    rows: str  # what follows FROM
    values: list[Any]


class Listing:
    def __init__(
        self,
        db: sqlite3.Connection,
        discussion: Discussion,
        comment_filter: CommentFilter,
        matches: str | None = None,
    ) -> None:
        """A long search has found its `matches` in earlier reads. They are numbers, as JSON."""
        self._db, self._discussion, self._filter = db, discussion, comment_filter
        self._matches = matches
        self._rank, rows, self._values = self._selection()
        self._rows = f"(SELECT number, comments.id AS id, {self._rank} AS rank FROM {rows})"
        if comment_filter.kind == "search" and (comment_filter.target or matches):
            # The rows are chosen only once. The table goes when the read's transaction ends.
            db.execute("DROP TABLE IF EXISTS temp.found")
            db.execute(f"CREATE TEMP TABLE found AS SELECT * FROM {self._rows}", self._values)
            self._rows, self._values = "temp.found", []

    def count(self) -> int:
        return self._count("TRUE")

    def numbers(self, offset: int = 0, limit: int = -1) -> list[int]:
        return [number for (number,) in self._window("number", offset, limit)]

    def drop_outdated(self, numbers: list[int]) -> bool:
        """Leave out any of these `matches` that has since lost the words. True if one has.

        Only a page is checked, since checking all would be the long read that `matches` avoids.
        """
        if not self._matches:
            return False
        condition, words = containing(str(self._filter.target))
        query = f"""SELECT number FROM json_each(?) CROSS JOIN comments ON number = value
                    WHERE NOT ({condition})"""
        outdated = self._db.execute(query, [str(numbers), *words]).fetchall()
        self._db.executemany("DELETE FROM temp.found WHERE number = ?", outdated)
        return bool(outdated)

    def order(self) -> Literal["best", "replies", "newest", "newest_then_id", "id"]:
        """A true name for the order, since comments with no date cannot be newest first."""
        if self._rank != "time":
            return "replies" if self._filter.kind == "comment" else "best"
        if not (undated := self._count("rank = ?", NO_TIME)):
            return "newest"
        return "id" if undated == self.count() else "newest_then_id"

    def cursor(self, position: int) -> str:
        """The place after that many comments, which stays put as others come and go."""
        if position <= 0:
            return ""
        return write_cursor(self._window("CAST(rank AS REAL), id", position - 1, 1).fetchone())

    def position(self, cursor: str) -> int:
        """How many comments now come before the cursor. Raises ValueError if it is not one."""
        if not cursor:
            return 0
        rank, id = read_cursor(cursor)
        tied = self._count("rank = ? AND (length(id), id) <= (length(?), ?)", rank, id, id)
        return self._count("rank > ?", rank) + tied

    def _count(self, condition: str, *values: object) -> int:
        query = f"SELECT count(*) FROM {self._rows} WHERE {condition}"
        return int(self._db.execute(query, [*self._values, *values]).fetchone()[0])

    def _window(self, columns: str, offset: int, limit: int) -> sqlite3.Cursor:
        query = f"SELECT {columns} FROM {self._rows} {_ORDER} LIMIT ? OFFSET ?"
        return self._db.execute(query, [*self._values, limit, offset])

    def _selection(self) -> _Selection:
        article = self._discussion.id

        def among(rank: str, condition: str, *values: object) -> _Selection:
            return _Selection(
                rank, f"comments WHERE article = ? AND {condition}", [article, *values]
            )

        match self._filter:
            case "matched", _:
                return among("time", "scope IN ('passage', 'story')")
            case "scope", scope:
                return among("time", "scope = ?", scope)
            case "placed_by", placer:
                return among("time", "placed_by = ?", placer)
            case "pinned sentence", id:
                return among("score", "scope = 'passage' AND sentence = ?", id)
            case "pinned topic", id:
                return among("score", "scope = 'passage' AND topic = ?", id)
            case "search", str(search):
                if not self._matches:
                    condition, words = containing(search)
                    return among("time", condition, *words)
                # That index has all that is needed, so no row is read.
                rows = """comments INDEXED BY comments_by_place
                          WHERE article = ? AND +number IN (SELECT value FROM json_each(?))"""
                return _Selection("time", rows, [article, self._matches])
            case "comment", id:  # itself, then its replies from the oldest
                rank = "iif(parent IS wanted, -max(time, -1e15), 1e16)"
                rows = """(SELECT ? AS wanted) CROSS JOIN comments
                          WHERE (id = wanted OR parent = wanted) AND +article = ?"""
                return _Selection(rank, rows, [id, article])
            case kind, _ if kind in GROUPS:  # How typical one is changes as others come.
                rows = "json_each(?) CROSS JOIN comments ON comments.id = value WHERE +article = ?"
                return _Selection("time", rows, [orjson.dumps(self._members()).decode(), article])
            case "kind", _:
                return _Selection("time", _LINKED, [article, *self._filter])
            case "term", str(word):
                stem = language(self._discussion.article.language).stem(word)
                return _Selection("time", _LINKED, [article, "term", stem])
            case _:  # those that name a topic or a sentence, in any of their three places
                return _Selection("links.score", _LINKED, [article, *self._filter])

    def _members(self) -> list[str]:
        """A theme is a point that is known by its name."""
        kind, target = self._filter
        if kind in ("point", "question"):
            return self._discussion.fellows("point" if kind == "point" else "question", str(target))
        found, tag = self._discussion.found, self._discussion.article.language
        if not found:
            return []
        if kind == "theme":
            return found.nearest_point(str(target), tag)
        # A report that has been dealt with is in no group.
        groups = (error.comment_ids for error in found.errors)
        return next((ids for ids in groups if target in ids), [str(target)])
