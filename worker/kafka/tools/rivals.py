"""Whether other records with the same id forbid the retry of a dead letter.

Where the order of two records is in doubt, the one that removes text wins. The worker applies the
same rule to the removals that it has had, which covers those that Kafka no longer holds.
"""

import re
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from kafka.consumer.fetcher import ConsumerRecord

from producers.errors import RejectedError
from producers.events import (
    Article,
    ArticleDeletion,
    ArticleWithdrawal,
    Comment,
    CommentRemoval,
    EditorChange,
    Event,
    Origin,
    Record,
)
from producers.parsing import parser
from worker.state.values import Provenance

_Key = tuple[str, str]  # a topic and an id
_JSON_VALUE = re.compile(rb':\s*("[^"]{1,1000}"|[0-9]+)')


class _Version(NamedTuple):
    """What one record does to an article or a comment, without its text."""

    provenance: Provenance
    timestamp: int
    has_text: bool
    deletes: bool
    shows: bool

    @classmethod
    def of(cls, event: Event) -> "_Version":
        change = event.change
        return cls(
            Provenance.of(event),
            event.time,
            isinstance(change, Article | Comment | EditorChange),
            change.final
            if isinstance(change, CommentRemoval)
            else isinstance(change, ArticleDeletion),
            isinstance(change, Article | ArticleWithdrawal | Comment) and change.unhidden,
        )

    @property
    def hides(self) -> bool:
        return not (self.has_text or self.shows)

    def undoes(self, hide: "_Version") -> bool:
        return self.shows and self.provenance.follows(hide.provenance)

    def replaces(self, other: "_Version") -> bool:
        if self.deletes or other.deletes:
            return not other.deletes
        if other.hides:
            return self.undoes(other)
        if self.hides:
            return not other.undoes(self)
        if not (self.has_text and other.has_text) or other.provenance.follows(self.provenance):
            return False
        return self.provenance.follows(other.provenance) or self.timestamp > other.timestamp


class Rivals:
    def __init__(self) -> None:
        self._versions: defaultdict[_Key, set[_Version]] = defaultdict(set)
        self._rejected_removals: defaultdict[_Key, list[Origin]] = defaultdict(list)

    def add_letter(self, event: Event) -> None:
        """Add these first, since other records are kept only if they have a letter's id."""
        self._versions[_key(event)].add(_Version.of(event))

    def add_rejected(self, record: ConsumerRecord, origin: Origin, fields: Record) -> None:
        for id in _removed_ids(record, fields):
            if (record.topic, id) in self._versions:
                self._rejected_removals[record.topic, id].append(origin)

    def add_other(self, event: Event) -> None:
        if _key(event) in self._versions:
            self._versions[_key(event)].add(_Version.of(event))

    def supersede(self, event: Event) -> bool:
        own = _Version.of(event)
        return any(rival.replaces(own) for rival in self._versions[_key(event)])

    def rejected_removal(self, event: Event) -> Origin | None:
        """A record that still cannot be read, and that may have been meant to remove this one."""
        own = _Version.of(event)
        for origin in self._rejected_removals.get(_key(event), ()):
            if not (own.hides or own.provenance.follows(Provenance(origin, None))):
                return origin
        return None


def _key(event: Event) -> _Key:
    """A correction's only rivals are the other corrections of the same thing."""
    change = event.change
    if isinstance(change, EditorChange):
        return "", change.subject
    return event.origin.source, change.id


def _removed_ids(record: ConsumerRecord, fields: Record) -> set[str]:
    """The ids that a rejected record may remove. A flag that cannot be read counts as set."""
    if not fields:  # it cannot even be mapped, so any value in it may be its id
        values = _JSON_VALUE.findall(record.value) if record.value else [record.key or b""]
        return {value.strip(b'"').decode(errors="replace") for value in values}
    with suppress(RejectedError):
        if not any(parser.flag(fields, name) for name in ("hidden", "deleted", "withdrawn")):
            return set()
    with suppress(RejectedError):
        return {parser.article_id_of(fields)}  # a comment's id is read in the same way
    return set()
