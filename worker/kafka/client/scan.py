"""Reading ranges of offsets, outside any consumer group."""

import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager

from kafka import KafkaAdminClient, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import KafkaError

from producers.errors import FatalError
from worker.kafka.client.cluster import Cluster
from worker.kafka.client.failures import raise_if_permanent
from worker.kafka.client.topics import committed_offsets, describe, partitions_of

Spans = dict[TopicPartition, range]

_POLL_MS = 200
_TIMEOUT_SECONDS = 60


def remaining(spans: Spans, reached: dict[TopicPartition, int]) -> Spans:
    return {p: range(max(span.start, reached.get(p, 0)), span.stop) for p, span in spans.items()}


class Scanner:
    def __init__(
        self, cluster: Cluster, admin: KafkaAdminClient, timeout_seconds: float = _TIMEOUT_SECONDS
    ) -> None:
        self.admin, self._timeout_seconds = admin, timeout_seconds
        self._consumer = cluster.consumer(fetch_max_wait_ms=10, max_poll_records=2000)

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=5000)

    def retained(self, topic: str, flag: str) -> Spans:
        """Find each partition's offsets, up to any open transaction. An error names `flag`."""
        if not (found := describe(self.admin, [topic])):
            raise FatalError(f"The topic {topic} does not exist. Check {flag}.")
        partitions = partitions_of(found)
        starts = self._consumer.beginning_offsets(partitions)
        ends = self._consumer.end_offsets(partitions)
        return {partition: range(starts[partition], ends[partition]) for partition in partitions}

    def committed(self, group: str) -> dict[TopicPartition, int]:
        """Read a group's offsets, with retries, since a new cluster has no coordinator yet."""
        deadline = time.monotonic() + self._timeout_seconds
        while True:
            try:
                found = committed_offsets(self.admin, group)
            except KafkaError as error:
                if not error.retriable or time.monotonic() > deadline:
                    raise
                time.sleep(_POLL_MS / 1000)
            else:
                return {partition: at.offset for partition, at in found.items()}

    def since(self, spans: Spans, timestamp: int) -> Spans:
        """Narrow each span to start at its first record with this timestamp or a later one."""
        found = self._consumer.offsets_for_times(dict.fromkeys(spans, max(timestamp, 0)))
        return {p: range(first.offset, spans[p].stop) for p, first in found.items() if first}

    def read(self, spans: Spans) -> Iterator[ConsumerRecord]:
        """Yield the committed records. Reads share one consumer, so they must not overlap."""
        for partition, span in sorted(spans.items()):
            if span:
                yield from self._read(partition, span)

    def read_at(
        self, partition: TopicPartition, offsets: Collection[int]
    ) -> Iterator[ConsumerRecord]:
        """Yield the records at `offsets` that still exist, seeking past long gaps."""
        run: list[int] = []
        for offset in [*sorted(offsets), None]:
            if run and (offset is None or offset - run[-1] > 1000):
                records = self._read(partition, range(run[0], run[-1] + 1))
                yield from (record for record in records if record.offset in offsets)
                run = []
            if offset is not None:
                run.append(offset)

    def _read(self, partition: TopicPartition, span: range) -> Iterator[ConsumerRecord]:
        self._consumer.assign([partition])
        self._consumer.seek(partition, span.start)
        position, moved = span.start, time.monotonic()
        # Markers and compaction leave gaps in the offsets, so only the position shows the end.
        while position < span.stop:
            polled = self._consumer.poll(_POLL_MS).get(partition, ())
            yield from (record for record in polled if record.offset in span)
            reached = self._consumer.position(partition, timeout_ms=_POLL_MS) or position
            if reached != position:
                position, moved = reached, time.monotonic()
            elif time.monotonic() - moved > self._timeout_seconds:
                raise FatalError(f"Kafka has stopped sending the records of {partition.topic}.")


@contextmanager
def open_scanner(cluster: Cluster) -> Iterator[Scanner]:
    try:
        with closing(cluster.admin()) as admin, closing(Scanner(cluster, admin)) as scanner:
            yield scanner
    except KafkaError as error:
        raise_if_permanent(error)
        raise FatalError(f"Kafka could not be read: {error}") from error
