"""Telling when repeated work is due."""

import time


class Interval:
    def __init__(self, seconds: float, first: float | None = None) -> None:
        self._seconds = seconds
        self._next = time.monotonic() + (seconds if first is None else first)

    def due(self) -> bool:
        if (now := time.monotonic()) < self._next:
            return False
        self._next = now + self._seconds
        return True

    def make_due(self) -> None:
        self._next = time.monotonic()
