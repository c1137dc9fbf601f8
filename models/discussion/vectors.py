"""Comments as TF-IDF vectors, by which like ones are found."""

import functools
import math
from collections import Counter
from collections.abc import Sequence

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


@functools.lru_cache(maxsize=2**15)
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


def unit_vectors(texts: Sequence[Terms]) -> tuple[csr_array, list[str]]:
    """A row of length 1 for each text that has a term, and the term of each column."""
    counts = Counter(term for terms in texts for term in terms)
    columns = {term: column for column, term in enumerate(counts)}
    users = np.array([*counts.values()], float)
    rarity = np.log((len(texts) + 1) / users) * np.where(users > 1, 1, _LONE_WEIGHT)
    indexes = np.array([columns[term] for terms in texts for term in terms], int)
    values = np.array([weight for terms in texts for weight in terms.values()]) * rarity[indexes]
    rows = np.repeat(np.arange(len(texts)), [*map(len, texts)])
    values /= np.sqrt(np.bincount(rows, values**2))[rows]
    return csr_array((values, (rows, indexes)), (len(texts), len(counts))), [*counts]
