"""Keeps the JSON answers about an article for as long as it and its comments stay as they are."""

import hashlib
import threading
from collections.abc import Callable
from typing import NamedTuple

from cachetools import LRUCache

from worker.archive.archive import Archive

_CACHE_BYTES = 16 * 2**20
_ENTRY_BYTES = 500  # beside the body


class _Answer(NamedTuple):
    revision: int
    body: bytes

    def size(self) -> int:
        return len(self.body) + _ENTRY_BYTES


class AnswerCache:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._lock = threading.Lock()
        self._answers = LRUCache[bytes, _Answer](_CACHE_BYTES, _Answer.size)

    def get(self, article_id: str, request: str, make: Callable[[], bytes]) -> bytes:
        """The archive must not be held.

        The revision is read before the answer is made, so no answer outlasts a deletion.
        """
        with self._archive.reading() as db:
            row = db.execute("SELECT revision FROM articles WHERE id = ?", [article_id]).fetchone()
        if not row:
            return make()
        key = hashlib.sha256(repr((article_id, request)).encode()).digest()  # either may be long
        with self._lock:
            answer = self._answers.get(key)
        if not answer or answer.revision != row[0]:
            answer = _Answer(row[0], make())
            if answer.size() <= _CACHE_BYTES:
                with self._lock:
                    self._answers[key] = answer
        return answer.body
