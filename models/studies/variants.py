"""The rows of Hou et al.'s table 4. Each gives the sentences named, comments by sentences."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from models.arrays import Floats, Mask, Sparse
from models.studies.case import Sources
from models.studies.mstm import mstm_counts
from models.studies.retrieval import bag_of_words
from models.studies.sctm import sctm_counts
from models.studies.study import Study, best_above_zero
from models.text.vocabulary import Corpus
from models.topics.rocchio import rocchio, weigh_examples
from models.topics.svm import weighted_svms

FOLDS = 5  # of the supervised methods, within an article
_TOLERANCE = 0.01  # the same as that of `--method paper`


def vsm(study: Study) -> Mask:
    """The one sentence with the best TF-IDF cosine, if any shares a word."""
    return best_above_zero(bag_of_words(study.case, Sources()), 1)


def dctm_alone(study: Study) -> Mask:
    """Equation 4, applied to the comments."""
    return study.name(best_above_zero(study.theta, 1).astype(float))


def other_topic_model(fit: Callable[[Corpus, Corpus, int, int], Floats], study: Study) -> Mask:
    """Equation 4 for sentences and comments alike, with as many topics as DCTM has."""
    size = len(study.topics)
    if not study.words[0].lengths.any():
        return np.zeros((len(study.worded), size), bool)
    counts = fit(*study.words, len(study.members), study.seed)
    # A sentence with no topic stays with its neighbour, as in DCTM.
    placed = np.flatnonzero(counts[:size].any(axis=1))
    before = np.maximum(np.searchsorted(placed, range(size), side="right") - 1, 0)
    topics = counts[placed[before] if len(placed) else before].argmax(axis=1)
    named: Mask = best_above_zero(counts[size:] * study.worded[:, None], 1)[:, topics]
    return named


def rocchio_alone(study: Study) -> Mask:
    """The likely positives of section 4.2.3, the surest topics first."""
    margins, votes = np.zeros_like(study.theta), study.votes()
    for topic, positives in enumerate(study.positives):
        likely, confidence = rocchio(positives, study.unlabelled, votes[:, topic])
        margins[study.worded, topic] = likely * confidence
    return study.name(margins)


def unweighted(study: Study) -> Mask:
    """T-PUᵘ: a plain SVM on what the extensions took, with no Rocchio step."""
    votes = study.votes()
    rows, penalties = weigh_examples(study.sentences, study.topics, study.unlabelled, votes)
    penalties[len(penalties) - len(votes) :] = np.where(votes > 0, 1, -1)
    return study.name(_margins(study.comments, weighted_svms(rows, penalties, _TOLERANCE)))


def one_extension(name: str, study: Study) -> Mask:
    return with_votes(study, study.extensions[name].astype(float))


def with_votes(study: Study, votes: Floats) -> Mask:
    """Steps 3 to 5 of algorithm 4."""
    rows, penalties = weigh_examples(study.sentences, study.topics, study.unlabelled, votes)
    return study.name(_margins(study.comments, weighted_svms(rows, penalties, _TOLERANCE)))


def combined(study: Study) -> Mask:
    """T-PU⁺, with the very classifiers of `--method paper`."""
    return study.name(_margins(study.comments, study.model.weights))


def bsvm(study: Study) -> Mask:
    return best_above_zero(supervised_margins(study, np.eye(len(study.topics), dtype=bool)))


def t_svm(study: Study) -> Mask:
    return study.name(supervised_margins(study, study.members))


VARIANTS: dict[str, Callable[[Study], Mask]] = {
    "VSM": vsm,
    "BSVM": bsvm,
    "DCTM": dctm_alone,
    "MSTM": partial(other_topic_model, mstm_counts),
    "SCTM": partial(other_topic_model, sctm_counts),
    "T-SVM": t_svm,
    "Rocchio": rocchio_alone,
    "T-PU unweighted": unweighted,
    "T-PU hypersphere": partial(one_extension, "hypersphere"),
    "T-PU density": partial(one_extension, "density"),
    "T-PU chain": partial(one_extension, "chain"),
    "T-PU+": combined,
}


def supervised_margins(study: Study, members: Mask) -> Floats:
    """The margins of an SVM on TF-IDF for each class; `members` is classes by sentences.

    A labelled comment is judged by SVMs trained on the sentences and on the other folds. A class
    has few positives, so the two labels get an equal total penalty.
    """
    if not len(study.model.idf):  # the article has only stop words
        return np.zeros((len(study.worded), len(members)))
    sentences, comments = (normalize(w.counts() * study.model.idf) for w in study.words)
    labelled, linked = study.case.labels
    order = np.random.default_rng(study.seed).permutation(len(labelled))
    margins = np.zeros((comments.shape[0], len(members)))
    for fold in np.array_split(order, FOLDS):
        others = np.setdiff1d(order, fold)
        rows = sparse.vstack([sentences, comments[labelled[others]]], format="csr")
        labels = np.vstack([members.T, linked[others] @ members.T])
        shares = labels.mean(axis=0)
        penalties = 0.5 / np.where(labels, shares, shares - 1)
        weights = weighted_svms(rows, penalties, _TOLERANCE)
        margins[labelled[fold]] = _margins(comments[labelled[fold]], weights)
    margins[~study.worded] = 0
    return margins


def _margins(rows: Sparse, weights: Floats) -> Floats:
    margins: Floats = rows @ weights[:-1] + weights[-1]
    return margins
