"""Imitating an editor's corrections on judged articles, to train the weights of the examples."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from models.interface import Example, Thresholds
from models.judgements import is_placed_rightly
from models.ranking.examples import Evidence
from models.ranking.ranker import WeightArrays, assess_compiled
from models.ranking.training_data import TrainingExample

SIZES = (1, 3, 10, 30)  # comments that the editor looks at
SLIPS = 0.05  # This share of the examples is put on a sentence at random, as editors do err.
_SCORED = 20  # other comments that one episode teaches
_USES = 4  # Each judged comment is among those about this many times.


def simulate(
    examples: Sequence[TrainingExample], weights: WeightArrays, thresholds: Thresholds
) -> Iterator[TrainingExample]:
    """Describe judged comments again, each time with some others of their article as examples.

    In half of the episodes, the editor corrects only the comments that `weights` misplace.
    """
    judged = (example for example in examples if example.judgement and example.peers)
    for (_, (key,)), run in groupby(judged, lambda example: (example.group, example.articles)):
        comments, rng = list(run), np.random.default_rng(zlib.crc32(key.encode()))
        is_wrong = np.array([_is_misplaced(each, weights, thresholds) for each in comments])
        sizes = [size for size in SIZES if 2 * size <= len(comments)]
        for episode in range(-(-_USES * len(comments) // _SCORED) if sizes else 0):
            order, size = rng.permutation(len(comments)), sizes[-1 - episode // 2 % len(sizes)]
            given = order[:size][is_wrong[order[:size]]] if episode % 2 else order[:size]
            if len(given):
                yield from _episode(
                    comments, given.tolist(), order[size:][:_SCORED].tolist(), weights, rng
                )


def _episode(
    comments: Sequence[TrainingExample],
    given: list[int],
    scored: list[int],
    weights: WeightArrays,
    rng: np.random.Generator,
) -> Iterator[TrainingExample]:
    peers = comments[0].peers
    assert peers
    examples = []
    for judgement in (comments[n].judgement for n in given):
        assert judgement
        if rng.random() < SLIPS:
            examples.append(Example("", "passage", int(rng.integers(len(peers.topics)))))
        else:
            examples.append(Example("", judgement.scope, judgement.pin))
    descriptions = [comments[n].description for n in given]
    cosines = peers.cosines[:, given]
    evidence = Evidence(examples, descriptions, cosines[given], peers.topics, weights)
    for n in scored:
        described = evidence.added_to(comments[n].description, cosines[n])
        yield replace(comments[n], description=described, links=None, peers=None)


def _is_misplaced(example: TrainingExample, weights: WeightArrays, thresholds: Thresholds) -> bool:
    found = assess_compiled(example.description, weights)
    scope = "passage" if found.passage_confidence >= thresholds.min_passage_confidence else "story"
    scope = scope if found.confidence >= thresholds.min_confidence else "none"
    assert example.judgement
    return not is_placed_rightly(example.judgement, scope, found.pin_sentence)
