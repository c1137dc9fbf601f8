"""Overlap of short runs of letters, which survives misspellings and wrongly cut words."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from models.arrays import Floats, Ints, Keys, compiled, subroutine
from models.text.hash_table import ABSENT, HashTable, find
from models.text.words.prose import prose
from models.text.words.spelling import fold, without_accents

WIDTH = 4  # letters in an n-gram. A Chinese, Japanese or Korean character counts as two
_FIRST_WIDE = 0x2E80
_MOST_LETTERS = 4000  # the rest of a longer comment or sentence is ignored
_SPACE = ord(" ")
_ASCII = np.array([ord(c.lower()) if c.isalnum() else _SPACE for c in map(chr, range(128))])
_NOT_LETTERS = regex.compile(r"[^\0-\x7f\p{L}\p{N}\p{M}]+")  # `_ASCII` maps ASCII marks

Letters = NDArray[np.uint32]


def letters_of(text: str, language_code: str) -> Letters:
    """The text's code points, in one script and without accents, with a space at each end."""
    text = prose(text[:_MOST_LETTERS])
    if not text.isascii():
        text = without_accents(fold(_NOT_LETTERS.sub(" ", text), language_code), language_code)
    return np.frombuffer(f" {text} ".encode("utf-32-le"), np.uint32)


class NgramIndex(NamedTuple):
    """N-gram g is in `sentences[starts[g] : starts[g + 1]]`."""

    ngrams: HashTable
    weights: Floats  # the square of each one's IDF
    starts: Ints
    sentences: Ints
    lengths: Floats  # of each sentence's vector of IDFs


def index_ngrams(sentences: Sequence[str], language_code: str) -> NgramIndex:
    each = [_ngram_keys(letters_of(sentence, language_code)) for sentence in sentences]
    size = len(each)
    cells = np.concatenate(each) * size + np.repeat(np.arange(size), list(map(len, each)))
    keys, owners = np.divmod(np.unique(cells, return_counts=True)[0], size)
    keys, counts = np.unique(keys, return_counts=True)
    weights = np.log(1 + (size - counts + 0.5) / (counts + 0.5)) ** 2
    lengths = np.sqrt(np.bincount(owners, np.repeat(weights, counts), size) + 1e-12)
    starts = np.append(0, counts.cumsum()).astype(np.int32)
    return NgramIndex(HashTable.of(keys), weights, starts, owners.astype(np.int32), lengths)


@subroutine
def ngram_similarity(letters: Letters, index: NgramIndex) -> Floats:
    """Return the square root of the comment's cosine with each sentence."""
    scores, seen = np.zeros(len(index.lengths)), np.zeros(len(index.weights), np.bool_)
    unseen, squares = math.log(2 * len(scores) + 2) ** 2, 1e-12
    for key in ngram_keys(letters):
        ngram = find(index.ngrams, key)
        if ngram == ABSENT:
            squares += unseen
        elif not seen[ngram]:
            seen[ngram], squares = True, squares + index.weights[ngram]
            for at in range(index.starts[ngram], index.starts[ngram + 1]):
                scores[index.sentences[at]] += index.weights[ngram]
    for sentence in range(len(scores)):
        cosine = scores[sentence] / index.lengths[sentence] / math.sqrt(squares)
        scores[sentence] = math.sqrt(cosine)
    return scores


@subroutine
def ngram_keys(letters: Letters) -> Keys:
    """Hash each n-gram. One may begin or end with a space, but does not span two words."""
    keys, found = np.empty(len(letters), np.int64), 0
    for start in range(len(letters)):
        key = width = 0
        for at in range(start, len(letters)):
            letter = int(_ASCII[letters[at]] if letters[at] < 128 else np.int64(letters[at]))
            key = (key ^ key >> 15 ^ letter) * 0x2C1B3C6D & 0xFFFFFFFF
            width += 1 + (letter >= _FIRST_WIDE)
            if width >= WIDTH or (letter == _SPACE and at > start):
                break
        keys[found] = key << 2
        found += width >= WIDTH
    return keys[:found]


@compiled
def _ngram_keys(letters: Letters) -> Keys:
    return ngram_keys(letters)
