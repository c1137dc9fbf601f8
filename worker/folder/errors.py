"""What SQLite's errors mean for a data folder."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from producers.errors import FatalError
from worker.state.store import is_damage


class WriteError(FatalError):
    """A transaction failed and changed nothing. A later one may succeed."""


@contextmanager
def explained(file: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        if is_damage(error):
            message = f"{file} is damaged: {error}. Restore it from a backup."
            raise FatalError(message) from error
        message = f"Cannot use the data folder: {error}. Check that its disk has room."
        raise WriteError(message) from error
