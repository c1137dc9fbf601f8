"""Writing a batch to Kafka, all or nothing."""

import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from kafka import ConsumerGroupMetadata, KafkaProducer, OffsetAndMetadata, TopicPartition
from kafka.errors import CommitFailedError, KafkaTimeoutError
from kafka.partitioner.default import murmur2
from kafka.producer.future import FutureRecordMetadata
from kafka.producer.producer_batch import ProducerBatch
from kafka.record.memory_records import MemoryRecordsBuilder

from worker.kafka.client.cluster import Cluster
from worker.kafka.client.topics import TopicLayout


class Message(NamedTuple):
    topic: str
    key: bytes | None
    value: bytes | None
    partition: int | None = None
    headers: list[tuple[str, bytes]] | None = None


def partition_of(key: bytes, partitions: int) -> int:
    """As Java's producer chooses. Stored state depends on this, so it can never change."""
    return int(murmur2(key) & 0x7FFFFFFF) % partitions


class Producer(KafkaProducer):  # type: ignore[misc]
    """What kafka-python's transactional producer lacks. Only this class uses its private parts."""

    def mark(self, partition: TopicPartition) -> None:
        """Have the transaction's marker written to a partition that gets no record."""
        self._transaction_manager.maybe_add_partition_to_transaction(partition)

    def send_all(self, messages: Sequence[Message]) -> list[FutureRecordMetadata]:
        """Queue whole batches, at a fraction of the cost of a `send` for each message.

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
            while not records.append(now, key, value, headers):  # an empty batch takes any record
                yield ProducerBatch(partition, records)
                records = MemoryRecordsBuilder(*settings)
        yield ProducerBatch(partition, records)

    def _await(self, result: Any) -> None:
        """kafka-python would wait for ever."""
        self._sender.wakeup()
        if not result.wait(self.config["transaction_timeout_ms"]):
            raise KafkaTimeoutError("the transaction's coordinator did not answer")


def transaction_timeout_ms(cluster: Cluster, session_timeout_ms: int) -> int:
    """A dead worker's open transaction holds up its successor and all readers for this long."""
    return max(session_timeout_ms * 3 // 2, int(cluster.tuning.get("request_timeout_ms", 0)) * 3)


class TransactionWriter:
    def __init__(self, cluster: Cluster, layout: TopicLayout, session_timeout_ms: int) -> None:
        self._cluster = cluster
        self._stamp = layout.stamp
        # Unique to this process. It is the group's generation that fences a worker, not this id.
        self._id = f"{layout.names.app_id}-{uuid.uuid4()}"
        self._timeout_ms = transaction_timeout_ms(cluster, session_timeout_ms)
        self._producer: Producer | None = None

    def open(self) -> None:
        """Make sure of a producer. A new one first ends whatever the last one left open."""
        if self._producer:
            return
        producer = self._cluster.producer(
            Producer,
            transactional_id=self._id,
            transaction_timeout_ms=self._timeout_ms,
            max_block_ms=self._timeout_ms,
            # A send gives up while there is still time to abort.
            request_timeout_ms=self._timeout_ms // 3,
            delivery_timeout_ms=self._timeout_ms // 2,
            retry_backoff_ms=10,
        )
        try:
            producer.init_transactions()
        except BaseException:
            producer.abandon()
            raise
        self._producer = producer

    def commit(
        self,
        messages: Sequence[Message],
        offsets: dict[TopicPartition, int],
        membership: ConsumerGroupMetadata,
        marked: Sequence[TopicPartition] = (),
    ) -> dict[TopicPartition, int]:
        """Commit the messages and the offsets together; return each written log's next offset.

        After any error the writer must be closed: kafka-python would carry the aborted offsets
        into the producer's next transaction.
        """
        if membership.generation_id < 0:  # a broker would take this commit without fencing it
            raise CommitFailedError("this worker is no longer in the group")
        producer = self._producer
        assert producer
        producer.begin_transaction()
        for partition in marked:
            producer.mark(partition)
        futures = producer.send_all(messages)
        producer.flush(self._timeout_ms / 1000)
        ends = confirm(futures)
        positions = {tp: OffsetAndMetadata(at, self._stamp, -1) for tp, at in offsets.items()}
        producer.send_offsets_to_transaction(positions, membership)
        producer.commit_transaction()
        return ends

    def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            producer.abandon()


def confirm(futures: Sequence[Any]) -> dict[TopicPartition, int]:
    """An expired batch fails only its futures: the commit would succeed without it."""
    written = [future.get(0) for future in futures]
    return {record.topic_partition: record.offset + 1 for record in written}
