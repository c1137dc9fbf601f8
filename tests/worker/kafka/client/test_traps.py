"""kafka-python's traps, each shown on a real broker beside the worker's guard against it.

If the library mends one, its test fails, and the guard can go.
"""

import socket
import threading
import uuid
from contextlib import ExitStack, closing, suppress
from types import SimpleNamespace

import pytest
from kafka import (
    ConsumerGroupMetadata,
    KafkaConsumer,
    KafkaProducer,
    OffsetAndMetadata,
    TopicPartition,
)
from kafka.coordinator.assignors.range import RangePartitionAssignor
from kafka.errors import CommitFailedError, KafkaError, KafkaTimeoutError
from kafka.serializer import Deserializer

from tests.worker.kafka.local import wait_for
from worker.kafka.client.cluster import Cluster
from worker.kafka.client.internals import Producer
from worker.kafka.client.messages import Message
from worker.kafka.client.topics import committed_offsets, own_topics, prepare
from worker.kafka.client.transactions import TransactionWriter
from worker.kafka.live.group import GroupAssignor
from worker.kafka.live.inbox import Inbox


class Bench:
    """Plain clients, and the worker's own, on an app's topics."""

    def __init__(self, app, stack):
        app.create_inputs(1, 6)
        self.app, self.stack, self.group = app, stack, app.names.app_id
        self.topic = app.names.articles
        self.partition = TopicPartition(self.topic, 0)

    def consumer(self, *topics, **options):
        options |= {"group_id": self.group, "enable_auto_commit": False}
        consumer = KafkaConsumer(*topics, bootstrap_servers=self.app.address, **options)
        return self.stack.enter_context(closing(consumer))

    def member(self, **options):
        consumer = self.consumer(self.topic, **options)
        wait_for(lambda: consumer.poll(500) or consumer.assignment(), "an assignment")
        return consumer

    def producer(self, kind=KafkaProducer, **options):
        options |= {"transactional_id": uuid.uuid4().hex, "retry_backoff_ms": 10}
        producer = kind(bootstrap_servers=self.app.address, **options)
        self.stack.callback(Producer.abandon, producer)
        producer.init_transactions()
        producer.begin_transaction()
        return producer

    def ours(self, session_timeout_ms=10_000):
        cluster, names = Cluster(self.app.address), self.app.names
        layout = prepare(self.app.admin, names, own_topics(names, 1, None))
        assignor = GroupAssignor(self.app.admin, self.group, None)
        inbox = self.stack.enter_context(closing(Inbox(cluster, layout, assignor, 10_000)))
        writer = self.stack.enter_context(
            closing(TransactionWriter(cluster, layout, session_timeout_ms))
        )
        writer.open()
        settle(inbox)
        return inbox, writer

    def committed(self):
        offsets = self.app.admin.list_group_offsets(self.group)[self.group]
        return {partition: at.offset for partition, at in offsets.items()}


def settle(inbox):
    """Poll as the busy loop does: never waiting, with work between."""
    wait_for(
        lambda: inbox.poll(wait=False, paused=()) and inbox.assigned and inbox.rewind(), "a join"
    )


def offset(number):
    return OffsetAndMetadata(number, "", -1)


@pytest.fixture
def bench(app):
    with ExitStack() as stack:
        yield Bench(app, stack)


def test_a_transaction_commits_without_a_batch_that_expired(app, bench):
    inbox, writer = bench.ours(session_timeout_ms=4000)
    doomed = app.names.dead_letters
    writer.commit([Message(doomed, None, b"first")], {bench.partition: 1}, inbox.membership)
    producer = bench.producer(request_timeout_ms=1500, delivery_timeout_ms=2000)
    producer.send(doomed, b"first").get(30)
    app.admin.delete_topics([doomed])
    wait_for(lambda: doomed not in app.admin.list_topics(), "the deletion")
    future = producer.send(doomed, b"second")
    producer.flush()
    producer.send_offsets_to_transaction({bench.partition: offset(2)}, inbox.membership)
    producer.commit_transaction()
    assert isinstance(future.exception, KafkaTimeoutError)
    wait_for(lambda: bench.committed() == {bench.partition: 2}, "the offset")

    with pytest.raises(KafkaError):
        writer.commit([Message(doomed, None, b"third")], {bench.partition: 3}, inbox.membership)
    assert bench.committed() == {bench.partition: 2}


