"""Copying a data folder while a server may be writing to it."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from producers.errors import FatalError
from worker.folder.database import FILE_NAME, stored_format
from worker.folder.errors import explained
from worker.state.store import verify


def back_up(data: Path, output: Path) -> None:
    """Copy the folder as it is at one moment. The copy has its name only once it is sound."""
    file = begin_copy(data, output)
    (draft := output / "unfinished").touch(0o600)
    try:
        with explained(file):
            with closing(sqlite3.connect(file)) as db:
                db.execute("VACUUM INTO ?", [os.fspath(draft)])
            verify(draft)
        with draft.open("r+b") as copy:
            os.fsync(copy.fileno())
        draft.rename(output / FILE_NAME)
    finally:
        draft.unlink(missing_ok=True)


def begin_copy(data: Path, output: Path) -> Path:
    """Make `output` an empty folder that only its owner can read, and return the file to copy."""
    with explained(file := data / FILE_NAME):
        if not stored_format(file):
            raise FatalError(f"{data} is not a data folder. Check --data.")
    output.mkdir(mode=0o700, parents=True, exist_ok=True)
    if any(output.iterdir()):
        raise FatalError(f"{output} is not empty. Choose another folder to write to.")
    return file
