"""What every method must do."""

from dataclasses import replace

import numpy as np
import pytest

import models
from models.interface import NO_TOPIC, ArticleText
from models.methods import METHODS, load_method
from models.text.tokenizer import tokenizer_for
from models.text.tokens import key_of
from models.text.vocabulary import Corpus
from models.topics.assignment import topic_count
from models.topics.topic_model import TopicModel, features, score_topics

SENTENCES = [
    "Bus fares rise in May.",
    "A bus ticket will cost more, and bus passes too.",
    "Fares on the night bus double.",
    "The library closes in June.",
    "Library books go to another library.",
    "Librarians will lend books until the library closes.",
]
ARTICLE = ArticleText("a", "en", "", SENTENCES, [0, 0, 0, 1, 1, 1])


@pytest.fixture(params=METHODS, scope="module")
def method(request):
    return load_method(request.param)


def test_a_comment_finds_its_sentence_and_topic(method):
    match = method.load(ARTICLE, method.fit(ARTICLE, [])).match("Doubling night bus fares is cruel")
    assert match.sentences[0][0] == 2
    assert match.topics[0][0] == 0
    assert match.confidence >= method.thresholds.min_confidence


def test_a_stray_is_below_the_bar_but_has_an_answer(method):
    match = method.load(ARTICLE, method.fit(ARTICLE, [])).match("Cheap designer watches, wholesale")
    assert 0 <= match.confidence < method.thresholds.min_confidence
    assert 1 <= len(match.topics) <= 3
    assert ARTICLE.topics[match.sentences[0][0]] in dict(match.topics)


def test_comments_teach_words_that_the_article_lacks(method):
    comments = [f"Library books and novels, chapter {n}" for n in range(20)]
    comments += [f"Bus fares and commuters, route {n}" for n in range(20)]
    model = method.load(ARTICLE, method.fit(ARTICLE, comments))
    buses, books = (
        dict(model.match(text).topics) for text in ("commuters route", "novels chapter")
    )
    assert buses.get(1, 0) < books[1]
    assert books.get(0, 0) < buses[0]


def test_a_model_keeps_no_word_that_few_comments_used(method):
    comments = ["bus zebra yak", "fares zebra yak", "library zebra", *["bus emu"] * 5]
    words = set(method.fit(ARTICLE, comments)["words"])
    assert {key_of("zebra"), key_of("librarian")} <= words
    assert {key_of("yak"), key_of("emu")}.isdisjoint(words)


def test_a_fit_repeats_exactly(method):
    comments = [f"{SENTENCES[n % 6]} word{n % 5}" for n in range(30)]
    first, second = (method.fit(ARTICLE, comments) for _ in range(2))
    assert all(np.array_equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize(
    "sentences", [["The bridge is closed."], ["It is.", "So it is."] * 4, ["?"]]
)
def test_next_to_no_article_has_one_topic(method, sentences):
    article = ArticleText("a", "en", "", sentences, [NO_TOPIC] * len(sentences))
    article = replace(article, topics=method.divide(article))
    assert set(article.topics) == {0}
    model = method.load(article, method.fit(article, ["bridge", "the", "bridge bridge"] * 6))
    assert model.match("Which bridge?").topics[0][0] == 0


def test_dividing_keeps_the_topics_that_sentences_have(method):
    article = replace(ARTICLE, topics=[1, 1, NO_TOPIC, 0, 0, NO_TOPIC])
    assert method.divide(article) == [1, 1, 1, 0, 0, 0]


def test_a_short_article_has_fewer_topics():
    assert [topic_count([NO_TOPIC] * n, 5) for n in (1, 3, 4, 12, 13, 500)] == [1, 1, 2, 4, 5, 5]


def test_reading_a_comment_agrees_with_the_training_features():
    texts, comment = tokenizer_for("en").texts, "Buses, books and buses in June"
    model = TopicModel.load(load_method("paper").fit(ARTICLE, SENTENCES * 2))
    reading = score_topics(tokenizer_for("en").rows(comment), model)
    words = Corpus.known(texts([comment]), model.vocabulary)
    row = features(words, model.idf, reading.theta[None]).for_scipy().toarray()[0]
    assert reading.margins == pytest.approx(np.append(row, 1) @ model.weights)
    assert reading.affinities == pytest.approx(model.sentence_theta @ reading.theta)


def test_position_does_not_overrule_a_plain_match():
    (result,) = models.align("Bus fares rise in May. The library closes.", ["Save the library"])
    assert result.sentences[0] == "The library closes."


def test_the_python_call():
    results = models.align(
        " ".join(SENTENCES), ["<p>Night bus fares double!</p>", "😡", "Buy cheap watches"]
    )
    assert results[0].sentences[0] == SENTENCES[2]
    assert "bus" in results[0].topics[0]
    assert [result.topics for result in results[1:]] == [(), ()]
    with pytest.raises(ValueError, match="no text"):
        models.align("<p></p>", [])
