"""An article's sentences by the words, pieces and pairs in them, and a comment's lexical scores."""

import math
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Floats, Ints, Keys, subroutine
from models.text.hash_table import ABSENT, HashTable, find
from models.text.tokens import KEY, PIECE, RARITY, STOP, WORD, Texts, kind, pair_key

K1, B = 1.2, 0.75  # of BM25
EARLY = 8  # a comment's ninth word counts half as much as its first


class Index(NamedTuple):
    """Term t is in `sentences[starts[t] : starts[t + 1]]`, with those weights."""

    terms: HashTable
    idf: Floats
    starts: Ints
    sentences: Ints
    bm25: Floats
    unit: Floats  # TF-IDF, of unit length over each sentence's terms of one kind
    lengths: Ints  # each sentence's words, stop words included


def build_index(texts: Texts) -> Index:
    size, keys, owners = texts.size, texts.rows[:, KEY], texts.owners()
    kinds = kind(keys)
    words, places = keys[kinds != PIECE], owners[kinds != PIECE]
    adjacent = places[1:] == places[:-1]
    pairs = pair_key(words[:-1][adjacent], words[1:][adjacent])
    terms, numbers = np.unique(np.append(keys[kinds != STOP], pairs), return_inverse=True)
    cells = numbers * size + np.append(owners[kinds != STOP], places[1:][adjacent])
    cells, counts = np.unique(cells, return_counts=True)
    term, sentence = np.divmod(cells, size)

    frequency = np.bincount(term, minlength=len(terms))
    idf = np.log(1 + (size - frequency + 0.5) / (frequency + 0.5))
    content = np.bincount(owners[kinds == WORD], minlength=size)
    damping = K1 * (1 - B + B * content / max(content.mean(), 1))
    bm25 = idf[term] * counts * (K1 + 1) / (counts + damping[sentence])
    unit, vector = idf[term] * (1 + np.log(counts)), 4 * sentence + kind(terms[term])
    unit /= np.sqrt(np.bincount(vector, unit**2))[vector]
    starts = np.append(0, frequency.cumsum()).astype(np.int32)
    lengths = np.bincount(places, minlength=size).astype(np.int32)
    return Index(HashTable.of(terms), idf, starts, sentence.astype(np.int32), bm25, unit, lengths)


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
