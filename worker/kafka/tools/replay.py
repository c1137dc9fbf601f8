"""Running a worker up to fixed offsets of the input topics, and no further."""

import logging
import threading
from dataclasses import dataclass

from rich.progress import Progress

from producers.errors import FatalError
from worker.kafka.client.interval import Interval
from worker.kafka.client.scan import Scanner, Spans
from worker.kafka.client.topics import end_offsets
from worker.kafka.live.loop import Worker

log = logging.getLogger(__name__)

_MEASURE_SECONDS = 0.25
_LOG_SECONDS = 10.0


@dataclass
class ReplayProgress:
    """Looks at the worker after each turn, shows how far it is, and stops it when all is done.

    It holds the comments back until the articles are read. That is the order of `align`, and it
    keeps the results from depending on which topic happens to be fetched first.
    """

    worker: Worker
    scanner: Scanner
    spans: Spans
    stop: threading.Event
    progress: Progress

    def __post_init__(self) -> None:
        self.finished = False
        names = self.worker.names
        self._partitions = {*self.spans, *self.scanner.retained(names.events, "--app-id")}
        self._tasks = [self.progress.add_task(name, total=1) for name in ("Reading", "Aligning")]
        self._has_owned_all = False
        self._articles = {p: span for p, span in self.spans.items() if p.topic == names.articles}
        self.worker.paused = self.spans.keys() - self._articles.keys()
        self._event_ends: Spans | None = None  # It is known once all input has been routed.
        self._measure_interval = Interval(_MEASURE_SECONDS, first=0)
        self._log_interval = Interval(_LOG_SECONDS)

    def __call__(self) -> None:
        if not (self._measure_interval.due() and self._owns_all()):
            return
        shards = self.worker.shards.owned
        if self._share_done(self._articles) == 1:
            self.worker.paused = set()
        read = self._share_done(self.spans)
        events = self._event_ends or {
            partition: range(end)
            for partition, end in end_offsets(self.scanner.admin, shards).items()
        }
        if read == 1:
            self._event_ends = events
        aligned = read * self._share_done(events)
        self._show(read, aligned)
        if aligned == 1 and all(shard.idle for shard in shards.values()):
            self.finished = True
            self.stop.set()

    def _owns_all(self) -> bool:
        """Refuse to share a replay, since only the owner of every partition can see its end."""
        inbox = self.worker.inbox
        if not inbox.positioned:
            return False
        owns_all = self._partitions <= inbox.queues.keys()
        self._has_owned_all |= owns_all
        # A lone member may also lack partitions at first, so the members are counted.
        if not self._has_owned_all:
            (group,) = self.scanner.admin.describe_groups([self.worker.names.app_id]).values()
            if len(group["members"]) > 1:
                raise FatalError("This replay is already running in another process.")
        return owns_all

    def _share_done(self, spans: Spans) -> float:
        """Every turn ends with a commit, so all before the inbox's position counts as done."""
        left = 0
        for partition, span in spans.items():
            position = self.worker.inbox.position(partition) or 0
            left += len(range(max(position, span.start), span.stop))
        return 1 - left / max(sum(map(len, spans.values())), 1)

    def _show(self, read: float, aligned: float) -> None:
        for task, share in zip(self._tasks, (read, aligned), strict=True):
            self.progress.update(task, completed=share)
        if self.progress.disable and self._log_interval.due():
            log.info("Read %d%%, aligned %d%%", read * 100, aligned * 100)
