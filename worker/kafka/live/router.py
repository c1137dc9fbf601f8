"""Turning an input record into an event in the partition of its article."""

import functools
from typing import NamedTuple

from kafka import TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from producers.events import Event, Origin, Record
from producers.outcomes import DeadLetter, Parsed, Skipped
from producers.parsing.corrections import CORRECTION, read_correction
from producers.parsing.mapping import CONVERTED, InputFormat, Mapping, Tombstone
from producers.parsing.registry import framed
from worker.kafka.client.messages import Message, partition_of
from worker.kafka.client.scan import Spans
from worker.kafka.client.topics import TopicLayout, TopicNames
from worker.kafka.live.former_ids import FormerIds
from worker.state import codec

_partition_of_article = functools.lru_cache(maxsize=4096)(partition_of)


def read_record(record: ConsumerRecord, names: TopicNames, input_format: InputFormat) -> Parsed:
    return read_with_fields(record, names, input_format)[0]


def read_with_fields(
    record: ConsumerRecord, names: TopicNames, input_format: InputFormat
) -> tuple[Parsed, Record]:
    origin = Origin(record.topic, record.partition, record.offset)
    if CORRECTION in record.headers:
        return read_correction(record.value or b"", origin, record.timestamp)
    key, value = key_and_value(record)
    data = Tombstone(key, input_format.keys_are_ids) if value is None else value
    return mapping_for(record, names, input_format).read(data, origin, record.timestamp, key=key)


def key_and_value(record: ConsumerRecord) -> tuple[bytes | None, bytes | None]:
    """A schema's id that came in a header is put in front, where other producers put it."""
    if not record.headers:
        return record.key, record.value
    headers = dict(record.headers)
    return (
        framed(record.key, headers.get("__key_schema_id")),
        framed(record.value, headers.get("__value_schema_id")),
    )


def mapping_for(record: ConsumerRecord, names: TopicNames, input_format: InputFormat) -> Mapping:
    mapping = input_format.articles if record.topic == names.articles else input_format.comments
    return mapping.unmapped if CONVERTED in record.headers else mapping


def to_events(event: Event, names: TopicNames, partitions: int) -> list[Message]:
    value, article_id = codec.encode(event), event.shard_key
    if article_id is None:
        return [Message(names.events, None, value, partition) for partition in range(partitions)]
    key = article_id.encode()
    return [Message(names.events, key, value, _partition_of_article(key, partitions))]


class Router(NamedTuple):
    layout: TopicLayout
    input_format: InputFormat
    former_ids: FormerIds
    spans: Spans | None = None  # A replay skips records beyond the ends of these.

    def route(self, record: ConsumerRecord) -> list[Message] | DeadLetter | Skipped:
        if self.spans is not None:
            span = self.spans.get(TopicPartition(record.topic, record.partition), range(0))
            if record.offset >= span.stop:
                return Skipped("past_the_end")
        event, fields = read_with_fields(record, self.layout.names, self.input_format)
        if not isinstance(event, Event):
            return event
        self.former_ids.apply(event, fields)
        return to_events(event, self.layout.names, self.layout.partitions)
