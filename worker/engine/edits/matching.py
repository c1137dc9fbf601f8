"""Telling which sentences of an edited article are old ones, perhaps moved or reworded."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel, LCSseq

from models.text.words.verbatim import words

_COMPARED = 1000  # characters of each sentence, which bounds the time
_PAIRS = 30_000  # of changed sentences that one pass compares, or thereabouts
_LEAST_COMPARED = 6  # old sentences that each new one is compared with, however many have changed


class Likeness(NamedTuple):
    """What two wordings of one sentence have in common, in the same order, at the least."""

    of_shorter: float  # the share of the shorter one's words
    of_longer: float
    or_characters: float  # A share of both's characters will also do, as typos spoil whole words.


# A sentence may have one word in three changed, and grow or shrink fourfold. At one word in two, or
# with no limit to the growth, real sentences pass for their neighbours about twice as often.
# `tests/benchmarks/rewording.py` measures that.
IN_PLACE = Likeness(2 / 3, 1 / 4, 0.8)
# Elsewhere there are many more sentences to mistake it for, so it must be nearly whole.
MOVED = Likeness(0.9, 1 / 2, 1)


def match_sentences(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """For each new sentence that is an old one, give the old one's index.

    A sentence is in place if it stands between the same unchanged ones as before.
    """
    numbers = {text: number for number, text in enumerate([*old, *new])}
    blocks = Indel.opcodes([numbers[text] for text in old], [numbers[text] for text in new])
    pairs: dict[int, int] = {}
    gaps: list[tuple[list[int], list[int]]] = [([], [])]
    for block in blocks:
        pasts = range(block.src_start, block.src_end)
        presents = range(block.dest_start, block.dest_end)
        if block.tag == "equal":
            pairs.update(zip(presents, pasts, strict=True))
            gaps.append(([], []))
        else:
            gaps[-1][0].extend(pasts)
            gaps[-1][1].extend(presents)

    displaced: defaultdict[str, deque[int]] = defaultdict(deque)
    for past in sorted(set(range(len(old))) - set(pairs.values())):
        displaced[old[past]].append(past)
    for index, text in enumerate(new):
        if index not in pairs and displaced[text]:
            pairs[index] = displaced[text].popleft()

    compared = max(_PAIRS // max(len(new) - len(pairs), 1), _LEAST_COMPARED)
    whole: list[tuple[Iterable[int], Iterable[int]]] = [(range(len(old)), range(len(new)))]
    for likeness, parts in (IN_PLACE, gaps), (MOVED, whole):
        taken = set(pairs.values())
        for gone, come in parts:
            before = {past: old[past][:_COMPARED] for past in gone if past not in taken}
            after = {index: new[index][:_COMPARED] for index in come if index not in pairs}
            if before and after:
                pairs.update(_reworded(before, after, compared, likeness))
    return pairs


def _reworded(
    old: dict[int, str], new: dict[int, str], compared: int, likeness: Likeness
) -> dict[int, int]:
    """Pair the sentences that are alike, beginning with those that share the most words."""
    rows, columns = np.array(_nearby(len(new), len(old), min(compared, len(old)))).T
    texts = [[*side.values()] for side in (new, old)]
    new_words, old_words = ([words(text) for text in side] for side in texts)
    worded = [new_words[row] for row in rows], [old_words[column] for column in columns]
    shared = process.cpdist(*worded, scorer=LCSseq.similarity, dtype=np.int64)
    shorter, longer = np.sort([[*map(len, side)] for side in worded], axis=0).clip(1)
    spelt = [texts[0][row] for row in rows], [texts[1][column] for column in columns]
    characters = process.cpdist(*spelt, scorer=fuzz.ratio)
    is_alike = (shared / shorter >= likeness.of_shorter) & (shared / longer >= likeness.of_longer)
    is_alike |= characters >= 100 * likeness.or_characters

    pasts, presents = list(old), list(new)
    pairs: dict[int, int] = {}
    taken = set()
    order = np.lexsort((abs(rows - columns), -characters, -shared))
    for best in order[is_alike[order]]:
        present, past = presents[rows[best]], pasts[columns[best]]
        if present not in pairs and past not in taken:
            pairs[present] = past
            taken.add(past)
    return pairs


def _nearby(rows: int, columns: int, width: int) -> list[tuple[int, int]]:
    """Pair each row with the columns nearest to its place, counting from the start and the end.

    Comparing all with all would take quadratic time.
    """
    pairs: set[tuple[int, int]] = set()
    for row in range(rows):
        for place in (row, row + columns - rows):
            first = min(max(place - width // 2, 0), columns - width)
            pairs.update((row, column) for column in range(first, first + width))
    return sorted(pairs)
