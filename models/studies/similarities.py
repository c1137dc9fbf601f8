"""The table of Sil et al.'s features (section 3.3). Each is imported only when it is asked for.

A feature takes a case and the sources. It gives a score from 0 to 1 for each comment and segment,
or None if it lacks what it needs.
"""

import importlib

import numpy as np
from sklearn.metrics.pairwise import cosine_similarity

from models.arrays import Floats, Sparse
from models.studies.case import Case, Sources

FEATURES = {
    "BOW": "retrieval:bag_of_words",
    "BM25": "retrieval:bm25",
    "Query likelihood": "retrieval:query_likelihood",
    "SS-PLSA": "plsa:semi_supervised_plsa",
    "ESA": "esa:explicit_semantics",
    "LDA": "lda:lda",
    "Coreference": "coreference:coreference",
    "eLDA": "lda:enriched_lda",
}


def similarity(name: str, case: Case, sources: Sources) -> Floats | None:
    module, _, function = FEATURES[name].partition(":")
    feature = getattr(importlib.import_module(f"models.studies.{module}"), function)
    scores: Floats | None = feature(case, sources)
    return scores


def cosines(comments: Sparse | Floats, segments: Sparse | Floats) -> Floats:
    """Section 2.2, comments by segments. An empty vector has a cosine of 0 with any other."""
    if not (comments.shape[0] and comments.shape[1]):  # scikit-learn refuses an empty matrix
        return np.zeros((comments.shape[0], segments.shape[0]))
    return np.asarray(cosine_similarity(comments, segments))
