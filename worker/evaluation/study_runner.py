"""Labelled articles as the papers' methods take them, and the form of their tables."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from rich.progress import Progress

from models.interface import NO_TOPIC, ArticleText
from models.studies.case import Case, Sources
from worker.evaluation.comparison import MethodScores, with_progress
from worker.evaluation.folders import LabelledArticle
from worker.evaluation.summary import format_table

CONTROL_ARTICLES = 5  # articles that stand in for related ones; Sil et al. had four to eight
CONTROL = (
    "A negative control: no article has `related` texts (read with --related), so each is given "
    f"up to {CONTROL_ARTICLES} others of its group."
)

TableRow = dict[str, Any]
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class PaperTable(NamedTuple):
    title: str
    rows: list[TableRow]
    notes: Sequence[str] = ()

    def as_text(self) -> str:
        columns = list(dict.fromkeys(column for row in self.rows for column in row))
        cells = [[row.get(column) for column in columns] for row in self.rows]
        notes = "".join(f"{note}\n" for note in self.notes)
        table = format_table([columns, *cells]) if cells else ""
        return "\n".join(filter(None, [f"{self.title}\n", table, notes]))


class StudyRunner:
    def __init__(
        self,
        articles: Sequence[LabelledArticle],
        sources: Sources,
        progress: Progress,
        score_methods: Callable[[], list[MethodScores]],
    ) -> None:
        """`score_methods` scores the product's own methods, which stand beside the papers'."""
        self.sources, self._progress, self._score_methods = sources, progress, score_methods
        self._given: defaultdict[str, list[Case]] = defaultdict(list)
        for labelled in articles:
            if labelled.links:
                self._given[labelled.group].append(as_case(labelled))
        self.is_control = not any(c.article.related for g in self._given.values() for c in g)
        self.groups = {
            group: [_with_related(case, ()) for case in cases]
            for group, cases in self._given.items()
        }

    @cached_property
    def methods(self) -> list[MethodScores]:
        return self._score_methods()

    def enriched(self, group: str) -> dict[int, Case]:
        """Return the group's cases that have related text, by their position."""
        cases = self._given[group]
        if self.is_control:
            cases = [_with_related(c, _other_sentences(cases, n)) for n, c in enumerate(cases)]
        return {n: case for n, case in enumerate(cases) if case.article.related}

    def each(
        self, description: str, work: Callable[[_Item], _Result], items: Sequence[_Item]
    ) -> list[_Result]:
        return list(map(work, with_progress(self._progress, description, items)))


def as_case(labelled: LabelledArticle) -> Case:
    given = labelled.article
    topics = [NO_TOPIC] * len(given.sentences)
    article = ArticleText(
        given.id, given.language, given.title, given.sentences, topics, related=given.related
    )
    links = {
        position: labelled.links[comment.id]
        for position, comment in enumerate(labelled.comments)
        if comment.id in labelled.links
    }
    return Case(article, [comment.text for comment in labelled.comments], links)


def rounded(value: float, digits: int) -> float | None:
    return round(float(value), digits) if math.isfinite(value) else None


def _with_related(case: Case, related: Sequence[str]) -> Case:
    return replace(case, article=replace(case.article, related=related))


def _other_sentences(cases: list[Case], position: int) -> list[str]:
    others = (cases[position + 1 :] + cases[:position])[:CONTROL_ARTICLES]
    return [sentence for other in others for sentence in other.article.sentences]
