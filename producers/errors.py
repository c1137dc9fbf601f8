"""The errors that stop a command, and those that reject one record."""

import sqlite3
from typing import NamedTuple


class FatalError(Exception):
    """The command cannot go on. The message says why, and what to do."""


class UsageError(FatalError):
    """The command's arguments do not go together."""


class RejectedError(Exception):
    """One record cannot be used. The others go on.

    `reason` is one of a few fixed words. `detail` must not quote the record's text.
    """

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(f"{reason}: {detail}")
        self.reason = reason
        self.detail = detail


# These errors are not the record's fault, so it may well succeed elsewhere or later.
_PASSING = (MemoryError, OSError, ImportError, sqlite3.Error, FatalError)


class Rejecting(NamedTuple):
    """Within this context, any other error rejects the record, since it would happen again."""

    reason: str
    culprit: str

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None or isinstance(error, (RejectedError, *_PASSING)):
            return
        # Only the name is given, as the message might quote a comment.
        name = type(error).__name__
        if isinstance(error, Exception) or name == "PanicException":  # a Rust library's panic
            raise RejectedError(self.reason, f"{self.culprit} failed with {name}") from error
