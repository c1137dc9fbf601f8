"""What a model makes of an article's examples."""

import numpy as np
import pytest
from sklearn.svm import SVC

from models.interface import ArticleText, Example
from models.methods import load_method
from models.placement import place
from models.ranking.examples import NAMES
from models.text.tokenizer import tokenizer_for
from models.topics.positives import TextVectors, train_further

SENTENCES = [
    "The council voted on its budget last night.",
    "Night bus fares double in May.",
    "Pensioners keep their free passes.",
    "The library closes in June.",
    "Its books go to a depot two miles away.",
    "The swimming pool gets a new roof.",
    "Lessons stop while the builders are in.",
]
ARTICLE = ArticleText("a", "en", "Council cuts", SENTENCES, [0, 0, 0, 1, 1, 2, 2])
FARES, LIBRARY, ROOF = 1, 3, 5
NURSES = [
    Example("Nurses on late shifts will have to take taxis home.", "passage", FARES),
    Example("How do nurses get home after a late shift now?", "passage", FARES),
]
LIKE_THEM = "So nurses will pay for taxis after late shifts."


@pytest.fixture(scope="module")
def method():
    return load_method()


@pytest.fixture(scope="module")
def model(method):
    return method.load(ARTICLE, method.fit(ARTICLE, []))


def pin(method, model, comment):
    _, scope, match = place(model, comment, None, method.thresholds)
    return match.sentences[0][0] if scope == "passage" else None


def test_a_comment_follows_examples_that_are_worded_like_it(method, model):
    before = model.match(LIKE_THEM)
    assert pin(method, model, LIKE_THEM) is None
    assert pin(method, model.learn(NURSES), LIKE_THEM) == FARES
    assert model.match(LIKE_THEM) == model.learn(NURSES).learn([]).match(LIKE_THEM) == before


@pytest.mark.parametrize("scope", ["story", "none"])
def test_examples_on_no_passage_take_like_comments_off_theirs(method, model, scope):
    texts = [f"Builders are in every trade a {word}." for word in ("joke", "farce", "scandal")]
    taught = model.learn([Example(text, scope, None) for text in texts[1:]])
    before, after = model.match(texts[0]), taught.match(texts[0])
    assert (pin(method, model, texts[0]), pin(method, taught, texts[0])) == (6, None)
    assert (after.confidence > before.confidence) == (scope == "story")


def test_one_wrong_example_moves_only_comments_worded_like_it(method, model):
    taught = model.learn([Example("Closing the library in June is vandalism.", "passage", ROOF)])
    others = [
        "Where will children study once the library closes?", "A depot is no place for books.",
        "Doubling night fares is robbery.", "Good for the pensioners and their passes.",
        "Vote them all out.", "What a miserable town this has become.",
    ]  # fmt: skip
    assert [pin(method, taught, c) for c in others] == [pin(method, model, c) for c in others]
    assert pin(method, taught, others[0]) == LIBRARY


def test_the_examples_inputs_are_zero_without_examples(method, model):
    def inputs(description):
        features = dict(zip(method.inputs.features, description.features, strict=True))
        both = features | dict(zip(method.inputs.signals, description.signals, strict=True))
        return {name for name in NAMES if np.any(both[name])}

    others = [Example(LIKE_THEM, scope, None) for scope in ("story", "none")]
    assert inputs(model.describe(LIKE_THEM)) == set()
    assert inputs(model.learn(NURSES + others).describe(LIKE_THEM)) == NAMES


def test_the_papers_classifiers_take_examples_as_positives():
    paper = load_method("paper")
    model = paper.load(ARTICLE, paper.fit(ARTICLE, []))
    for sentence in (FARES, ROOF):
        taught = model.learn([example._replace(sentence=sentence) for example in NURSES])
        assert taught.match(LIKE_THEM).topics[0][0] == ARTICLE.topics[sentence]


def test_cosines_go_by_shared_words():
    rows = tokenizer_for("en").rows
    vectors = TextVectors([rows(text) for text in ("Taxis for nurses", "Leaking roofs", "It is.")])
    assert vectors.gram() == pytest.approx(np.diag([1, 1, 0]))
    assert vectors.cosines(rows("Nurses in taxis")) == pytest.approx([1, 0, 0])
    assert vectors.cosines(rows("It is.")).tolist() == [0, 0, 0]


def test_further_training_from_nothing_is_an_svm():
    points = np.random.default_rng(0).normal(size=(6, 40))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    # Each point has its mirror image in the other class, so scikit-learn's intercept is 0.
    points, topics = np.vstack([points, -points]), np.repeat([0, 1], 6)
    gram = points @ points.T
    coefficients = train_further(gram, np.zeros((12, 2)), topics, np.ones(12, bool))
    theirs = SVC(kernel="linear").fit(points, topics).coef_[0]
    assert points.T @ coefficients[:, 1] == pytest.approx(theirs, abs=0.02)
