"""The output topics, read onwards from a cursor that holds an offset for each partition."""

import base64
from contextlib import suppress

import msgspec
from kafka.consumer.fetcher import ConsumerRecord

from producers import limits
from producers.errors import RejectedError
from worker.kafka.client.scan import Scanner
from worker.kafka.client.topics import TopicNames, describe, topic_id
from worker.results import AlignmentRecord, Removal, Result, TopicsRecord, parse_result, to_json

_Offsets = dict[str, dict[int, int]]  # The keys are a topic's id, and then a partition.


def read_changes(scanner: Scanner, names: TopicNames, cursor: str) -> tuple[list[bytes], str]:
    """Return the results after `cursor`, and the cursor that follows them."""
    topics = [names.topics, names.alignments]
    held = {p: span for topic in topics for p, span in scanner.retained(topic, "--app-id").items()}
    ids = {name: topic_id(t) or name for name, t in describe(scanner.admin, topics).items()}
    offsets = _decoded(cursor) if cursor else {id: {} for id in ids.values()}
    if offsets.keys() != set(ids.values()):
        raise RejectedError("invalid_field", "`after` is not a cursor of these topics")

    changes, size = list[bytes](), 0
    for partition, span in held.items():
        reached = offsets[ids[partition.topic]]
        start = max(span.start, reached.get(partition.partition, 0))
        for record in scanner.read({partition: range(start, span.stop)}):
            size += len(record.value or b"")
            if len(changes) == limits.REQUEST_RECORDS or size > limits.REQUEST_BYTES:
                reached[partition.partition] = record.offset
                return changes, _encoded(offsets)
            with suppress(RejectedError):  # Records that other programs wrote are skipped.
                article_id = dict(record.headers).get("article_id") or b""
                result = read_result(record, names, article_id.decode(errors="replace"))
                changes.append(to_json(result))
        reached[partition.partition] = max(start, span.stop)
    return changes, _encoded(offsets)


def read_result(record: ConsumerRecord, names: TopicNames, article_id: str | None) -> Result:
    """Parse a record of an output topic. `article_id` goes into a comment's removal."""
    is_article = record.topic == names.topics
    if record.value is not None:
        return parse_result(record.value, TopicsRecord if is_article else AlignmentRecord)
    key = (record.key or b"").decode(errors="replace")
    return Removal.of(key) if is_article else Removal.of(article_id, key)


def _encoded(offsets: _Offsets) -> str:
    return base64.urlsafe_b64encode(msgspec.msgpack.encode(offsets)).decode().rstrip("=")


def _decoded(cursor: str) -> _Offsets:
    try:
        return msgspec.msgpack.decode(base64.urlsafe_b64decode(cursor + "=="), type=_Offsets)
    except (ValueError, msgspec.DecodeError):
        return {}
