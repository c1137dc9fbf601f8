"""The loop that stores what the server's threads post, many requests to a transaction."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from itertools import islice
from queue import Empty, SimpleQueue
from typing import NamedTuple

from models.methods import warm_up
from producers import limits
from producers.errors import FatalError
from producers.events import Comment, CommentRemoval, Event
from producers.outcomes import DeadLetter, Posted, Skipped
from worker.engine.outputs import ArticleOutput, CommentOutput, Output
from worker.engine.tally import Tally, report_models
from worker.folder.data_folder import DataFolder, WriteError, explained
from worker.folder.database import read_changes
from worker.monitoring import metrics
from worker.results import Answer, Result

log = logging.getLogger(__name__)

MAINTENANCE_SECONDS = 2.0
_RELEARNING_SECONDS = 0.025  # in one transaction, which a request may have to wait for


class _Request(NamedTuple):
    records: Sequence[Posted]
    answers: Future[list[Answer]]
    received: float


class FolderWriter:
    """`run` belongs to the thread that opened the folder. The rest is for the server's threads."""

    is_immediate = True
    behind = False  # what has been acknowledged has been aligned

    def __init__(self, folder: DataFolder, show: Callable[[Iterable[Result]], None]) -> None:
        """`show` is given every result before its write is acknowledged."""
        self.caught_up = False
        self.connected = True  # the last transaction succeeded
        self._folder = folder
        self._show = show
        self._waiting: SimpleQueue[_Request] = SimpleQueue()
        self._deferred: list[_Request] = []

    def write(self, records: Sequence[Posted]) -> list[Answer]:
        self._waiting.put(request := _Request(records, Future(), time.monotonic()))
        return request.answers.result()

    def changes(self, cursor: str) -> tuple[list[bytes], str]:
        with explained(self._folder.file.parent):
            return read_changes(self._folder.file, cursor)

    def run(self) -> None:
        """Answer the server's writes until the process ends."""
        warm_up(self._folder.models.method)
        self._publish(self._folder.database.published())
        self.caught_up = True
        log.info("Ready")
        while True:
            self._maintain()
            deadline, is_first = time.monotonic() + MAINTENANCE_SECONDS, True
            while (seconds := deadline - time.monotonic()) > 0:
                # After a failure, relearning is tried again only once in each period.
                is_due = self._folder.is_relearning and (self.connected or is_first)
                requests = self._take(0 if is_due or self._deferred else seconds)
                requests, awaited = self._defer([*self._deferred, *requests])
                if requests:
                    self._answer(requests)
                if is_due:
                    self._answer([], awaited)
                is_first = False

    def _take(self, seconds: float) -> list[_Request]:
        requests: list[_Request] = []
        with suppress(Empty):
            requests.append(self._waiting.get(timeout=seconds))
            while sum(len(request.records) for request in requests) < limits.REQUEST_RECORDS:
                requests.append(self._waiting.get_nowait())
        return requests

    def _defer(self, requests: list[_Request]) -> tuple[list[_Request], str | None]:
        """Keep back the requests that wait for relearning, since they would stall other articles.

        Return the others, and the first article that is waited for. Only comments may pass a
        deferred request of their article, as corrections could prolong its wait for ever.
        """
        ready, awaited, self._deferred = [], list[str | None](), []
        for request in requests:
            events = (r.parsed for r in request.records if isinstance(r.parsed, Event))
            articles = [
                event.article_id
                for event in events
                if self._folder.must_wait(event)
                or (
                    event.article_id in awaited
                    and not isinstance(event.change, Comment | CommentRemoval)
                )
            ]
            # After a failure none is kept, so that each learns at once if it cannot be stored.
            if articles and self.connected:
                awaited += articles
                self._deferred.append(request)
            else:
                ready.append(request)
        return ready, next(iter(awaited), None)

    def _answer(self, requests: list[_Request], awaited: str | None = None) -> None:
        """Store the requests' records. With no request, do a little relearning instead."""
        events = (record.parsed for request in requests for record in request.records)
        try:
            if requests:
                written = self._folder.write(events)
            else:
                written = self._folder.relearn(_RELEARNING_SECONDS, awaited)
        except WriteError as error:
            log.error("%s", error)
            self.connected = False
            metrics.transactions.labels("aborted").inc()
            for request in requests:
                request.answers.set_exception(WriteError(f"{error} Nothing was stored."))
            return
        outputs = written.outputs
        changes = [
            output for output in outputs if isinstance(output, ArticleOutput | CommentOutput)
        ]
        if changes or not requests:  # Relearning always writes, even if it publishes nothing.
            self.connected = True
        if changes:
            self._publish(change.result for change in changes)
        if any(change.record is None for change in changes):
            self._folder.scrub()
        _report(requests, outputs)
        answers = map(_as_answer, written.answers)
        for request in requests:
            request.answers.set_result(list(islice(answers, len(request.records))))

    def _publish(self, results: Iterable[Result]) -> None:
        try:
            self._show(results)
        except sqlite3.Error as error:
            raise FatalError(
                f"Cannot keep the page's index: {error}. Nothing is lost. Make room in the "
                "temporary folder, or name another in TMPDIR, and start again."
            ) from error

    def _maintain(self) -> None:
        self._folder.scrub()
        report_models(self._folder.models)
        metrics.waiting.set(self._folder.database.count_waiting())
        metrics.ready.set(self.connected)
        metrics.last_turn.set_to_current_time()


def _as_answer(output: Output) -> Answer:
    return output if isinstance(output, DeadLetter | Skipped) else output.result


def _report(requests: list[_Request], outputs: list[Output]) -> None:
    tally = Tally()
    for output in outputs:
        tally.add(output)
    tally.report()
    metrics.transactions.labels("committed").inc()
    for request in requests:
        for record in request.records:
            if isinstance(record.parsed, Event) and isinstance(record.parsed.change, Comment):
                metrics.latency.observe(time.monotonic() - request.received)
