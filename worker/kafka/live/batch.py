"""The messages and offsets that one transaction will commit."""

import time

from kafka import TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from producers.outcomes import DeadLetter
from worker.engine.outputs import ArticleOutput, CommentOutput, Output
from worker.engine.tally import Tally
from worker.kafka.client.interval import Interval
from worker.kafka.client.messages import Message
from worker.kafka.client.topics import TopicNames
from worker.kafka.live.shards import Shard
from worker.monitoring import metrics
from worker.results import DeadLetterRecord, to_json


class Batch:
    def __init__(self, names: TopicNames) -> None:
        self.messages: list[Message] = []
        self.offsets: dict[TopicPartition, int] = {}
        self.marked: list[TopicPartition] = []  # These get a commit marker but no record.
        self.comment_times: list[int] = []  # These input timestamps give the latency metric.
        self.intervals: list[Interval] = []  # Their work is due again if the commit fails.
        self._names = names
        self._tally = Tally()

    def consume(self, partition: TopicPartition, record: ConsumerRecord) -> None:
        self.offsets[partition] = record.offset + 1

    def add(self, output: Output) -> None:
        self._tally.add(output)
        match output:
            case CommentOutput(comment, record):
                headers = [("article_id", str(comment.article_id).encode())]
                value = to_json(record) if record else None
                message = Message(self._names.alignments, comment.id.encode(), value, None, headers)
            case ArticleOutput(article_id, record):
                value = to_json(record) if record else None
                message = Message(self._names.topics, article_id.encode(), value)
            case DeadLetter():
                value = to_json(DeadLetterRecord.of(output))
                message = Message(self._names.dead_letters, None, value)
            case _:
                return
        self.messages.append(message)

    def add_changes(self, shard: Shard) -> bool:
        """Add the changes to the shard's state, and return whether there were any."""
        (topic, number), changes = shard.changelog, shard.store.take_changes()
        self.messages += (Message(topic, key, value, number) for key, value in changes.items())
        return bool(changes)

    def report(self) -> None:
        """Count and log the batch, once it is committed."""
        self._tally.report()
        now = time.time()
        for sent in self.comment_times:
            metrics.latency.observe(max(now - sent / 1000, 0))
