"""Overlap of short runs of letters, which survives misspellings and wrongly cut words."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from models.arrays import Floats, Ints, Keys, compiled, subroutine
from models.text.counting import count_keys
from models.text.hash_table import ABSENT, HashTable, find
from models.text.index import postings
from models.text.words.prose import prose
from models.text.words.spelling import fold, without_accents

WIDTH = 4  # letters in an n-gram. A Chinese, Japanese or Korean character counts as two
_FIRST_WIDE = 0x2E80
_MOST_LETTERS = 4000  # the rest of a longer comment or sentence is ignored
_SPACE = ord(" ")
_ASCII = np.array([ord(c.lower()) if c.isalnum() else _SPACE for c in map(chr, range(128))])
_NOT_LETTERS = regex.compile(r"[^\0-\x7f\p{L}\p{N}\p{M}]+")  # `_ASCII` maps ASCII marks

Letters = NDArray[np.uint32]
_Weights = tuple[Floats, Ints, Ints, Floats]  # the arrays of `NgramIndex`


def letters_of(text: str, language_code: str) -> Letters:
    """The text's code points, in one script and without accents, with a space at each end."""
    return _code_points(_plain(text, language_code))


def _plain(text: str, language_code: str) -> str:
    text = prose(text[:_MOST_LETTERS])
    if not text.isascii():
        text = without_accents(fold(_NOT_LETTERS.sub(" ", text), language_code), language_code)
    return f" {text} "


def _code_points(text: str) -> Letters:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


class NgramIndex(NamedTuple):
    """N-gram g is in `sentences[starts[g] : starts[g + 1]]`."""

    ngrams: HashTable
    weights: Floats  # the square of each one's IDF
    starts: Ints
    sentences: Ints
    lengths: Floats  # of each sentence's vector of IDFs


def index_ngrams(sentences: Sequence[str], language_code: str) -> NgramIndex:
    each = [_plain(sentence, language_code) for sentence in sentences]
    keys, owners = _uses(_code_points("".join(each)), np.array([0, *accumulate(map(len, each))]))
    ngrams = HashTable.of(count_keys(keys)[0])
    return NgramIndex(ngrams, *_weigh(ngrams, keys, owners, len(each)))


@compiled
def _uses(letters: Letters, starts: Keys) -> tuple[Keys, Keys]:
    """The key and the sentence of each n-gram."""
    keys, owners, used = np.empty(len(letters), np.int64), np.empty(len(letters), np.int64), 0
    for sentence in range(len(starts) - 1):
        for key in _ngram_keys(letters[starts[sentence] : starts[sentence + 1]]):
            keys[used], owners[used] = key, sentence
            used += 1
    return keys[:used], owners[:used]


@compiled
def _weigh(ngrams: HashTable, keys: Keys, owners: Keys, size: int) -> _Weights:
    starts, sentences, _, weights = postings(ngrams, keys, owners, size)
    lengths = np.zeros(size)
    for ngram in range(len(weights)):
        weights[ngram] *= weights[ngram]
        for at in range(starts[ngram], starts[ngram + 1]):
            lengths[sentences[at]] += weights[ngram]
    return weights, starts, sentences, np.sqrt(lengths + 1e-12)


@subroutine
def ngram_similarity(letters: Letters, index: NgramIndex) -> Floats:
    """Return the square root of the comment's cosine with each sentence."""
    scores, seen = np.zeros(len(index.lengths)), np.zeros(len(index.weights), np.bool_)
    unseen, squares = math.log(2 * len(scores) + 2) ** 2, 1e-12
    for key in _ngram_keys(letters):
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
def _ngram_keys(letters: Letters) -> Keys:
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
