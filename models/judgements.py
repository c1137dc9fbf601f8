"""An editor's judgements of comments and articles, and the figures that compare ours with them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from math import comb
from statistics import fmean
from typing import NamedTuple

import numpy as np

from models.interface import Scope
from models.measures import FEWEST_ANSWERS, calibration_error, share

_SCOPES = ("passage", "story", "none")
_HAN = "\u3400-\u9fff"


class Judgement(NamedTuple):
    scope: Scope
    sentences: Sequence[int]  # all those beside which the comment would be accepted, the best first

    @property
    def pin(self) -> int | None:
        """The sentence that an editor would correct the comment to, if it is about a passage."""
        return self.sentences[0] if self.scope == "passage" else None


def is_placed_rightly(judgement: Judgement, scope: str, first: int | None) -> bool:
    return scope == judgement.scope and (scope != "passage" or first in judgement.sentences)


class Subject(NamedTuple):
    """One of the parts into which an editor divides an article."""

    sentences: Sequence[int]
    phrases: Sequence[str]  # its heading, and what else would be accepted in its label


class Verdict(NamedTuple):
    """One judged comment's result, compared with its judgement."""

    judged: str  # the editor's scope
    given: str
    passage_confidence: float
    is_right: bool  # whether the first sentence is accepted
    topics: Sequence[bool]  # whether each topic named holds an accepted sentence


def comment_figures(verdicts: Sequence[Verdict]) -> dict[str, float]:
    pins = [verdict for verdict in verdicts if verdict.given == "passage"]
    passages = [verdict for verdict in verdicts if verdict.judged == "passage"]
    pairs = Counter((verdict.given, verdict.judged) for verdict in verdicts)

    def f1(scope: str) -> float:
        return 2 * pairs[scope, scope] / max(sum(n * p.count(scope) for p, n in pairs.items()), 1)

    aligned = [verdict for verdict in verdicts if verdict.given != "none"]
    right, wrong = (
        np.array([v.passage_confidence for v in aligned if v.is_right == outcome])
        for outcome in (True, False)
    )
    return {
        "pinned": share(len(pins), len(verdicts)),
        "pin right": _share_of(verdict.is_right for verdict in pins),
        "pin found": _share_of(v.is_right and v.given == "passage" for v in passages),
        "passage@1": _share_of(verdict.is_right for verdict in passages),
        "topics right": _share_of(is_right for verdict in pins for is_right in verdict.topics),
        "scope F1": fmean(map(f1, _SCOPES)) if verdicts else np.nan,
        "none F1": f1("none") if verdicts else np.nan,
        "not refused": _share_of(v.given != "none" for v in verdicts if v.judged != "none"),
        "pin calibration error": calibration_error(right, wrong),
    }


class PinPoint(NamedTuple):
    """What a threshold gives, over the judged comments."""

    min_passage_confidence: float
    pinned: float
    pin_right: float


def pins_at(verdicts: Sequence[Verdict], threshold: float) -> PinPoint:
    pins = [v for v in verdicts if v.passage_confidence >= threshold and v.passage_confidence]
    return PinPoint(threshold, share(len(pins), len(verdicts)), _share_of(v.is_right for v in pins))


def pins_reaching(verdicts: Sequence[Verdict], precision: float) -> PinPoint | None:
    """Find the lowest threshold, in hundredths, at which that share of the pins is right."""
    points = (pins_at(verdicts, hundredths / 100) for hundredths in range(101))
    enough = (point for point in points if round(point.pinned * len(verdicts)) >= FEWEST_ANSWERS)
    return next((point for point in enough if point.pin_right >= precision), None)


def outline_figures(
    topics: Sequence[int], labels: dict[int, str], subjects: Sequence[Subject]
) -> dict[str, float]:
    """`topics` has each sentence's topic, and `labels` each topic's label."""
    subject_of = {index: n for n, subject in enumerate(subjects) for index in subject.sentences}
    pairs = [(topics[index], subject) for index, subject in subject_of.items()]
    terms = []
    for topic, label in labels.items():
        held = Counter(subject for own, subject in pairs if own == topic)
        near = [subjects[subject] for subject, n in held.items() if 4 * n >= held.total()]
        phrases = [phrase for subject in near for phrase in subject.phrases]
        terms += [any(_matches(term, p) for p in phrases) for term in re.split("[,，、]", label)]
    return {"sections": _adjusted_rand_index(pairs), "label terms": fmean(terms)}


def _adjusted_rand_index(pairs: Sequence[tuple[int, int]]) -> float:
    """Two single groups show no skill, so they score 0 here and not scikit-learn's 1."""
    ours, theirs, both = (
        sum(comb(n, 2) for n in Counter(values).values())
        for values in ([a for a, _ in pairs], [b for _, b in pairs], pairs)
    )
    chance = ours * theirs / max(comb(len(pairs), 2), 1)
    return (both - chance) / ((ours + theirs) / 2 - chance or 1)


def _matches(term: str, phrase: str) -> bool:
    """Tell if one is part of the other, and shorter by at most two words or four characters."""
    shorter, longer = sorted(map(_tokens, (term, phrase)), key=len)
    spare = 4 if re.search(f"[{_HAN}]", term) else 2
    is_inside = f" {' '.join(shorter)} " in f" {' '.join(longer)} "
    return bool(shorter) and is_inside and len(longer) - len(shorter) <= spare


def _tokens(text: str) -> list[str]:
    """Split into Chinese characters, and other words in lower case without a plural s."""
    units = re.findall(f"[{_HAN}]|[^\\W{_HAN}]+", text.casefold())
    return [unit.removesuffix("s") if len(unit) > 3 else unit for unit in units]


def _share_of(outcomes: Iterable[bool]) -> float:
    counts = Counter(outcomes)
    return share(counts[True], counts.total())
