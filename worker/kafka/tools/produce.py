"""Files as one stream of Kafka records, in the order of their times and at a chosen pace."""

import heapq
import math
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

import orjson

from producers.events import Article, Comment, Event, Origin
from producers.files.inputs import InputFile
from producers.outcomes import DeadLetter, Skipped
from producers.parsing.mapping import CONVERTED
from worker.kafka.client.messages import Message, converted, too_large
from worker.kafka.client.topics import TopicNames


class OutgoingRecord(NamedTuple):
    origin: Origin
    message: Message


class TimedRecord(NamedTuple):
    seconds: float  # This is Unix time. A record without one takes the previous record's.
    item: OutgoingRecord | DeadLetter | Skipped


def merged(files: Iterable[InputFile], names: TopicNames) -> Iterator[TimedRecord]:
    """Merge the files by time, without changing the order within either."""
    streams = (
        _timed(file, names.articles if file.mapping.of_articles else names.comments)
        for file in files
    )
    return heapq.merge(*streams, key=lambda timed: timed.seconds)


def paced(
    stream: Iterable[TimedRecord],
    rate: float | None,
    speed: float | None,
    clock: Callable[[], float] = time.monotonic,
    sleep: Callable[[float], None] = time.sleep,
) -> Iterator[OutgoingRecord | DeadLetter | Skipped]:
    """Yield each record when due: at `rate` a second, or at `speed` times the original pace."""
    sent = 0
    start: tuple[float, float] | None = None  # It pairs our clock with the records' own.
    for seconds, item in stream:
        if isinstance(item, OutgoingRecord):
            position = sent / rate if rate else seconds / speed if speed else -math.inf
            sent += 1
            if position > -math.inf:
                start = start or (clock(), position)
                if (wait := start[0] + (position - start[1]) - clock()) > 0:
                    sleep(wait)
        yield item


def _timed(file: InputFile, topic: str) -> Iterator[TimedRecord]:
    seconds = -math.inf
    # The worker's mapping is for the records of the users' own system, so it must not be applied
    # to those that have been converted here.
    is_converted = file.is_export or not file.mapping.is_plain
    with closing(_ArticleKeys()) as keys:
        for number, data in file.rows():
            origin = Origin(file.name, None, number)
            event, fields = file.read(number, data)
            if not isinstance(event, Event):
                yield TimedRecord(seconds, event)
                continue
            change = event.change
            if is_converted:
                value = converted(fields, change)
            else:
                value = data.encode() if isinstance(data, str) else orjson.dumps(data)
            if letter := too_large(origin, value):
                yield TimedRecord(seconds, letter)
                continue
            if isinstance(change, Article | Comment) and (
                at := change.created_at or change.revision
            ):
                seconds = at.timestamp()
            key, headers = keys.of(event), [CONVERTED] * is_converted
            message = Message(topic, key, value, None, headers)
            yield TimedRecord(seconds, OutgoingRecord(origin, message))


class _ArticleKeys:
    """A record's key is its article's id, so that an article's comments stay in order."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # A temporary file is used, since the table can be large.
        self._db.execute("CREATE TABLE seen (comment TEXT PRIMARY KEY, article TEXT) WITHOUT ROWID")

    def of(self, event: Event) -> bytes:
        """A hide by id alone takes its comment's key, so that it stays in order with an unhide."""
        name, article_id = event.change.id, event.article_id
        if article_id is None:
            found = self._db.execute("SELECT article FROM seen WHERE comment = ?", (name,))
            article_id = (found.fetchone() or [name])[0]
        elif isinstance(event.change, Comment):
            self._db.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (name, article_id))
        return article_id.encode()

    def close(self) -> None:
        self._db.close()
