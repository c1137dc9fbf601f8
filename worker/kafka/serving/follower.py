"""Follows the output topics for the page. It joins no group and commits nothing."""

import logging
import time
from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import Protocol

from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import KafkaError

from producers.errors import RejectedError
from worker.kafka.client.cluster import Cluster
from worker.kafka.client.failures import raise_if_permanent
from worker.kafka.client.stalls import StallDetector
from worker.kafka.client.topics import TopicNames, describe, end_offsets, partitions_of, topic_id
from worker.kafka.serving.changes import read_result
from worker.kafka.serving.lag_monitor import LagMonitor
from worker.results import AlignmentRecord, Result

log = logging.getLogger(__name__)

_CHECK_SECONDS = 2.0
_SILENCE_SECONDS = 15.0

_Partitions = dict[TopicPartition, str | None]  # The values are topic ids.


class ResultSink(Protocol):
    def apply(self, results: Iterable[Result], received: Mapping[str, float]) -> None: ...

    def clear(self) -> None: ...


class Follower:
    def __init__(self, cluster: Cluster, names: TopicNames, archive: ResultSink) -> None:
        self.caught_up = False
        self.behind = False  # It is set while input has waited long for a worker.
        self._cluster = cluster
        self._names = names
        self._archive = archive
        self._answered, self._last_answer = True, time.monotonic()
        self._stalled = False

    @property
    def connected(self) -> bool:
        """Whether new results can arrive."""
        return not self._stalled and time.monotonic() - self._last_answer < _SILENCE_SECONDS

    def run(self) -> None:
        """Follow for ever. Topics that are recreated or get more partitions are read again."""
        self._await_broker()
        with closing(self._cluster.admin()) as admin:
            while True:
                self._follow(admin, self._await_topics(admin))
                log.warning("The output topics have changed. Reading them again")
                self.caught_up = False
                self._archive.clear()

    def _await_broker(self) -> None:
        if error := self._cluster.connection_error():
            log.warning(
                "Waiting for a Kafka broker at %s (%s). If one is running, check "
                "--bootstrap-servers and the security settings",
                self._cluster.bootstrap_servers, error,
            )  # fmt: skip
        while error:
            time.sleep(_CHECK_SECONDS)
            error = self._cluster.connection_error()

    def _await_topics(self, admin: KafkaAdminClient) -> _Partitions:
        if not (partitions := self._partitions(admin)):
            names = self._names
            log.info("Waiting for a worker to create %s and %s", names.topics, names.alignments)
        while not partitions:
            time.sleep(_CHECK_SECONDS)
            partitions = self._partitions(admin)
        return partitions

    def _follow(self, admin: KafkaAdminClient, partitions: _Partitions) -> None:
        """Read results, and return when the topics' partitions or ids change."""
        options = {"max_poll_records": 2000, "fetch_max_wait_ms": 200, "fetch_max_bytes": 8 * 2**20}
        with closing(self._cluster.consumer(**options)) as consumer:
            consumer.assign(list(partitions))
            ends, stalls, lag = None, StallDetector(admin), LagMonitor(admin, self._names)
            while self._partitions(admin) in (partitions, None):
                try:
                    ends = ends or end_offsets(admin, partitions)
                    self._read_until_check(consumer, ends)
                    stalls.measure(partitions)
                    self._stalled = bool(stalls.cause)
                    self.behind = lag.measure()
                except KafkaError as error:
                    raise_if_permanent(error)
                    log.warning("Cannot read the results: %r", error)
                    time.sleep(_CHECK_SECONDS)

    def _read_until_check(self, consumer: KafkaConsumer, ends: dict[TopicPartition, int]) -> None:
        deadline = time.monotonic() + _CHECK_SECONDS
        while time.monotonic() < deadline:
            if polled := consumer.poll(200):
                self._apply(record for batch in polled.values() for record in batch)
            # Compaction and transaction markers leave gaps, so only positions can tell.
            if not self.caught_up and all(
                (consumer.position(partition, timeout_ms=0) or 0) >= end
                for partition, end in ends.items()
            ):
                log.info("Caught up")
                self.caught_up = True

    def _partitions(self, admin: KafkaAdminClient) -> _Partitions | None:
        """Return no partitions unless both topics exist, and None if Kafka does not answer."""
        wanted = [self._names.topics, self._names.alignments]
        try:
            found = describe(admin, wanted)
        except KafkaError as error:
            if self._answered:
                log.warning("Kafka does not answer: %r", error)
            self._answered = False
            return None
        if not self._answered:
            log.info("Kafka answers again")
        self._answered, self._last_answer = True, time.monotonic()
        partitions = partitions_of(found) if len(found) == len(wanted) else []
        return {partition: topic_id(found[partition.topic]) for partition in partitions}

    def _apply(self, records: Iterable[ConsumerRecord]) -> None:
        results, received = [], dict[str, float]()
        for record in records:
            try:
                if record.value is not None or record.key is not None:
                    results.append(result := read_result(record, self._names, None))
                    if isinstance(result, AlignmentRecord):
                        received.setdefault(result.comment_id, record.timestamp / 1000)
            except RejectedError as error:
                origin = record.topic, record.partition, record.offset
                log.warning("Skipped %s, partition %d, offset %d: %s", *origin, error.detail)
        self._archive.apply(results, received)
