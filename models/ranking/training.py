"""Fitting the weights to labelled comments: the rankers, then the scope, confidence and pin."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

import msgspec
import numpy as np
from msgspec.structs import replace
from scipy.special import expit

from models.arrays import Floats, Mask
from models.interface import SetupError, Thresholds
from models.ranking import episodes
from models.ranking.examples import NAMES as EXAMPLE_INPUTS
from models.ranking.ranker import (
    Assessment,
    PassageRanking,
    WeightArrays,
    assess_compiled,
    sole_match,
)
from models.ranking.regression import PRIOR_STRENGTH, Rankings, fit_logistic
from models.ranking.training_data import Recipe, TrainingExample
from models.ranking.weights import Inputs, Weights
from models.text.hash_table import ABSENT

# The default thresholds keep this share of the comments that are about their article, and pin as
# many as they can while this share of the pins is right and each is likelier right than wrong.
RECALL = 0.985
PIN_PRECISION = 0.7
# Labellers link nothing to a comment on the article as a whole. So an unlinked comment is weaker
# evidence of being off topic than a stray, which is a comment taken from another article.
UNLINKED_WEIGHT = 0.3
STRAY_WEIGHT = 0.5
# An editor may accept a comment on the story beside the lead, but it is better left unpinned.
STORY_PIN_WEIGHT = 0.5
# Trained weights come from thousands of labels, so they hold more firmly than a prior of 0 does.
TRAINED_PRIOR_STRENGTH = 30.0
# They stay as they are unless there are this many labels of each outcome, and they tell those
# outcomes apart at least this well (the area under the ROC curve). A fair sample gives about 0.8.
# An editor's corrections are mostly of their mistakes, and give much less.
FEWEST_LABELS = 30
LEAST_AUC = 0.6
_DIGITS = 4


class Trainer:
    """Trains on all the examples, or on all but those of some articles."""

    def __init__(
        self,
        examples: Sequence[TrainingExample],
        method: str,
        inputs: Inputs,
        prior: Weights | None = None,
        without: Collection[str] = (),
        recipe: Recipe | None = None,
    ) -> None:
        """The weights are shrunk towards `prior`, or 0. Inputs named in `without` stay there."""
        self._examples, self._method, self._inputs, self._prior = examples, method, inputs, prior
        self._without, self._recipe = frozenset(without), recipe or Recipe()
        self._strength = TRAINED_PRIOR_STRENGTH if prior else PRIOR_STRENGTH
        self.kept: set[str] = set()  # the tables that the last training left as in `prior`
        tables = inputs.by_table()
        zeros = WeightArrays(
            **{t: np.zeros(len(n)) for t, n in tables.items()}, sole_match_first=True
        )
        self._prior_arrays = self._last = prior.arrays(method, inputs) if prior else zeros
        self._free = {table: ~np.isin(names, list(without)) for table, names in tables.items()}
        self._free["passage"] &= ~np.isin(inputs.features, list(inputs.story_only))
        self._free["story"] &= ~np.isin(inputs.features, list(EXAMPLE_INPUTS))

        self._groups = np.array([example.group for example in examples])
        self._scopes = np.array([e.judgement.scope if e.judgement else "" for e in examples])
        self._is_judged = self._scopes != ""
        self._is_stray = self._each(lambda e: len(e.articles) > 1)
        self._is_linked = self._each(lambda e: bool(e.links))
        self._is_about = np.where(self._is_judged, self._scopes != "none", self._is_linked)
        self._has_right = self._each(lambda e: bool(e.right))
        # Links do not give a scope, so it is estimated in a group that has no judgements.
        judged_groups = self._groups[self._is_judged]
        self._is_estimated = self._is_linked & ~np.isin(self._groups, judged_groups)
        self._signals = np.array([example.description.signals for example in examples])
        if not (prior or self._has_right.any()):
            raise SetupError("no label names a sentence")

        # Most links are of comments about the story, so in a judged group they teach that ranker.
        self._for_passage = _where((self._scopes == "passage") | self._is_estimated)
        self._story_judged = _where((self._scopes == "story") & self._has_right)
        self._story_linked = _where(self._is_linked)
        self._passage = self._rankings([(n, examples[n].right) for n in self._for_passage])
        self._story = self._rankings(
            [(n, examples[n].right) for n in self._story_judged]
            + [(n, examples[n].links or ()) for n in self._story_linked]
        )

    def train(self, left_out: Collection[str] = ()) -> Weights:
        """From scratch, the examples' weights are fitted last, with all the others held still."""
        used = self._each(lambda example: set(example.articles).isdisjoint(left_out))
        if not (self._prior or (used & self._has_right).any()):
            raise SetupError("all the labels that name a sentence are on one article")
        weights = self._fit(used)
        if self._prior or self._without >= EXAMPLE_INPUTS:
            return weights
        arrays = weights.arrays(self._method, self._inputs)
        thresholds = Thresholds(weights.min_confidence, weights.min_passage_confidence)
        own = [self._examples[n] for n in _where(used)]
        if not (taught := list(episodes.simulate(own, arrays, thresholds))):
            return weights
        held = set(self._inputs.by_table()["pin"]).union(PassageRanking._fields) - EXAMPLE_INPUTS
        held |= self._without
        trainer = Trainer(taught, self._method, self._inputs, weights, held, self._recipe)
        return replace(trainer.train(), sole_match_first=weights.sole_match_first)

    def _fit(self, used: Mask) -> Weights:
        self.kept = set()
        arrays = self._prior_arrays._replace(confidence=self._fit_confidence(used))
        estimated = used & self._is_estimated
        is_passage = np.where(estimated, 0.5, self._scopes == "passage")
        arrays = self._fit_rankers(arrays, used, is_passage)
        if estimated.any():  # one round of expectation and maximisation
            for n, found in zip(_where(estimated), self._assess(arrays, estimated), strict=True):
                right = list(self._examples[n].right)
                passage = found.passage_chance * found.as_passage[right].sum()
                story = (1 - found.passage_chance) * found.as_story[right].sum()
                is_passage[n] = passage / max(passage + story, 1e-300)
            arrays = self._fit_rankers(arrays, used, is_passage)
        if "passage" not in self.kept:
            is_kept = self._recipe.sole_match_first and self._agrees_with_sole_matches(arrays, used)
            arrays = arrays._replace(sole_match_first=is_kept)
        arrays = arrays._replace(pin=self._fit_pin(arrays, used))

        tables = {
            table: {
                name: round(weight, _DIGITS)
                for name, weight in zip(names, getattr(arrays, table).tolist(), strict=True)
                if weight
            }
            for table, names in self._inputs.by_table().items()
        }
        rules = {"method": self._method, "sole_match_first": arrays.sole_match_first}
        return msgspec.convert(rules | self._thresholds(arrays, used)._asdict() | tables, Weights)

    def count_right(self, weights: Weights, articles: Collection[str]) -> tuple[int, int]:
        """Count these articles' comments that get a right sentence first, and all that have one."""
        chosen = self._has_right & self._each(lambda example: example.articles[0] in articles)
        found = self._assess(weights.arrays(self._method, self._inputs), chosen)
        hits = self._hits([each.chances.argmax() for each in found], chosen)
        return int(hits.sum()), len(hits)

    def _assess(self, arrays: WeightArrays, chosen: Mask) -> list[Assessment]:
        return [assess_compiled(self._examples[n].description, arrays) for n in _where(chosen)]

    def _fit_rankers(self, arrays: WeightArrays, used: Mask, is_passage: Floats) -> WeightArrays:
        """Fit the two rankers, and the scope model that mixes them."""
        estimated = self._is_estimated
        passage = self._balanced(used & ((self._scopes == "passage") | estimated)) * is_passage
        judged = self._balanced(used & (self._scopes == "story") & self._has_right)
        linked = self._balanced(used & self._is_linked) * np.where(estimated, 1 - is_passage, 1)
        story = np.append(judged[self._story_judged], linked[self._story_linked])
        self._last = arrays = arrays._replace(
            passage=self._fit_ranker("passage", self._passage, passage[self._for_passage]),
            story=self._fit_ranker("story", self._story, story),
        )

        chosen = used & (np.isin(self._scopes, ["passage", "story"]) | estimated)
        rankings = [found.passage_ranking for found in self._assess(arrays, chosen)]
        rows = np.hstack(
            [self._signals[chosen], np.reshape(rankings, (-1, len(PassageRanking._fields)))]
        )
        weights = self._balanced(chosen) * (1 + (self._recipe.passage_weight - 1) * is_passage)
        return arrays._replace(
            scope=self._logistic("scope", rows, is_passage[chosen], weights[chosen])
        )

    def _fit_ranker(self, table: str, rankings: Rankings | None, sample_weights: Floats) -> Floats:
        """The optimum is unique, so starting from the last one only saves steps."""
        prior, start = getattr(self._prior_arrays, table), getattr(self._last, table)
        is_few = self._prior and np.count_nonzero(sample_weights) < FEWEST_LABELS
        if rankings is None or is_few or not self._free[table].any():
            self.kept.add(table)
            return np.array(prior)
        return rankings.fit(sample_weights, prior, self._free[table], start, self._strength)

    def _agrees_with_sole_matches(self, arrays: WeightArrays, used: Mask) -> bool:
        """Tell if the passage ranker mostly puts a sole match first, so the rule can stay."""
        soles = np.array([sole_match(example.description.features) for example in self._examples])
        chosen = used & self._has_right & (soles != ABSENT)
        firsts = [found.as_passage.argmax() for found in self._assess(arrays, chosen)]
        return bool(2 * np.count_nonzero(soles[chosen] == firsts) >= len(firsts))

    def _fit_confidence(self, used: Mask) -> Floats:
        if not self._prior and self._is_about[used].all():
            raise SetupError(
                "training needs comments that are not about their article: label some as such, "
                "or give more articles in the same language"
            )
        is_certain = self._is_judged | self._is_about
        discounts = np.where(self._is_stray, STRAY_WEIGHT, UNLINKED_WEIGHT)
        sample_weights = self._balanced(used) * np.where(is_certain, 1, discounts)
        rows, targets = self._signals[used], self._is_about[used]
        return self._logistic("confidence", rows, targets, sample_weights[used])

    def _thresholds(self, arrays: WeightArrays, used: Mask) -> Thresholds:
        """Weights with a prior stay calibrated like it, so they keep its thresholds."""
        if self._prior:
            return Thresholds(self._prior.min_confidence, self._prior.min_passage_confidence)
        confidences = expit(self._signals[used & self._is_about] @ arrays.confidence)
        judged = used & self._is_judged
        found = self._assess(arrays, judged)
        chances = np.array([each.passage_confidence for each in found])
        hits = self._hits([each.pin_sentence for each in found], judged)
        excess = (hits - PIN_PRECISION) * self._balanced(judged)[judged]
        enough = (n / 100 for n in range(50, 100) if excess[chances >= n / 100].sum() >= 0)
        return Thresholds(
            round(float(np.quantile(confidences, 1 - RECALL)), _DIGITS), next(enough, 1)
        )

    def _fit_pin(self, arrays: WeightArrays, used: Mask) -> Floats:
        """Fit a score for good pins, and calibrate it to the chance that an editor accepts one.

        Links cannot tell a good pin from a bad one, so they serve only where there is nothing else.
        """
        chosen = used & self._is_judged
        if not chosen.any():
            if self._prior:
                self.kept.add("pin")
                return self._prior_arrays.pin
            chosen = used & ~self._is_stray
        found = self._assess(arrays, chosen)
        firsts = [
            self._examples[n].description.features[:, each.pin_sentence]
            for n, each in zip(_where(chosen), found, strict=True)
        ]
        rows = np.hstack([self._signals[chosen], firsts, [each.pin_inputs for each in found]])
        hits = self._hits([each.pin_sentence for each in found], chosen)
        discounts = np.where(self._each(lambda e: e.is_made_up), self._recipe.made_up_weight, 1)
        sample_weights = (self._balanced(chosen) * discounts)[chosen]
        if self._prior:
            return self._logistic("pin", rows, hits, sample_weights)
        weight = np.where(self._scopes[chosen] == "story", STORY_PIN_WEIGHT, 1)
        direction = self._logistic("pin", rows, hits * weight, sample_weights)
        odds = np.column_stack([np.ones(len(rows)), rows @ direction])
        shift, scale = fit_logistic(
            odds, hits, sample_weights, np.array([0, 1.0]), np.ones(2, bool)
        )
        weights: Floats = scale * direction
        weights[0] += shift
        return weights

    def _logistic(
        self, table: str, rows: Floats, targets: Floats | Mask, sample_weights: Floats
    ) -> Floats:
        prior: Floats = getattr(self._prior_arrays, table)
        wanted, free = targets.astype(float), self._free[table]
        if self._prior and _is_few_or_one_sided(rows @ prior, wanted):
            self.kept.add(table)
            return prior
        return fit_logistic(rows, wanted, sample_weights, prior, free, self._strength)

    def _hits(self, sentences: Sequence[object], chosen: Mask) -> Floats:
        examples = (self._examples[n] for n in _where(chosen))
        return np.array([s in e.right for s, e in zip(sentences, examples, strict=True)], float)

    def _balanced(self, chosen: Mask) -> Floats:
        """Return sample weights with a mean of 1. A group counts as the root of its size."""
        sizes = Counter(self._groups[chosen].tolist())
        weights = (
            np.array([sizes.get(group, 1) ** -0.5 for group in self._groups.tolist()]) * chosen
        )
        balanced: Floats = weights * chosen.sum() / max(weights.sum(), 1e-12)
        return balanced

    def _rankings(self, targets: Sequence[tuple[int, Collection[int]]]) -> Rankings | None:
        features = [self._examples[n].description.features for n, _ in targets]
        return Rankings(features, [sorted(right) for _, right in targets]) if targets else None

    def _each(self, test: Callable[[TrainingExample], bool]) -> Mask:
        return np.array([test(example) for example in self._examples], bool)


def _is_few_or_one_sided(odds: Floats, targets: Floats) -> bool:
    positives, negatives = odds[targets > 0.5], np.sort(odds[targets <= 0.5])
    if min(len(positives), len(negatives)) < FEWEST_LABELS:
        return True
    return bool(negatives.searchsorted(positives).mean() < LEAST_AUC * len(negatives))


def _where(mask: Mask) -> list[int]:
    positions: list[int] = np.flatnonzero(mask).tolist()
    return positions
