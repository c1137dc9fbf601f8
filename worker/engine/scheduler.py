"""Letting other articles' events go ahead while one article has unfinished work.

That article's own events are deferred, in the store, and come back in order when its work is done.
Each article thus sees its events in the order of the log, and its results are those of a processor
that finishes all work before it takes the next event. Most events may pass relearning, so a result
that relearning would soon replace may never be published.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from producers.events import Comment, CommentCorrection, CommentRemoval, Event, Expiry
from worker.engine.model_cache import ModelCache
from worker.engine.outputs import Output
from worker.engine.processor import Processor
from worker.state.store import Store
from worker.state.values import DeferredEvent, StoredComment

MAX_DEFERRED = 20_000  # of one article. Any more wait in the log, where they show as lag


@dataclass
class _Queue:
    """One article's deferred events."""

    ids: deque[str] = field(default_factory=deque)
    comment_ids: set[str] = field(default_factory=set)  # all that they have named


class Scheduler:
    """A processor that takes events while it is `busy`. The caller commits wherever it likes."""

    def __init__(self, store: Store, models: ModelCache) -> None:
        self._store, self._processor = store, Processor(store, models)
        self._comment_times: list[int] = []
        self._queues: dict[str, _Queue] = {}  # by article
        self._next_number = 0
        for deferred in store.every(DeferredEvent):
            self._enqueue(deferred)

    @property
    def busy(self) -> bool:
        return self._processor.busy or bool(self._queues)

    @property
    def is_deferring(self) -> bool:
        """Whether there is any work but relearning that nothing waits for."""
        return bool(self._queues) or not self._processor.is_only_relearning

    def prefetch(self, events: Iterable[object]) -> None:
        self._processor.prefetch(events)

    def offer(self, event: Event | Expiry) -> list[Output] | None:
        """Process the event or defer it. None if it must be offered again, before any later one."""
        if not self.busy:
            return self._process(event)
        if isinstance(event, Expiry):  # It may touch any article, so it passes only relearning.
            return None if self.is_deferring else self._process(event)
        if self._processor.is_expiring:
            return None
        articles = self._articles_of(event)
        if not any(id in self._queues or self._processor.must_wait(event, id) for id in articles):
            return self._process(event)
        article_id, *others = articles
        if others or len(self._queues.get(article_id, _Queue()).ids) >= MAX_DEFERRED:
            return None
        # With zeros in front, since the store lists values in the order of their ids.
        self._store.put(deferred := DeferredEvent(f"{self._next_number:016}", article_id, event))
        self._enqueue(deferred)
        return []

    def resume(self) -> list[Output]:
        """Process a deferred event whose turn has come, or else take a step of unfinished work."""
        outputs: list[Output] = []
        for article_id, queue in self._queues.items():
            if self._processor.is_blocked(article_id):
                continue
            deferred = self._store.get(DeferredEvent, queue.ids[0])
            assert deferred
            if not self._processor.must_wait(deferred.event, article_id):
                return outputs + self._process(self._release(deferred))
            outputs += self._processor.resume(article_id)
        return outputs + self._processor.resume() if self._processor.busy else outputs

    def take_comment_times(self) -> list[int]:
        """The input timestamps of the comments processed since the last call."""
        times, self._comment_times = self._comment_times, []
        return times

    def _process(self, event: Event | Expiry) -> list[Output]:
        if isinstance(event, Event) and isinstance(event.change, Comment):
            self._comment_times.append(event.time)
        return self._processor.process(event)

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
