"""Semi-supervised PLSA: a topic for each segment, whose words are that topic's conjugate prior.

Sil et al. only name the model. Here a word of comment d comes from the discussion's background
with chance λ, and else from topic j with chance π_dj. Topic j has the prior Dir(1 + σ·p(w | s_j)).
"""

import numpy as np
from scipy import sparse

from models.arrays import Floats, Sparse
from models.studies.case import Case, Sources
from models.studies.similarities import cosines

BACKGROUND = 0.5  # λ
ROUNDS = 20


def semi_supervised_plsa(case: Case, sources: Sources) -> Floats:
    """Score each comment by its share of each segment's topic."""
    segments, comments = case.counts
    return cosines(fit(segments, comments)[0], np.eye(segments.shape[0]))


def fit(segments: Sparse, comments: Sparse, rounds: int = ROUNDS) -> tuple[Floats, Floats]:
    """π (comments by topics) and φ (words by topics), by EM towards the posterior's mode.

    σ is a topic's even share of the words, so a prior weighs about as much as the comments do.
    """
    size = segments.shape[0]
    background = normalised(segments.sum(axis=0) + comments.sum(axis=0), 0)
    prior = normalised(segments.T.toarray(), 0)
    strength = (1 - BACKGROUND) * comments.sum() / size
    # Words that no segment has start equal in all topics, and follow the words used with them.
    phi = (prior + background[:, None]) / 2
    mixtures = np.full((comments.shape[0], size), 1 / size)
    noise = BACKGROUND / (1 - BACKGROUND) * background
    for _ in range(rounds):
        ratios = count_ratios(comments, mixtures, phi, noise)
        mixtures, phi = (
            normalised(mixtures * (ratios @ phi), 1),
            normalised(phi * (ratios.T @ mixtures) + strength * prior, 0),
        )
    return mixtures, phi


def count_ratios(counts: Sparse, mixtures: Floats, phi: Floats, noise: Floats) -> Sparse:
    """The E step: n_dw / (noise_w + Σ_j π_dj·φ_wj). Times π_dj·φ_wj, it is topic j's count."""
    cells = counts.tocoo()
    chances = noise[cells.col] + np.einsum("ij,ij->i", mixtures[cells.row], phi[cells.col])
    return sparse.csr_array((cells.data / chances, cells.coords), shape=counts.shape)


def normalised(values: Floats, axis: int) -> Floats:
    """Scale the values to sum to one along the axis. Zeros stay zeros."""
    return np.asarray(values / np.maximum(values.sum(axis=axis, keepdims=True), 1e-300))
