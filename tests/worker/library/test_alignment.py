"""`align`, `fit` and `explain`, against the command and against the ranker."""

import math
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from selectolax.lexbor import LexborHTMLParser

import models
import newsalign
from models.ranking.explanation import score_shares
from models.ranking.features import Features, Signals
from models.ranking.ranker import Description, WeightArrays
from producers import sample
from tests.commands import last_results, read_lines, write_lines

SAMPLE = Path(sample.__file__).parent
SENTENCES = ["Bus fares rise in May.", "The central library closes for good.", "Rain is due."]
SHARED = "comment_id article_id text status scope confidence passage_confidence via model"


def records(folder):
    return [read_lines((folder / f"{n}.jsonl").read_text()) for n in ("articles", "comments")]


def assert_agree(results, published):
    published = {id: record for id, record in published.items() if record}
    assert {result.comment_id for result in results} == published.keys()
    for result in map(asdict, results):
        record = published[result["comment_id"]]
        assert [result[n] for n in SHARED.split()] == [record[n] for n in SHARED.split()]
        for name in ("topics", "sentences"):
            ours, theirs = ([(m["id"], m["score"]) for m in r[name]] for r in (result, record))
            assert ours == theirs


@pytest.fixture(scope="module")
def discussion():
    articles, comments = records(SAMPLE)
    return articles[0], [c for c in comments if c["article_id"] == articles[0]["id"]]


@pytest.mark.parametrize(
    ("arguments", "flags"),
    [
        ({}, []),
        ({"hindsight": True}, ["--hindsight"]),
        ({"min_confidence": 0.9}, ["--min-confidence", 0.9]),
        ({"min_passage_confidence": 0.9}, ["--min-passage-confidence", 0.9]),
        ({"method": "paper"}, ["--method", "paper"]),
    ],
)
def test_align_agrees_with_the_command(tmp_path, arguments, flags):
    articles, comments = records(SAMPLE)
    comments += [
        comments[0] | {"text": "Edited.", "updated_at": "2099-01-01T00:00:00Z"},
        {"id": comments[1]["id"], "deleted": True},
        {"id": "lost", "article_id": "unknown", "text": "Hello"},
    ]
    file = write_lines(tmp_path / "comments.jsonl", comments)
    published = last_results(SAMPLE / "articles.jsonl", file, *flags)
    assert_agree(newsalign.align(articles, comments, **arguments), published)


def test_align_agrees_with_the_command_through_the_refits_of_real_news(data):
    published = last_results(data / "news/articles.jsonl", data / "news/comments.jsonl")
    assert_agree(newsalign.align(*records(data / "news")), published)


def test_a_model_answers_as_hindsight_does_and_never_changes(discussion):
    article, comments = discussion
    model = newsalign.fit(article, comments=comments)
    expected = newsalign.align(article, comments, hindsight=True)
    assert model.align(comments) == expected != newsalign.fit(article).align(comments)
    model.align([f"{comment['text']} {n}" for comment in comments for n in range(4)])
    assert model.align(comments) == expected
    for result in expected:
        for match in result.sentences:
            assert model.sentences[match.id].text == match.text
            assert match.id in model.topics[match.topic].sentence_ids
        assert all(model.topics[match.id].label == match.label for match in result.topics)


def test_a_data_frames_gaps_times_and_arrays_are_read():
    table = pd.DataFrame(
        {
            "id": [1, 2],
            "article_id": 5,
            "parent_id": [None, 1],
            "created_at": pd.to_datetime(["2025-03-14", None]),
            "text": ["The central library closes?", "Agreed."],
        }
    )
    first, reply = newsalign.align(np.array(SENTENCES), table.to_dict("records"))
    assert (first.article_id, reply.via, reply.sentence) == ("5", "reply", SENTENCES[1])
    assert newsalign.align(tuple(SENTENCES), table["text"])[0].sentence == SENTENCES[1]


@pytest.mark.parametrize("method", ["default", "paper"])
def test_the_shares_add_up_to_the_published_score(discussion, method):
    article, comments = discussion
    model = newsalign.fit(article, comments, method=method, min_confidence=0)
    texts = [result.text for result in model.align(comments) if result.sentences]
    names = set()
    for text in [*texts, f"> {model.sentences[3].text}\nNo."]:
        explanation = model.explain(text)
        assert explanation.sentence == explanation.result.sentences[0]
        total = sum(feature.share for feature in explanation.features)
        assert total == pytest.approx(explanation.sentence.score, abs=6e-5)
        names |= {feature.name for feature in explanation.features}
    assert names >= ({"quote", *Features._fields} if method == "default" else {"cosine"})


