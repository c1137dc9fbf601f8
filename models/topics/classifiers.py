"""One classifier per topic, from positive and unlabelled texts (Hou et al., section 4.2)."""

import functools
import warnings

import numpy as np
import sklearn
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC
from threadpoolctl import ThreadpoolController

from models.arrays import Floats, Ints, Mask, Sparse, SparseRows
from models.topics import extension
from models.topics.rocchio import weigh_examples

_threads = functools.cache(ThreadpoolController)


def weighted_svm(rows: Sparse, labels: Mask, penalties: Floats, seed: int) -> Floats:
    """The weights of section 4.2.4's classifier, with its intercept last."""
    svm = LinearSVC(loss="hinge", dual=True, tol=1e-2, random_state=seed % 2**32)
    svm.fit(rows, labels, sample_weight=penalties)
    return np.append(svm.coef_[0], svm.intercept_)


def fit_classifiers(texts: SparseRows, topics: Ints, seed: int) -> Floats:
    """Run algorithm 4 on the sentences, whose `topics` are given, and the comments after them."""
    both = texts.for_scipy()
    sentences, comments = both[: len(topics)], both[len(topics) :]
    votes = np.zeros((comments.shape[0], topics.max() + 1))
    with (
        _threads().limit(limits=1),  # sums across threads differ in their last bits
        sklearn.config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        if len(votes):
            clusters = extension.Clusters.of(comments, seed)
            for topic in range(votes.shape[1]):
                votes[:, topic] = extension.votes(sentences[topics == topic], comments, clusters)
        rows, penalties = weigh_examples(sentences, topics, comments, votes)
        return np.column_stack([weighted_svm(rows, c > 0, abs(c), seed) for c in penalties.T])
