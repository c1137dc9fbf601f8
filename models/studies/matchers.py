"""Sil et al.'s three ways to choose a segment from its features (section 2).

Features are comments by segments by features. A matcher takes labelled examples, and gives a
function from features to scores.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.svm import LinearSVC

from models.arrays import Floats, Mask
from models.studies.structured_svm import solve

BINARY_C, STRUCTURED_C = 1.1, 0.5  # section 4.2
THRESHOLDS = np.linspace(0.05, 0.95, 10)
FOLDS = 10

Scorer = Callable[[Floats], Floats]


class Examples(NamedTuple):
    """An article's labelled comments."""

    features: Floats
    linked: Mask  # comments by segments


def unsupervised(examples: Sequence[Examples]) -> Scorer:
    """The sum of cosines, which ranks as the cosine of the unit vectors laid end to end does."""
    return lambda features: features.sum(axis=-1)


def binary_svm(examples: Sequence[Examples]) -> Scorer:
    """Section 2.1.2, on the linked pairs and as many others, drawn at random."""
    positives = np.vstack([features[linked] for features, linked in examples])
    negatives = np.vstack([features[~linked] for features, linked in examples])
    drawn = np.random.default_rng(0).permutation(len(negatives))[: len(positives)]
    rows = np.vstack([positives, negatives[drawn]])
    svm = LinearSVC(C=BINARY_C, loss="hinge", dual=True, max_iter=100_000, random_state=0)
    weights = svm.fit(rows, np.arange(len(rows)) < len(positives)).coef_[0]
    return lambda features: features @ weights


def structured_svm(examples: Sequence[Examples], *, slack_per_rival: bool = False) -> Scorer:
    """Section 2.1.1, on binned features.

    The paper takes a comment to have one segment. Here each link is an example, whose rivals are
    the segments that the comment is not linked to.

    As printed, only the strongest rival counts. Where that usually beats the link, the best weights
    are next to none, and rank at random. Our variant, with a slack for each rival, avoids that.
    """
    gaps = [
        bins[link] - bins[~linked]
        for article in examples
        for bins, linked in zip(binned(article.features), article.linked, strict=True)
        for link in np.flatnonzero(linked)
    ]
    rows = np.vstack(gaps)
    sizes = [1] * len(rows) if slack_per_rival else list(map(len, gaps))
    weights = solve(rows, sizes, STRUCTURED_C)
    return lambda features: binned(features) @ weights


MATCHERS: dict[str, Callable[[Sequence[Examples]], Scorer]] = {
    "Unsupervised": unsupervised,
    "Binary SVM": binary_svm,
    "Structured SVM": structured_svm,
    "Structured SVM, slack per rival": partial(structured_svm, slack_per_rival=True),
}


def binned(features: Floats, thresholds: Floats = THRESHOLDS) -> Floats:
    """Section 4.1: each feature as whether it exceeds each threshold."""
    above = features[..., None] > thresholds
    return np.asarray(above.reshape(*features.shape[:-1], -1), np.int8)


def cross_validate(name: str, articles: Sequence[Examples]) -> list[Floats] | None:
    """Score each article with a matcher that has not seen it. Return None if none can train."""
    scores: dict[int, Floats] = {}
    for fold in range(min(FOLDS, len(articles))):
        others = [article for n, article in enumerate(articles) if n % FOLDS != fold]
        teachable = any((a.linked.any(axis=1) & ~a.linked.all(axis=1)).any() for a in others)
        if not teachable and MATCHERS[name] is not unsupervised:
            return None
        scorer = MATCHERS[name](others)
        scores |= {n: scorer(articles[n].features) for n in range(fold, len(articles), FOLDS)}
    return [scores[n] for n in range(len(articles))]


def hits(scores: Floats, linked: Mask) -> float:
    """How many comments' best segment is linked. A tie is broken at random, in expectation.

    Were the earliest to win, a feature that says nothing would score as the lead sentence does.
    """
    best = scores >= scores.max(axis=1, keepdims=True) - 1e-9
    return float(((best & linked).sum(axis=1) / best.sum(axis=1)).sum())
