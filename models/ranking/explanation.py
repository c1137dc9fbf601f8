"""Why a sentence has its score for a comment."""

import numpy as np

from models.arrays import Floats
from models.ranking.ranker import Description, WeightArrays, assess
from models.text.tokenizer import tokenizer_for
from models.text.tokens import KEY, WORD, kind

_NODES = 64  # of the Gauss–Legendre rule


def score_shares(
    description: Description, weights: WeightArrays, names: tuple[str, ...], sentence: int
) -> dict[str, float]:
    """Parts that add up to the sentence's score: an even chance, the features, and a rule.

    The features' parts in each ranker are mixed as the rankers are. A rule has a part only where
    it changed the score.
    """
    found = assess(description, weights)
    passage, features = found.passage_share, description.features
    mixed = passage * found.as_passage[sentence] + (1 - passage) * found.as_story[sentence]
    rule = "quote" if len(description.quoted) else "sole_match"
    change = float(found.chances[sentence] - mixed)
    shares = passage * _ranker_shares(weights.passage, features, sentence)
    shares += (1 - passage) * _ranker_shares(weights.story, features, sentence)
    return (
        {"even_chance": 1 / len(found.chances)}
        | dict(zip(names, shares.tolist(), strict=True))
        | ({rule: change} if change else {})
    )


def _ranker_shares(weights: Floats, features: Floats, sentence: int) -> Floats:
    """Integrated gradients: what each feature adds to a probability as the weights grow from 0.

    With p(t) the softmax of t·w·x, feature f adds ∫₀¹ pₛ(t) · w_f · (x_fs − E_p(t)[x_f]) dt.
    """
    nodes, widths = np.polynomial.legendre.leggauss(_NODES)
    terms = weights[:, None] * features
    scores = terms.sum(axis=0)
    chances = np.exp(np.outer(scores - scores.max(), (nodes + 1) / 2))  # sentences by nodes
    chances /= chances.sum(axis=0)
    shares: Floats = (terms[:, [sentence]] - terms @ chances) @ (chances[sentence] * widths / 2)
    return shares


def shared_words(comment: str, sentence: str, language: str) -> list[str]:
    """The comment's words that the sentence has too, in any form. Stop words do not count."""
    tokenizer = tokenizer_for(language)
    keys = tokenizer.rows(sentence)[:, KEY]
    known = set(keys[kind(keys) == WORD].tolist())
    words = dict.fromkeys(word.lower() for word in tokenizer.language.words(comment))
    return [word for word in words if not known.isdisjoint(tokenizer.rows(word)[:, KEY].tolist())]
