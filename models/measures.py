"""Accuracy measures for labelled comments. Each is a share from 0 to 1."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numpy as np

from models.arrays import Floats

RESAMPLES = 1000
FEWEST_ANSWERS = 20  # a precision is not estimated from fewer
_BINS = 10
_Article = TypeVar("_Article")


class Answer(NamedTuple):
    """A labelled comment's links, and what was named for it. All hold sentence indexes."""

    links: frozenset[int]
    named: frozenset[int]  # the sentences of the topics named at the threshold under test
    confidence: float
    # The last two are from a run with no threshold.
    ranked: Sequence[int]
    forced: frozenset[int]


class Confidences(NamedTuple):
    """The confidences in a stream into which comments on other articles were mixed."""

    linked: list[float]
    unlinked: list[float]
    strays: list[float]


@dataclass(frozen=True)
class Scored:
    """One article's results."""

    answers: Sequence[Answer]
    counts: Counter[str]
    linked: Floats
    unlinked: Floats
    strays: Floats

    @classmethod
    def of(cls, size: int, answers: Sequence[Answer], confidences: Confidences) -> Self:
        counts: Counter[str] = Counter()
        for links, named, _, ranked, _ in answers:
            counts.update(
                {
                    "linked": bool(links),
                    "named": bool(named),
                    "kept": bool(links and named),
                    "right": bool(links & named),
                    "lead": min(links, default=size) < len(named),
                    "chance": 1 - _chance_of_missing(size, links, named),
                    "cover": len(named) / size,
                    "hit@1": not links.isdisjoint(ranked[:1]),
                    "hit@3": not links.isdisjoint(ranked[:3]),
                }
            )
        return cls(answers, counts, *map(np.array, confidences))


def _chance_of_missing(size: int, links: Collection[int], named: Collection[int]) -> float:
    return math.comb(size - len(links), len(named)) / math.comb(size, len(named))


def figures(articles: Sequence[Scored]) -> dict[str, float]:
    """Pool all figures but the mean F1 over the comments. A figure with no data is NaN."""
    total: Counter[str] = Counter()
    for article in articles:
        total.update(article.counts)
    linked = np.concatenate([article.linked for article in articles])
    strays = np.concatenate([article.strays for article in articles])
    others = np.concatenate([strays, *(article.unlinked for article in articles)])
    threshold = np.sort(linked)[len(linked) // 10] if len(linked) else math.nan
    each = [f1(article.counts) for article in articles if article.answers]
    return {
        "hit@1": share(total["hit@1"], total["linked"]),
        "hit@3": share(total["hit@3"], total["linked"]),
        "P": share(total["right"], total["named"]),
        "R": share(total["right"], total["linked"]),
        "F1": f1(total),
        "mean F1": share(sum(each), len(each)),
        "cover": share(total["cover"], total["named"]),
        "chance F1": f1(total, "chance"),
        "lead F1": f1(total, "lead"),
        "kept": share(total["kept"], total["linked"]),
        "refused": share(float((strays < threshold).sum()), len(strays) if len(linked) else 0),
        "calibration error": calibration_error(linked, others),
    }


def averaged(articles: Sequence[Scored]) -> dict[str, float]:
    """Average P and R over the articles and take F1 from those means, as Hou et al. do."""

    def mean(part: str, whole: str) -> float:
        shares = [a.counts[part] / a.counts[whole] for a in articles if a.counts[whole]]
        return share(sum(shares), len(shares))

    def harmonic(hits: str) -> float:
        precision, recall = mean(hits, "named"), mean(hits, "linked")
        return 2 * precision * recall / (precision + recall) if recall else 0.0

    return {
        "P": mean("right", "named"),
        "R": mean("right", "linked"),
        "F1": harmonic("right"),
        "cover": mean("cover", "named"),
        "chance F1": harmonic("chance"),
        "lead F1": harmonic("lead"),
    }


def share(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def f1(counts: Counter[str], hits: str = "right") -> float:
    return 2 * counts[hits] / max(counts["named"] + counts["linked"], 1)


def calibration_error(right: Floats, wrong: Floats) -> float:
    """The mean gap between a confidence and how often it was right, in ten bins."""
    confidence = np.append(right, wrong)
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    gaps = np.bincount(bins, confidence - (np.arange(len(confidence)) < len(right)))
    return share(abs(gaps).sum(), len(confidence))


def intervals(
    articles: Sequence[_Article], measure: Callable[[Sequence[_Article]], dict[str, float]]
) -> dict[str, tuple[float, float]]:
    """95% intervals of the figures, from drawing articles with replacement."""
    draws = np.random.default_rng(0).integers(len(articles), size=(RESAMPLES, len(articles)))
    samples = [measure([articles[n] for n in draw]) for draw in draws]
    bounds = {}
    for name in measure(articles):
        values = [value for s in samples if not math.isnan(value := s.get(name, math.nan))]
        low, high = np.quantile(values or [math.nan], [0.025, 0.975]).tolist()
        bounds[name] = low, high
    return bounds


class Point(NamedTuple):
    """What a threshold gives, over the labelled comments."""

    min_confidence: float
    coverage: float  # answered
    precision: float  # the share of answers that name the topic of a linked sentence
    sentence_precision: float  # the share of answers that put a linked sentence first


def at_threshold(answers: Sequence[Answer], threshold: float) -> Point:
    given = [answer for answer in answers if answer.ranked and answer.confidence >= threshold]
    return Point(
        threshold,
        share(len(given), len(answers)),
        share(sum(bool(answer.links & answer.forced) for answer in given), len(given)),
        share(sum(answer.ranked[0] in answer.links for answer in given), len(given)),
    )


def reaching(answers: Sequence[Answer], precision: float) -> Point | None:
    """Find the lowest threshold, in hundredths, that gives the precision."""
    points = (at_threshold(answers, hundredths / 100) for hundredths in range(101))
    enough = (point for point in points if round(point.coverage * len(answers)) >= FEWEST_ANSWERS)
    return next((point for point in enough if point.precision >= precision), None)
