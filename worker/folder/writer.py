"""The loop that stores what is posted to the server, many requests to a transaction."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from queue import Empty, SimpleQueue

from producers import limits
from producers.outcomes import DeadLetter, Parsed, Skipped
from worker.engine.outputs import ArticleOutput, CommentOutput, Output
from worker.engine.scheduler import Receipt
from worker.engine.tally import Tally, report_models
from worker.folder.backend import Status
from worker.folder.data_folder import DataFolder, Written
from worker.folder.errors import WriteError
from worker.monitoring import metrics
from worker.results import AlignmentRecord, Answer

log = logging.getLogger(__name__)

MAINTENANCE_SECONDS = 0.25  # A scrub holds up writes, for longer the more has been written.
_TRANSACTION_SECONDS = 0.06  # of work, for which the next request may have to wait
_PAUSE_SECONDS = 0.025  # the longest that the writer idles for more requests, or for a reader
# The server takes 100 requests at once, and those held for a busy article must not use them up.
MOST_HELD = 50
_MOST_PUT_OFF = 25  # scrubs, so that replaced text goes within ten seconds


@dataclass
class _Request:
    records: Sequence[Parsed]
    answers: Future[list[Answer]] = field(default_factory=Future)
    receipts: list[Receipt] = field(default_factory=list)  # It has them once it is stored.


class FolderWriter:
    """`run` belongs to the thread that opened the folder. Any may `submit`."""

    def __init__(self, folder: DataFolder, status: Status) -> None:
        self._folder, self._status = folder, status
        status.connected = True
        self._scrubs_put_off = 0
        self._has_removed = False  # since the last scrub
        self._waiting: SimpleQueue[_Request] = SimpleQueue()
        self._held: list[_Request] = []  # These are not yet answered, and the oldest is first.

    def submit(self, records: Sequence[Parsed]) -> Future[list[Answer]]:
        self._waiting.put(request := _Request(records))
        return request.answers

    def run(self) -> None:
        """Answer the server's writes until the process ends."""
        self._status.caught_up = True
        log.info("Ready")
        while True:
            self._maintain()
            deadline, is_first = time.monotonic() + MAINTENANCE_SECONDS, True
            while (seconds := deadline - time.monotonic()) > 0:
                # After a failure, unfinished work is tried again only once in each period.
                is_due = self._folder.busy and (self._status.connected or is_first)
                next_start = time.monotonic() + _PAUSE_SECONDS
                if (requests := self._take(0 if is_due else seconds)) or is_due:
                    self._store(requests)
                # Among many clients, fewer commits save much work. A lone one need not wait.
                if len(requests) > 1 and not self._folder.busy:
                    time.sleep(max(next_start - time.monotonic(), 0))
                is_first = False

    def _take(self, seconds: float) -> list[_Request]:
        requests: list[_Request] = []
        with suppress(Empty):
            requests.append(self._waiting.get(timeout=seconds))
            while sum(len(request.records) for request in requests) < limits.REQUEST_RECORDS:
                requests.append(self._waiting.get_nowait())
        return requests

    def _store(self, requests: list[_Request]) -> None:
        """Store the requests and a little unfinished work, and answer those that are done."""
        self._held += requests
        events = [record for request in requests for record in request.records]
        was_busy = self._folder.busy
        try:
            written = self._folder.write(events, _TRANSACTION_SECONDS)
        except WriteError as error:
            self._fail(error)
            return
        changes = [o for o in written.outputs if isinstance(o, ArticleOutput | CommentOutput)]
        if changes or was_busy:  # Unfinished work writes, even if it publishes nothing.
            self._status.connected = True
        self._has_removed |= any(change.record is None for change in changes)
        _report(written)
        receipts = iter(written.receipts)
        for request in requests:
            request.receipts += islice(receipts, len(request.records))
        self._answer()

    def _answer(self) -> None:
        held, self._held = self._held, []
        for request in held:
            if len(self._held) < MOST_HELD and not all(r.is_done for r in request.receipts):
                self._held.append(request)
                continue
            answers = [_as_answer(receipt.outcome) for receipt in request.receipts]
            # Only a removal's own answer waits for the scrub, which is slow.
            if self._has_removed and not all(isinstance(a, AlignmentRecord) for a in answers):
                self._scrub()
            request.answers.set_result(answers)

    def _scrub(self, patience: float = -1) -> None:
        if self._folder.scrub(patience):
            self._has_removed, self._scrubs_put_off = False, 0
        else:
            self._scrubs_put_off += 1

    def _fail(self, error: WriteError) -> None:
        log.error("%s", error)
        self._status.connected = False
        metrics.transactions.labels("aborted").inc()
        held, self._held = self._held, []
        for request in held:
            fate = (
                "The request is stored, but not yet applied."
                if request.receipts
                else "Nothing was stored."
            )
            request.answers.set_exception(WriteError(f"{error} {fate}"))

    def _maintain(self) -> None:
        self._folder.database.await_readers(0)  # It raises if the reading process has ended.
        # A scrub waits for readers, so it is put off a few times while a long read is under way.
        self._scrub(_PAUSE_SECONDS if self._scrubs_put_off < _MOST_PUT_OFF else -1)
        report_models(self._folder.models)
        metrics.waiting.set(self._folder.database.count_waiting())
        metrics.ready.set(self._status.connected)
        metrics.last_turn.set_to_current_time()


def _as_answer(output: Output) -> Answer:
    return output if isinstance(output, DeadLetter | Skipped) else output.result


def _report(written: Written) -> None:
    tally = Tally()
    for output in written.outputs:
        tally.add(output)
    tally.report()
    metrics.transactions.labels("committed").inc()
    now = time.time()
    for received in written.comment_times:
        metrics.latency.observe(max(now - received / 1000, 0))
