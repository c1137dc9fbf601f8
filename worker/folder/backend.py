"""A data folder as the server's routes see it, from outside the process that writes it."""

import ctypes
import mmap
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from producers.outcomes import Parsed, Posted
from worker.folder.changes import read_changes
from worker.folder.errors import explained
from worker.results import Answer


class Status(ctypes.Structure):
    """How the writer is. `connected` means that its last transaction succeeded."""

    _fields_ = (("caught_up", ctypes.c_bool), ("connected", ctypes.c_bool))
    behind = False  # No input waits outside the folder.

    @classmethod
    def shared(cls) -> Self:
        """One that a forked process sees too."""
        return cls.from_buffer(mmap.mmap(-1, ctypes.sizeof(cls)))


@dataclass
class FolderBackend:
    _file: Path
    _submit: Callable[[list[Parsed]], Future[list[Answer]]]
    is_immediate = True

    def write(self, records: Sequence[Posted]) -> Future[list[Answer]]:
        return self._submit([record.parsed for record in records])

    def changes(self, cursor: str) -> tuple[list[bytes], str]:
        with explained(self._file):
            return read_changes(self._file, cursor)
