"""What a route is given."""

from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from io import BytesIO
from typing import IO
from urllib.parse import parse_qsl

from worker.results import Answer


@dataclass
class Request:
    """One that has arrived whole, so that any thread may answer it."""

    method: str
    path: str
    query: str
    headers: Mapping[str, str]
    body: IO[bytes] = field(default_factory=BytesIO)
    length: int = 0  # of the body
    answers: Future[list[Answer]] | None = None  # once its records have been handed on

    def __post_init__(self) -> None:
        # If a name is repeated, its first value counts.
        self.args = dict(reversed(parse_qsl(self.query, keep_blank_values=True)))
