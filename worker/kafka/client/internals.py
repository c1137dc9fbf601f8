"""Every use of kafka-python's private parts. Check each before allowing a newer version."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any

from kafka import (
    ConsumerGroupMetadata,
    KafkaAdminClient,
    KafkaConsumer,
    KafkaProducer,
    OffsetAndMetadata,
    TopicPartition,
)
from kafka.errors import KafkaTimeoutError
from kafka.net.compat import KafkaNetClient
from kafka.net.sasl import register_sasl_mechanism
from kafka.net.sasl.msk import AwsMskIamClient, SaslMechanismAwsMskIam
from kafka.producer.future import FutureRecordMetadata
from kafka.producer.producer_batch import ProducerBatch
from kafka.record.memory_records import MemoryRecordsBuilder

from worker.kafka.client.failures import raise_if_permanent
from worker.kafka.client.messages import Message, partition_of


class Producer(KafkaProducer):  # type: ignore[misc]
    """Adds timeouts, whole batches and a forced stop to the transactional producer."""

    def mark(self, partition: TopicPartition) -> None:
        """Have the transaction's marker written to a partition that gets no record."""
        self._transaction_manager.maybe_add_partition_to_transaction(partition)

    def send_all(self, messages: Sequence[Message]) -> list[FutureRecordMetadata]:
        """Queue whole batches, which takes about a quarter of the CPU time of a `send` for each.

        A batch succeeds or fails as one, so only its last record has a future.
        """
        batches = [
            batch
            for partition, own in self._by_partition(messages).items()
            for batch in self._batches(TopicPartition(*partition), own)
        ]
        for batch in batches:
            self.mark(batch.topic_partition)
        accumulator, futures = self._accumulator, []
        for batch in batches:
            last = batch.record_count - 1
            futures.append(FutureRecordMetadata(batch.produce_future, last, None, None, -1, -1, -1))
            with accumulator._tp_lock(batch.topic_partition):
                accumulator._batches[batch.topic_partition].append(batch)
                accumulator._incomplete.add(batch)
        return futures

    def send_offsets_to_transaction(
        self, offsets: dict[TopicPartition, OffsetAndMetadata], membership: ConsumerGroupMetadata
    ) -> None:
        self._await(self._transaction_manager.send_offsets_to_transaction(offsets, membership))

    def commit_transaction(self) -> None:
        self._await(self._transaction_manager.begin_commit())

    def abandon(self) -> None:
        """Stop at once. With records unsent, `close` alone raises and goes on sending them."""
        self._unregister_cleanup()
        self._closed = True
        self._sender.force_close()

    def _by_partition(self, messages: Sequence[Message]) -> dict[tuple[str, int], list[Message]]:
        counts = {topic: len(self.partitions_for(topic)) for topic in {m.topic for m in messages}}
        groups = defaultdict(list)
        for message in messages:
            topic, key, _, number, _ = message
            if number is None:
                number = partition_of(key or b"", counts[topic])
            groups[topic, number].append(message)
        return groups

    def _batches(
        self, partition: TopicPartition, messages: list[Message]
    ) -> Iterator[ProducerBatch]:
        config = self._accumulator.config
        settings = config["message_version"], config["compression_attrs"], config["batch_size"]
        records, now = MemoryRecordsBuilder(*settings), time.time_ns() // 10**6
        for _, key, value, _, headers in messages:
            while not records.append(now, key, value, headers):  # An empty batch takes any.
                yield ProducerBatch(partition, records)
                records = MemoryRecordsBuilder(*settings)
        yield ProducerBatch(partition, records)

    def _await(self, result: Any) -> None:
        """Wait with a timeout, since kafka-python waits for ever for a lost coordinator."""
        self._sender.wakeup()
        if not result.wait(self.config["transaction_timeout_ms"]):
            raise KafkaTimeoutError("the transaction's coordinator did not answer")


def connection_error(options: dict[str, Any], timeout_ms: int) -> Exception | None:
    """The public clients retry a wrong password or certificate, and report only a timeout."""
    error = None
    with closing(KafkaNetClient(**options)) as client:
        for broker in client.cluster.bootstrap_brokers():
            outcome = client._manager.get_connection(
                broker.node_id, timeout_ms=timeout_ms, refresh_metadata_on_err=False
            ).init_future
            client._net.poll(timeout_ms=timeout_ms, future=outcome)
            if outcome.succeeded():
                return None
            raise_if_permanent(error := outcome.exception or TimeoutError("timed out"))
    return error


def forget_coordinators(admin: KafkaAdminClient) -> None:
    """kafka-python would go on asking a broker that is no longer the group's coordinator."""
    admin._manager.cluster._coordinators.clear()


def needs_rejoin(consumer: KafkaConsumer) -> bool:
    return bool(consumer._coordinator.need_rejoin())


def join_group(consumer: KafkaConsumer, timeout_ms: int) -> None:
    """Join in one long wait, since kafka-python discards a join that ends between two polls."""
    # Without this request, it never finishes a join that new partitions began in an earlier poll.
    consumer._coordinator.request_rejoin()
    consumer._coordinator.poll(timeout_ms=timeout_ms)


def register_msk_iam(credentials: Callable[[], dict[str, str | None]]) -> None:
    """kafka-python's own login has botocore search for credentials, on other hosts too."""

    class MskIam(SaslMechanismAwsMskIam):  # type: ignore[misc]
        def __init__(self, host: str, **_: object) -> None:
            self.host = host
            self._auth, self._is_done, self._is_authenticated = None, False, False

        def _build_client(self) -> AwsMskIamClient:
            return AwsMskIamClient(self.host, **credentials())

    register_sasl_mechanism("AWS_MSK_IAM", MskIam, overwrite=True)
