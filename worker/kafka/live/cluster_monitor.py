"""What the loop cannot see: a cluster or a topic that has gone, a stall, other workers' lag."""

import logging
import threading
import time
from collections.abc import Collection
from contextlib import suppress

from kafka import KafkaAdminClient, TopicPartition
from kafka.errors import KafkaError

from producers.errors import FatalError
from worker.kafka.client.cluster import Cluster
from worker.kafka.client.group import committed_offsets
from worker.kafka.client.stalls import Stalls
from worker.kafka.client.topics import TopicLayout, describe, end_offsets, partitions_of, topic_id
from worker.monitoring import metrics

log = logging.getLogger(__name__)

LOOK_SECONDS = 2.0
_LOOKS_TO_BE_SURE = 3  # a broker that has just started may not know of every topic


class Lookout:
    """Asks the brokers on a thread of its own, so that the loop need not wait for them."""

    def __init__(
        self, cluster: Cluster, admin: KafkaAdminClient, layout: TopicLayout, stalls: Stalls
    ) -> None:
        self.routed_until = 0  # all input from before this time, in ms, is in APP.events
        self._cluster, self._admin, self._stalls = cluster, admin, stalls
        self._names, self._topic_ids = layout.names, layout.topic_ids
        self._connected = True
        self._looks_with_loss = 0
        self._awaited: tuple[int, dict[TopicPartition, int]] | None = None
        self._fatal: Exception | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._run, name="lookout", daemon=True).start()

    def trouble(self) -> str | None:
        """Why work is not moving, if it is not. Raises what no waiting will mend."""
        if self._fatal:
            raise self._fatal
        return self._stalls.cause if self._connected else "no answer from Kafka"

    def close(self) -> None:
        self._closed.set()

    def _run(self) -> None:
        try:
            while not self._closed.is_set():
                with suppress(KafkaError):  # a leader is changing, and the next look will do
                    self._look()
                self._closed.wait(LOOK_SECONDS)
        except Exception as error:
            self._fatal = error

    def _look(self) -> None:
        try:
            found = describe(self._admin, self._topic_ids)
        except KafkaError:
            self._check_connection()
            return
        self._connected = True
        self._check_topics({name: topic_id(topic) for name, topic in found.items()})
        partitions = partitions_of(found)
        seconds = self._stalls.measure(partitions)
        for topic in found:
            longest = max((s for p, s in seconds.items() if p.topic == topic), default=0)
            metrics.blocked.labels(topic).set(longest)
        self._follow_routing([p for p in partitions if p.topic in self._names.inputs])

    def _check_connection(self) -> None:
        """An idle consumer reports neither a cluster that has gone nor a password revoked."""
        if self._closed.is_set():
            return
        error = self._cluster.connection_error()  # it may be only one broker that has gone
        if error and self._connected:
            log.warning("No answer from Kafka at %s (%s)", self._cluster.bootstrap_servers, error)
        self._connected = not error

    def _check_topics(self, ids: dict[str, str | None]) -> None:
        """Another id means that the topic has been deleted and created again."""
        lost = [
            topic
            for topic, known in self._topic_ids.items()
            if topic not in ids or (known and ids[topic] not in (known, None))
        ]
        self._looks_with_loss = self._looks_with_loss + 1 if lost else 0
        if self._looks_with_loss >= _LOOKS_TO_BE_SURE:
            raise FatalError(
                f"The topic {' and the topic '.join(lost)} has been deleted. "
                'See "A deleted topic" in docs/how-it-works/guarantees.md '
                "before you start the worker again."
            )

    def _follow_routing(self, inputs: Collection[TopicPartition]) -> None:
        """Note where the inputs end now, and then wait for the whole group to get there."""
        if not self._awaited:
            self._awaited = int(time.time() * 1000), end_offsets(self._admin, inputs)
        noted, ends = self._awaited
        committed = committed_offsets(self._admin, self._names.app_id)
        if all(end <= (committed[p].offset if p in committed else 0) for p, end in ends.items()):
            self.routed_until, self._awaited = noted, None
