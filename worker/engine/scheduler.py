"""Letting other articles' events go ahead while one article has unfinished work, or is prepared.

That article's own events are deferred, in the store, and come back in order when its work is done.
Each article thus sees its events in the order of the log, and its results are those of a processor
that finishes all work before it takes the next event. Most events may pass relearning, so a result
that relearning would soon replace may never be published.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from producers.events import Comment, CommentCorrection, CommentRemoval, Event, Expiry
from producers.outcomes import Skipped
from worker.engine.model_cache import ModelCache
from worker.engine.outputs import Output
from worker.engine.preparation import Preparation
from worker.engine.processor import Processor
from worker.state.store import Store
from worker.state.values import DeferredEvent, StoredComment

MAX_DEFERRED = 20_000  # of one article. Any more wait in the log, where they show as lag
MAX_QUEUES = 2000  # articles with deferred events, since each step looks at them all


@dataclass
class Receipt:
    """What has become of one event, for a caller that must answer for it."""

    outcome: Output = Skipped("accepted")  # noqa: RUF009 (it is immutable)
    is_done: bool = False  # The event has been processed, and any backlog that it began has ended.


@dataclass
class _Queue:
    """One article's deferred events."""

    ids: deque[str] = field(default_factory=deque)
    comment_ids: set[str] = field(default_factory=set)  # all that they have named


class Scheduler:
    """A processor that takes events while it is `busy`. The caller commits wherever it likes."""

    def __init__(self, store: Store, models: ModelCache) -> None:
        self._store, self._processor = store, Processor(store, models)
        self._preparation, self._is_slow = Preparation(store, models), models.method.is_slow
        self._comment_times: list[int] = []
        self._queues: dict[str, _Queue] = {}  # by article
        self._next_number = 0
        self._receipts: dict[str, Receipt] = {}  # by the id of a deferred event
        self._begun: dict[str, tuple[Receipt, Output]] = {}  # by the article that has the backlog
        for deferred in store.every(DeferredEvent):
            self._enqueue(deferred)

    @property
    def busy(self) -> bool:
        return self._processor.busy or bool(self._queues)

    @property
    def is_deferring(self) -> bool:
        """Whether there is any work but relearning that nothing waits for."""
        return bool(self._queues) or not self._processor.is_only_relearning

    @property
    def is_preparing(self) -> bool:
        """Whether `resume` has slow steps to take."""
        return bool(self._preparation.pending)

    def prefetch(self, events: Iterable[object]) -> None:
        self._processor.prefetch(events)

    def offer(
        self, event: Event | Expiry, receipt: Receipt | None = None, *, defer: bool = False
    ) -> list[Output] | None:
        """Process the event or defer it. None if it must be offered again, before any later one.

        With `defer`, the caller is out of time, so the event is deferred if it can be.
        """
        if isinstance(event, Expiry):  # It may touch any article, so it passes only relearning.
            return None if self.is_deferring else self._processor.process(event)
        if not (self.busy or defer or self._is_slow):
            return self._process(event, receipt)
        if self._processor.is_expiring:
            return None
        articles = self._articles_of(event)
        waits = any(id in self._queues or self._processor.must_wait(event, id) for id in articles)
        if len(articles) == 1:  # An event that touches two articles belongs in neither's queue.
            (article_id,) = articles
            waits = waits or not self._preparation.is_ready(article_id, event.change)
            if (waits or defer) and self._has_room(article_id):
                self._defer(article_id, event, receipt)
                return []
        return None if waits else self._process(event, receipt)

    def resume(self) -> list[Output]:
        """Process a deferred event whose turn has come, or else take a step of unfinished work."""
        outputs: list[Output] = []
        for article_id, queue in self._queues.items():
            if self._processor.is_blocked(article_id) or article_id in self._preparation.pending:
                continue
            deferred = self._store.get(DeferredEvent, queue.ids[0])
            assert deferred
            if self._processor.must_wait(deferred.event, article_id):
                outputs += self._processor.resume(article_id, self._preparation)
            elif self._preparation.is_ready(article_id, deferred.event.change):
                receipt = self._receipts.pop(deferred.id, None)
                return outputs + self._process(self._release(deferred), receipt)
        if self.is_preparing:
            self._preparation.advance()
        if self._processor.busy:
            outputs += self._processor.resume(None, self._preparation)
        for article_id in [id for id in self._begun if not self._processor.is_blocked(id)]:
            receipt, outcome = self._begun.pop(article_id)
            receipt.outcome, receipt.is_done = outcome, True
        return outputs

    def take_comment_times(self) -> list[int]:
        """The input timestamps of the comments processed since the last call."""
        times, self._comment_times = self._comment_times, []
        return times

    def _process(self, event: Event, receipt: Receipt | None) -> list[Output]:
        if isinstance(event.change, Comment):
            self._comment_times.append(event.time)
        outputs = self._processor.process(event)
        if receipt and event.article_id and self._processor.is_blocked(event.article_id):
            self._begun[event.article_id] = receipt, outputs[0]
        elif receipt:
            receipt.outcome, receipt.is_done = outputs[0], True
        return outputs

    def _has_room(self, article_id: str) -> bool:
        queue = self._queues.get(article_id)
        return len(queue.ids) < MAX_DEFERRED if queue else len(self._queues) < MAX_QUEUES

    def _defer(self, article_id: str, event: Event, receipt: Receipt | None) -> None:
        # With zeros in front, since the store lists values in the order of their ids.
        self._store.put(deferred := DeferredEvent(f"{self._next_number:016}", article_id, event))
        self._enqueue(deferred)
        if receipt:
            self._receipts[deferred.id] = receipt

    def _enqueue(self, deferred: DeferredEvent) -> None:
        queue = self._queues.setdefault(deferred.article_id, _Queue())
        queue.ids.append(deferred.id)
        if comment_id := _comment_id(deferred.event):
            queue.comment_ids.add(comment_id)
        self._next_number = int(deferred.id) + 1

    def _release(self, deferred: DeferredEvent) -> Event:
        queue = self._queues.pop(deferred.article_id)
        queue.ids.popleft()
        self._store.delete(DeferredEvent, deferred.id)
        if queue.ids:
            self._queues[deferred.article_id] = queue  # now the last, so that articles take turns
        return deferred.event

    def _articles_of(self, event: Event) -> set[str]:
        """The article that it names, and any other that has its comment or is about to."""
        articles = {event.article_id}
        if comment_id := _comment_id(event):
            if stored := self._store.get(StoredComment, comment_id):
                articles.add(stored.article_id)
            articles |= {
                id for id, queue in self._queues.items() if comment_id in queue.comment_ids
            }
        return {id for id in articles if id}


def _comment_id(event: Event) -> str | None:
    change = event.change
    return change.id if isinstance(change, Comment | CommentRemoval | CommentCorrection) else None