def test_whole_batches_land_where_single_records_would_and_in_order(app, bench):
    inbox, writer = bench.ours()
    topic, headers = app.names.comments, [("article_id", b"a")]
    sizes = [20_000] * 150 + [900_000, None, 10]  # several batches a partition, and one too large
    messages = [
        Message(topic, b"c%d" % (n % 20), size and (b"%d" % n).ljust(size), None, headers)
        for n, size in enumerate(sizes)
    ]
    ends = writer.commit(messages, {bench.partition: 1}, inbox.membership)
    producer = bench.producer()
    for message in messages:
        producer.send(topic, message.value, message.key, headers)
    producer.commit_transaction()

    wait_for(lambda: len(app.read(topic)) == 2 * len(messages), "the records")
    assert len(ends) > 1
    for (_, number), end in ends.items():
        found = [(r.key, r.value, r.headers) for r in app.read(topic) if r.partition == number]
        assert found[:end] == found[end:]


def test_offsets_of_an_aborted_transaction_leak_into_the_next(app, bench):
    inbox, writer = bench.ours()
    stranger = ConsumerGroupMetadata(bench.group, 99, "stranger")
    leaked, other = (TopicPartition(app.names.comments, n) for n in (0, 1))
    with pytest.raises(CommitFailedError):
        writer.commit([], {leaked: 5}, stranger)
    writer.close()
    writer.open()
    writer.commit([], {other: 1}, inbox.membership)
    wait_for(lambda: bench.committed() == {other: 1}, "the offset")

    producer = bench.producer()
    with pytest.raises(CommitFailedError):
        producer.send_offsets_to_transaction({leaked: offset(5)}, stranger)
    producer.abort_transaction()
    producer.begin_transaction()
    producer.send_offsets_to_transaction({other: offset(2)}, inbox.membership)
    producer.commit_transaction()
    wait_for(lambda: bench.committed() == {other: 2, leaked: 5}, "the leak")


def test_a_member_that_was_too_slow_is_not_fenced(bench):
    slow = bench.member(
        max_poll_interval_ms=1500, session_timeout_ms=2000, heartbeat_interval_ms=99
    )
    wait_for(lambda: slow.group_metadata().generation_id == -1, "it to leave the group")
    inbox, writer = bench.ours()
    assert bench.partition in slow.assignment() & set(inbox.queues)

    with pytest.raises(CommitFailedError):
        writer.commit([], {bench.partition: 6}, slow.group_metadata())
    producer = bench.producer()
    producer.send_offsets_to_transaction({bench.partition: offset(7)}, slow.group_metadata())
    producer.commit_transaction()
    wait_for(lambda: bench.committed() == {bench.partition: 7}, "the offset")


def test_a_join_that_ends_between_polls_is_discarded(bench, broker):
    consumer, joins = bench.member(), set()
    coordinator = consumer._coordinator
    coordinator.request_rejoin()
    for _ in range(3):
        with broker.frozen():  # so that it cannot end within the poll
            consumer.poll(0)
        wait_for(lambda: coordinator._join_task.is_done, "the join")
        assert coordinator._join_task.succeeded()
        joins.add(coordinator._join_task)
    assert len(joins) == 3
    assert coordinator.need_rejoin()
    consumer.close()
    assert len(bench.ours()[0].queues) == 8  # all of them, at the first join


