"""The folder's one SQLite file: the processor's state, and the archive of what it has published.

The two change in one transaction, so a crash cannot part them.
"""

import logging
import secrets
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

import msgspec

from producers.errors import FatalError
from worker.archive.archive import ArchiveReader
from worker.archive.tables import TABLES, Tables, decode_comment
from worker.engine.outputs import ArticleOutput, CommentOutput
from worker.folder.changes import RECORD
from worker.results import AlignmentRecord, TopicsRecord, to_json
from worker.state.scrub import all_pages
from worker.state.store import Store
from worker.state.values import StoredComment

log = logging.getLogger(__name__)

# Raise it for a change here, or to the archive's tables, `store.LAYOUT` or `codec.FORMAT`.
FORMAT = 3
FILE_NAME = "newsalign.sqlite"

_UPGRADED_AT_ONCE = 1000  # records
_SWEPT_AT_ONCE = 500  # pages, which take a few milliseconds
_CHECKPOINT_TRIES = 3  # Among many readers, a new one may have to share an older one's snapshot.

# `results` orders the last changes. It has the `record` of a removal, and the archive has the rest.
# A cursor names a run, which is one opening of the folder, and a place in `results`. A folder that
# is restored from a backup has not had the later runs and places, and so can refuse their cursors.
_FORMAT_1 = """
BEGIN;
CREATE TABLE folder AS SELECT 1 AS format;
CREATE TABLE results (
    place INTEGER PRIMARY KEY AUTOINCREMENT, is_article INTEGER, id TEXT, is_removal INTEGER,
    record BLOB, UNIQUE (is_article, id)
);
CREATE TABLE runs (id TEXT PRIMARY KEY, last_place INTEGER);
COMMIT;
"""
# Format 1 has every record in `results`. Format 2's are put back there, to be indexed afresh.
_UNDO_FORMAT_2 = f"""
UPDATE results SET record = {RECORD};
DROP TABLE revision; DROP TABLE articles; DROP TABLE comments; DROP TABLE places; DROP TABLE links;
"""


def stored_format(path: Path) -> int:
    """It is 0 if the file has no tables, as a crash at its making may have left it."""
    if not path.is_file():
        return 0
    with closing(sqlite3.connect(path)) as db:
        if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'folder'").fetchone():
            return 0
        found: int = db.execute("SELECT format FROM folder").fetchone()[0]
    if found > FORMAT:
        raise FatalError(
            f"{path.parent} has format {found}, and this newsalign reads up to {FORMAT}. "
            "Upgrade newsalign."
        )
    return found


class Database(Store):
    """A commit is on the disk when it returns. Only the holder of the folder's lock opens this.

    Opening a folder of the present format writes nothing, so it can be read on a full disk.
    """

    def __init__(self, path: Path) -> None:
        found = stored_format(path)
        super().__init__(path)
        self._run = secrets.token_hex(8)
        self._is_run_stored = False
        # A crash may have cut a scrub short, so the first ones share all the pages among them.
        self._unswept = iter(all_pages(path))
        # Or SQLite would copy pages of deleted text to temporary files.
        self._db.executescript("PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY")
        try:
            if not found:
                self._db.executescript(_FORMAT_1)
            if found < FORMAT:
                self._upgrade(found)
            self.archive = ArchiveReader(path)
        except BaseException:
            super().close()
            raise
        self._tables = Tables(self._db, self.archive.fellows)
        # A server replaces this, since it reads in another process.
        self.await_readers: Callable[[float], bool] = self.archive.await_readers

    def publish(self, outputs: Sequence[ArticleOutput | CommentOutput]) -> None:
        if not self._is_run_stored:
            self._store_run()
        rows, received = [], {}
        for output in outputs:
            if isinstance(output, CommentOutput):
                received[id := output.comment.id] = output.comment.time / 1000
            else:
                id = output.article_id
            removal = None if output.record else to_json(output.result)
            rows.append((isinstance(output, ArticleOutput), id, bool(removal), removal))
        self._db.executemany("REPLACE INTO results VALUES (NULL, ?, ?, ?, ?)", rows)
        self._tables.apply((output.result for output in outputs), received)

    def published(self) -> Iterator[TopicsRecord | AlignmentRecord]:
        query = f"SELECT is_article, {RECORD} FROM results WHERE NOT is_removal ORDER BY place"
        for is_article, record in self._db.execute(query):
            yield msgspec.json.decode(record, type=TopicsRecord if is_article else AlignmentRecord)

    def roll_back(self) -> None:
        super().roll_back()
        self._is_run_stored = False

    def scrub_after_reads(self, patience: float) -> bool:
        """It waits for the server's reads, but not a backup's. False if one outlasts `patience`."""
        for _ in range(_CHECKPOINT_TRIES):
            _, logged, copied = self._db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            have_ended = not logged or self.await_readers(patience)
            if logged == copied:  # Even during a read, since the next write may overwrite the log.
                self.scrub(islice(self._unswept, _SWEPT_AT_ONCE))
            if logged == copied or not have_ended:
                break
        return have_ended

    def close(self) -> None:
        self.archive.close()
        super().close()

    def _store_run(self) -> None:
        """Until something is published, the cursors of the run before serve as well."""
        self._db.execute(
            """UPDATE runs SET last_place = (SELECT coalesce(max(place), 0) FROM results)
               WHERE last_place IS NULL AND id != ?""",
            [self._run],
        )
        self._db.execute("INSERT OR IGNORE INTO runs VALUES (?, NULL)", [self._run])
        self._is_run_stored = True

    def _upgrade(self, found: int) -> None:
        """Move the records into a new archive, in one transaction."""
        undo = _UNDO_FORMAT_2 if found == 2 else ""
        self._db.executescript(f"BEGIN; {undo} {TABLES} UPDATE folder SET format = {FORMAT};")
        if self._db.execute("SELECT 1 FROM results").fetchone():
            log.info("Upgrading the data folder, which happens only once")
        tables = Tables(self._db, {})
        query = "SELECT record FROM results WHERE is_article = ? AND NOT is_removal ORDER BY place"
        articles = self._db.execute(query, [True])
        tables.apply((msgspec.json.decode(r, type=TopicsRecord) for (r,) in articles), {})
        rows = self._db.execute(query, [False])
        while comments := [decode_comment(r) for (r,) in islice(rows, _UPGRADED_AT_ONCE)]:
            undated = (self.get(StoredComment, c.comment_id) for c in comments if not c.created_at)
            tables.apply(comments, {c.id: c.time / 1000 for c in undated if c})
        self._db.execute("UPDATE results SET record = NULL WHERE NOT is_removal")
        self._store_run()
        self.commit()
