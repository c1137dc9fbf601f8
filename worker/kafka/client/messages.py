"""A record to be sent to Kafka: its partition, its size and its value."""

from typing import NamedTuple

import orjson
from kafka.partitioner import murmur2

from producers import limits
from producers.events import ArticleWithdrawal, Change, Comment, CommentRemoval, Origin, Record
from producers.outcomes import DeadLetter
from producers.parsing.field_paths import ARTICLE_FIELDS, COMMENT_FIELDS


class Message(NamedTuple):
    topic: str
    key: bytes | None
    value: bytes | None
    partition: int | None = None
    headers: list[tuple[str, bytes]] | None = None


def partition_of(key: bytes, partitions: int) -> int:
    """Choose as Java's producer does. Stored state depends on this, so it can never change."""
    return int(murmur2(key) & 0x7FFFFFFF) % partitions


def too_large(origin: Origin, value: bytes | None) -> DeadLetter | None:
    if len(value or b"") > limits.STORED_BYTES:
        return DeadLetter(origin, "too_large", "the record does not fit a Kafka record")
    return None


def converted(ours: Record, change: Change) -> bytes:
    """Encode only our own fields, and leave out the text of a record that removes it."""
    is_removal = isinstance(change, CommentRemoval | ArticleWithdrawal)
    wanted = {*ARTICLE_FIELDS, *COMMENT_FIELDS} - ({"text", "title"} if is_removal else set())
    if isinstance(change, Comment) and change.extra:
        ours, wanted = ours | {"extra": change.extra}, {*wanted, "extra"}
    return orjson.dumps({k: v for k, v in ours.items() if v is not None and k in wanted})
