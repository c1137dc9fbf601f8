"""One worker's folder of SQLite copies. Each is verified before its first use."""

import logging
import sqlite3
from collections.abc import Callable, Collection
from pathlib import Path

from filelock import FileLock, Timeout

from producers.errors import FatalError
from worker.state.store import Store, is_damage, verify
from worker.state.values import Checkpoint

log = logging.getLogger(__name__)


class StateFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._verified: set[int] = set()
        self._lock = self._acquire()

    def open(self, number: int, is_usable: Callable[[Checkpoint], bool]) -> Store:
        """Open a partition's copy if it is undamaged and usable, or else an empty one."""
        path = self.path / f"{number}.sqlite"
        if path.exists() and (number in self._verified or _is_sound(path)):
            self._verified.add(number)
            store = Store(path)
            if (checkpoint := store.get(Checkpoint, "")) and is_usable(checkpoint):
                return store
            store.close()
        for suffix in ("", "-wal", "-shm"):
            path.with_name(path.name + suffix).unlink(missing_ok=True)
        self._verified.add(number)
        return Store(path)

    def keep_only(self, numbers: Collection[int]) -> None:
        """Remove the copies of other partitions, which no deletion would reach any more."""
        if not (self.path / "lock").exists():  # The folder was deleted while in use.
            self._lock.release()
            self._lock = self._acquire()
        for path in self.path.glob("*.sqlite*"):
            if path.name.partition(".")[0] not in map(str, numbers):
                path.unlink(missing_ok=True)
        self._verified.intersection_update(numbers)

    def distrust(self) -> None:
        """Have each copy read in full when it is next opened."""
        self._verified.clear()

    def close(self) -> None:
        self._lock.release()

    def _acquire(self) -> FileLock:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = FileLock(self.path / "lock")
            lock.acquire(blocking=False)
        except Timeout:
            message = f"Another worker uses {self.path}. Give each its own --state-dir."
            raise FatalError(message) from None
        except OSError as error:
            message = f"Cannot use {self.path}: {error.strerror}. Check --state-dir."
            raise FatalError(message) from error
        return lock


def _is_sound(path: Path) -> bool:
    try:
        verify(path)
    except sqlite3.DatabaseError as error:
        # Starting empty is always safe. If the disk is at fault, that will fail and be reported.
        cause = "is damaged" if is_damage(error) else "cannot be read"
        log.warning("%s %s, and will be restored from Kafka", path, cause)
        return False
    return True
