"""Keeps articles' findings in memory, since making them takes a while."""

import math
import threading
import time
from collections.abc import Callable
from functools import partial
from operator import call
from typing import Any, NamedTuple, TypeVar, get_args

from cachetools import LRUCache

from worker.archive.archive import ArchiveReader
from worker.archive.discussion import Discussion, find
from worker.archive.findings import MOST_COMMENTS, Addressed, Findings, Group, Reading
from worker.archive.span import ALWAYS, Span
from worker.archive.tables import decode_comments
from worker.results import TopicsRecord, to_json

# Changes are taken in once they have reached this share of the comments, or waited this long.
_SHARE, _SECONDS = 0.02, 30
_FELLOWS = 20  # ids that are stored for a removed one, which bounds the cost of removing many
_CACHE_BYTES = 4 * 2**20  # as JSON

# An article's id, and how many of its comments come before and after the span. A span that ends
# now has other bounds each second, but mostly the same comments.
_Key = tuple[str, int, int]
_Found = TypeVar("_Found")
Run = Callable[[Callable[[], Any]], Any]  # It calls a function, perhaps in another process.


class _Entry(NamedTuple):
    found: Findings
    erased: int
    changes: int
    time: float


class FindingsCache:
    def __init__(self, archive: ArchiveReader, run: Run = call) -> None:
        self._archive, self._run = archive, run
        self._finding, self._lock = threading.Lock(), threading.Lock()
        self._entries = LRUCache[_Key, _Entry](_CACHE_BYTES, _size)
        # Each has the article's revision. They are too few and too urgent to lag as points may.
        self._errors = LRUCache[_Key, tuple[int, list[Group]]](_CACHE_BYTES, _size)

    def refresh(
        self, article_id: str, span: Span = ALWAYS, most: float = math.inf, patience: float = -1
    ) -> Findings | None:
        """Bring them up to date, one article at a time, and return them.

        It gives up on an article of over `most` comments, or after waiting `patience` seconds for
        its turn.
        """
        with self._archive.reading() as db:
            if not (discussion := find(db, article_id)):
                return None
            found = self._fresh(_key(discussion, span), discussion)
        if found or discussion.total > most or not self._finding.acquire(timeout=patience):
            return found
        try:
            return self._find(article_id, span)
        finally:
            self._finding.release()

    def errors(self, article_id: str, span: Span) -> list[Group]:
        """Its reports of errors alone, which are much quicker to find than its points."""
        with self._archive.reading() as db:
            if not (discussion := find(db, article_id)):
                return []
            key = _key(discussion, span)
            with self._lock:
                revision, errors = self._errors.get(key, (-1, []))
            if revision == discussion.revision:
                return errors
            reports = discussion.reports(span)
        with self._finding:
            errors = self._read(Reading.errors, discussion.article, reports)
        with self._lock:
            self._errors[key] = discussion.revision, errors
        return errors

    def attach(self, discussion: Discussion) -> float | None:
        """Give it what was found, unless words have been erased since. Returns when that was."""
        if not (entry := self._entry(_key(discussion, ALWAYS), discussion)):
            return None
        discussion.found = entry.found
        return entry.time

    def _find(self, article_id: str, span: Span) -> Findings | None:
        with self._archive.reading() as db:
            if not (discussion := find(db, article_id)):
                return None
            if found := self._fresh(key := _key(discussion, span), discussion):
                return found
            comments = discussion.latest(span)
        found = self._read(Reading.findings, discussion.article, comments)
        for kind in get_args(Addressed):
            for ids in found.groups(kind):
                keys = (f"{kind}/{id}" for id in ids[:_FELLOWS])
                self._archive.note_fellows(dict.fromkeys(keys, ids[:_FELLOWS]))
        with self._lock:
            self._entries[key] = _Entry(
                found, discussion.erased, discussion.changes, time.monotonic()
            )
        return found

    def _read(
        self, finding: Callable[[Reading], _Found], article: TopicsRecord, comments: bytes
    ) -> _Found:
        found: _Found = self._run(partial(_find_in, finding, article, comments))
        return found

    def _entry(self, key: _Key, discussion: Discussion) -> _Entry | None:
        with self._lock:
            entry = self._entries.get(key)
        return entry if entry and entry.erased == discussion.erased else None

    def _fresh(self, key: _Key, discussion: Discussion) -> Findings | None:
        if not (entry := self._entry(key, discussion)):
            return None
        changes = discussion.changes - entry.changes
        # A long discussion that is being aligned again would otherwise be read without a pause.
        may_wait = changes < _SHARE * discussion.total or discussion.total > MOST_COMMENTS
        is_recent = time.monotonic() < entry.time + _SECONDS
        return entry.found if not changes or (may_wait and is_recent) else None


def _find_in(
    finding: Callable[[Reading], object], article: TopicsRecord, comments: bytes
) -> object:
    return finding(Reading(article, decode_comments(comments)))


def _size(entry: object) -> int:
    return len(to_json(entry)) + 500


def _key(discussion: Discussion, span: Span) -> _Key:
    if span == ALWAYS:
        return discussion.id, 0, 0
    after = discussion.count(Span(span.until, None)) if span.until else 0
    return discussion.id, discussion.total - discussion.count(span) - after, after
