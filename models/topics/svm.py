"""The weighted linear SVM, for all of an article's topics in one call.

It solves the problem of scikit-learn's LinearSVC, which spends milliseconds on checking each call:
longer than the rest of an article's fit.
"""

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Ints, Sparse, SparseRows, compiled

TOLERANCE = 0.1  # the same as liblinear's
MOST_PASSES = 50

_Places = NDArray[np.uint32]


def one_vs_rest(rows: SparseRows, topics: Ints) -> tuple[SparseRows, Floats]:
    """Return the rows and penalties for `weighted_svms`, given the topics of the first rows.

    A row is a positive example of its own topic, and a negative one of every other. The empty text
    is inserted after those rows as a negative of all, so that even a sole topic has two classes.
    """
    (size, width), labelled = rows.shape, len(topics)
    starts = np.concatenate([rows.indptr[: labelled + 1], rows.indptr[labelled:]])
    penalties = np.full((size + 1, topics.max() + 1), -1.0)
    penalties[:labelled][topics[:, None] == np.arange(topics.max() + 1)] = 1
    return rows._replace(indptr=starts, shape=(size + 1, width)), penalties


def weighted_svms(
    rows: Sparse | SparseRows, penalties: Floats, tolerance: float = TOLERANCE
) -> Floats:
    """Return the SVMs' weights, as features by topics. The last row holds the intercepts.

    `penalties` is rows by topics: each row's C, negative if the row is a negative example.
    """
    # Unsigned indexes spare each access numba's test for a negative one.
    starts, columns = rows.indptr.astype(np.uint32), rows.indices.astype(np.uint32)
    return _descend(
        starts, columns, rows.data, rows.shape[1], penalties.T.copy(), tolerance
    ).T.copy()


@compiled
def _descend(
    starts: _Places,
    columns: _Places,
    values: Floats,
    width: int,
    penalties: Floats,
    tolerance: float,
) -> Floats:
    """Coordinate descent on the dual of the hinge loss (Hsieh et al., 2008, algorithm 1)."""
    topics, size = penalties.shape
    weights, alphas = np.zeros((topics, width + 1)), np.zeros((topics, size))
    lengths = np.ones(size)  # squared, with the intercept's column
    for row in range(size):
        for at in range(starts[row], starts[row + 1]):
            lengths[row] += values[at] * values[at]
    for topic in range(topics):
        w = weights[topic]
        for turn in range(MOST_PASSES):
            worst = 0.0
            for step in range(size):
                row = (step * 100_003 + turn) % size  # a prime stride stands in for a shuffle
                margin, squares = w[width], lengths[row]
                for at in range(starts[row], starts[row + 1]):
                    margin += w[columns[at]] * values[at]
                label, old = 1.0 if penalties[topic, row] > 0 else -1.0, alphas[topic, row]
                new = min(
                    max(old + (1 - label * margin) / squares, 0.0), abs(penalties[topic, row])
                )
                if new != old:
                    alphas[topic, row], worst = new, max(worst, abs(new - old) * squares)
                    w[width] += (new - old) * label
                    for at in range(starts[row], starts[row + 1]):
                        w[columns[at]] += (new - old) * label * values[at]
            if worst < tolerance:
                break
    return weights
