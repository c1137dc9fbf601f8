"""What an article's examples tell the ranker about another comment.

Readers keep returning to a few sentences, so it matters most which sentences the examples are on,
and next whether the comment is worded like them.
"""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from models.arrays import Floats, Ints
from models.interface import NO_TOPIC, Example
from models.ranking.features import Features
from models.ranking.ranker import Description, WeightArrays, softmax
from models.topics.positives import train_further

SHARPNESS = 8  # An example's vote is exp(SHARPNESS × cosine) − 1. Any from 4 to 14 does as well.
CORROBORATION = 2  # One example may be wrong, so a sentence needs this many to count in full.
# Of judged comments with this cosine to one that is on no passage, only one in twenty is on one.
NEAR_COPY = 0.6
_MARGIN = Features._fields.index("margin")


class ExampleFeatures(NamedTuple):
    """These are a method's last features. Like the signals, they are all 0 with no examples."""

    example_support: Annotated[Floats, "examples' sentences"]
    example_count: Annotated[Floats, "examples' sentences"]
    example_votes: Annotated[Floats, "examples' words"]
    example_margin: Annotated[Floats, "examples as positives"]


class ExampleSignals(NamedTuple):
    example_agreement: Annotated[float, "examples' sentences"]
    like_passage: Annotated[float, "examples' words"]
    like_story: Annotated[float, "examples' words"]
    like_none: Annotated[float, "examples' words"]


NAMES = frozenset(ExampleFeatures._fields + ExampleSignals._fields)


class Evidence:
    """One article's examples, given their descriptions and their cosines with one another."""

    def __init__(
        self,
        examples: Sequence[Example],
        descriptions: Sequence[Description],
        gram: Floats,
        topics: Ints,
        weights: WeightArrays,
    ) -> None:
        self._topics, self._weights = topics, weights
        scopes = np.array([example.scope for example in examples])
        self._scopes = scopes == np.array(["passage", "story", "none"])[:, None]
        self._is_passage = is_passage = self._scopes[0]
        sentences = np.array([example.sentence or 0 for example in examples])
        self._sentences = sentences[is_passage]
        counts = np.bincount(self._sentences, minlength=len(topics)) / CORROBORATION
        self._support, self._count = np.minimum(counts, 1), np.log1p(counts)

        firsts = np.unique(topics, return_index=True)[1]
        margins = np.array([each.features[_MARGIN, firsts] for each in descriptions])
        positives = np.where(is_passage, topics[sentences], NO_TOPIC)
        self._coefficients = train_further(gram, margins, positives, scopes != "story")

    def added_to(self, description: Description, cosines: Floats) -> Description:
        """Fill in the examples' inputs for a comment that has these cosines with them."""
        votes = np.expm1(SHARPNESS * cosines)
        by_sentence = np.bincount(self._sentences, votes[self._is_passage], len(self._topics))
        features = ExampleFeatures(
            example_support=self._support,
            example_count=self._count,
            example_votes=np.log1p(by_sentence),
            example_margin=(cosines[:, None] * self._coefficients).sum(axis=0)[self._topics],
        )
        # This is the chance, by the comment's words alone, that it is on a supported sentence.
        agreement = (softmax(self._weights.passage, description.features) * self._support).sum()
        signals = ExampleSignals(agreement, *np.log1p((self._scopes * votes).sum(axis=1)))
        return description._replace(
            features=np.concatenate([description.features[: -len(features)], features]),
            signals=np.concatenate([description.signals[: -len(signals)], signals]),
        )

    def rules_out_pin(self, cosines: Floats) -> bool:
        """Tell whether the comment's closest example is a near copy, and is on no passage."""
        closest = cosines.argmax()
        return bool(cosines[closest] >= NEAR_COPY and not self._is_passage[closest])
