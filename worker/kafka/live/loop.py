"""The worker: poll, route, process, commit."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice

import msgspec
from kafka import TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import KafkaError

from producers.events import Event, Expiry, Origin
from producers.outcomes import DeadLetter
from worker.engine.model_cache import ModelCache
from worker.engine.outputs import Output
from worker.engine.processor import PREFETCH
from worker.engine.scheduler import Scheduler
from worker.engine.tally import report_models
from worker.kafka.client.failures import raise_if_permanent
from worker.kafka.client.interval import Interval
from worker.kafka.client.topics import TopicNames
from worker.kafka.client.transactions import TransactionWriter
from worker.kafka.live.batch import Batch
from worker.kafka.live.cluster_monitor import ClusterMonitor
from worker.kafka.live.inbox import Inbox
from worker.kafka.live.maintenance import ExpiryScheduler, SegmentRoller
from worker.kafka.live.offsets import lost_offsets
from worker.kafka.live.purger import Purger
from worker.kafka.live.router import Router
from worker.kafka.live.shards import Shard, Shards
from worker.monitoring import metrics
from worker.monitoring.health import JOINING, Health
from worker.state import codec

log = logging.getLogger(__name__)

STAGE_SECONDS = 0.2  # Routing and processing each stop after this long, so commits are regular.
WORK_SECONDS = 0.1  # Unfinished work, such as a backlog, then gets this long.
_RETRY_SECONDS = 1.0
_GAUGE_SECONDS = 1.0


@dataclass
class Worker:
    names: TopicNames
    inbox: Inbox
    router: Router
    shards: Shards
    models: ModelCache
    writer: TransactionWriter
    purger: Purger
    monitor: ClusterMonitor
    tasks: tuple[ExpiryScheduler, SegmentRoller]
    health: Health
    publishes: Callable[[Output], bool]

    def __post_init__(self) -> None:
        self.paused: set[TopicPartition] = set()  # A replay pauses its comments with this.
        self._turns = 0
        self._failed: dict[TopicPartition, int] = {}  # A failed commit had these offsets.
        self._gauge_interval = Interval(_GAUGE_SECONDS, first=0)

    def run(self, stop: threading.Event, after_turn: Callable[[], None] = lambda: None) -> None:
        while not stop.is_set():
            try:
                self._turn()
                self._update_gauges()
                after_turn()
            except KafkaError as error:
                raise_if_permanent(error)
                log.warning("Going back to the last commit after %r", error)
                self._roll_back()
                self.writer.close()
                with suppress(KafkaError):
                    self.writer.open()  # This ends the open transaction, which blocks readers.
                stop.wait(_RETRY_SECONDS)
            except sqlite3.DatabaseError as error:
                self._roll_back()
                self.shards.recover_from(error)
            self.health.turned()

    def _turn(self) -> None:
        seen = self.monitor.trouble()
        with _stage("poll"):
            if not self.inbox.poll(wait=self.idle, paused={*self.shards.restoring, *self.paused}):
                self._roll_back()
        self.purger.start_if_due()
        with _stage("restore"):
            caught_up = self._catch_up()
        self.health.trouble = seen or self._trouble(caught_up)
        if not caught_up:
            self.shards.scrub_if_due()
            return
        batch = Batch(self.names)
        with _stage("route"):
            self._route(batch)
        with _stage("process"):
            touched = self._process(batch)
        with _stage("commit"):
            for task in self.tasks:
                task.add_to(batch)
            self._commit(batch, touched)
            self.shards.scrub_if_due()

    @property
    def idle(self) -> bool:
        """Whether all that has been fetched is done."""
        shards = self.shards.owned.values()
        return all(shard.idle for shard in shards) and not any(self.inbox.queues.values())

    def _trouble(self, caught_up: bool) -> str | None:
        if not caught_up or self.shards.restoring:
            return JOINING
        return "the last transaction failed" if self._failed else None

    def _roll_back(self) -> None:
        """Drop whatever is not committed, after a rebalance or a failed transaction."""
        self.health.trouble = JOINING
        self.inbox.drop()
        self.shards.release()
        self.models.clear()
        metrics.lag.clear()
        metrics.waiting.set(0)
        metrics.cache_bytes.set(0)

    def _catch_up(self) -> bool:
        """Find the committed offsets and restore their state, a little at each turn."""
        if not self.inbox.positioned:
            if not self.inbox.assigned:
                return False
            self.writer.open()
            if not self.inbox.rewind():
                return False
            self.shards.take([p for p in self.inbox.queues if p.topic == self.names.events])
        elif not self.shards.restoring:
            return True
        restoring = self.shards.restoring
        self.shards.restore()
        unread = [shard for p, shard in restoring.items() if self.inbox.committed[p] is None]
        if not all(shard.store.is_empty() for shard in unread):
            raise lost_offsets(self.names)
        if not self.shards.restoring:
            log.info("Ready, with %d partitions of %s", len(self.shards.owned), self.names.events)
        # Routing need not wait for a restore, unless that may yet show the offsets to be lost.
        return all(shard.scheduler for shard in unread)

    def _route(self, batch: Batch) -> None:
        self.router.former_ids.expire()
        deadline = time.monotonic() + STAGE_SECONDS
        for partition in self._in_rotation(
            [p for p in self.inbox.queues if p not in self.shards.owned]
        ):
            queue = self.inbox.queues[partition]
            while queue and time.monotonic() < deadline:
                record = queue.popleft()
                batch.consume(partition, record)
                routed = self.router.route(record)
                if isinstance(routed, list):
                    batch.messages += routed
                else:
                    batch.add(routed)

    def _process(self, batch: Batch) -> list[Shard]:
        shards = {p: self.shards.owned[p] for p in self._in_rotation(list(self.shards.owned))}
        schedulers = {p: shard.scheduler for p, shard in shards.items() if shard.scheduler}
        deadline = time.monotonic() + STAGE_SECONDS
        for partition, scheduler in schedulers.items():
            queue = self.inbox.queues[partition]
            while queue and time.monotonic() < deadline:
                taken, outputs = _offer(scheduler, islice(queue, PREFETCH), deadline)
                if not taken:
                    break
                for _ in range(taken):
                    batch.consume(partition, queue.popleft())
                self._publish(outputs, batch)
        deadline = time.monotonic() + WORK_SECONDS
        for partition, scheduler in schedulers.items():
            while scheduler.busy and time.monotonic() < deadline:
                self._publish(scheduler.resume(), batch)
                # Every write commits an offset, since that is what fences a deposed worker.
                batch.offsets.setdefault(partition, self.inbox.committed[partition] or 0)
            batch.comment_times += scheduler.take_comment_times()
        return [shard for shard in shards.values() if batch.add_changes(shard)]

    def _publish(self, outputs: list[Output], batch: Batch) -> None:
        for output in filter(self.publishes, outputs):
            batch.add(output)

    def _commit(self, batch: Batch, touched: list[Shard]) -> None:
        """Commit to Kafka before SQLite, since a copy can catch up but cannot be wound back."""
        if not batch.offsets:
            # Another worker may have done the failed work, or its commit succeeded after all.
            if self._failed and self.idle and self.inbox.has_reached(self._failed):
                self._failed = {}
            return
        try:
            ends = self.writer.commit(
                batch.messages, batch.offsets, self.inbox.membership, batch.marked
            )
        except KafkaError:
            metrics.transactions.labels("aborted").inc()
            self._failed = batch.offsets
            for interval in batch.intervals:
                interval.make_due()
            raise
        metrics.transactions.labels("committed").inc()
        self._failed = {}
        self.inbox.committed.update(batch.offsets)
        for shard in touched:
            shard.commit(ends[shard.changelog])
        batch.report()

    def _in_rotation(self, partitions: list[TopicPartition]) -> list[TopicPartition]:
        """Start with another partition at each turn, so that a busy one starves no other."""
        first = self._turns % max(len(partitions), 1)
        return partitions[first:] + partitions[:first]

    def _update_gauges(self) -> None:
        self._turns += 1
        report_models(self.models)
        if self._gauge_interval.due():
            metrics.waiting.set(sum(s.store.count_waiting() for s in self.shards.owned.values()))
            for partition, lag in self.inbox.lags():
                metrics.lag.labels(*partition).set(lag)


def _offer(
    scheduler: Scheduler, records: Iterable[ConsumerRecord], deadline: float
) -> tuple[int, list[Output]]:
    """Offer records until the deadline or a refusal. Return the number taken, and the outputs."""
    events = [_decode(record) for record in records]
    scheduler.prefetch(events)
    outputs: list[Output] = []
    for taken, event in enumerate(events):
        if taken and time.monotonic() > deadline:
            return taken, outputs
        if (own := [event] if isinstance(event, DeadLetter) else scheduler.offer(event)) is None:
            return taken, outputs
        outputs += own
        # One step now ends short work before it defers many events.
        if scheduler.is_deferring and not scheduler.is_preparing:
            outputs += scheduler.resume()
    return len(events), outputs


def _decode(record: ConsumerRecord) -> Event | Expiry | DeadLetter:
    try:
        return codec.decode_event(record.value, record.timestamp)
    except (msgspec.DecodeError, UnicodeDecodeError):
        origin = Origin(record.topic, record.partition, record.offset)
        return DeadLetter(origin, "stray_record", "only the worker may write to this topic")


@contextmanager
def _stage(name: str) -> Iterator[None]:
    start = time.perf_counter()
    try:
        yield
    finally:
        metrics.stage.labels(name).inc(time.perf_counter() - start)
