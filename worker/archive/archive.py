"""The last result for every article and comment, in a SQLite file that many threads read at once.

The file has a write-ahead log, so no reader waits for the writer, nor the writer for a reader.
"""

import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any

from cachetools import FIFOCache

from worker.archive.tables import TABLES, Tables, decode_comment
from worker.archive.urgency import is_urgent
from worker.results import Result, TopicsRecord

# A long search may hold one. Many more would only compete for Python's global lock.
_CONNECTIONS = 3
_FELLOWS = 20_000  # about 4 MB of ids
_CHANGES_TO_A_LOG = 20_000  # rows, after which the temporary archive empties its write-ahead log


class ArchiveReader:
    """Reads the archive in a file that something else writes, such as a data folder."""

    def __init__(self, path: Path) -> None:
        self.fellows = FIFOCache[str, list[str]](_FELLOWS)
        # `FindingsCache` calls this. A server replaces it, since it writes in another process.
        self.note_fellows: Callable[[dict[str, list[str]]], object] = self.fellows.update
        self._reads: set[threading.Lock] = set()  # Each is held until its read has ended.
        self._shared, self._urgent = (SimpleQueue[sqlite3.Connection]() for _ in range(2))
        self._homes = [self._urgent, *[self._shared] * _CONNECTIONS]  # of each connection
        for home in self._homes:
            db = sqlite3.connect(
                f"{path.resolve().as_uri()}?mode=ro", uri=True, check_same_thread=False
            )
            # Sorting must work on a full disk. The query opens the files, once and for all.
            db.executescript("PRAGMA temp_store = MEMORY; SELECT * FROM revision")
            db.execute("PRAGMA cache_size = -500")  # KB. Every write empties it anyway.
            home.put(db)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """The tables as they are at one moment. Be brief, since erasure waits for the end."""
        with self._connection() as db:
            db.execute("BEGIN")
            try:
                yield db
            finally:
                db.rollback()

    def row(self, query: str, *values: object) -> tuple[Any, ...] | None:
        """The one row of a query, which is quicker without a transaction around it."""
        with self._connection() as db:
            return next(iter(db.execute(query, values).fetchall()), None)

    def await_readers(self, patience: float = -1) -> bool:
        """Wait for the reads that are now under way. False if one takes over `patience` seconds."""
        for read in self._reads.copy():
            if not read.acquire(timeout=patience):
                return False
            read.release()
        return True

    def close(self) -> None:
        for home in self._homes:
            home.get().close()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        db = (home := self._urgent if is_urgent.get() else self._shared).get()
        with (read := threading.Lock()):
            self._reads.add(read)
            try:
                yield db
            finally:
                self._reads.remove(read)
                home.put(db)


class Archive(ArchiveReader):
    """A temporary archive, which one thread fills from files or from Kafka.

    Its files are unlinked as soon as they are open, so no text outlives the process.
    """

    def __init__(self, *, links: bool = True) -> None:
        """`links` are slow to build, and only the API reads them."""
        with TemporaryDirectory(prefix="newsalign-", ignore_cleanup_errors=True) as folder:
            self._db = sqlite3.connect(path := Path(folder, "archive"), check_same_thread=False)
            self._db.executescript(f"""
                PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON;
                PRAGMA cache_size = -16000; PRAGMA busy_timeout = 250; BEGIN; {TABLES} COMMIT;
            """)
            super().__init__(path)
        self._tables = Tables(self._db, self.fellows, links=links)
        self._emptied_at = 0

    def apply(self, results: Iterable[Result], received: Mapping[str, float] | None = None) -> None:
        """`received` has the time at which each comment came, by its id, if that is known."""
        with self._db:
            self._tables.apply(self._with_rereading(results), received or {})
        # Reads that overlap without a pause would keep SQLite from ever starting the log afresh.
        if self._db.total_changes > self._emptied_at + _CHANGES_TO_A_LOG:
            self._emptied_at = self._db.total_changes
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def clear(self) -> None:
        with self._db:
            self._tables.apply([], {})
            for table in ("articles", "comments", "counts", "former_fellows"):
                self._db.execute(f"DELETE FROM {table}")

    def close(self) -> None:
        super().close()
        self._db.close()

    def _with_rereading(self, results: Iterable[Result]) -> Iterator[Result]:
        """Unmatched comments may have come before the article that tells their language."""
        for result in results:
            if not isinstance(result, TopicsRecord):
                yield result
                continue
            is_new = self._tables.language(result.article_id) != result.language
            yield result
            if is_new:
                query = "SELECT record FROM comments WHERE article = ? AND scope = 'none'"
                rows = self._db.execute(query, [result.article_id]).fetchall()
                yield from (decode_comment(record) for (record,) in rows)
