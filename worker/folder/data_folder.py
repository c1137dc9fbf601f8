"""The processor over a data folder, which one process holds at a time."""

import logging
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from producers.errors import FatalError
from producers.events import Event
from producers.outcomes import Parsed
from worker.engine.model_cache import ModelCache
from worker.engine.outputs import ArticleOutput, CommentOutput, Output
from worker.engine.processor import PREFETCH
from worker.engine.scheduler import Receipt, Scheduler
from worker.folder.database import FILE_NAME, FORMAT, Database, stored_format
from worker.folder.errors import WriteError, explained
from worker.state.store import verify

log = logging.getLogger(__name__)

_LOADED_AT_ONCE = 1000  # records to a transaction
_LOADING_SECONDS = 1.0
_PUBLISHED_AT_ONCE = 16  # outputs of unfinished work, so that its time includes their publishing


class Written(NamedTuple):
    receipts: list[Receipt]  # one for each event, which a later write may complete
    outputs: list[Output]
    comment_times: list[int]  # when the comments that were processed had been received


class DataFolder:
    """Use it from one thread, and close it."""

    def __init__(self, path: Path, models: ModelCache, *, verified: bool = True) -> None:
        """If `verified`, the whole file is checked first. An upgrade always does that."""
        self.file = path / FILE_NAME
        self.models = models
        with ExitStack() as stack, explained(self.file):
            stack.enter_context(_locked(path))
            self.is_exclusive = stack.enter_context(_opened_even_if_full(self.file))
            if (found := stored_format(self.file)) and (verified or found < FORMAT):
                verify(self.file)
            self.database = Database(self.file)
            stack.callback(self.database.close)
            self._stack = stack.pop_all()
        models.clear()  # of another store's articles

    def write(self, events: Sequence[Parsed], seconds: float) -> Written:
        """Store all the events or none, and go on with unfinished work.

        Events that find no time within `seconds` are stored as deferred. The other work gets what
        is left of the first half, and at least a tenth, so it slows when many events come.
        """
        with self._transaction() as (scheduler, (receipts, outputs, comment_times)):
            deadline = time.monotonic() + seconds
            scheduler.prefetch(events[:PREFETCH])
            for event in events:
                if not isinstance(event, Event):
                    receipts.append(Receipt(event, is_done=True))
                    outputs.append(event)
                    continue
                event.logged = time.time_ns() // 10**6
                receipts.append(receipt := Receipt())
                is_late = time.monotonic() > deadline
                while (own := scheduler.offer(event, receipt, defer=is_late)) is None:
                    outputs += scheduler.resume()
                outputs += own
            self._publish(outputs)
            deadline = max(deadline - seconds / 2, time.monotonic() + seconds / 10)
            while scheduler.busy and time.monotonic() < deadline:
                outputs += self._resume(deadline)
            comment_times += scheduler.take_comment_times()
        return Written(receipts, outputs, comment_times)

    @property
    def busy(self) -> bool:
        return self._scheduler.busy

    def load(self, events: Iterable[Parsed]) -> Iterator[Output]:
        """Write any number of events. Each output is given once it is stored."""
        unread = iter(events)
        while (chunk := list(islice(unread, _LOADED_AT_ONCE))) or self.busy:
            yield from self.write(chunk, _LOADING_SECONDS).outputs
            while self._scheduler.is_deferring:
                yield from self.write([], _LOADING_SECONDS).outputs
            self.scrub()

    def scrub(self, patience: float = -1) -> bool:
        """Leave no trace of deleted text. If the disk does not allow it, the next call does it.

        It gives up, and returns False, if a read takes over `patience` seconds.
        """
        try:
            with explained(self.file):
                return self.database.scrub_after_reads(patience)
        except WriteError as error:
            log.warning("Deleted text may still be on the disk. %s", error)
            return True

    def close(self) -> None:
        with self._stack, suppress(FatalError):
            self.database.roll_back()
            self.scrub()

    def _resume(self, deadline: float) -> list[Output]:
        outputs = self._scheduler.resume()
        while self.busy and len(outputs) < _PUBLISHED_AT_ONCE and time.monotonic() < deadline:
            outputs += self._scheduler.resume()
        self._publish(outputs)
        return outputs

    def _publish(self, outputs: list[Output]) -> None:
        if changes := [o for o in outputs if isinstance(o, ArticleOutput | CommentOutput)]:
            self.database.publish(changes)

    @cached_property
    def _scheduler(self) -> Scheduler:
        """It holds the unfinished work, so a failed transaction discards it."""
        with explained(self.file):
            return Scheduler(self.database, self.models)

    @contextmanager
    def _transaction(self) -> Iterator[tuple[Scheduler, Written]]:
        try:
            with explained(self.file):
                yield self._scheduler, Written([], [], [])
                self.database.commit()
        except BaseException:
            vars(self).pop("_scheduler", None)
            self.database.roll_back()
            self.models.clear()
            raise


@contextmanager
def _opened_even_if_full(file: Path) -> Iterator[bool]:
    """SQLite makes a small file for its log's index. Without room for it, keep that in memory.

    Every connection of the process then shares that memory, for as long as this one is open.
    It yields whether that is so, and hence no other process can open the file.
    """
    try:
        stored_format(file)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL):
            raise
    else:
        yield False
        return
    with closing(sqlite3.connect(f"{file.resolve().as_uri()}?vfs=unix-excl", uri=True)) as db:
        db.execute("SELECT * FROM folder").fetchall()
        log.warning("The disk is full. Until a restart, the folder cannot be backed up or exported")
        yield True


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (lock := FileLock(folder / "lock")).acquire(blocking=False)
    except Timeout:
        message = f"Another newsalign uses {folder}. Stop it first, or post the records to it."
        raise FatalError(message) from None
    except OSError as error:
        raise FatalError(f"Cannot use {folder}: {error.strerror}. Check --data.") from error
    try:
        yield
    finally:
        lock.release()
