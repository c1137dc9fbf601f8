"""From a comment's features and signals to its sentences' probabilities and two confidences.

A ranker is Sil et al.'s structured model: a linear score for each (comment, sentence) pair, which a
softmax turns into probabilities. There is one ranker for comments about a passage, and one for
comments about the story. The first alone decides a pin and its sentence. For a comment that is
unlikely to be pinned, the two are mixed by the chance that it is about a passage.
"""

import math
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints, compiled, subroutine
from models.ranking.features import Features, Signals, vagueness
from models.text.hash_table import ABSENT

# From this `passage_confidence` on, the passage ranker alone orders the sentences. Lower, it would
# serve comments on a passage better still, but cost over two points of hit@1 on people's links.
PASSAGE_ORDER = 0.25
QUOTE_CONFIDENCE = 0.95

_BM25, _FURNITURE = map(Features._fields.index, ("bm25", "furniture"))
_COSINE = Signals._fields.index("cosine")


class Description(NamedTuple):
    """The inputs of the rankers and the confidences, for one comment."""

    features: Floats  # features by sentences
    signals: Floats
    quoted: Ints  # sentences


class PassageRanking(NamedTuple):
    """How sure the passage ranker is. With the signals, it tells the comment's scope."""

    passage_peak: float  # the log of its highest probability
    passage_entropy: float


class PinInputs(NamedTuple):
    """Further inputs of the model that tells whether a sentence is right. Most are logs."""

    confidence_odds: float
    passage_odds: float
    as_passage: float  # the sentence's probability by the passage ranker
    peak: float  # the same, once quotes are counted
    entropy: float


class WeightArrays(NamedTuple):
    passage: Floats  # of the features
    story: Floats  # of the features
    confidence: Floats  # of the signals
    scope: Floats  # of the signals, then of `PassageRanking`
    pin: Floats  # of the signals, the features, then `PinInputs`
    sole_match_first: bool = True  # see `sole_match`


class Assessment(NamedTuple):
    chances: Floats  # by sentence
    confidence: float
    passage_confidence: float
    # For training:
    as_passage: Floats
    as_story: Floats
    passage_chance: float
    passage_share: float  # of `chances`, the rest being the story ranker's
    passage_ranking: PassageRanking
    pin_sentence: int  # the one that it would be pinned to
    pin_inputs: PinInputs


@subroutine
def assess(description: Description, weights: WeightArrays) -> Assessment:
    features, signals, quoted = description
    as_passage, as_story = _softmax(weights.passage, features), _softmax(weights.story, features)
    ranking = PassageRanking(math.log(as_passage.max()), _entropy(as_passage))
    passage_odds = _dot(weights.scope, signals) + _dot(weights.scope[len(signals) :], ranking)
    confidence = max(
        _logistic(_dot(weights.confidence, signals)), QUOTE_CONFIDENCE * (len(quoted) > 0)
    )

    chances = _with_quotes(as_passage.copy(), description)
    pin = int(chances.argmax())
    inputs = PinInputs(
        confidence_odds=math.log((confidence + 1e-3) / (1 - confidence + 1e-3)),
        passage_odds=passage_odds,
        as_passage=math.log(as_passage[pin] + 1e-3),
        peak=math.log(chances[pin]),
        entropy=_entropy(chances),
    )
    odds = _dot(weights.pin, signals) + _dot(weights.pin[len(signals) :], features[:, pin])
    odds += _dot(weights.pin[len(signals) + len(features) :], inputs)
    right, share = 0.0 if features[_FURNITURE, pin] else _logistic(odds), 1.0

    if right < PASSAGE_ORDER:
        share, sole = _logistic(passage_odds), sole_match(features)
        chances = share * as_passage + (1 - share) * as_story
        if weights.sole_match_first and sole != ABSENT and sole != chances.argmax():
            chances[sole] = 1.01 * chances.max()
            chances /= chances.sum()
        chances = _with_quotes(chances, description)
    return Assessment(
        chances, confidence, right, as_passage, as_story, _logistic(passage_odds), share, ranking,
        pin, inputs,
    )  # fmt: skip


@subroutine
def _with_quotes(chances: Floats, description: Description) -> Floats:
    """Each quote counts for one, and the rest of the comment for as much as it matches."""
    quoted = description.quoted
    if len(quoted):
        rest = 1 - vagueness(description.signals[_COSINE])
        chances *= rest / (rest + len(quoted))
        for sentence in quoted:
            chances[sentence] += 1 / (rest + len(quoted))
    return chances


@subroutine
def sole_match(features: Floats) -> int:
    """Return the only sentence that shares a word with the comment, or ABSENT."""
    return int(features[_BM25].argmax()) if np.count_nonzero(features[_BM25]) == 1 else ABSENT


@subroutine
def _softmax(weights: Floats, features: Floats) -> Floats:
    scores = np.zeros(features.shape[1])
    for feature in range(len(features)):
        for sentence in range(len(scores)):
            scores[sentence] += weights[feature] * features[feature, sentence]
    best, total = scores.max(), 0.0
    for sentence in range(len(scores)):
        scores[sentence] = math.exp(scores[sentence] - best)
        total += scores[sentence]
    return scores / total


@subroutine
def _entropy(chances: Floats) -> float:
    entropy = 0.0
    for chance in chances:
        entropy -= chance * math.log(chance + 1e-12)
    return entropy


@subroutine
def _dot(weights: Floats, values: Floats | tuple[float, ...]) -> float:
    """Multiply the values by the first weights. BLAS is avoided, as its sums depend on threads."""
    total = 0.0
    for number in range(len(values)):
        total += weights[number] * values[number]
    return total


@subroutine
def _logistic(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


@compiled
def softmax(weights: Floats, features: Floats) -> Floats:
    """Return one ranker's probabilities, for callers in Python."""
    return _softmax(weights, features)


@compiled
def assess_compiled(description: Description, weights: WeightArrays) -> Assessment:
    """Call `assess` from Python, where the subroutine itself would run uncompiled."""
    return assess(description, weights)