def test_a_commit_has_no_timeout(bench, broker):
    """A request does time out, but the search for a coordinator does not."""
    hasty = {"request_timeout_ms": 1000, "transaction_timeout_ms": 2000}
    ours = bench.producer(Producer, **hasty)
    plain = bench.producer(**hasty)
    for producer in (plain, ours):
        producer.send(bench.topic, b"x").get(30)

    def commit():
        with suppress(KafkaError):
            plain.commit_transaction()

    with broker.frozen():
        for producer in (plain, ours):
            connections = producer._sender._client._manager._conns
            for connection in list(connections.values()):
                with suppress(AttributeError, OSError):  # it has closed already
                    connection.transport._sock.shutdown(socket.SHUT_RDWR)
            producer._sender.wakeup()
            wait_for(lambda c=connections: not any(x.connected for x in list(c.values())), "a cut")
        (stuck := threading.Thread(target=commit, daemon=True)).start()
        with pytest.raises(KafkaTimeoutError):
            ours.commit_transaction()
        stuck.join(2)
        assert stuck.is_alive()


def test_a_deserializer_that_raises_hangs_the_next_poll(app, bench):
    class Strict(Deserializer):
        def deserialize(self, topic, headers, data):
            return int(data)

    app.send(bench.topic, b"one", b"2")
    consumer = bench.consumer(
        bench.topic, value_deserializer=Strict(), auto_offset_reset="earliest"
    )
    with pytest.raises(ValueError, match="one"):
        wait_for(lambda: consumer.poll(500), "a record")
    (stuck := threading.Thread(target=consumer.poll, args=[10], daemon=True)).start()
    stuck.join(1)
    assert stuck.is_alive()
    consumer.pause(bench.partition)  # which lets it out
    stuck.join()


def test_mixing_static_and_dynamic_members_starves_one():
    """It takes a member of one kind between two of the other. A broker's order is random."""
    metadata = RangePartitionAssignor.metadata(["comments"])
    members = [
        SimpleNamespace(member_id=id, group_instance_id=instance, metadata=metadata)
        for id, instance in [("a", "static-a"), ("b", None), ("c", "static-c")]
    ]
    cluster = SimpleNamespace(partitions_for_topic=lambda topic: set(range(6)))
    assignments = RangePartitionAssignor.assign(cluster, members)
    assert [id for id, given in assignments.items() if not given.assigned_partitions] == ["a"]


def test_a_late_answer_about_offsets_is_given_to_the_next_question(bench, broker):
    inbox, writer = bench.ours()
    consumer = inbox._consumer

    def ask_in_vain_then_commit(number):
        with broker.frozen(), pytest.raises(KafkaTimeoutError):
            consumer.committed(bench.partition, timeout_ms=100)
        late = consumer._coordinator._offset_fetch_futures[frozenset([bench.partition])]
        wait_for(lambda: late.is_done, "the late answer")
        writer.commit([], {bench.partition: number}, inbox.membership)
        wait_for(lambda: bench.committed() == {bench.partition: number}, "the offset")

    ask_in_vain_then_commit(1)
    assert consumer.committed(bench.partition) is None
    ask_in_vain_then_commit(2)
    wait_for(inbox.rewind, "the offsets")
    assert inbox.committed[bench.partition] == 2


def test_the_admin_client_keeps_a_coordinator_that_has_gone(app, bench):
    bench.member().commit({bench.partition: offset(1)})
    assert bench.committed() == {bench.partition: 1}
    known = app.admin._manager.cluster._coordinators
    known.update(dict.fromkeys(known, 99))
    for _ in range(2):
        with pytest.raises(KafkaError):
            bench.committed()
    assert committed_offsets(app.admin, bench.group)[bench.partition].offset == 1


def test_a_join_begun_by_new_partitions_is_never_finished(app, bench):
    def grow(consumer, count):
        app.admin.create_partitions({bench.topic: count})

        def is_seen():
            consumer._cluster.request_update()
            return consumer._coordinator.need_rejoin()

        wait_for(is_seen, "the new partition")

    consumer = bench.member()
    grow(consumer, 2)
    consumer.poll(0)
    wait_for(lambda: consumer._coordinator._join_task.is_done, "the join")
    for _ in range(3):
        consumer.poll(200)
    assert len(consumer.assignment()) == 1
    consumer.close()

    inbox, _ = bench.ours()
    grow(inbox._consumer, 3)
    settle(inbox)
    assert TopicPartition(bench.topic, 2) in inbox.queues
