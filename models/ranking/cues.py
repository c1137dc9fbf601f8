"""Counts the words that suggest thanks, a quarrel or an advertisement. Training weighs them."""

import functools
import tomllib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from models.arrays import Ints, Keys, subroutine
from models.text.hash_table import ABSENT, HashTable, find
from models.text.index import Index
from models.text.tokenizer import Tokenizer
from models.text.tokens import KEY, PIECE, WORD, kind, pair_key


class Cues(NamedTuple):
    """How many of each kind of cue a comment has. cues.toml lists them."""

    thanks: int
    not_thanks: int
    insult: int
    address: int
    quarrel: int
    advert: int


class CueTable(NamedTuple):
    keys: HashTable
    kinds: Ints  # positions in `Cues`


@functools.lru_cache(maxsize=64)
def cue_table(tokenizer: Tokenizer) -> CueTable:
    listed = tomllib.loads(Path(__file__).with_name("cues.toml").read_text("utf-8"))
    kinds = {
        _key(phrase, tokenizer): Cues._fields.index(name)
        for language in ("en", tokenizer.language.code)
        for name, phrases in listed.get(language, {}).items()
        for phrase in phrases
    }
    positions = np.array(list(kinds.values()), np.int32)
    return CueTable(HashTable.of(np.array(list(kinds))), positions)


def _key(phrase: str, tokenizer: Tokenizer) -> int:
    keys = tokenizer.rows(phrase)[:, KEY]
    first, *others = keys[kind(keys) != PIECE].tolist()
    return pair_key(first, others[0]) if others else int(first)


@subroutine
def count_cues(rows: Keys, table: CueTable, index: Index) -> Cues:
    """Words of the article do not count, so "casino" is no advert under a story on casinos."""
    counts, previous = np.zeros(6, np.int64), 0
    for word in rows[:, KEY]:
        if kind(word) != PIECE:
            for key in (word, pair_key(previous, word)):
                cue = find(table.keys, key)
                if cue != ABSENT and (kind(key) != WORD or find(index.terms, key) == ABSENT):
                    counts[table.kinds[cue]] += 1
            previous = word
    return Cues(counts[0], counts[1], counts[2], counts[3], counts[4], counts[5])
