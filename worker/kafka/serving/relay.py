"""Writing the server's posted records to the input topics, for a worker to align."""

import threading
from collections.abc import Sequence
from contextlib import closing

from kafka import KafkaProducer
from kafka.errors import KafkaError

from producers.errors import FatalError
from producers.events import Comment, CommentRemoval, EditorChange, Event
from producers.outcomes import Posted, Skipped
from producers.parsing.corrections import CORRECTION
from producers.parsing.mapping import CONVERTED, InputFormat
from worker.kafka.client.cluster import Cluster
from worker.kafka.client.messages import Message, converted, partition_of, too_large
from worker.kafka.client.publisher import Publisher
from worker.kafka.client.scan import open_scanner
from worker.kafka.client.topics import TopicNames, create_missing
from worker.kafka.serving.changes import read_changes
from worker.results import Answer


class Relay:
    """It is thread-safe. It connects at the first write, so readers need no right to write."""

    is_immediate = False

    def __init__(self, cluster: Cluster, names: TopicNames, input_format: InputFormat) -> None:
        self._cluster = cluster
        self._names = names
        self._input_format = input_format
        self._producer: KafkaProducer | None = None
        self._lock = threading.Lock()

    def write(self, records: Sequence[Posted]) -> list[Answer]:
        publisher, answers = Publisher(self._connected()), list[Answer]()
        for record in records:
            if not isinstance(event := record.parsed, Event):
                answers.append(event)
                continue
            message = self._message(event, record)
            if letter := too_large(event.origin, message.value):
                answers.append(letter)
            else:
                publisher.send(event.origin, message)
                answers.append(Skipped("accepted"))
        publisher.confirm()
        return answers

    def changes(self, cursor: str) -> tuple[list[bytes], str]:
        with open_scanner(self._cluster) as scanner:
            return read_changes(scanner, self._names, cursor)

    def _connected(self) -> KafkaProducer:
        with self._lock:
            if self._producer is None:
                try:
                    with closing(self._cluster.admin()) as admin:
                        create_missing(admin, {self._names.articles: {}, self._names.comments: {}})
                    self._producer = self._cluster.producer(linger_ms=5)
                except KafkaError as error:
                    raise FatalError(f"Cannot write to Kafka: {error}") from error
            return self._producer

    def _message(self, event: Event, record: Posted) -> Message:
        """Key by the article, so that its records stay in order, unless keys must be ids."""
        change, settings = event.change, self._input_format
        key = change.id if settings.keys_are_ids else event.article_id or change.id
        if isinstance(change, EditorChange):
            return self._correction(change, key, record.data)
        is_comment = isinstance(change, Comment | CommentRemoval)
        topic = self._names.comments if is_comment else self._names.articles
        if (settings.comments if is_comment else settings.articles).is_plain:
            return Message(topic, key.encode(), record.data)
        return Message(topic, key.encode(), converted(record.fields, change), None, [CONVERTED])

    def _correction(self, change: EditorChange, key: str, data: bytes) -> Message:
        """Where keys are ids, compaction must drop only a correction that a later one replaces.

        Those of one subject still share a partition, so that they stay in order.
        """
        topic, partition = self._names.comments, None
        if self._input_format.keys_are_ids:
            key = f"correction/{change.subject}"
            try:
                partitions = self._connected().partitions_for(topic)
            except KafkaError as error:
                raise FatalError(f"Cannot write to Kafka: {error}") from error
            partition = partition_of(key.encode(), len(partitions))
            key = f"{key}/{change.by}/{'+'.join(change.aspects)}"
        return Message(topic, key.encode(), data, partition, [CORRECTION])
