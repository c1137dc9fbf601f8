"""Training, on examples that are drawn from known weights."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit, log_softmax, logsumexp, softmax

from models.judgements import Judgement
from models.measures import calibration_error
from models.methods.default import Default
from models.ranking.examples import NAMES
from models.ranking.ranker import Description, assess_compiled
from models.ranking.regression import PRIOR_STRENGTH, Rankings
from models.ranking.training import Trainer
from models.ranking.training_data import Peers, Recipe, TrainingExample

INPUTS = Default.inputs
OPENING, POPULARITY = map(INPUTS.features.index, ("opening", "popularity"))
SALIENCE, COIN = map(INPUTS.signals.index, ("salience", "coin"))


def planted(size, article="a", strength=2):
    """`salience` makes a comment on topic and `coin` about a passage. Each kind has its feature."""
    rng = np.random.default_rng(size)
    for _ in range(size):
        features, signals = np.zeros((len(INPUTS.features), 6)), np.eye(len(INPUTS.signals))[0]
        features[[OPENING, POPULARITY]] = rng.normal(size=(2, 6))
        signals[[SALIENCE, COIN]] = rng.normal(size=2)
        judgement = Judgement("none", [])
        if rng.random() < expit(1 + 2 * signals[SALIENCE]):
            is_passage = rng.random() < expit(3 * signals[COIN])
            chances = softmax(strength * features[OPENING if is_passage else POPULARITY])
            right = [rng.choice(6, p=chances)]
            judgement = Judgement("passage" if is_passage else "story", right)
        description = Description(features, signals, np.empty(0, np.int32))
        yield TrainingExample("g", (article,), description, None, judgement)


def train(examples, left_out=(), **options):
    return Trainer(list(examples), "default", INPUTS, **options).train(left_out)


@pytest.fixture(scope="module")
def weights():
    return train(planted(5000))


def test_training_recovers_planted_weights(weights):
    assert weights.passage == pytest.approx({"opening": 2}, abs=0.2)
    assert weights.story == pytest.approx({"opening": 0, "popularity": 2}, abs=0.2)
    assert weights.scope["coin"] == pytest.approx(3, abs=0.3)
    assert weights.confidence == pytest.approx({"intercept": 1, "salience": 2, "coin": 0}, abs=0.2)


def test_a_recipe_weighs_passages_and_invented_comments():
    plain, eager = (train(planted(1000), recipe=Recipe(passage_weight=w)) for w in (1, 2))
    assert eager.scope["intercept"] - plain.scope["intercept"] == pytest.approx(np.log(2), abs=0.3)

    def mean_confidence(made_up_weight):
        """The invented comments are all on their best sentence, which real ones are not."""
        invented = [
            replace(e, judgement=Judgement("passage", [best]), is_made_up=True)
            for e in planted(999)
            for best in [e.description.features[OPENING].argmax()]
        ]
        trained = train([*planted(1000), *invented], recipe=Recipe(made_up_weight=made_up_weight))
        arrays = trained.arrays("default", INPUTS)
        return np.mean([assess_compiled(e.description, arrays)[2] for e in planted(200)])

    assert mean_confidence(0.3) < mean_confidence(1) - 0.05


def test_passage_confidence_is_calibrated_on_new_comments(weights):
    arrays, examples = weights.arrays("default", INPUTS), list(planted(4000))
    found = [assess_compiled(example.description, arrays) for example in examples]
    pairs = [(f, e) for f, e in zip(found, examples, strict=True) if f.passage_confidence]
    found, examples = zip(*pairs, strict=True)
    chances = np.array([each.passage_confidence for each in found])
    hits = np.array([f.pin_sentence in e.right for f, e in zip(found, examples, strict=True)])
    assert calibration_error(chances[hits], chances[~hits]) < 0.04
    # Only about 140 comments are pinned, so the share has a standard error of 0.04.
    assert hits[chances >= weights.min_passage_confidence].mean() == pytest.approx(0.7, abs=0.1)


def test_few_labels_leave_the_prior_and_many_overrule_it(weights):
    few, some, many = (train(planted(n, strength=-2), prior=weights) for n in (20, 150, 6000))
    assert few == weights
    assert many.passage["opening"] == pytest.approx(-2, abs=0.5)
    assert many.passage["opening"] < some.passage["opening"] < weights.passage["opening"]


def test_corrections_of_mistakes_leave_the_confidences_as_they_are(weights):
    arrays = weights.arrays("default", INPUTS)

    def is_mistake(example):
        is_aligned = assess_compiled(example.description, arrays).confidence > 0.5
        return is_aligned == (example.judgement.scope == "none")

    trainer = Trainer([*filter(is_mistake, planted(3000))], "default", INPUTS, weights)
    assert trainer.train().confidence == weights.confidence
    assert "confidence" in trainer.kept


def test_the_examples_weights_are_learnt_where_readers_crowd():
    def article(number, is_crowded):
        peers = Peers(np.eye(60), np.zeros(6, np.int32))
        for example in islice(planted(60 + number, str(number)), 60):
            if is_crowded and example.judgement.scope == "passage":
                example = replace(example, judgement=Judgement("passage", [number % 6]))
            yield replace(example, peers=peers)

    crowded, even = ([e for n in range(12) for e in article(n, how)] for how in (True, False))
    gains = [
        weights.passage["example_support"] + weights.passage["example_count"]
        for weights in map(train, (crowded, even))
    ]
    assert gains[0] > 2 > 0.5 > abs(gains[1])
    without, whole = train(crowded, without=NAMES), train(crowded)
    for table in INPUTS.by_table():  # Results with no examples are the same.
        assert {n: w for n, w in getattr(whole, table).items() if n not in NAMES} == getattr(
            without, table
        )


def test_an_article_that_is_left_out_has_no_say():
    ours, theirs = list(planted(300)), list(planted(400, "b", strength=-3))
    strays = [TrainingExample("g", ("a", "b"), example.description) for example in theirs]
    alone, without = train(ours), train(ours + theirs + strays, {"b"})
    for table in INPUTS.by_table():
        assert getattr(without, table) == pytest.approx(getattr(alone, table), abs=0.02)


def test_an_ablated_input_gets_no_weight():
    ablated = train(planted(300), without=INPUTS.parts["DCTM"])
    assert "salience" in ablated.scope
    assert "coin" not in ablated.scope | ablated.confidence | ablated.pin


def test_a_ranker_minimises_its_stated_loss():
    rng, right = np.random.default_rng(0), [[0, 1], [0], [1, 2, 4]] * 20
    features = [rng.normal(size=(2, 5)) + np.eye(2, 5) for _ in right]
    prior, variance = np.array([1.0, -1]), np.hstack(features).var(axis=1)

    def loss(weights):
        logs = [log_softmax(weights @ f)[own] for f, own in zip(features, right, strict=True)]
        fit = sum(logsumexp(log) + log.mean() for log in logs) / 2
        return PRIOR_STRENGTH * variance @ (weights - prior) ** 2 / 2 - fit

    found = Rankings(features, right).fit(np.ones(60), prior, np.ones(2, bool), prior)
    assert abs(approx_fprime(found, loss)).max() < 0.1 < abs(approx_fprime(prior, loss)).max()
