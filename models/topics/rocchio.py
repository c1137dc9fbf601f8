"""From positive and unlabelled texts to weighted examples (Hou et al., section 4.2.3)."""

import math

import numpy as np

from models.arrays import Floats, Ints, Mask, Sparse, SparseRows
from models.topics.svm import one_vs_rest

MU = 16
NU = 4
# The paper gives P no weight, so it gets that of a text which all three extensions take.
ARTICLE_WEIGHT = 3


def unit(vector: Floats) -> Floats:
    return vector / max(math.sqrt((vector * vector).sum()), 1e-12)


def rocchio(positives: Sparse, unlabelled: Sparse, votes: Floats) -> tuple[Mask, Floats]:
    """Which unlabelled rows are likely positives, and the confidence in each row's label.

    Equations 7 to 9. Equation 9 leaves (0.5, 1] when a cosine is negative, so such a cosine counts
    as zero.
    """
    rest = (votes == 0).astype(float)
    towards = ARTICLE_WEIGHT * positives.sum(axis=0) + unlabelled.T @ votes
    towards /= positives.shape[0] + np.count_nonzero(votes)
    away = unlabelled.T @ rest / max(rest.sum(), 1)
    to_p = unlabelled @ unit(MU * towards - NU * away)
    to_n = unlabelled @ unit(MU * away - NU * towards)
    cosines = np.maximum([to_p, to_n], 1e-12)
    return to_p > to_n, cosines.max(axis=0) / cosines.sum(axis=0)


def class_means(confidence: Floats, likely: Mask) -> Floats:
    """C_LP or C_LN for each row: the mean confidence of its class."""
    classes = likely.astype(int)
    means: Floats = np.bincount(classes, confidence)[classes] / np.bincount(classes)[classes]
    return means


def weigh_examples(
    sentences: Sparse, topics: Ints, comments: Sparse, votes: Floats
) -> tuple[Sparse, Floats]:
    """The SVMs' rows, and each row's C for each topic: negative if it is a negative example.

    `votes` is comments by topics. The paper's negatives are all comments, but an article must have
    classifiers before anyone has commented, so those of `one_vs_rest` are added.
    """
    stacked = SparseRows(  # `sparse.vstack` takes five times as long
        np.append(sentences.data, comments.data),
        np.append(sentences.indices, comments.indices),
        np.append(sentences.indptr, sentences.nnz + comments.indptr[1:]),
        (len(topics) + len(votes), sentences.shape[1]),
    )
    rows, penalties = one_vs_rest(stacked, topics)  # equation 4
    for topic in range(votes.shape[1] if len(votes) else 0):
        likely, confidence = rocchio(sentences[topics == topic], comments, votes[:, topic])
        penalties[-len(votes) :, topic] = np.where(likely, 1, -1) * class_means(confidence, likely)
    return rows.for_scipy(), penalties
