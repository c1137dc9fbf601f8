"""A span of time, as a brief is asked for it."""

from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple, Self


class Span(NamedTuple):
    """When the comments were written: from `since`, and before `until`. None is no bound."""

    since: datetime | None = None
    until: datetime | None = None

    @classmethod
    def parse(cls, since: str | None, until: str | None, days: int | None) -> Self:
        """A date as `until` includes that day. `days` count back from `until`, or from now."""
        start, end = _moment("since", since, 0), _moment("until", until, 1)
        if days is not None:
            if start:
                raise ValueError("give `since` or `days`, not both")
            end = end or datetime.now(UTC).replace(microsecond=0)
            if not 0 < days < end.toordinal():
                raise ValueError("`days` must be at least 1, and not reach before the year 1")
            start = end - timedelta(days=days)
        if start and end and start >= end:
            raise ValueError("`since` must come before `until`")
        return cls(start, end)

    @property
    def start(self) -> float:
        return self.since.timestamp() if self.since else float("-inf")

    def condition(self) -> str:
        """In SQL, for the comments that it holds. Any bound leaves out those with no date."""
        since = [f"is_dated AND time >= {self.since.timestamp()}"] if self.since else []
        until = [f"is_dated AND time < {self.until.timestamp()}"] if self.until else []
        return " AND ".join(since + until) or "TRUE"


ALWAYS = Span()


def _moment(name: str, text: str | None, days_on: int) -> datetime | None:
    if text is None:
        return None
    try:
        if len(text) <= len("2025-03-04"):
            return datetime.combine(date.fromisoformat(text) + timedelta(days_on), time(), UTC)
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError(
            f"`{name}` must be a date such as 2025-03-04, or a time such as 2025-03-04T06:00+01:00"
        ) from None
