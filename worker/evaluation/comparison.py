"""Several methods, or one with parts taken away, scored on the same articles."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from rich.progress import Progress

from models.measures import Scored
from models.methods.default import Default
from models.ranking.examples import NAMES as EXAMPLE_INPUTS
from models.ranking.training import Trainer
from models.ranking.training_data import TrainingExample
from models.ranking.weights import Weights
from producers.errors import FatalError
from worker.evaluation.folders import LabelledArticle
from worker.evaluation.strays import StraySampler
from worker.evaluation.trials import ArticleScores, Trial, gather_examples

MOST_FOLDS = 20  # with more labelled articles than this, several are left out at once

_Item = TypeVar("_Item")


class MethodScores(NamedTuple):
    method: str
    group: str
    articles: list[ArticleScores]

    @property
    def links(self) -> list[Scored]:
        return [article.links for article in self.articles if article.links]


class CrossValidation(NamedTuple):
    """How many comments have a right sentence, and how often each set of weights put it first."""

    comments: int
    shipped: int
    trained: int


@dataclass
class Comparison:
    articles: Sequence[LabelledArticle]
    progress: Progress
    scored: Sequence[LabelledArticle] = ()  # If given, the other articles serve only for training.

    def __post_init__(self) -> None:
        self._strays = StraySampler(self.articles)
        self._labelled = [a for a in self.articles if a.links or a.judgements or a.subjects]
        self._examples: dict[str, list[TrainingExample]] = {}
        self._trained: dict[tuple[str, frozenset[str], frozenset[str]], Weights] = {}
        keys = list(dict.fromkeys(a.key for a in self._labelled if a.links or a.judgements))
        self._folds = [frozenset(keys[n::MOST_FOLDS]) for n in range(min(len(keys), MOST_FOLDS))]

    def trainer(
        self, method: Default, prior: Weights | None = None, without: Collection[str] = ()
    ) -> Trainer:
        if method.fit_name not in self._examples:
            self._examples[method.fit_name] = [
                example
                for labelled in with_progress(self.progress, "Reading", self._labelled)
                for example in gather_examples(method, labelled, self._strays)
            ]
        examples = self._examples[method.fit_name]
        return Trainer(examples, method.family, method.inputs, prior, without, method.recipe)

    def cross_validate(self, trainer: Trainer, shipped: Weights) -> CrossValidation | None:
        """Compare new weights with the shipped ones. This needs labels on two articles."""
        counts = [trainer.count_right(shipped, fold) for fold in self._folds]
        folds = [fold for fold, (_, total) in zip(self._folds, counts, strict=True) if total]
        if len(folds) < 2:
            return None
        trained = sum(
            trainer.count_right(trainer.train(fold), fold)[0]
            for fold in with_progress(self.progress, "Checking", folds)
        )
        return CrossValidation(sum(n for _, n in counts), sum(n for n, _ in counts), trained)

    def score(
        self, name: str, trial: Trial, *, leave_out: bool, without: Collection[str] = ()
    ) -> list[MethodScores]:
        """With `leave_out`, each article is scored by weights that were trained without it."""
        # The examples' weights are the slowest to train, and have no effect without examples.
        without = frozenset(without) | (frozenset() if trial.editor.examples else EXAMPLE_INPUTS)
        trainers: dict[str, Trainer] = {}
        groups: defaultdict[str, list[ArticleScores]] = defaultdict(list)
        articles = trial.editor.draw(self.scored or self._labelled)
        for labelled in with_progress(self.progress, name, articles):
            method = trial.method.for_language(labelled.article.language)
            if leave_out and isinstance(method, Default):
                family, fold = method.family, self._fold_of(labelled)
                if (key := (family, fold, without)) not in self._trained:
                    if family not in trainers:
                        trainers[family] = self.trainer(method, without=without)
                    self._trained[key] = trainers[family].train(fold)
                method = method.with_weights(self._trained[key])
            scores = trial._replace(method=method).score(labelled, self._strays)
            groups[labelled.group].append(scores)
        return [MethodScores(name, group, articles) for group, articles in groups.items()]

    def score_all(self, trials: Mapping[str, Trial], *, leave_out: bool) -> list[MethodScores]:
        scored = (self.score(name, trial, leave_out=leave_out) for name, trial in trials.items())
        return [column for columns in scored for column in columns]

    def ablate(self, trials: Mapping[str, Trial]) -> list[MethodScores]:
        """Score each trained method without each of its parts in turn.

        With examples, those are the examples' parts, and otherwise they are all the others.
        """
        return [
            column
            for name, trial in trials.items()
            if isinstance(trial.method, Default)
            for part, without in trial.method.inputs.parts.items()
            if EXAMPLE_INPUTS.issuperset(without) == bool(trial.editor.examples)
            for column in self.score(
                f"{name} without {part}", trial, leave_out=True, without=without
            )
        ]

    def _fold_of(self, labelled: LabelledArticle) -> frozenset[str]:
        if len(self._folds) < 2:
            raise FatalError(
                "Leaving one out scores each article with weights trained on the others, and only "
                "one article has labelled comments. Label a second, or score the shipped weights "
                "by running this without --leave-one-out or --ablation."
            )
        return next((fold for fold in self._folds if labelled.key in fold), frozenset())


def with_progress(progress: Progress, description: str, items: Sequence[_Item]) -> Iterator[_Item]:
    task = progress.add_task(description, total=len(items))
    yield from progress.track(items, task_id=task)
    progress.remove_task(task)
