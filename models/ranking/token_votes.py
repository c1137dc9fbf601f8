"""Each token of a comment votes for the sentences that have a token of like meaning.

One vector for a whole comment blurs the few words that point to a passage. Votes keep them.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Ints
from models.ranking.encoder import Signs

MOST_TOKENS = 4096  # in an article with more, the longest sentences are cut short
SHARPNESS = 10  # turns a token's best cosine in each sentence into shares of its vote
SELECTIVITY = 4  # a vote counts as this power of the token's best cosine of all


class SentenceTokens(NamedTuple):
    """Sentence s has the tokens from `token_starts[s]` up to the next sentence's."""

    token_signs: Signs
    token_starts: Ints

    @classmethod
    def of(cls, sentences: Sequence[Signs]) -> Self:
        lengths = np.array(list(map(len, sentences)))
        while lengths.sum() > MOST_TOKENS:
            lengths = np.minimum(lengths, lengths.max() - 1)
        kept = [signs[:length] for signs, length in zip(sentences, lengths, strict=True)]
        return cls(np.concatenate(kept), (lengths.cumsum() - lengths).astype(np.int32))

    def votes(self, comment: Signs) -> Floats:
        """Each sentence's share of the votes."""
        differing = np.zeros((len(comment), len(self.token_signs)), np.uint16)
        for own, others in zip(_words(comment), _words(self.token_signs), strict=True):
            differing += np.bitwise_count(own[:, None] ^ others)
        fewest = np.minimum.reduceat(differing, self.token_starts, axis=1)
        # The share of signs on which two vectors differ estimates the angle between them.
        cosines = np.cos(np.pi * fewest / (8 * comment.shape[1]))
        shares = np.exp(SHARPNESS * cosines)
        weights = np.maximum(cosines.max(axis=1, keepdims=True), 0.01) ** SELECTIVITY
        shares *= weights / shares.sum(axis=1, keepdims=True)
        votes: Floats = shares.sum(axis=0) / weights.sum()
        return votes


def _words(signs: Signs) -> NDArray[np.uint64]:
    """Regroup the signs in 64s, with a column for each token."""
    return np.pad(signs, [(0, 0), (0, -signs.shape[1] % 8)]).view(np.uint64).T.copy()
