"""Scoring a language model on a labelled folder, beside newsalign alone."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from scipy.stats import binomtest

from models.discussion.kinds import load_kinds
from models.judgements import Judgement, Verdict, comment_figures
from worker.archive.excerpts import excerpt
from worker.evaluation.folders import LabelledArticle
from worker.evaluation.strays import StraySampler
from worker.evaluation.summary import percent
from worker.evaluation.trials import Trial
from worker.results import Sentence
from worker.review.chat import Chat
from worker.review.prompts import Article, Comment, Json
from worker.review.reading import read
from worker.review.reviewer import evenly

_SIGNIFICANT = 0.05


class Pair(NamedTuple):
    """One judged comment's results."""

    was_asked: bool
    alone: Verdict
    reviewed: Verdict


class Check:
    def __init__(self, chat: Chat, trial: Trial, per_article: int, per_request: int) -> None:
        self._chat, self._trial = chat, trial
        self._per_article, self._per_request = per_article, per_request
        self._pairs: list[Pair] = []
        self._answered = 0
        self._kind_gains: list[int] = []  # how many fewer wrong kinds the model gave each comment

    def add(self, labelled: LabelledArticle) -> None:
        """The model reads a sample of the judged comments, and its answers teach the others."""
        ids = list(labelled.judgements)
        asked = random.Random(0).sample(ids, min(self._per_article, len(ids)))
        answers = self._answers(labelled, asked)
        self._answered += len(answers)
        examples = {
            c["comment_id"]: Judgement(c["scope"], [c["sentence"]] * (c["scope"] == "passage"))
            for c in answers
        }
        alone, reviewed = (
            self._trial.score(
                replace(labelled, links={}, examples=given), StraySampler([])
            ).verdicts
            for given in ({}, examples)
        )
        self._pairs += map(Pair, (id in asked for id in ids), alone, reviewed)
        classifier, texts = load_kinds(), {c.id: c.text for c in labelled.comments}
        for answer in answers:
            if (id := answer["comment_id"]) in labelled.kinds:
                true, ours = (
                    set[str](labelled.kinds[id]),
                    classifier.kinds(classifier.scores(texts[id])),
                )
                self._kind_gains.append(len(true ^ set(ours)) - len(true ^ set(answer["kinds"])))

    def report(self) -> str:
        asked = [pair for pair in self._pairs if pair.was_asked]
        others = [pair for pair in self._pairs if not pair.was_asked]
        lines = [f"{'':34}{'alone':>8}{'reviewed':>10}"]
        for name, pairs in (("Read", asked), ("Not read", others)):
            alone, reviewed = (
                _figures([p.alone for p in pairs]),
                _figures([p.reviewed for p in pairs]),
            )
            lines += [
                f"{f'{name} ({len(pairs)}): {figure}':34}{alone[figure]:>8}{reviewed[figure]:>10}"
                for figure in (alone if pairs else ())
            ]
        answered = f"{self._answered} of {len(asked)} comments"
        cost = f"The model answered for {answered}, with {self._chat.tokens:,} tokens."
        gains = [_merit(pair.reviewed) - _merit(pair.alone) for pair in self._pairs]
        lines += ["", cost, f"Places: {_verdict(gains)}"]
        if self._kind_gains:
            lines.append(f"Kinds: {_verdict(self._kind_gains)}")
        return "\n".join(lines)

    def _answers(self, labelled: LabelledArticle, ids: Sequence[str]) -> list[Json]:
        story, by_id = labelled.article, {comment.id: comment for comment in labelled.comments}
        sentences = [Sentence(n, n, 0, 0, text) for n, text in enumerate(story.sentences)]
        article, points = Article(story.id, story.title, sentences, []), list[str]()
        parents = [by_id.get(by_id[id].parent_id or "") for id in ids]
        comments = [
            Comment(id, by_id[id].text, excerpt(parent.text) if parent else None)
            for id, parent in zip(ids, parents, strict=True)
        ]
        return [
            correction
            for group in evenly(comments, self._per_request)
            for reading in read(self._chat, article, group, points)
            for correction in reading.corrections
        ]


def _verdict(gains: Sequence[int]) -> str:
    """It is a sign test, over the comments on which one of the two does better."""
    mended, spoilt = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    if mended == spoilt or binomtest(mended, mended + spoilt).pvalue > _SIGNIFICANT:
        verdict = "that is too close to tell which is better"
    else:
        verdict = f"newsalign is better {'with this model' if mended > spoilt else 'alone'}"
    return f"it mended {mended} and spoilt {spoilt}, so {verdict}."


def _merit(verdict: Verdict) -> int:
    """A wrong pin is worse than any other mistake, since readers see it."""
    if verdict.given == "passage" and not verdict.is_right:
        return -1
    return int(verdict.given == verdict.judged)


def _figures(verdicts: Sequence[Verdict]) -> dict[str, str]:
    shares = comment_figures(verdicts)
    percents = {name: percent(shares[name]) for name in ("pin right", "pin found", "scope F1")}
    return {name: "-" if value is None else str(value) for name, value in percents.items()}
