"""Sending records to Kafka in order, and confirming that each was written."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka import KafkaProducer
from kafka.errors import KafkaError

from producers.errors import FatalError
from producers.events import Origin
from worker.kafka.client.cluster import Cluster
from worker.kafka.client.messages import Message

# These bound memory, because the producer's own queue has no limit.
_IN_FLIGHT_RECORDS = 2000
_IN_FLIGHT_BYTES = 16 * 2**20


class Publisher:
    def __init__(self, producer: KafkaProducer) -> None:
        self._producer = producer
        self._unconfirmed: list[tuple[Origin, Any]] = []
        self._bytes = 0

    def send(self, origin: Origin, message: Message) -> None:
        """Send with the present time, since a record with an old timestamp could expire at once."""
        topic, key, value, partition, headers = message
        with _explained(origin):
            self._unconfirmed.append(
                (origin, self._producer.send(topic, value, key, headers, partition))
            )
        self._bytes += len(value or b"")
        is_full = len(self._unconfirmed) >= _IN_FLIGHT_RECORDS or self._bytes >= _IN_FLIGHT_BYTES
        # A failure is checked for at once, since a slow stream takes hours to fill the queue.
        if is_full or self._unconfirmed[0][1].failed():
            self.confirm()

    def confirm(self) -> None:
        self._producer.flush()
        for origin, future in self._unconfirmed:
            with _explained(origin):
                future.get(0)
        self._unconfirmed.clear()
        self._bytes = 0


@contextmanager
def open_publisher(cluster: Cluster) -> Iterator[Publisher]:
    """If the block ends without an error, Kafka has every record that was sent."""
    producer = cluster.producer()
    try:
        publisher = Publisher(producer)
        yield publisher
        publisher.confirm()
    finally:
        producer.close(timeout=5)


@contextmanager
def _explained(origin: Origin) -> Iterator[None]:
    try:
        yield
    except KafkaError as error:
        raise FatalError(f"Kafka did not take {origin}: {error}") from error
