"""A cache for what is looked up for every word of a text."""

from collections.abc import Callable
from typing import TypeVar

_Value = TypeVar("_Value")


class Memo(dict[str, _Value]):
    """A function's results, all forgotten when there are `most` of them.

    A hit reads less memory than one of `lru_cache`, which must keep its entries in order.
    """

    def __init__(self, function: Callable[[str], _Value], most: int) -> None:
        self._function, self._most = function, most

    def __missing__(self, word: str) -> _Value:
        if len(self) >= self._most:
            self.clear()
        value = self[word] = self._function(word)
        return value
