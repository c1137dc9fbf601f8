"""An article's sentences by the words, pieces and pairs in them, and a comment's lexical scores."""

import math
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Floats, Ints, Keys, compiled, subroutine
from models.text.hash_table import ABSENT, HashTable, find, numbered
from models.text.tokens import KEY, PAIR, PIECE, RARITY, STOP, WORD, Texts, kind, pair_key

K1, B = 1.2, 0.75  # of BM25
EARLY = 8  # a comment's ninth word counts half as much as its first

_IndexArrays = tuple[Keys, Floats, Floats, Ints, Ints, Floats, Floats, Ints]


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
    terms, *rest = _index(*texts)
    return Index(HashTable.of(terms), *rest)


@compiled
def _index(rows: Keys, firsts: Ints) -> _IndexArrays:
    size, (keys, owners, rarities) = len(firsts) - 1, _uses(rows, firsts)
    terms, numbers = numbered(keys)
    starts, sentences, counts, idf = postings(numbers, owners, len(terms), size)
    specificities = np.zeros(len(terms))
    lengths, content = np.zeros(size, np.int32), np.zeros(size)
    for use, term in enumerate(numbers):
        if kind(keys[use]) == WORD:
            specificities[term] = specificity(rarities[use])
            content[owners[use]] += 1
    for sentence in range(size):
        for key in rows[firsts[sentence] : firsts[sentence + 1], KEY]:
            lengths[sentence] += kind(key) != PIECE

    bm25, unit, squares = np.empty(len(counts)), np.empty(len(counts)), np.zeros((size, PAIR + 1))
    usual = max(content.sum() / size, 1)
    for term, key in enumerate(terms):
        for at in range(starts[term], starts[term + 1]):
            damping = K1 * (1 - B + B * content[sentences[at]] / usual)
            bm25[at] = idf[term] * counts[at] * (K1 + 1) / (counts[at] + damping)
            unit[at] = idf[term] * (1 + math.log(counts[at]))
            squares[sentences[at], kind(key)] += unit[at] * unit[at]
    for term, key in enumerate(terms):
        for at in range(starts[term], starts[term + 1]):
            unit[at] /= math.sqrt(squares[sentences[at], kind(key)])
    return terms, idf, specificities, starts, sentences, bm25, unit, lengths


@subroutine
def _uses(rows: Keys, firsts: Ints) -> tuple[Keys, Keys, Keys]:
    """The key, sentence and rarity of each word, piece and pair. Stop words count only in pairs."""
    uses, used = np.empty((3, 2 * len(rows)), np.int64), 0
    for sentence in range(len(firsts) - 1):
        previous = -1
        for row in range(firsts[sentence], firsts[sentence + 1]):
            key = rows[row, KEY]
            if kind(key) != STOP:
                uses[0, used], uses[1, used], uses[2, used] = key, sentence, rows[row, RARITY]
                used += 1
            if kind(key) != PIECE:
                uses[0, used], uses[1, used] = pair_key(previous, key), sentence
                used, previous = used + (previous >= 0), key
    return uses[0, :used], uses[1, :used], uses[2, :used]


@subroutine
def postings(uses: Ints, owners: Keys, terms: int, size: int) -> tuple[Ints, Ints, Floats, Floats]:
    """Group terms' uses, which come in the order of their owners among `size` sentences.

    Return `starts` and `sentences` as `Index` has them, how often each of those sentences has the
    term, and each term's IDF.
    """
    starts, last = np.zeros(terms + 1, np.int32), np.full(terms, -1, np.int32)
    for use, term in enumerate(uses):
        starts[term + 1] += last[term] != owners[use]
        last[term] = owners[use]
    idf = np.empty(terms)
    for term in range(terms):
        idf[term] = math.log(1 + (size - starts[term + 1] + 0.5) / (starts[term + 1] + 0.5))
        starts[term + 1] += starts[term]
    sentences, counts, ends = np.empty(starts[-1], np.int32), np.zeros(starts[-1]), starts.copy()
    for use, term in enumerate(uses):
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
