"""What `sync` remembers: digests of the records that it sent, and how far a comparison has come."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path
from typing import Literal

import orjson

from producers.connectors.interface import Query, Reference
from producers.errors import FatalError

FORMAT = 1

Kind = Literal["articles", "comments"]
KINDS: tuple[Kind, ...] = "articles", "comments"
Digest = dict[str, str]  # a checksum of each field that has a value. A removal's is empty

_TABLES = f"""
    BEGIN;
    CREATE TABLE source (name TEXT NOT NULL);
    CREATE TABLE queries (query BLOB NOT NULL);  -- the pages that the comparison has yet to read
    CREATE TABLE records (
        kind TEXT,
        id TEXT,
        article_id TEXT NOT NULL,
        url TEXT,
        digest TEXT,  -- of what was last sent, if anything was
        is_stored INTEGER NOT NULL DEFAULT 0,  -- whether the server may hold its text
        is_in_step INTEGER NOT NULL DEFAULT 0,  -- whether the server holds what was last sent
        is_compared INTEGER NOT NULL DEFAULT 0,  -- whether this comparison has dealt with it
        was_read INTEGER NOT NULL DEFAULT 0,  -- whether the source has ever shown it
        PRIMARY KEY (kind, id)
    ) WITHOUT ROWID;
    CREATE INDEX uncompared ON records (kind) WHERE NOT is_compared;
    PRAGMA user_version = {FORMAT};
"""
_ROW = "kind = ? AND id = ?"


def digest(fields: Mapping[str, object]) -> Digest:
    return {
        name: blake2b(str(value).encode(), digest_size=6).hexdigest()
        for name, value in fields.items()
        if value
    }


class State:
    def __init__(self, path: Path, source: str) -> None:
        try:
            self._db = db = sqlite3.connect(path, timeout=0)
            db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            db.execute("PRAGMA secure_delete = ON")
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                db.executescript(_TABLES)
                db.execute("INSERT INTO source VALUES (?)", [source])
                db.commit()
            if db.execute("PRAGMA user_version").fetchone() != (FORMAT,):
                raise sqlite3.DatabaseError("another program or a later release wrote it")
            (owner,) = db.execute("SELECT name FROM source").fetchone()
        except sqlite3.Error as error:
            is_busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            cause = "another `newsalign sync` is using it" if is_busy else error
            raise FatalError(f"Cannot use {path}: {cause}. Give another --state-file.") from None
        if owner != source:
            db.close()
            raise FatalError(f"{path} is for {owner}, not {source}. Give another --state-file.")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """What a failure makes us forget is sent again, which does no harm."""
        try:
            with self._db:
                yield
        except sqlite3.Error as error:
            raise FatalError(f"Cannot write the state file: {error}") from error

    def close(self) -> None:
        self._db.close()

    def find(self, kind: Kind, ids: Iterable[str], *, unsent: bool = False) -> list[Reference]:
        """Those of the ids that are known. With `unsent`, only those that the server lacks."""
        clauses = f"WHERE {_ROW} AND NOT is_stored" if unsent else f"WHERE {_ROW}"
        return [each for id in ids for each in self._references(clauses, kind, id)]

    def add(self, kind: Kind, id: str, article_id: str, url: str | None = None) -> str:
        """Return the article under which the record is known."""
        query = """INSERT INTO records (kind, id, article_id, url) VALUES (?, ?, ?, ?)
                   ON CONFLICT DO UPDATE SET url = coalesce(excluded.url, url)
                   RETURNING article_id"""
        [(known,)] = self._db.execute(query, [kind, id, article_id, url])
        return str(known)

    def forget(self, kind: Kind, id: str) -> None:
        self._db.execute(f"DELETE FROM records WHERE {_ROW}", [kind, id])

    def is_in_step(self, kind: Kind, id: str, current: Digest) -> bool:
        return self._sent(f"{_ROW} AND is_in_step", kind, id) == current

    def note_sent(self, kind: Kind, id: str, sent: Digest) -> None:
        changes = "digest = ?1, is_stored = ?2, is_in_step = 1, was_read = was_read OR ?2"
        self._update(changes, orjson.dumps(sent).decode(), bool(sent), kind, id)

    def note_compared(self, kind: Kind, id: str) -> None:
        self._update("is_compared = 1", kind, id)

    def is_comparing(self) -> bool:
        return self.next_query() is not None or any(self.uncompared(kind, 1) for kind in KINDS)

    def begin_comparison(self, queries: Sequence[Query]) -> None:
        """The server is taken to publish nothing, until `note_held` says otherwise.

        A withdrawn article is still looked up, since its deletion would erase it.
        """
        self._db.execute(
            """UPDATE records SET is_in_step = digest IS '{}',
               is_compared = kind = 'comments' AND NOT is_stored"""
        )
        self._push(queries)

    def note_held(self, kind: Kind, id: str, article_id: str, held: Digest) -> None:
        """The server keeps only some of a record's fields, so only those are compared.

        A comment that others have removed may only be withheld with its article, and still stored.
        """
        if held or kind == "comments":
            self.add(kind, id, article_id)
        sent = self._sent(_ROW, kind, id)
        is_in_step = held.items() <= (sent or {}).items() if held else sent == {}
        is_stored = bool(held) or sent != {}
        is_compared = kind == "comments" and not is_stored
        changes = "is_in_step = ?, is_stored = ?, is_compared = ?"
        self._update(changes, is_in_step, is_stored, is_compared, kind, id)

    def next_query(self) -> Query | None:
        row = self._db.execute("SELECT query FROM queries ORDER BY rowid DESC LIMIT 1").fetchone()
        return Query(orjson.loads(row[0])) if row else None

    def finish_query(self, further: Sequence[Query]) -> None:
        self._db.execute("DELETE FROM queries WHERE rowid = (SELECT max(rowid) FROM queries)")
        self._push(further)

    def uncompared(self, kind: Kind, most: int) -> list[Reference]:
        clauses = "INDEXED BY uncompared WHERE kind = ? AND NOT is_compared LIMIT ?"
        return self._references(clauses, kind, most)

    def _push(self, queries: Iterable[Query]) -> None:
        rows = [(orjson.dumps(query),) for query in queries]
        self._db.executemany("INSERT INTO queries VALUES (?)", reversed(rows))

    def _references(self, clauses: str, *values: object) -> list[Reference]:
        query = f"SELECT id, article_id, url, was_read FROM records {clauses}"
        return [Reference(*row) for row in self._db.execute(query, values)]

    def _sent(self, condition: str, *values: object) -> Digest | None:
        row = self._db.execute(f"SELECT digest FROM records WHERE {condition}", values).fetchone()
        return Digest(orjson.loads(row[0])) if row and row[0] else None

    def _update(self, changes: str, *values: object) -> None:
        """The last two values are the record's kind and id."""
        self._db.execute(f"UPDATE records SET {changes} WHERE {_ROW}", values)
