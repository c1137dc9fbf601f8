"""The records that share an id with a dead letter. The engine decides which of them wins."""

import re
from collections import defaultdict
from contextlib import suppress

from kafka.consumer.fetcher import ConsumerRecord
from msgspec.structs import replace

from producers.errors import RejectedError
from producers.events import (
    Article,
    Comment,
    CommentCorrection,
    EditorChange,
    Event,
    Origin,
    Record,
)
from producers.parsing import parser
from worker.engine import revisions

_Key = tuple[str, str]  # a topic and an id
_JSON_VALUE = re.compile(rb':\s*("[^"]{1,1000}"|[0-9]+)')


class RetryHistory:
    def __init__(self) -> None:
        self._events: defaultdict[_Key, list[Event]] = defaultdict(list)
        self._rejected_removals: defaultdict[_Key, list[Origin]] = defaultdict(list)

    def add_letter(self, event: Event) -> None:
        """Add the letters first, since other records are kept only if they have a letter's id."""
        change = event.change  # The text is dropped, because a retry may cover a whole topic.
        if isinstance(change, Comment):
            change = replace(change, text="", extra={})
        elif isinstance(change, Article):
            change = replace(change, sentences=[], paragraphs=[], related=[])
        self._events[_key(event)].append(replace(event, change=change))

    def add_other(self, event: Event) -> None:
        if _key(event) in self._events:
            self.add_letter(event)

    def add_rejected(self, record: ConsumerRecord, origin: Origin, fields: Record) -> None:
        for id in _removed_ids(record, fields):
            if (record.topic, id) in self._events:
                self._rejected_removals[record.topic, id].append(origin)

    def remainder(self, retried: Event) -> Event | None:
        """What is left to retry after the records that supersede it, if anything is."""
        change, others = retried.change, self._events[_key(retried)]
        later = [other.change for other in others if revisions.supersedes(other, retried)]
        if not isinstance(change, CommentCorrection):
            return None if later else retried
        given = {a for each in later if isinstance(each, CommentCorrection) for a in each.aspects}
        aspects = tuple(aspect for aspect in change.aspects if aspect not in given)
        return replace(retried, change=replace(change, aspects=aspects)) if aspects else None

    def rejected_removal(self, retried: Event) -> Origin | None:
        """Find a record that still cannot be read, and may have been meant to remove this one."""
        origins = self._rejected_removals.get(_key(retried), ())
        return next((origin for origin in origins if revisions.may_remove(origin, retried)), None)


def _key(event: Event) -> _Key:
    """A correction competes only with its author's others of the same comment or topic."""
    change = event.change
    if isinstance(change, EditorChange):
        return "", f"{change.by}/{change.subject}"
    return event.origin.source, change.id


def _removed_ids(record: ConsumerRecord, fields: Record) -> set[str]:
    """Find the ids that a rejected record may remove. An unreadable flag counts as set."""
    if not fields:  # The record cannot be mapped, so any value in it may be its id.
        values = _JSON_VALUE.findall(record.value) if record.value else [record.key or b""]
        return {value.strip(b'"').decode(errors="replace") for value in values}
    with suppress(RejectedError):
        if not any(parser.flag(fields, name) for name in ("hidden", "deleted", "withdrawn")):
            return set()
    with suppress(RejectedError):
        return {parser.article_id_of(fields)}  # A comment's id is read in the same way.
    return set()
