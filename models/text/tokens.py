"""Text as an array of numbers, which is how every kernel reads it.

A text has a row for each word, followed by rows for the word's pieces. Column KEY is a checksum,
with the kind of row in its last two bits. Column RARITY is −100·log₁₀ of the word's frequency.
"""

import zlib
from typing import NamedTuple, TypeVar

import numpy as np

from models.arrays import Ints, Keys, inlined

KEY, RARITY = 0, 1
# A piece lets related words meet: a Chinese character, or else the first letters of a stem.
# A pair is two words in a row, stop words included. Pairs have keys, but no rows.
STOP, WORD, PIECE, PAIR = range(4)

_Key = TypeVar("_Key", int, Keys)


@inlined
def kind(key: _Key) -> _Key:
    return key & 3


@inlined
def pair_key(first: int, second: int) -> int:
    return ((first >> 2) * 1_000_003 + (second >> 2)) << 2 | PAIR


def key_of(text: str, kind: int = WORD) -> int:
    return zlib.crc32(text.encode()) << 2 | kind


class Texts(NamedTuple):
    """Texts end to end: text d is `rows[starts[d] : starts[d + 1]]`."""

    rows: Keys
    starts: Ints

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def owners(self) -> Keys:
        """The text that each row belongs to."""
        return np.arange(self.size).repeat(self.starts[1:] - self.starts[:-1])
