"""What comes of parsing a record, if it is not an event."""

from typing import NamedTuple

from producers.events import Event, Origin, Record


class DeadLetter(NamedTuple):
    """A record that cannot be used: where it is, and what is wrong with it."""

    origin: Origin
    reason: str
    detail: str

    @property
    def outcome(self) -> str:
        return "dead_letter"

    def __str__(self) -> str:
        return f"{self.origin}: {self.detail} ({self.reason})"


class Skipped(NamedTuple):
    """A valid record that publishes nothing."""

    outcome: str


Parsed = Event | DeadLetter | Skipped


class Posted(NamedTuple):
    """One record of an HTTP request: as it came, parsed, and under our names."""

    data: bytes
    parsed: Parsed
    fields: Record
