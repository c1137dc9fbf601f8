"""What a route is given."""

from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from io import BytesIO
from typing import IO
from urllib.parse import parse_qsl

import werkzeug.urls  # noqa: F401 (it registers the handler of errors)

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
        # An escape that is not UTF-8 stays as it is, and of a repeated name the first counts.
        pairs = parse_qsl(self.query, keep_blank_values=True, errors="werkzeug.url_quote")
        self.args = dict(reversed(pairs))
