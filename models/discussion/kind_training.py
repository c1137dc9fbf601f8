"""Fitting the weights of the kinds to labelled comments."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple
from zlib import crc32

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack
from scipy.special import expit

from models.discussion.kinds import (
    KINDS,
    Floats,
    Keys,
    KindClassifier,
    Labelled,
    Weights,
    features,
    matrix,
    scale,
    truths,
)

FEWEST_COMMENTS = 3  # that a feature needs, so that no weight tells of one reader's words
FEWEST_LABELS = 10  # of a kind, with and without it, or else that kind is left as it was
_COMMON = 30  # comments
_FOLDS = 4


class _Recipe(NamedTuple):
    """Cross-validation chose the first two."""

    variance: float  # of the prior on a weight
    # The prior widens with this power of the feature's log-count ratio (Wang and Manning, 2012).
    # So a few words can decide abuse, where it takes many to tell an experience.
    sharpness: float
    recall: float  # The threshold weighs it this many times as much as precision.


# It costs more to miss abuse than to flag it wrongly.
_RECIPES = {
    "error": _Recipe(15, 0.5, 1),
    "question": _Recipe(10, 0.4, 1),
    "experience": _Recipe(10, 0.3, 1),
    "abusive": _Recipe(4, 1.5, 1.5),
}


def train_kinds(
    labelled: Labelled, articles: Sequence[str | None], prior: KindClassifier
) -> KindClassifier:
    """Add to the prior what these comments teach.

    Thresholds are chosen on articles that were left out. A made-up comment has None for its
    article. Such comments get a bias of their own, since more of them have a kind, and bear on no
    threshold.
    """
    each, labels = [features(text) for text, _ in labelled], truths(labelled)
    keys, rows = matrix(each, [scale(len(own)) for own in each])
    counts = np.bincount(rows.indices, minlength=len(keys))
    kept, offsets = counts >= FEWEST_COMMENTS, np.array([*map(prior.log_odds, each)])
    folds = np.array([-1 if id is None else crc32(id.encode()) % _FOLDS for id in articles])
    rows = hstack([rows[:, kept], csr_array((folds < 0)[:, None])], format="csr")

    changes, thresholds = np.zeros((1 + rows.shape[1], len(KINDS))), prior.thresholds.copy()
    for column, kind in enumerate(KINDS):
        truth, offset, recipe = labels[:, column], offsets[:, column], _RECIPES[kind]
        if min(truth.sum(), (1 - truth).sum()) < FEWEST_LABELS:
            continue
        changes[:, column], unseen = _regress(rows, truth, offset, recipe), offset.copy()
        for fold in range(_FOLDS):
            seen = folds != fold
            fitted = _regress(rows[seen], truth[seen], offset[seen], recipe)
            unseen[~seen] += fitted[0] + rows[~seen] @ fitted[1:]
        if truth[is_real := folds >= 0].sum() >= FEWEST_LABELS:
            thresholds[column] = _best_threshold(unseen[is_real], truth[is_real], recipe.recall)
    return replace(
        prior,
        weights=_added(prior.weights, keys[kept], changes[1:-1]),
        biases=prior.biases + changes[0],
        thresholds=thresholds,
        common=np.union1d(prior.common, keys[counts >= _COMMON]),
    )


def _regress(rows: csr_array, truth: Floats, offset: Floats, recipe: _Recipe) -> Floats:
    """The change to the bias, and then to each weight."""
    with_it, without = (1 + rows.sign().T @ side for side in (truth, 1 - truth))
    widths = np.abs(np.log(with_it / with_it.sum() * without.sum() / without)) ** recipe.sharpness

    def loss(change: Floats) -> tuple[float, Floats]:
        odds = offset + change[0] + rows @ (widths * change[1:])
        errors = expit(odds) - truth
        value = np.logaddexp(0, odds).sum() - odds @ truth + change @ change / recipe.variance / 2
        return value, np.append(errors.sum(), widths * (rows.T @ errors)) + change / recipe.variance

    best = minimize(loss, np.zeros(1 + len(widths)), jac=True, method="L-BFGS-B", tol=1e-5)
    change: Floats = best.x * np.append(1, widths)
    return change


def _best_threshold(odds: Floats, truth: Floats, recall: float) -> float:
    order = np.argsort(-odds)
    f_scores = truth[order].cumsum() / (recall**2 * truth.sum() + np.arange(1, len(order) + 1))
    return float(odds[order[f_scores.argmax()]])


def _added(weights: Weights, keys: Keys, values: Floats) -> Weights:
    union, rows = np.unique(np.append(weights.keys, keys), return_inverse=True)
    np.add.at(
        total := np.zeros((len(union), len(KINDS))), rows, np.vstack([weights.values, values])
    )
    return Weights(union, total)
