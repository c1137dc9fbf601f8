"""Keeps the JSON answers about an article for as long as it and its comments stay as they are."""

import hashlib
import threading
from collections.abc import Callable

from cachetools import LRUCache

from worker.archive.archive import ArchiveReader
from worker.archive.urgency import refuse_if_urgent

_CACHE_BYTES = 16 * 2**20
_ENTRY_BYTES = 500  # beside the body
_QUICK_BYTES = 100_000  # of an article. A longer one may take over a few milliseconds to read.


class AnswerCache:
    def __init__(self, archive: ArchiveReader) -> None:
        self._archive = archive
        self._lock = threading.Lock()
        # Each answer is kept with the revision of its article.
        self._answers = LRUCache[bytes, tuple[int, bytes]](_CACHE_BYTES, lambda a: _size(a[1]))

    def get(self, article_id: str, request: str, make: Callable[[], bytes]) -> bytes:
        """Return the cached answer, or make it.

        The revision is read before the answer is made, so no answer outlasts a deletion.
        """
        query = "SELECT revision, length(record) FROM articles WHERE id = ?"
        if not (row := self._archive.row(query, article_id)):
            return make()
        return self.at(row[0], article_id, request, make, is_slow=row[1] > _QUICK_BYTES)

    def at(
        self,
        revision: int,
        article_id: str,
        request: str,
        make: Callable[[], bytes],
        *,
        is_slow: bool,
    ) -> bytes:
        """The same, for an answer that last changed at that revision."""
        key = hashlib.sha256(repr((article_id, request)).encode()).digest()  # either may be long
        with self._lock:
            made_at, body = self._answers.get(key, (None, b""))
        if made_at == revision:
            return body
        if is_slow:
            refuse_if_urgent()
        if _size(body := make()) <= _CACHE_BYTES:
            with self._lock:
                self._answers[key] = revision, body
        return body


def _size(body: bytes) -> int:
    return len(body) + _ENTRY_BYTES
