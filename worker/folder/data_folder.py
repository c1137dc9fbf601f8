"""The processor over a data folder, which one process holds at a time."""

import logging
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from producers.errors import FatalError
from producers.events import Event
from producers.outcomes import Parsed
from worker.engine.model_cache import ModelCache
from worker.engine.offline import make_way, process_one
from worker.engine.outputs import ArticleOutput, CommentOutput, Output
from worker.engine.processor import Processor
from worker.folder.database import FILE_NAME, Database, is_set_up
from worker.state.store import is_damage, verify

log = logging.getLogger(__name__)

_LOADED_AT_ONCE = 1000  # records to a transaction
_LOADING_SECONDS = 1.0  # of relearning to a transaction


class WriteError(FatalError):
    """A transaction failed and changed nothing. A later one may succeed."""


class Written(NamedTuple):
    answers: list[Output]  # each event's own outcome
    outputs: list[Output]  # those and all the others, in order


class DataFolder:
    """Use it from one thread, and close it."""

    def __init__(self, path: Path, models: ModelCache) -> None:
        self.file = path / FILE_NAME
        self.models = models
        with ExitStack() as stack, explained(path):
            stack.enter_context(_locked(path))
            if is_set_up(self.file):
                verify(self.file)
            self.database = Database(self.file)
            stack.callback(self.database.close)
            self._stack = stack.pop_all()
        models.clear()  # of another store's articles

    def write(self, events: Iterable[Parsed]) -> Written:
        """Store all that comes of the events, or none of it. Relearning is left to `relearn`."""
        with self._transaction() as (processor, written):
            for event in events:
                if isinstance(event, Event):
                    event.logged = time.time_ns() // 10**6
                written.outputs.extend(make_way(processor, event))
                own, *others = process_one(processor, event)
                written.answers.append(own)
                written.outputs.extend([own, *others])
        return written

    def relearn(self, seconds: float, awaited: str | None = None) -> Written:
        """Apply examples for about this long, in one transaction. `awaited` goes first."""
        deadline = time.monotonic() + seconds
        with self._transaction() as (processor, written):
            while processor.busy and time.monotonic() < deadline:
                written.outputs.extend(processor.resume(awaited))
        return written

    @property
    def is_relearning(self) -> bool:
        return self._processor.busy

    def must_wait(self, event: Event) -> bool:
        """Tell whether `write` would have to finish the relearning of the event's article first."""
        return self._processor.must_wait(event, event.article_id)

    def load(self, events: Iterable[Parsed]) -> Iterator[Output]:
        """Write any number of events. Each output is given once it is stored."""
        unread = iter(events)
        while chunk := list(islice(unread, _LOADED_AT_ONCE)):
            yield from self.write(chunk).outputs
            self.scrub()
        while self.is_relearning:
            yield from self.relearn(_LOADING_SECONDS).outputs
            self.scrub()

    def scrub(self) -> None:
        """Leave no trace of deleted text. If the disk does not allow it, the next call does it."""
        try:
            with explained(self.file.parent):
                self.database.scrub()
        except WriteError as error:
            log.warning("Deleted text may still be on the disk. %s", error)

    def close(self) -> None:
        with self._stack, suppress(FatalError):
            self.database.roll_back()
            self.scrub()

    @cached_property
    def _processor(self) -> Processor:
        """It holds the unfinished work, so a failed transaction discards it."""
        with explained(self.file.parent):
            return Processor(self.database, self.models)

    @contextmanager
    def _transaction(self) -> Iterator[tuple[Processor, Written]]:
        try:
            with explained(self.file.parent):
                yield self._processor, (written := Written([], []))
                for output in written.outputs:
                    if isinstance(output, ArticleOutput | CommentOutput):
                        self.database.publish(output)
                self.database.commit()
        except BaseException:
            vars(self).pop("_processor", None)
            self.database.roll_back()
            self.models.clear()
            raise


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        if is_damage(error):
            message = f"{folder / FILE_NAME} is damaged: {error}. Restore it from a backup."
            raise FatalError(message) from error
        message = f"Cannot use the data folder: {error}. Check that its disk has room."
        raise WriteError(message) from error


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
