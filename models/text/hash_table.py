"""A hash table from keys to their positions, which kernels can take at little cost."""

from typing import NamedTuple, Self

import numpy as np

from models.arrays import Ints, Keys, compiled, inlined, subroutine

ABSENT = -1


class HashTable(NamedTuple):
    keys: Keys
    slots: Ints

    @classmethod
    def of(cls, keys: Keys) -> Self:
        return cls(keys, _fill(keys))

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


@subroutine
def numbered(keys: Keys) -> tuple[Keys, Ints]:
    """The distinct keys in order of first use, and each key's position among those."""
    distinct, numbers = np.empty_like(keys), np.empty(len(keys), np.int32)
    slots, found = _empty_slots(len(keys)), 0
    for at, key in enumerate(keys):
        slot = _slot(distinct, slots, key)
        if slots[slot] == ABSENT:
            slots[slot], distinct[found] = found, key
            found += 1
        numbers[at] = slots[slot]
    return distinct[:found].copy(), numbers


@subroutine
def _empty_slots(keys: int) -> Ints:
    size = 1
    while size <= 3 * keys:
        size *= 2
    return np.full(size, ABSENT, np.int32)


@compiled
def _fill(keys: Keys) -> Ints:
    slots = _empty_slots(len(keys))
    for position in range(len(keys)):
        slots[_slot(keys, slots, keys[position])] = position
    return slots


@compiled
def _find_all(table: HashTable, keys: Keys) -> Ints:
    positions = np.empty(len(keys), np.int32)
    for number in range(len(keys)):
        positions[number] = find(table, keys[number])
    return positions
