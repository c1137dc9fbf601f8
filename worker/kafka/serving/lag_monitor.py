"""Detecting, from outside the workers' group, that input has waited long for a worker."""

import logging
import time
from collections import deque

from kafka import IsolationLevel, KafkaAdminClient, OffsetSpec, TopicPartition
from kafka.errors import KafkaError

from producers.errors import FatalError
from worker.kafka.client.failures import raise_if_permanent
from worker.kafka.client.topics import TopicNames, describe, end_offsets, partitions_of

log = logging.getLogger(__name__)

BEHIND_SECONDS = 10.0


class LagMonitor:
    def __init__(self, admin: KafkaAdminClient, names: TopicNames) -> None:
        self._admin, self._names = admin, names
        # Each entry is a time and the logs' ends then. It is dropped once the workers reach them.
        self._ends = deque[tuple[float, dict[TopicPartition, int]]](maxlen=1000)
        self._allowed = True

    def measure(self) -> bool:
        """Whether a record has waited for `BEHIND_SECONDS`. It is False if Kafka denies access."""
        if not self._allowed:
            return False
        try:
            reached, ends = self._offsets()
        except FatalError as error:
            log.warning("The page cannot tell when results are behind. %s", error)
            self._allowed = False
            return False
        now = time.monotonic()
        self._ends.append((now, ends))
        while self._ends and all(reached.get(p, end) >= end for p, end in self._ends[0][1].items()):
            self._ends.popleft()
        return bool(self._ends) and now - self._ends[0][0] >= BEHIND_SECONDS

    def _offsets(self) -> tuple[dict[TopicPartition, int], dict[TopicPartition, int]]:
        """Return the workers' offset in each input partition, and each partition's end."""
        admin, group = self._admin, self._names.app_id
        try:
            committed = admin.list_group_offsets(group)[group]
            # The group knows its input topics, even if this command was not told them.
            topics = {partition.topic for partition in committed} | set(self._names.inputs)
            # The events end in markers, which no worker commits past, so they always look unread.
            partitions = partitions_of(describe(admin, topics - {self._names.events}))
            starts = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.EARLIEST))
            ends = end_offsets(admin, partitions, IsolationLevel.READ_COMMITTED)
            running = bool(admin.describe_groups([group])[group]["members"])
        except KafkaError as error:
            raise_if_permanent(error)
            raise
        done = {partition: at.offset for partition, at in committed.items()}
        # Running workers are allowed one offset, since an input may end in a transaction marker.
        return {p: max(at.offset, done.get(p, 0)) + running for p, at in starts.items()}, ends
