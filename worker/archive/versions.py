"""Keeps what depends on an article alone, and so need not be made again for each new comment."""

import hashlib
import threading
from collections.abc import Callable, Hashable, Sized
from typing import ParamSpec, Protocol, TypeVar

from cachetools import LRUCache, cached

_ITEMS = 50_000  # short strings for each function: about 5 MB, or a few hundred articles' terms

_Arguments = ParamSpec("_Arguments")
_Items = TypeVar("_Items", bound=Sized)


class _Discussion(Protocol):
    published: bytes  # the article's record


def per_version(function: Callable[_Arguments, _Items]) -> Callable[_Arguments, _Items]:
    """Cache a function of a discussion's article. Threads share the result, so never change it."""
    cache = LRUCache[Hashable, _Items](_ITEMS, lambda items: len(items) + 5)  # 5 for the key
    return cached(cache, _key, threading.Lock())(function)


def _key(discussion: _Discussion, *options: Hashable) -> Hashable:
    return hashlib.sha256(discussion.published).digest(), options
