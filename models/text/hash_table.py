"""A hash table from keys to their positions, which kernels can take at little cost."""

from typing import NamedTuple, Self

import numpy as np

from models.arrays import Ints, Keys, compiled, inlined

ABSENT = -1


class HashTable(NamedTuple):
    keys: Keys
    slots: Ints

    @classmethod
    def of(cls, keys: Keys) -> Self:
        return cls(keys, _fill(keys, 2 ** (3 * len(keys)).bit_length()))

    def find_all(self, keys: Keys) -> Ints:
        return _find_all(self, np.array(keys))


@inlined
def find(table: HashTable, key: int) -> int:
    """The position of `key` in `table.keys`, or ABSENT."""
    return int(table.slots[_slot(table.keys, table.slots, key)])


@inlined
def _slot(keys: Keys, slots: Ints, key: int) -> int:
    """Linear probing. Keys are checksums already, so their bits need no mixing."""
    last = len(slots) - 1
    slot = (key >> 2) & last
    while slots[slot] != ABSENT and keys[slots[slot]] != key:
        slot = (slot + 1) & last
    return slot


@compiled
def _fill(keys: Keys, size: int) -> Ints:
    slots = np.full(size, ABSENT, np.int32)
    for position in range(len(keys)):
        slots[_slot(keys, slots, keys[position])] = position
    return slots


@compiled
def _find_all(table: HashTable, keys: Keys) -> Ints:
    positions = np.empty(len(keys), np.int32)
    for number in range(len(keys)):
        positions[number] = find(table, keys[number])
    return positions
