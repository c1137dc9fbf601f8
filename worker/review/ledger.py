"""The reviewer's state file: the tokens spent, and what has been asked. It holds no text."""

import math
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from time import time
from typing import NamedTuple

import msgspec

from producers.errors import FatalError
from worker.review.prompts import Numbering, Request

FORMAT = 1
DAY = 86_400
FOR_EVER = math.inf
_KEPT_DAYS = 30  # as long as OpenAI keeps the answers of a batch

_TABLES = f"""
PRAGMA secure_delete = ON;
PRAGMA user_version = {FORMAT};
-- `tokens` is the most that the request can cost, until its answer tells.
CREATE TABLE IF NOT EXISTS requests (
    number INTEGER PRIMARY KEY, day INT, tokens INT, name TEXT, numbering BLOB
);
CREATE INDEX IF NOT EXISTS requests_by_day ON requests (day, tokens);
CREATE INDEX IF NOT EXISTS requests_by_name ON requests (name);
-- A comment is not asked about again before `until`, unless its text changes.
CREATE TABLE IF NOT EXISTS asked (
    article TEXT, comment TEXT, checksum TEXT, until REAL, PRIMARY KEY (article, comment)
) WITHOUT ROWID;
"""


class Asked(NamedTuple):
    checksum: str
    is_held: bool


class Ledger:
    """Every change is on disk at once, and several processes may share the file."""

    def __init__(self, path: Path | None, daily_tokens: int) -> None:
        self._daily_tokens = daily_tokens
        try:
            self._db = sqlite3.connect(path or ":memory:")
            (found,) = self._db.execute("PRAGMA user_version").fetchone()
            names = {name for (name,) in self._db.execute("SELECT name FROM sqlite_master")}
            if names and (found != FORMAT or "requests" not in names):
                raise sqlite3.DatabaseError("another program or version wrote it")
            self._db.executescript(_TABLES)
            self._write("DELETE FROM requests WHERE day < ?", _today() - _KEPT_DAYS)
        except sqlite3.Error as error:
            raise FatalError(f"Cannot use {path}: {error}. Check --state-file.") from error

    def close(self) -> None:
        self._db.close()

    def reserve(self, request: Request, name: str | None = None) -> int:
        """Count the most that it can cost, before it is sent. A `name` lets `find` recall it."""
        cursor = self._write(
            """INSERT INTO requests SELECT NULL, ?1, ?2, ?3, ?4
               WHERE (SELECT total(tokens) FROM requests WHERE day = ?1) + ?2 <= ?5""",
            _today(), request.most_tokens, name, name and msgspec.json.encode(request.numbering),
            self._daily_tokens,
        )  # fmt: skip
        if not (cursor.rowcount and cursor.lastrowid):
            raise FatalError(
                f"A request of up to {request.most_tokens:,} tokens does not fit in what is left "
                f"of today's --daily-tokens, {self._daily_tokens:,}."
            )
        return cursor.lastrowid

    def settle(self, number: int, tokens: int | None) -> None:
        """If the cost is not known, the reservation stands."""
        self._write(
            "UPDATE requests SET tokens = ifnull(?, tokens) WHERE number = ?", tokens, number
        )

    def find(self, name: str) -> tuple[int, Numbering] | None:
        query = "SELECT number, numbering FROM requests WHERE name = ? ORDER BY number DESC"
        row = self._db.execute(query, [name]).fetchone()
        return (row[0], msgspec.json.decode(row[1], type=Numbering)) if row else None

    def asked(self, article_id: str) -> dict[str, Asked]:
        query = "SELECT comment, checksum, until > ? FROM asked WHERE article = ?"
        return {id: Asked(*rest) for id, *rest in self._db.execute(query, [time(), article_id])}

    def hold(self, article_id: str, comments: Iterable[tuple[str, str]], seconds: float) -> None:
        """Each comment is given as its id and checksum."""
        rows = [(article_id, *comment, time() + seconds) for comment in comments]
        with self._db:
            self._db.executemany("REPLACE INTO asked VALUES (?, ?, ?, ?)", rows)

    def forget(self, article_id: str, comment_id: str) -> None:
        self._write("DELETE FROM asked WHERE (article, comment) = (?, ?)", article_id, comment_id)

    def _write(self, statement: str, *values: object) -> sqlite3.Cursor:
        with self._db:
            return self._db.execute(statement, values)


def _today() -> int:
    return int(time() // DAY)