def test_each_ranker_gives_its_features_their_part_of_the_mixture():
    names, signals = Features._fields, np.ones(len(Signals._fields))
    pairs, depth, bm25 = map(names.index, ("pairs", "depth", "bm25"))
    features = np.zeros((len(names), 3))
    features[pairs], features[depth], features[bm25] = [3, 0, 1], [2, 1, 0], [0, 0, 1]
    passage, story = np.eye(len(names))[[pairs, depth]]
    scope = np.zeros(len(signals) + 2)
    scope[0] = math.log(4)  # four to one for the passage ranker
    pin = -9 * np.eye(100)[0]  # The rankers are mixed only if a pin is unlikely.
    weights = WeightArrays(2 * passage, -story, 0 * signals, scope, pin)
    description = Description(features, signals, np.empty(0, np.int32))

    shares = score_shares(description, weights, names, 2)
    by_passage, by_story = softmax([6, 0, 2]), softmax([-2, -1, 0])
    mixed = 0.8 * by_passage + 0.2 * by_story
    raised = 1.01 * mixed[0] / (1.01 * mixed[0] + mixed[:2].sum())
    assert {name: share for name, share in shares.items() if share} == pytest.approx(
        {
            "even_chance": 1 / 3,
            "pairs": 0.8 * (by_passage[2] - 1 / 3),
            "depth": 0.2 * (by_story[2] - 1 / 3),
            "sole_match": raised - mixed[2],
        }
    )


def test_the_words_that_matched_are_the_comments_own():
    model = newsalign.fit(SENTENCES, min_confidence=1)
    explanation = model.explain("The Libraries are closing, and the pool too")
    assert (explanation.result.status, explanation.sentence.id) == ("off_topic", 1)
    assert explanation.words == ("libraries", "closing")
    assert newsalign.fit("公交票价上涨。图书馆关闭。").explain("票价太贵了").words == ("票价",)


def test_a_notebook_shows_markup_in_an_article_as_text():
    sentences = ["Fares <script>alert(1)</script> rise.", "It costs $5 & $6."]
    model = newsalign.fit({"title": "1 &lt;i&gt; 2", "sentences": sentences, "language": "en"})
    page = LexborHTMLParser(model._repr_html_())
    assert not page.css("script, i")
    assert all(text in page.text() for text in [*sentences, model.title, model.topics[0].label])


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"comments": "Fares?"}, TypeError, "`comments` must be a list, not str"),
        ({"comments": None}, TypeError, "`comments` must be a list"),
        ({"comments": {"text": "Fares?"}}, TypeError, "`comments` must be a list, not dict"),
        ({"comments": ["Fares?", math.nan]}, TypeError, r"`comments\[1\]` must be a string"),
        ({"comments": pd.DataFrame({"text": ["a"]})}, TypeError, "`comments` .* not a table"),
        ({"article": 5}, TypeError, "`articles?` must be"),
        ({"article": ["Fares.", None]}, TypeError, r"`articles?\[1\]` must be a string"),
        ({"article": []}, ValueError, "article has no text"),
        ({"language": 5}, TypeError, "`language`"),
        ({"method": "best"}, ValueError, "`method` must be one of default"),
        ({"min_confidence": 50}, ValueError, "`min_confidence` must be a number from 0 to 1"),
        ({"min_confidence": "0.5"}, TypeError, "`min_confidence`"),
    ],
)
@pytest.mark.parametrize("function", [newsalign.align, newsalign.fit, models.align])
def test_a_wrong_argument_is_named(function, arguments, error, message):
    arguments = {"article": SENTENCES, "comments": []} | arguments
    with pytest.raises(error, match=message):
        function(arguments.pop("article"), **arguments)


def test_wrong_records_weights_and_comments_are_named():
    model, two = newsalign.fit(SENTENCES), [{"id": n, "text": "Fares rise."} for n in "ab"]
    calls = {
        "`comments`, item 0: `article_id` is missing": lambda: newsalign.align(two, ["Fares?"]),
        "`comments`, item 1: `text` is missing": lambda: model.align(["Fares?", {"body": "No"}]),
        "`comments`, item 1: `id` is missing": lambda: model.align([{"id": 1, "text": ""}, "No"]),
        "its `article_id` is 'b'": lambda: model.align([{"article_id": "b", "text": "No"}]),
        "`article` must be one article": lambda: newsalign.fit(two),
        "`language` must be a tag": lambda: newsalign.fit(SENTENCES, language="English"),
        "`hindsight` must be True or False": lambda: newsalign.align(two, [], hindsight="no"),
        "`weights`: there is no file": lambda: newsalign.fit(SENTENCES, weights="none.json"),
        "`weights`: .* is not a file from": lambda: newsalign.fit(SENTENCES, weights=__file__),
        "`comment` must be a string": lambda: model.explain(["Fares?"]),
        "`comment` has no words": lambda: model.explain("…"),
    }
    for message, call in calls.items():
        with pytest.raises((TypeError, ValueError, FileNotFoundError), match=message):
            call()
