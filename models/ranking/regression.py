"""Softmax and logistic regression, each shrunk towards weights that are known beforehand."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit

from models.arrays import Floats, Mask

# How firmly the prior holds: an L2 penalty on inputs of unit variance, against the loss summed over
# the examples. So few examples move the weights little, and many move them freely.
PRIOR_STRENGTH = 5.0
_STEPS = 50

_Derivatives = Callable[[Floats], tuple[Floats, Floats]]


class Rankings:
    """Examples for a ranker: each has features by sentences, and the sentences that are right."""

    def __init__(self, features: Sequence[Floats], right: Sequence[Sequence[int]]) -> None:
        self._rows = np.vstack([each.T for each in features])
        self._sizes = np.array([each.shape[1] for each in features])
        self._starts = self._sizes.cumsum() - self._sizes
        self._right = np.zeros(len(self._rows))
        for start, sentences in zip(self._starts, right, strict=True):
            self._right[start + np.array(sentences)] = 1

    def fit(
        self,
        sample_weights: Floats,
        prior: Floats,
        free: Mask,
        start: Floats,
        strength: float = PRIOR_STRENGTH,
    ) -> Floats:
        """Minimise the softmax's log loss. Weights that are not `free` stay as in `prior`.

        Half of an example's loss is that of choosing any right sentence. The other half is the
        mean loss of each right sentence, so that the others are not neglected.
        """
        rows, row_weights = self._rows, np.repeat(sample_weights, self._sizes)
        evenly = self._normalised(self._right)

        def derivatives(weights: Floats) -> tuple[Floats, Floats]:
            scores = rows @ weights
            best = np.repeat(np.maximum.reduceat(scores, self._starts), self._sizes)
            chances = self._normalised(np.exp(scores - best) + 1e-300)
            wanted = (self._normalised(chances * self._right) + evenly) / 2
            weighted = rows * chances[:, None]
            means = np.add.reduceat(weighted, self._starts)
            hessian = (weighted.T * row_weights) @ rows - (means.T * sample_weights) @ means
            return rows.T @ (row_weights * (chances - wanted)), hessian

        return _newton(derivatives, strength * _variances(rows, row_weights), prior, free, start)

    def _normalised(self, values: Floats) -> Floats:
        """Scale the values to sum to one within each example."""
        sums: Floats = np.repeat(np.add.reduceat(values, self._starts), self._sizes)
        return values / sums


def fit_logistic(
    rows: Floats,
    targets: Floats,
    sample_weights: Floats,
    prior: Floats,
    free: Mask,
    strength: float = PRIOR_STRENGTH,
) -> Floats:
    """Targets run from 0 to 1. The first column is the intercept's."""

    def derivatives(weights: Floats) -> tuple[Floats, Floats]:
        chances = expit(rows @ weights)
        hessian = (rows.T * (sample_weights * chances * (1 - chances))) @ rows
        return rows.T @ (sample_weights * (chances - targets)), hessian

    return _newton(derivatives, strength * _variances(rows, sample_weights), prior, free, prior)


def _variances(rows: Floats, weights: Floats) -> Floats:
    """An input that hardly varies in the examples is still held to its prior."""
    shares = weights / max(weights.sum(), 1e-12)
    variances: Floats = shares @ rows**2 - (shares @ rows) ** 2
    return np.maximum(variances, 0.003)


def _newton(
    derivatives: _Derivatives, penalties: Floats, prior: Floats, free: Mask, start: Floats
) -> Floats:
    weights = np.where(free, start, prior)
    for _ in range(_STEPS):
        gradient, hessian = derivatives(weights)
        gradient = (gradient + penalties * (weights - prior))[free]
        step = np.linalg.solve((hessian + np.diag(penalties))[np.ix_(free, free)], gradient)
        # Far from the optimum a whole step overshoots.
        decrement = abs(float(step @ gradient)) ** 0.5
        weights[free] -= step / (1 + decrement / 20)
        if decrement < 0.05:
            break
    return weights
