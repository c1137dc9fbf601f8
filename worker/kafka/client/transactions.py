"""Writing a batch to Kafka, all or nothing."""

import uuid
from collections.abc import Sequence
from typing import Any

from kafka import ConsumerGroupMetadata, OffsetAndMetadata, TopicPartition
from kafka.errors import CommitFailedError

from worker.kafka.client.cluster import Cluster
from worker.kafka.client.internals import Producer
from worker.kafka.client.messages import Message
from worker.kafka.client.topics import TopicLayout


def transaction_timeout_ms(cluster: Cluster, session_timeout_ms: int) -> int:
    """A dead worker's open transaction holds up its successor and all readers for this long."""
    return max(session_timeout_ms * 3 // 2, int(cluster.tuning.get("request_timeout_ms", 0)) * 3)


class TransactionWriter:
    def __init__(self, cluster: Cluster, layout: TopicLayout, session_timeout_ms: int) -> None:
        self._cluster = cluster
        self._stamp = layout.stamp
        # The id can be unique, because the group's generation is what fences an old worker.
        self._id = f"{layout.names.app_id}-{uuid.uuid4()}"
        self._timeout_ms = transaction_timeout_ms(cluster, session_timeout_ms)
        self._producer: Producer | None = None

    def open(self) -> None:
        """Create a producer if there is none. That ends any transaction that the last left open."""
        if self._producer:
            return
        producer = self._cluster.producer(
            Producer,
            transactional_id=self._id,
            transaction_timeout_ms=self._timeout_ms,
            max_block_ms=self._timeout_ms,
            # A send must time out while there is still time to abort the transaction.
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
        if membership.generation_id < 0:  # A broker would accept this commit without fencing it.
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
    """Check every send, because kafka-python commits even if a batch expired unsent."""
    written = [future.get(0) for future in futures]
    return {record.topic_partition: record.offset + 1 for record in written}
