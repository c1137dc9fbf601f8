"""Work that the loop does by the clock, between one turn's records and their commit."""

from kafka import TopicPartition

from worker.engine.expiry import Retention
from worker.kafka.client.interval import Interval
from worker.kafka.client.messages import Message
from worker.kafka.client.topic_settings import segment_seconds
from worker.kafka.client.topics import TopicLayout
from worker.kafka.live.batch import Batch
from worker.kafka.live.cluster_monitor import ClusterMonitor
from worker.kafka.live.inbox import Inbox
from worker.kafka.live.shards import Shards
from worker.state import codec

EXPIRY_SECONDS = 5.0
_MARKERS_PER_SEGMENT = 24


class ExpiryScheduler:
    """Sends an expiry event to each shard that holds something past its retention.

    Its clock stops at input that any worker has yet to route, which might keep an article alive.
    It passes over a busy shard, where an expiry would hold up the events behind it.
    """

    def __init__(
        self, inbox: Inbox, shards: Shards, monitor: ClusterMonitor, retention: Retention
    ) -> None:
        self._inbox, self._shards = inbox, shards
        self._monitor, self._retention = monitor, retention
        self._interval = Interval(EXPIRY_SECONDS)

    def add_to(self, batch: Batch) -> None:
        if not (any(self._retention) and self._interval.due()):
            return
        batch.intervals.append(self._interval)
        self._commit_past_markers(batch)
        now = self._monitor.routed_until
        for partition, shard in self._shards.owned.items():
            if shard.idle and (expiry := self._retention.due(shard.store, now)):
                value = codec.encode(expiry)
                batch.messages.append(Message(partition.topic, None, value, partition.partition))
                batch.offsets.setdefault(partition, self._inbox.committed[partition] or 0)

    def _commit_past_markers(self, batch: Batch) -> None:
        """Commit past trailing markers and gaps, or that input would look unread for ever."""
        for partition in self._inbox.queues.keys() - self._shards.owned.keys():
            position = self._inbox.position(partition) or 0
            if position > (self._inbox.committed[partition] or 0):
                batch.offsets[partition] = position


class SegmentRoller:
    """Kafka neither compacts nor deletes a log's last segment, and closes it only at a write.

    A commit marker is a write that no reader sees. One worker sends them for all.
    """

    def __init__(self, inbox: Inbox, shards: Shards, layout: TopicLayout) -> None:
        self._inbox, self._shards, self._layout = inbox, shards, layout
        seconds = max(segment_seconds(layout.settings) / _MARKERS_PER_SEGMENT, 1)
        self._interval = Interval(seconds, first=min(seconds, 300))

    def add_to(self, batch: Batch) -> None:
        first = TopicPartition(self._layout.names.events, 0)
        if first in self._shards.owned and self._interval.due():
            batch.intervals.append(self._interval)
            batch.marked = self._layout.text_partitions
            batch.offsets.setdefault(first, self._inbox.committed[first] or 0)
