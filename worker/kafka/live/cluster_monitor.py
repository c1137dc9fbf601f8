"""Watching for a lost cluster, a deleted topic, a stall, and the whole group's progress."""

import logging
import threading
import time
from collections.abc import Collection
from contextlib import suppress

from kafka import KafkaAdminClient, TopicPartition
from kafka.errors import KafkaError

from producers.errors import FatalError
from worker.kafka.client import topics
from worker.kafka.client.cluster import Cluster
from worker.kafka.client.stalls import StallDetector
from worker.monitoring import metrics

log = logging.getLogger(__name__)

CHECK_SECONDS = 2.0
_CHECKS_BEFORE_FATAL = 3  # A broker that has just started may not know of every topic.


class ClusterMonitor:
    """Asks the brokers on a thread of its own, so that the loop need not wait for them."""

    def __init__(
        self,
        cluster: Cluster,
        admin: KafkaAdminClient,
        layout: topics.TopicLayout,
        stalls: StallDetector,
    ) -> None:
        self.routed_until = 0  # All input from before this time, in ms, is in APP.events.
        self._cluster, self._admin, self._stalls = cluster, admin, stalls
        self._names, self._topic_ids = layout.names, layout.topic_ids
        self._connected = True
        self._failed_checks = 0
        self._awaited: tuple[int, dict[TopicPartition, int]] | None = None
        self._fatal: Exception | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._run, name="cluster-monitor", daemon=True).start()

    def trouble(self) -> str | None:
        """Return why work is not moving, or None. A permanent error is raised instead."""
        if self._fatal:
            raise self._fatal
        return self._stalls.cause if self._connected else "no answer from Kafka"

    def close(self) -> None:
        self._closed.set()

    def _run(self) -> None:
        try:
            while not self._closed.is_set():
                with suppress(KafkaError):  # A change of leader is over by a later check.
                    self._check()
                self._closed.wait(CHECK_SECONDS)
        except Exception as error:
            self._fatal = error

    def _check(self) -> None:
        try:
            found = topics.describe(self._admin, self._topic_ids)
        except KafkaError:
            self._check_connection()
            return
        self._connected = True
        self._check_topics({name: topics.topic_id(topic) for name, topic in found.items()})
        partitions = topics.partitions_of(found)
        seconds = self._stalls.measure(partitions)
        for topic in found:
            longest = max((s for p, s in seconds.items() if p.topic == topic), default=0)
            metrics.blocked.labels(topic).set(longest)
        self._follow_routing([p for p in partitions if p.topic in self._names.inputs])

    def _check_connection(self) -> None:
        """Connect anew, since an idle consumer reports neither a lost cluster nor a lost login."""
        if self._closed.is_set():
            return
        error = self._cluster.connection_error()  # The failure may have been only one broker's.
        if error and self._connected:
            log.warning("No answer from Kafka at %s (%s)", self._cluster.bootstrap_servers, error)
        self._connected = not error

    def _check_topics(self, ids: dict[str, str | None]) -> None:
        """A topic whose id has changed was deleted and created again."""
        lost = [
            topic
            for topic, known in self._topic_ids.items()
            if topic not in ids or (known and ids[topic] not in (known, None))
        ]
        self._failed_checks = self._failed_checks + 1 if lost else 0
        if self._failed_checks >= _CHECKS_BEFORE_FATAL:
            raise FatalError(
                f"The topic {' and the topic '.join(lost)} has been deleted. "
                'See "A deleted topic" in docs/how-it-works/guarantees.md '
                "before you start the worker again."
            )

    def _follow_routing(self, inputs: Collection[TopicPartition]) -> None:
        """Note where the inputs end now, and then wait for the whole group to get there."""
        if not self._awaited:
            self._awaited = int(time.time() * 1000), topics.end_offsets(self._admin, inputs)
        noted, ends = self._awaited
        committed = topics.committed_offsets(self._admin, self._names.app_id)
        if all(end <= (committed[p].offset if p in committed else 0) for p, end in ends.items()):
            self.routed_until, self._awaited = noted, None
