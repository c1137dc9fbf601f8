"""Comments as TF-IDF vectors, by which like ones are found."""

import functools
import math
from array import array
from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array

from models.text.words.language import Language
from models.text.words.phrases import specificity

Terms = dict[str, float]  # stems and their pieces, each with its weight in any discussion

PIECE = "\0"  # begins a piece, to tell it from a stem
# These two were chosen with the constants of points.py.
_PIECE_WEIGHT = 0.8
_LONE_WEIGHT = 0.6  # of a term that only one of the texts has


def terms_of(text: str, language: Language) -> Terms:
    words = language.words(text)
    return {term: weight for word in words for term, weight in word_terms(word, language)}


@functools.lru_cache(maxsize=2**13)  # about 3 MB
def word_terms(word: str, language: Language) -> tuple[tuple[str, float], ...]:
    """Its stem and then its pieces, or nothing for a stop word."""
    if language.is_stop_word(word):
        return ()
    stem, weight = language.stem(word), math.sqrt(min(specificity(language.frequency(word)), 1))
    pieces = ((PIECE + piece, _PIECE_WEIGHT * weight) for piece in language.pieces(word, stem))
    return (stem, weight), *pieces


def cosine(one: Terms, other: Terms) -> float:
    product = sum(weight * other[term] for term, weight in one.items() if term in other)
    return product and product / math.hypot(*one.values()) / math.hypot(*other.values())


def term_matrix(texts: Iterable[Terms]) -> tuple[csr_array, list[str]]:
    """A row for each text, and the term of each column. It is far smaller than they would be."""
    columns: dict[str, int] = {}
    weights, indexes, starts = array("d"), array("i"), array("i", [0])
    for terms in texts:
        weights.extend(terms.values())
        indexes.extend(columns.setdefault(term, len(columns)) for term in terms)
        starts.append(len(indexes))
    matrix = csr_array((weights, indexes, starts), (len(starts) - 1, len(columns)))
    matrix.sort_indices()
    return matrix, [*columns]


def unit_vectors(terms: csr_array) -> csr_array:
    """The rows with more weight on the terms that few have, at length 1 unless they are empty."""
    users = np.bincount(terms.indices, minlength=terms.shape[1])
    rarity = np.log((terms.shape[0] + 1) / users) * np.where(users > 1, 1, _LONE_WEIGHT)
    values = terms.data * rarity[terms.indices]
    rows = np.repeat(np.arange(terms.shape[0]), np.diff(terms.indptr))
    values /= np.sqrt(np.bincount(rows, values**2))[rows]
    return csr_array((values, terms.indices, terms.indptr), terms.shape)
