"""Features from shared words, with the comment as the query and the segments as the collection.

Unlike `models.text.index`, these count every use of a word in a comment, as search engines do.
"""

import numpy as np
from scipy import sparse

from models.arrays import Floats, Sparse
from models.studies.case import Case, Sources
from models.studies.similarities import cosines
from models.text.index import K1, B

SMOOTHING = 2500  # μ of the Dirichlet prior: Indri's default


def bag_of_words(case: Case, sources: Sources) -> Floats:
    """The cosine of TF-IDF vectors."""
    segments, comments = case.counts
    idf = sparse.diags_array(_idf(segments))
    return cosines(comments @ idf, segments @ idf)


def bm25(case: Case, sources: Sources) -> Floats:
    return _rescaled(bm25_scores(*case.counts))


def query_likelihood(case: Case, sources: Sources) -> Floats:
    return _rescaled(log_likelihoods(*case.counts))


def bm25_scores(segments: Sparse, comments: Sparse) -> Floats:
    """This is Lucene's variant of BM25."""
    lengths, cells = segments.sum(axis=1), segments.tocoo(copy=True)
    damping = K1 * (1 - B + B * lengths / max(lengths.mean(), 1))
    cells.data = _idf(segments)[cells.col] * cells.data / (cells.data + damping[cells.row])
    return np.asarray((comments @ cells.T).toarray())


def log_likelihoods(segments: Sparse, comments: Sparse, smoothing: float = SMOOTHING) -> Floats:
    """Σ log (n_ws + μ·p_w) / (n_s + μ), over the comment's words that the article has."""
    totals = segments.sum(axis=0)
    known = np.flatnonzero(totals)
    counts = segments[:, known].toarray() + smoothing * totals[known] / totals.sum()
    return np.asarray(comments[:, known] @ np.log(counts / counts.sum(axis=1, keepdims=True)).T)


def _idf(segments: Sparse) -> Floats:
    frequency = np.bincount(segments.indices, minlength=segments.shape[1])
    return np.asarray(np.log(1 + (segments.shape[0] - frequency + 0.5) / (frequency + 0.5)))


def _rescaled(scores: Floats) -> Floats:
    """Scale each comment's scores from 0 to 1, since they do not compare across queries."""
    above = scores - scores.min(axis=1, keepdims=True)
    return np.asarray(above / np.maximum(above.max(axis=1, keepdims=True), 1e-12))
