"""The routes that take records, and the one that gives their results to the publisher."""

import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from typing import Protocol

from aiohttp.web import Response
from msgspec import Raw
from werkzeug.exceptions import Gone, MethodNotAllowed, TooManyRequests, UnsupportedMediaType

from producers.errors import RejectedError
from producers.events import Origin
from producers.outcomes import DeadLetter, Posted, Skipped
from producers.parsing.corrections import read_correction
from producers.parsing.mapping import InputFormat
from worker.archive.urgency import refuse_if_urgent, result_of
from worker.results import Answer
from worker.server.bodies import split_body
from worker.server.request import Request
from worker.server.responses import json_response

WRITES_AT_ONCE = 100  # the server has more threads than this, so that readers always find one
_QUICK_BYTES = 4096  # of comments, which take about a millisecond to parse


class Backend(Protocol):
    """Where records go: a data folder, or Kafka. It raises FatalError while it cannot work."""

    is_immediate: bool  # whether `write` gives the results

    def write(self, records: Sequence[Posted]) -> list[Answer] | Future[list[Answer]]:
        """The answers come when the records are safe. An immediate one gives a future at once."""

    def changes(self, cursor: str) -> tuple[list[bytes], str]:
        """The next results after the cursor, as JSON, and the cursor after those."""


class Throttle:
    """A token bucket that holds one second's requests, and a bound on those under way."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._allowance, self._filled = float(rate), time.monotonic()
        self._lock = threading.Lock()
        self._places = threading.Semaphore(WRITES_AT_ONCE)

    @contextmanager
    def admitted(self) -> Iterator[None]:
        with self._lock:
            before, self._filled = self._filled, time.monotonic()
            self._allowance = min(
                self._allowance + (self._filled - before) * self._rate, self._rate
            )
            if self._allowance < 1:
                detail = f"over {self._rate:,} requests a second: put more records in each"
                raise TooManyRequests(detail, retry_after=1)
            self._allowance -= 1
        if not self._places.acquire(blocking=False):
            raise TooManyRequests(f"{WRITES_AT_ONCE} requests are under way already", retry_after=1)
        try:
            yield
        finally:
            self._places.release()


class Writes:
    def __init__(self, backend: Backend, input_format: InputFormat, rate: int) -> None:
        self._backend = backend
        self._throttle = Throttle(rate)
        self._readers = {
            "/api/articles": input_format.articles.read,
            "/api/comments": input_format.comments.read,
            "/api/corrections": read_correction,
        }
        self.paths = list(self._readers)

    def post(self, request: Request) -> Response:
        """An urgent request comes here again when its answers are ready."""
        request.answers = request.answers or self._write(request)
        answers = result_of(request.answers)
        status = 200 if self._backend.is_immediate else 202
        return json_response({"results": list(map(_entry, answers))}, status)

    def refuse(self, request: Request) -> Response:
        allowed = ["GET", "HEAD", *["POST"] * (request.path in self.paths)]
        raise MethodNotAllowed(allowed, f"records are sent by POST to {', '.join(self.paths)}")

    def changes(self, request: Request) -> Response:
        try:
            with self._throttle.admitted():
                records, cursor = self._backend.changes(request.args.get("after", ""))
        except RejectedError as error:
            raise Gone(f"{error.detail}: leave it out, to start again") from None
        return json_response({"changes": list(map(Raw, records)), "cursor": cursor})

    def _write(self, request: Request) -> Future[list[Answer]]:
        if request.headers.get("Content-Encoding", "identity") != "identity":
            raise UnsupportedMediaType("the body must not be compressed")
        is_short = request.length <= _QUICK_BYTES
        if not (is_short and request.path == "/api/comments" and self._backend.is_immediate):
            refuse_if_urgent()
        read, source = self._readers[request.path], f"POST {request.path}"
        with ExitStack() as stack:
            stack.enter_context(self._throttle.admitted())
            records = [
                Posted(data, *read(data, Origin(source, None, number), time.time_ns() // 10**6))
                for number, data in enumerate(split_body(request.body.read()), 1)
            ]
            if isinstance(answers := self._backend.write(records) if records else [], Future):
                admission = stack.pop_all()
                answers.add_done_callback(lambda _: admission.close())
                return answers
        (done := Future[list[Answer]]()).set_result(answers)
        return done


def _entry(answer: Answer) -> object:
    if isinstance(answer, DeadLetter):
        return {"outcome": "rejected", "reason": answer.reason, "detail": answer.detail}
    return {"outcome": answer.outcome} if isinstance(answer, Skipped) else answer
