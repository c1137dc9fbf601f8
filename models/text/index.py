"""An article's sentences by the words, pieces and pairs in them, and a comment's lexical scores."""

import math
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Floats, Ints, Keys, compiled, subroutine
from models.text.counting import count_keys
from models.text.hash_table import ABSENT, HashTable, find
from models.text.tokens import KEY, PAIR, PIECE, RARITY, STOP, WORD, Texts, kind, pair_key

K1, B = 1.2, 0.75  # of BM25
EARLY = 8  # a comment's ninth word counts half as much as its first

_Weights = tuple[Floats, Floats, Ints, Ints, Floats, Floats]  # of `Index`, from `idf` to `unit`
# `starts`, `sentences`, how often each of those has the term, and `idf`.
_Postings = tuple[Ints, Ints, Floats, Floats]


class Index(NamedTuple):
    """Term t is in `sentences[starts[t] : starts[t + 1]]`, with those weights."""

    terms: HashTable
    idf: Floats
    specificities: Floats  # 0 for a piece or a pair
    starts: Ints
    sentences: Ints
    bm25: Floats
    unit: Floats  # TF-IDF, of unit length over each sentence's terms of one kind
    lengths: Ints  # each sentence's words, stop words included


def build_index(texts: Texts) -> Index:
    keys, owners, rarities, lengths = _uses(*texts)
    terms = HashTable.of(count_keys(keys)[0])
    return Index(terms, *_weigh(terms, keys, owners, rarities, len(lengths)), lengths)


@compiled
def _weigh(terms: HashTable, keys: Keys, owners: Keys, rarities: Keys, size: int) -> _Weights:
    starts, sentences, counts, idf = postings(terms, keys, owners, size)
    specificities, content = np.zeros(len(idf)), np.zeros(size)
    for use, key in enumerate(keys):
        if kind(key) == WORD:
            specificities[find(terms, key)] = specificity(rarities[use])
            content[owners[use]] += 1

    bm25, unit, squares = np.empty(len(counts)), np.empty(len(counts)), np.zeros((size, PAIR + 1))
    usual = max(content.sum() / size, 1)
    for term, key in enumerate(terms.keys):
        for at in range(starts[term], starts[term + 1]):
            damping = K1 * (1 - B + B * content[sentences[at]] / usual)
            bm25[at] = idf[term] * counts[at] * (K1 + 1) / (counts[at] + damping)
            unit[at] = idf[term] * (1 + math.log(counts[at]))
            squares[sentences[at], kind(key)] += unit[at] * unit[at]
    for term, key in enumerate(terms.keys):
        for at in range(starts[term], starts[term + 1]):
            unit[at] /= math.sqrt(squares[sentences[at], kind(key)])
    return idf, specificities, starts, sentences, bm25, unit


@compiled
def _uses(rows: Keys, starts: Ints) -> tuple[Keys, Keys, Keys, Ints]:
    """Return the key, sentence and rarity of each word, piece and pair, and `Index.lengths`."""
    uses, used = np.zeros((3, 2 * len(rows)), np.int64), 0
    lengths = np.zeros(len(starts) - 1, np.int32)
    for sentence in range(len(lengths)):
        previous = -1
        for row in range(starts[sentence], starts[sentence + 1]):
            key = rows[row, KEY]
            if kind(key) != STOP:
                uses[0, used], uses[1, used], uses[2, used] = key, sentence, rows[row, RARITY]
                used += 1
            if kind(key) != PIECE:
                uses[0, used], uses[1, used] = pair_key(previous, key), sentence
                used, previous = used + (previous >= 0), key
                lengths[sentence] += 1
    return uses[0, :used], uses[1, :used], uses[2, :used], lengths


@subroutine
def postings(terms: HashTable, keys: Keys, owners: Keys, size: int) -> _Postings:
    """Group the uses of terms, which come in the order of their owners among `size` sentences."""
    uses, idf = np.empty(len(keys), np.int32), np.empty(len(terms.keys))
    starts, last = np.zeros(len(idf) + 1, np.int32), np.full(len(idf), -1, np.int32)
    for use, key in enumerate(keys):
        uses[use] = term = find(terms, key)
        starts[term + 1] += last[term] != owners[use]
        last[term] = owners[use]
    for term in range(len(idf)):
        idf[term] = math.log(1 + (size - starts[term + 1] + 0.5) / (starts[term + 1] + 0.5))
        starts[term + 1] += starts[term]
    sentences, counts, ends = np.empty(starts[-1], np.int32), np.zeros(starts[-1]), starts.copy()
    for use in range(len(uses)):
        term = uses[use]
        ends[term] += ends[term] == starts[term] or sentences[ends[term] - 1] != owners[use]
        sentences[ends[term] - 1] = owners[use]
        counts[ends[term] - 1] += 1
    return starts, sentences, counts, idf


class Overlap(NamedTuple):
    """What a comment shares with each sentence. A term that it repeats counts once."""

    cosine: Floats  # of TF-IDF
    bm25: Floats
    opening: Floats  # BM25, weighted towards rare words and the comment's first ones
    pieces: Floats
    pairs: Floats
    words: int  # the comment's words, without stop words
    length: int  # the comment's words, with stop words


@subroutine
def overlap(rows: Keys, index: Index) -> Overlap:
    scores = np.zeros((5, len(index.lengths)))
    cosine, bm25, opening, pieces, pairs = scores[0], scores[1], scores[2], scores[3], scores[4]
    seen = np.zeros(len(index.idf), np.bool_)
    unseen = math.log(2 * len(index.lengths) + 2)  # the IDF of a word that no sentence has
    previous, words, length, squares = -1, 0, 0, 1e-12
    for row in range(len(rows)):
        key = rows[row, KEY]
        if kind(key) != PIECE:
            term = find(index.terms, pair_key(previous, key)) if previous >= 0 else ABSENT
            previous, length = key, length + 1
            if term != ABSENT and not seen[term]:
                seen[term] = True
                for at in range(index.starts[term], index.starts[term + 1]):
                    pairs[index.sentences[at]] += index.idf[term]
        if kind(key) == STOP:
            continue
        words += kind(key) == WORD
        term = find(index.terms, key)
        if term == ABSENT:
            squares += unseen**2 * (kind(key) == WORD)
        elif not seen[term]:
            seen[term], idf = True, index.idf[term]
            if kind(key) == PIECE:
                for at in range(index.starts[term], index.starts[term + 1]):
                    pieces[index.sentences[at]] += idf * index.unit[at]
                continue
            squares += idf**2
            weight = specificity(rows[row, RARITY]) / (1 + (words - 1) / EARLY)
            for at in range(index.starts[term], index.starts[term + 1]):
                sentence = index.sentences[at]
                cosine[sentence] += idf * index.unit[at]
                bm25[sentence] += index.bm25[at]
                opening[sentence] += weight * index.bm25[at]
    scale = 1 / math.sqrt(squares)
    for sentence in range(len(cosine)):
        cosine[sentence] *= scale
    return Overlap(cosine, bm25, opening, pieces, pairs, words, length)


@subroutine
def specificity(rarity: Any) -> Any:
    """Map a rarity, or an array of them, to 0 for a word like "it" and 1 for one in 100,000."""
    return np.maximum(rarity / 100 - 2, 0.1) / 3
