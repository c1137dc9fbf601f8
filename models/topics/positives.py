"""How alike a comment and an article's examples are, and what the classifiers learn from them."""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats, Ints, Keys, Mask
from models.text.index import specificity
from models.text.tokens import KEY, PIECE, RARITY, STOP, kind
from models.topics.topic_model import FIT_ROWS

PIECE_WEIGHT = 0.5  # A word comes with its pieces, which must not outweigh it.
_PASSES = 5  # The examples share few words, so the descent settles at once.


class TextVectors:
    """Texts as unit vectors of their words and pieces, in which rare ones weigh more."""

    def __init__(self, texts: Sequence[Keys]) -> None:
        self._texts = texts
        keys, values = zip(*map(_vector, texts), strict=True)
        self._keys, self._values = np.concatenate(keys), np.concatenate(values)
        self._owners = np.arange(len(texts)).repeat(list(map(len, keys)))

    def cosines(self, rows: Keys) -> Floats:
        """Return another text's cosine with each of these."""
        keys, values = _vector(rows)
        if not len(keys):
            return np.zeros(len(self._texts))
        places = keys.searchsorted(self._keys).clip(max=len(keys) - 1)
        products = (keys[places] == self._keys) * values[places] * self._values
        return np.bincount(self._owners, products, len(self._texts)).astype(float)

    def gram(self) -> Floats:
        return np.array([self.cosines(rows) for rows in self._texts])


def _vector(rows: Keys) -> tuple[Keys, Floats]:
    rows = rows[:FIT_ROWS]
    rows = rows[kind(rows[:, KEY]) != STOP]
    keys, first = np.unique(rows[:, KEY], return_index=True)
    values = specificity(rows[first, RARITY]) * np.where(kind(keys) == PIECE, PIECE_WEIGHT, 1)
    return keys, values / np.sqrt((values * values).sum() + 1e-12)


def train_further(gram: Floats, margins: Floats, topics: Ints, is_labelled: Mask) -> Floats:
    """Go on training the per-topic SVMs from their fitted weights, with the examples as positives.

    `margins` are the examples' present ones, by topic. An example is a negative of every topic but
    its own. The result is the dual coefficients, as examples by topics: a comment's cosines with
    the examples, times these, are added to its margins.
    """
    labels = np.where(topics[:, None] == np.arange(margins.shape[1]), 1.0, -1.0)
    alphas, margins = np.zeros(margins.shape), margins.copy()
    for n in np.flatnonzero(is_labelled).tolist() * _PASSES:
        new = (alphas[n] + 1 - labels[n] * margins[n]).clip(0, 1)
        margins += gram[:, [n]] * ((new - alphas[n]) * labels[n])
        alphas[n] = new
    return alphas * labels
