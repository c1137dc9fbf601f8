"""The tables of Sil et al., section 4."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from models.arrays import Floats
from models.measures import share
from models.studies.case import Case
from models.studies.matchers import MATCHERS, Examples, cross_validate, hits
from models.studies.similarities import FEATURES, similarity
from worker.evaluation.study_runner import CONTROL, PaperTable, StudyRunner, TableRow
from worker.evaluation.summary import percent

_ENRICHED = "eLDA"
_WITH_BOW = ("SS-PLSA", "ESA", "LDA", "Coreference")
_COLUMNS = "RI is out of all labelled comments, as in the paper; hit@1 is out of the linked ones."
_NO_WORDNET = (
    "WordNet is missing: install Debian's wordnet-base, or name its folder with --wordnet."
)


class SilTables:
    def __init__(self, runner: StudyRunner) -> None:
        self._runner = runner

    @cached_property
    def _features(self) -> dict[str, dict[str, list[Floats]]]:
        """Score each article by group and feature. Unavailable features are left out."""
        names = [name for name in FEATURES if name != _ENRICHED]
        return {
            group: {name: scores for name in names if (scores := self._scores(name, cases))}
            for group, cases in self._runner.groups.items()
        }

    def matchers(self) -> PaperTable:
        rows, notes = [], [_COLUMNS]
        for group, cases in self._runner.groups.items():
            features, enriched = dict(self._features[group]), self._runner.enriched(group)
            if len(enriched) == len(cases) and not self._runner.is_control:
                del features["LDA"]
                features[_ENRICHED] = self._scores(_ENRICHED, list(enriched.values()))
            notes.append(f"Features for {group}: {', '.join(features)}.")
            articles = [
                Examples(np.stack(scores, axis=-1), case.labels[1])
                for case, *scores in zip(cases, *features.values(), strict=True)
            ]
            for name in MATCHERS:
                figures = _figures(cases, cross_validate(name, articles))
                rows.append({"group": group, "technique": name} | figures)
            for column in (column for column in self._runner.methods if column.group == group):
                right = sum(article.counts["hit@1"] for article in column.links)
                name = f"--method {column.method}"
                rows.append({"group": group, "technique": name} | _shares(cases, right))
        return PaperTable("Sil et al., table 1: percent, cross-validated by article", rows, notes)

    def features(self) -> PaperTable:
        rows = []
        for group, cases in self._runner.groups.items():
            found = self._features[group]
            compared: dict[str, list[Floats] | None] = {}
            for name in (name for name in FEATURES if name != _ENRICHED):
                compared[name] = found.get(name)
                if name in _WITH_BOW:
                    compared[f"{name} + BOW"] = _summed(found.get(name), found["BOW"])
            compared["Random"] = [np.zeros_like(scores) for scores in found["BOW"]]
            compared["First segment"] = [0 * s - np.arange(s.shape[1]) for s in found["BOW"]]
            rows += _rows(group, cases, compared)

            if enriched := self._runner.enriched(group):
                scores = self._scores(_ENRICHED, cases := list(enriched.values()))
                with_words = _summed(scores, [found["BOW"][n] for n in enriched])
                rows += _rows(group, cases, {_ENRICHED: scores, f"{_ENRICHED} + BOW": with_words})

        sources = self._runner.sources
        corpus = "the corpus of --concepts" if sources.concepts else "WordNet's glosses"
        notes = [_COLUMNS, f"ESA reads {corpus}. What needs WordNet is for English only."]
        notes += [] if sources.wordnet else [_NO_WORDNET]
        notes += [f"{_ENRICHED}: {CONTROL}"] if self._runner.is_control else []
        return PaperTable("Sil et al., table 2: unsupervised matching, in percent", rows, notes)

    def _scores(self, name: str, cases: Sequence[Case]) -> list[Floats]:
        """Score the labelled comments. The list is empty if the feature is unavailable."""
        each = self._runner.each(name, lambda c: similarity(name, c, self._runner.sources), cases)
        return [s[case.labels[0]] for case, s in zip(cases, each, strict=True) if s is not None]


def _summed(scores: list[Floats] | None, others: list[Floats]) -> list[Floats] | None:
    return scores and [one + other for one, other in zip(scores, others, strict=True)]


def _rows(
    group: str, cases: Sequence[Case], compared: dict[str, list[Floats] | None]
) -> list[TableRow]:
    return [
        {"group": group, "feature": name, "articles": len(cases)} | _figures(cases, scores)
        for name, scores in compared.items()
    ]


def _figures(cases: Sequence[Case], scores: Sequence[Floats] | None) -> TableRow:
    if not scores:
        return {"RI": None, "hit@1": None}
    return _shares(cases, sum(hits(s, c.labels[1]) for c, s in zip(cases, scores, strict=True)))


def _shares(cases: Sequence[Case], right: float) -> TableRow:
    labels = [bool(links) for case in cases for links in case.links.values()]
    return {"RI": percent(share(right, len(labels))), "hit@1": percent(share(right, sum(labels)))}
