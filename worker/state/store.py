"""The processor's state in SQLite, with a note of what has changed for the changelog."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import BinaryIO, TypeVar, get_args
from zlib import crc32

from msgspec.msgpack import encode as pack

from producers.events import Corrector, EditorScope
from worker.state import codec, scrub
from worker.state.values import Checkpoint, Stored, StoredComment, Thread

_Value = TypeVar("_Value", bound=Stored)
_Row = tuple[bytes, str | None, int | None, int | None, int | None, int, bytes, str | None]

LAYOUT = 2  # of the tables. A copy with a later layout is restored afresh

# `article`, `arrival`, `waiting`, `active` and `parent` repeat fields of the value, to be indexed.
# Only `scrub` empties the write-ahead log, since it must see which pages were written.
_SCHEMA = f"""
PRAGMA page_size = {scrub.PAGE_BYTES};
PRAGMA journal_mode = WAL;
PRAGMA wal_autocheckpoint = 0;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS state (
    key BLOB PRIMARY KEY, article TEXT, arrival INTEGER, waiting INTEGER, active INTEGER,
    checksum INTEGER NOT NULL, value BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS threads ON state (article, arrival) WHERE article IS NOT NULL;
CREATE INDEX IF NOT EXISTS waiting ON state (waiting, key) WHERE waiting IS NOT NULL;
CREATE INDEX IF NOT EXISTS active ON state (active, key) WHERE active IS NOT NULL;
"""
_TO_LAYOUT_2 = """
BEGIN;
ALTER TABLE state ADD COLUMN parent TEXT;
CREATE INDEX early ON state (parent, article, arrival) WHERE parent IS NOT NULL;
PRAGMA user_version = 2;
COMMIT;
"""
_SELECT = "SELECT key, checksum, value FROM state "
_BY_KEY = _SELECT + "WHERE key = ?"
_UNWRITTEN_ROWS, _UNWRITTEN_ROW_BYTES = 500, 10_000
_BUSY_MS = 5000  # as Python sets it
_INDEXED = (StoredComment, Thread)


class DamageError(sqlite3.DatabaseError):
    """The file is not as it was written. SQLite keeps no checksums, so it cannot always tell."""


def is_damage(error: sqlite3.Error) -> bool:
    """Whether the file is at fault, and not the disk."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, DamageError) or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def verify(path: Path) -> None:
    """Read a whole copy, and raise unless all of it is sound."""
    with closing(sqlite3.connect(path)) as db:
        db.text_factory = bytes
        try:
            if not 1 <= _layout(db) <= LAYOUT:
                raise DamageError("its tables are those of another version")
            if db.execute("PRAGMA integrity_check(1)").fetchone() != (b"ok",):
                raise DamageError("it fails SQLite's integrity check")
            for row in db.execute(_SELECT):
                _checked(*row)
        except UnicodeDecodeError as error:  # SQLite's message quotes the damaged schema
            raise DamageError("its schema is damaged") from error
    with scrub.open_database(path) as file:
        scrub.zero_unallocated(file, scrub.all_pages(path))  # a crash may have cut a scrub short


class Store:
    """Writes are provisional until `commit`."""

    def __init__(self, path: Path | None = None) -> None:
        """Open the copy of a changelog at `path`, or else a temporary store that logs nothing."""
        self._db = sqlite3.connect(path or "")
        self._db.text_factory = bytes  # or the error for a damaged value would quote it
        self._path = path
        self._changes: dict[bytes, bytes | None] = {}
        # Rows go in together, and a thread's many updates as one. Any query writes them first.
        self._unwritten: dict[bytes, _Row] = {}
        self._absent: set[bytes] = set()  # keys that are known to have no row
        # Within a savepoint: what each key that has been read or written held at its start.
        self._saved: dict[bytes, bytes | None] | None = None
        self._file: BinaryIO | None = None  # for scrubbing
        self._db.executescript(_SCHEMA)
        if _layout(self._db) < 2:
            self._db.executescript(_TO_LAYOUT_2)

    def get(self, kind: type[_Value], id: str) -> _Value | None:
        data = self._read(kind.PREFIX + id.encode())
        return codec.decode(data, kind) if data else None

    def prefetch(self, kind: type[Stored], ids: Iterable[str]) -> None:
        """Look up many values in one query, so that `get` needs none for those that are absent."""
        keys = {kind.PREFIX + id.encode() for id in ids} - self._unwritten.keys()
        query = f"SELECT key FROM state WHERE key IN ({','.join('?' * len(keys))})"
        self._absent = keys - {key for (key,) in self._db.execute(query, [*keys])}

    def put(self, value: Stored) -> None:
        key, data = value.PREFIX + value.id.encode(), codec.encode(value)
        self._save(key)
        self._write(key, data, value)
        if self._path:
            self._changes[key] = data

    def delete(self, kind: type[Stored], id: str) -> None:
        key = kind.PREFIX + id.encode()
        self._save(key)
        if self._erase(key) and self._path:
            self._changes[key] = None

    def set_savepoint(self) -> None:
        """Savepoints do not nest. SQLite's own would be slower, as rows could not be batched."""
        self._saved = {}

    def release_savepoint(self) -> None:
        self._saved = None

    def roll_back_to_savepoint(self) -> None:
        assert self._saved is not None
        for key, data in self._saved.items():
            if self._read(key) != data:
                self.restore(key, data)
                if self._path:
                    self._changes[key] = data

    def thread(self, article_id: str) -> Thread:
        return self.get(Thread, article_id) or Thread(article_id)

    def comments(
        self, article_id: str, after: int = -1, limit: int = -1
    ) -> Iterator[StoredComment]:
        """The article's visible comments in order of arrival. Do not write while reading them."""
        query = _SELECT + "WHERE article = ? AND arrival > ? ORDER BY arrival LIMIT ?"
        for row in self._query(query, article_id, after, limit):
            yield codec.decode(_checked(*row), StoredComment)

    def corrected_ids(self, article_id: str) -> list[str]:
        """The ids of the article's visible examples, in order of arrival.

        SQLite first looks for a correction's bytes, as decoding a long thread would take seconds.
        Those are its author, or for one that a release stored, the start of a scope and sentence.
        """
        marks = [pack(by) for by in get_args(Corrector)]
        marks += [pack([scope, None])[:-1] for scope in get_args(EditorScope)]
        has_mark = " OR ".join(["instr(value, ?)"] * len(marks))
        query = _SELECT + f"WHERE article = ? AND ({has_mark}) ORDER BY arrival"
        rows = self._query(query, article_id, *marks)
        comments = (codec.decode(_checked(*row), StoredComment) for row in rows)
        return [comment.id for comment in comments if comment.is_example]

    def first_comment(self, article_id: str) -> StoredComment | None:
        return self._first(StoredComment, "WHERE article = ? ORDER BY arrival LIMIT 1", article_id)

    def early_reply(
        self, article_id: str, parent_id: str, after: int, before: int
    ) -> StoredComment | None:
        """The first of a comment's early replies that arrived between those two places."""
        clauses = (
            "INDEXED BY early WHERE parent = ? AND article = ? AND arrival > ? AND arrival < ? "
            "ORDER BY arrival LIMIT 1"
        )
        return self._first(StoredComment, clauses, parent_id, article_id, after, before)

    def longest_waiting(self, before: int) -> StoredComment | None:
        """A comment that has waited for its article since before that time."""
        return self._first(StoredComment, "WHERE waiting < ? ORDER BY waiting, key LIMIT 1", before)

    def longest_idle(self, before: int) -> Thread | None:
        """The thread of an article that has had no edit or new comment since before that time."""
        return self._first(Thread, "WHERE active < ? ORDER BY active, key LIMIT 1", before)

    def every(self, kind: type[_Value]) -> Iterator[_Value]:
        """In the order of their ids."""
        query = _SELECT + "WHERE key BETWEEN ? AND ? ORDER BY key"
        for row in self._query(query, kind.PREFIX, kind.PREFIX + b"\xff"):
            yield codec.decode(_checked(*row), kind)

    def freeze(self) -> None:
        """From now on, read one moment's state, whatever another process writes."""
        self._db.execute("BEGIN")

    def count_waiting(self) -> int:
        query = "SELECT count(*) FROM state WHERE waiting IS NOT NULL"
        return int(self._query(query).fetchone()[0])

    def is_empty(self) -> bool:
        query = "SELECT 1 FROM state WHERE key != ? LIMIT 1"
        return self._query(query, Checkpoint.PREFIX).fetchone() is None

    def take_changes(self) -> dict[bytes, bytes | None]:
        """The changelog records for every write since the last call."""
        self._flush()  # so that a full disk shows before Kafka commits
        changes, self._changes = self._changes, {}
        return changes

    def restore(self, key: bytes, data: bytes | None) -> None:
        """Apply one changelog record."""
        if data is None:
            self._erase(key)
            return
        codec.check_format(data)
        kind = next((kind for kind in _INDEXED if key.startswith(kind.PREFIX)), None)
        self._write(key, data, codec.decode(data, kind) if kind else None)

    def commit(self, checkpoint: Checkpoint | None = None) -> None:
        """A store that is no changelog's copy has no checkpoint, and no use for its changes."""
        if checkpoint:
            self._write(Checkpoint.PREFIX, codec.encode(checkpoint), None)
        else:
            self._changes = {}
        self._flush()
        self._db.commit()

    def roll_back(self) -> None:
        self._db.rollback()
        self._changes, self._unwritten, self._absent = {}, {}, set()

    def scrub(self, also: Iterable[int] = ()) -> None:
        """Leave nothing in the files of what has been deleted or replaced. Commit first.

        It looks at the pages that were written since the last call, and `also` at those given.
        """
        pages = set(also)
        try:
            if not self._path or not (pages or scrub.log_of(self._path).stat().st_size):
                return
            pages |= scrub.logged_traces(self._path)
            # While another process reads, the log stays, and the next scrub has its pages again.
            self._db.execute("PRAGMA busy_timeout = 0")
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            self._db.execute(f"PRAGMA busy_timeout = {_BUSY_MS}")
            self._file = self._file or scrub.open_database(self._path)
            scrub.zero_unallocated(self._file, pages)
        except FileNotFoundError:
            raise DamageError("it has been deleted") from None
        except OSError as error:
            raise sqlite3.OperationalError(error.strerror) from error
        self._db.execute("PRAGMA shrink_memory")  # or a cached page would bring its traces back

    def close(self) -> None:
        """Close, dropping whatever is not committed."""
        self._db.close()
        if self._file:
            self._file.close()

    def _read(self, key: bytes) -> bytes | None:
        if unwritten := self._unwritten.get(key):
            data: bytes | None = unwritten[6]
        elif key in self._absent:
            data = None
        else:
            row = self._db.execute(_BY_KEY, (key,)).fetchone()
            data = _checked(*row) if row else None
        if self._saved is not None:
            self._saved.setdefault(key, data)
        return data

    def _save(self, key: bytes) -> None:
        if self._saved is not None and key not in self._saved:
            self._read(key)

    def _first(self, kind: type[_Value], clauses: str, *parameters: object) -> _Value | None:
        row = self._query(_SELECT + clauses, *parameters).fetchone()
        return codec.decode(_checked(*row), kind) if row else None

    def _write(self, key: bytes, data: bytes, value: Stored | None) -> None:
        article = arrival = waiting = active = parent = None
        if isinstance(value, StoredComment) and value.visible:
            article, arrival = value.article_id, value.arrival
            waiting = value.time if value.status == "article_missing" else None
            parent = value.parent_id if value.early and waiting is None else None
        elif isinstance(value, Thread):
            active = value.active
        checksum = crc32(data, crc32(key))
        self._absent.discard(key)
        self._unwritten[key] = key, article, arrival, waiting, active, checksum, data, parent
        if len(self._unwritten) >= _UNWRITTEN_ROWS or len(data) > _UNWRITTEN_ROW_BYTES:
            self._flush()

    def _flush(self) -> None:
        if self._unwritten:
            rows, self._unwritten = self._unwritten.values(), {}
            self._db.executemany("REPLACE INTO state VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def _query(self, query: str, *parameters: object) -> sqlite3.Cursor:
        self._flush()
        return self._db.execute(query, parameters)

    def _erase(self, key: bytes) -> bool:
        return self._query("DELETE FROM state WHERE key = ?", key).rowcount > 0


def _layout(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _checked(key: object, checksum: object, data: object) -> bytes:
    if isinstance(key, bytes) and isinstance(data, bytes) and checksum == crc32(data, crc32(key)):
        return data
    raise DamageError("a row does not match its checksum")
