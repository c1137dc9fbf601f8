"""The group's consumer, as a queue of unprocessed records for each partition owned."""

import threading
from collections import deque
from collections.abc import Collection, Iterator
from typing import cast

from kafka import (
    ConsumerGroupMetadata,
    ConsumerRebalanceListener,
    OffsetAndMetadata,
    TopicPartition,
)
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import KafkaTimeoutError

from worker.kafka.client.cluster import Cluster
from worker.kafka.client.internals import join_group, needs_rejoin
from worker.kafka.client.topics import TopicLayout
from worker.kafka.live.group import GroupAssignor
from worker.kafka.live.offsets import check_offsets
from worker.monitoring.health import FATAL_STALL_SECONDS

_WAIT_MS = 100
_FRESH_WAIT_MS = 10
_JOIN_WAIT_MS = 5000
_OFFSETS_WAIT_MS = 1000


class _RebalanceListener(ConsumerRebalanceListener):  # type: ignore[misc]
    """It only sets flags, because blocking the client's I/O thread would stop heartbeats."""

    def __init__(self) -> None:
        self.happened = threading.Event()
        self.assigned = False

    def on_partitions_revoked(self, revoked: object) -> None:
        self.assigned = False
        self.happened.set()

    def on_partitions_assigned(self, assigned: object) -> None:
        self.assigned = True
        self.happened.set()

    def on_partitions_lost(self, lost: object) -> None:
        self.on_partitions_revoked(lost)


class Inbox:
    def __init__(
        self,
        cluster: Cluster,
        layout: TopicLayout,
        assignor: GroupAssignor,
        session_timeout_ms: int,
    ) -> None:
        self._assignor = assignor
        self._layout, names = layout, layout.names
        # No member is static: kafka-python's range assignor can starve one if the kinds mix.
        self._consumer = cluster.consumer(
            group_id=names.app_id,
            partition_assignment_strategy=[assignor],
            session_timeout_ms=session_timeout_ms,
            heartbeat_interval_ms=min(session_timeout_ms // 10, 1000),
            max_poll_interval_ms=FATAL_STALL_SECONDS * 1000,
            metadata_max_age_ms=session_timeout_ms * 3,  # This is how soon new partitions show.
            max_poll_records=2000,
            fetch_max_wait_ms=_WAIT_MS,
            fetch_max_bytes=8 * 2**20,
            # In a session, a quiet partition's end is sent only once, and a rebalance can lose it.
            enable_incremental_fetch_sessions=False,
        )
        self._rebalances = _RebalanceListener()
        topics = [names.articles, names.comments, names.events]
        self._consumer.subscribe(topics, listener=self._rebalances)
        for topic in topics:  # A group's leader assigns only topics whose metadata it has.
            self._consumer.partitions_for_topic(topic)
        self.queues: dict[TopicPartition, deque[ConsumerRecord]] = {}
        self.committed: dict[TopicPartition, int | None] = {}
        self.membership = ConsumerGroupMetadata()  # The queues were filled in this generation.
        self.positioned = False

    @property
    def assigned(self) -> bool:
        return self._rebalances.assigned

    def poll(self, *, wait: bool, paused: Collection[TopicPartition]) -> bool:
        """Fill the empty queues that are not `paused`. Return False after a rebalance."""
        for partition in self._consumer.assignment():
            if self.positioned and not self.queues.get(partition) and partition not in paused:
                self._consumer.resume(partition)
            else:
                self._consumer.pause(partition)
        # The first poll gives what was fetched a turn ago, and the second what has come since.
        waits = _WAIT_MS if wait else 0, _FRESH_WAIT_MS
        polls = [self._consumer.poll(wait_ms) for wait_ms in waits if not self._must_join]
        if self._must_join:
            join_group(self._consumer, _JOIN_WAIT_MS)
        if self._rebalances.happened.is_set():
            self._rebalances.happened.clear()
            self.drop()
            return False
        if self.positioned:
            for partition, records in (item for polled in polls for item in polled.items()):
                self.queues[partition].extend(records)
        return True

    @property
    def _must_join(self) -> bool:
        return not self.assigned or needs_rejoin(self._consumer)

    def drop(self) -> None:
        """Forget all that was read and not committed."""
        self.queues, self.committed, self.positioned = {}, {}, False

    def rewind(self) -> bool:
        """Seek to the committed offsets. Return False if a rebalance or transaction delays it."""
        membership = self._consumer.group_metadata()
        if not self._assignor.check():
            return False
        partitions = sorted(self._consumer.assignment())
        try:
            # The starts are read first, or a purge between the reads would look like lost records.
            starts = self._consumer.beginning_offsets(partitions, timeout_ms=_OFFSETS_WAIT_MS)
            found = {partition: self._committed(partition) for partition in partitions}
        except KafkaTimeoutError:
            return False
        check_offsets(self._layout, found, starts)
        committed = {partition: at.offset if at else None for partition, at in found.items()}
        for partition, offset in committed.items():
            self._consumer.seek(partition, max(offset or 0, starts[partition]))
        self.queues = {partition: deque() for partition in partitions}
        self.committed, self.membership, self.positioned = committed, membership, True
        return True

    def _committed(self, partition: TopicPartition) -> OffsetAndMetadata | None:
        # Ask twice, since the first answer may be a stale one to a request that timed out.
        self._consumer.committed(partition, timeout_ms=_OFFSETS_WAIT_MS)
        return self._consumer.committed(partition, metadata=True, timeout_ms=_OFFSETS_WAIT_MS)

    def position(self, partition: TopicPartition) -> int | None:
        """Return the next offset to handle, or None if it is not known yet."""
        queue = self.queues.get(partition)
        found = queue[0].offset if queue else self._consumer.position(partition, timeout_ms=0)
        return cast(int | None, found)

    def has_reached(self, offsets: dict[TopicPartition, int]) -> bool:
        """Whether nothing before these offsets is left to handle in the partitions still owned."""
        return all((self.position(p) or 0) >= offsets.get(p, 0) for p in self.queues)

    def lags(self) -> Iterator[tuple[TopicPartition, int]]:
        """Yield how far each partition is from its end, as of the last fetch."""
        for partition in self.queues:
            end, position = self._consumer.highwater(partition), self.position(partition)
            if end is not None and position is not None:
                yield partition, max(end - position, 0)

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=5000)
