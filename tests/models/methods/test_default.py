"""The default method: its scores against plain arithmetic, its topics, quotes and replies."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace as replace_fields
from scipy.special import expit, softmax
from scipy.stats import entropy

from models.interface import (
    MAX_TOPICS,
    NO_TOPIC,
    ArticleText,
    Match,
    Options,
    SetupError,
    Thresholds,
)
from models.methods import load_method
from models.placement import place
from models.ranking.ranker import PASSAGE_ORDER
from models.text.hash_table import ABSENT, HashTable
from models.text.index import K1, B, build_index, overlap
from models.text.markup.plain import plain_text
from models.text.tokenizer import tokenizer_for

SENTENCES = [
    "The council voted on its budget last night.",
    "Fares rise in May.",
    "A single bus ticket will cost forty pence more than it does today, the operator said.",
    "Night bus fares double.",
    "The library closes in June.",
    "Its books go to the central library, two miles away.",
    "Library staff have been offered other jobs.",
    "The swimming pool gets a new roof.",
    "Swimmers had complained of leaks at the pool.",
]
ARTICLE = ArticleText("a", "en", "Council cuts", SENTENCES, [0, 0, 0, 0, 1, 1, 1, 2, 2])
FARES, LIBRARY, POOL = range(3)
PARENT = Match(0.8, [(POOL, 0.9)], [(7, 0.6)], "text", 0.9)


@pytest.fixture(scope="module")
def method():
    return load_method("default")


@pytest.fixture(scope="module")
def model(method):
    return method.load(ARTICLE, method.fit(ARTICLE, []))


def test_bm25_and_cosine_are_the_textbook_ones():
    texts = ["bus fare bus", "tram fare", "library book shelf book", "pool"]
    sentences, query = [Counter(text.split()) for text in texts], ["bus", "fare", "book"]
    df = Counter(word for sentence in sentences for word in sentence)
    idf = {word: math.log(1 + (4 - n + 0.5) / (n + 0.5)) for word, n in df.items()}
    damping = [K1 * (1 - B + B * sentence.total() / 2.5) for sentence in sentences]
    bm25 = [
        sum(idf[word] * s[word] * (K1 + 1) / (s[word] + d) for word in query)
        for s, d in zip(sentences, damping, strict=True)
    ]
    vectors = [{word: idf[word] * (1 + math.log(n)) for word, n in s.items()} for s in sentences]
    cosines = [
        sum(idf[word] * vector.get(word, 0) for word in query)
        / math.hypot(*vector.values())
        / math.hypot(*map(idf.get, query))
        for vector in vectors
    ]
    reader = tokenizer_for("en")
    shared = overlap(reader.rows("The bus, fares and books"), build_index(reader.texts(texts)))
    assert shared.bm25 == pytest.approx(bm25)
    assert shared.cosine == pytest.approx(cosines)


@given(st.sets(st.integers(0, 200), max_size=40))
def test_a_table_finds_its_keys_and_no_others(keys):
    keys = [64 * key for key in keys]  # which collide
    found = HashTable.of(np.array(keys, np.int64)).find_all(64 * np.arange(201)).tolist()
    assert found == [keys.index(64 * n) if 64 * n in keys else ABSENT for n in range(201)]


@pytest.mark.parametrize(
    ("comment", "may_be_pinned"),
    [("Who takes the books to the central library?", True), ("What a miserable town.", False)],
)
def test_the_story_ranker_is_mixed_in_only_far_from_a_pin(method, model, comment, may_be_pinned):
    description, match, weights = model.describe(comment), model.match(comment), method.weights
    assert (match.passage_confidence >= PASSAGE_ORDER) == may_be_pinned
    features = dict(zip(method.inputs.features, description.features, strict=True))
    signals = dict(zip(method.inputs.signals, description.signals, strict=True))

    def weighed(table, values):
        return sum(weight * values[name] for name, weight in table.items())

    passage, story = (
        softmax(weighed(table, features)) for table in (weights.passage, weights.story)
    )
    sureness = {"passage_peak": math.log(passage.max()), "passage_entropy": entropy(passage)}
    share = 1 if may_be_pinned else expit(weighed(weights.scope, signals | sureness))
    chances = share * passage + (1 - share) * story
    best = np.argsort(-chances)[:3]
    assert np.array(match.sentences) == pytest.approx(np.column_stack([best, chances[best]]))
    for topic, chance in match.topics:
        assert chance == pytest.approx(np.bincount(ARTICLE.topics, chances)[topic])
    assert match.confidence == pytest.approx(expit(weighed(weights.confidence, signals)))


def test_the_story_ranker_has_no_say_in_a_pin(method, model):
    other = method.with_weights(replace_fields(method.weights, story={"depth": -50.0}))
    other = other.load(ARTICLE, other.fit(ARTICLE, []))
    assert other.match("That pool has leaked for years") == model.match(
        "That pool has leaked for years"
    )
    for comment in ("Swimmers, eh.", "Staff grumble, gripe and whinge.", "What a miserable town."):
        own, led = (place(each, comment, None, Thresholds(0, 0)) for each in (model, other))
        if own.scope == led.scope == "passage":
            assert own.match.sentences[0][0] == led.match.sentences[0][0]


def test_position_and_popularity_weigh_only_for_comments_about_the_story(method):
    assert {"position", "popularity"} <= method.inputs.story_only <= method.weights.story.keys()
    assert method.inputs.story_only.isdisjoint(method.weights.passage)


NOUNS = "ferry harbour orchard violin glacier bakery tunnel sparrow lantern meadow".split()  # noqa: SIM905


@given(st.integers(1, 400), st.integers(0, 399), st.integers(0, 30), st.booleans())
def test_a_word_that_only_one_sentence_has_puts_it_first(
    method, size, position, padding, is_crowded
):
    sentences = [f"The {NOUNS[n % 10]} by the {NOUNS[n * n % 7]} reopened." for n in range(size)]
    sentences[position % size] = "Time ran out."
    article = ArticleText("a", "en", "", sentences, [NO_TOPIC] * size)
    article = replace(article, topics=method.divide(article))
    crowd = [f"{sentences[0]} Hooray{n}" for n in range(40 * is_crowded)]
    comment = " ".join([*(f"grumble{n}" for n in range(padding)), "about the time"])
    match = method.load(article, method.fit(article, crowd)).match(comment)
    assert match.sentences[0][0] == position % size


@pytest.mark.parametrize(
    ("comment", "scope"),
    [
        ("Forty pence more for a single ticket is robbery", "passage"),
        ("Leaks at that pool have gone on for years", "passage"),
        ("> Night bus fares double.\nWhy?", "passage"),
        ("Thanks to the new roof, swimmers stay dry", "passage"),
        ("Children grow up in that library and it closes in June", "passage"),
        ("Doubling night bus fares will spell disaster for nurses", "passage"),
        ("Books will get lost on the way to the central library", "passage"),
        ("Forty pence more means the end of a cheap bus ticket", "passage"),
        ("Cuts, cuts and more cuts. This town deserves better.", "story"),
        ("Buy watches at www.example.com", None),
    ],
)
def test_scope(method, model, comment, scope):
    assert place(model, comment, None, method.thresholds).scope == scope


@pytest.mark.parametrize(
    "comment",
    [
        "Thanks for the piece on night bus fares!",
        "Great article about the swimming pool's new roof.",
        "You are an idiot who has never paid a night bus fare.",
        "Buy cheap night bus tickets, lowest fares guaranteed",
        "Swimming pool roof leaks? Discount repairs at https://roofs.example/pool",
    ],
)
def test_thanks_spam_and_quarrels_are_not_pinned(method, model, comment):
    assert place(model, comment, None, method.thresholds).scope != "passage"
    assert place(model, comment, PARENT, method.thresholds).scope != "passage"


def test_cues_in_another_language(method):
    article = ArticleText(
        "a", "zh", "", ["地铁票价明年五月上涨两元。", "市立图书馆将在六月关闭。"], [0, 1]
    )
    model = method.load(article, method.fit(article, []))
    comments = ["图书馆六月关闭太可惜", "谢谢报道图书馆六月关闭", "你这个白痴，图书馆六月关闭"]
    plain, *cued = (model.match(comment).passage_confidence for comment in comments)
    assert max(cued) < plain


def test_furniture_is_never_pinned(method):
    article = replace(
        ARTICLE, sentences=[*SENTENCES, "Photo: Harbury Gazette"], topics=[*ARTICLE.topics, 2]
    )
    match = method.load(article, method.fit(article, [])).match("> Photo: Harbury Gazette\nBlurry")
    assert (match.sentences[0][0], match.passage_confidence) == (9, 0)


def test_a_topic_is_named_only_if_the_comment_addresses_it(model):
    assert [topic for topic, _ in model.match("That pool has leaked for years").topics] == [POOL]


@given(st.lists(st.sampled_from([*SENTENCES, *" ".join(SENTENCES).split(), "\n", "> ", "emu"])))
def test_any_comment_gets_one_to_three_of_each_best_first(model, parts):
    match = model.match(" ".join(parts))
    for named in (match.topics, match.sentences):
        assert 1 <= len(dict(named)) == len(named) <= 3
        scores = [score for _, score in named]
        assert scores == sorted(scores, reverse=True)
        assert 0 < sum(scores) < 1.000001
    assert ARTICLE.topics[match.sentences[0][0]] in dict(match.topics)


@pytest.mark.parametrize(
    "chatter", ["First!", "So it is.", "Buy watches at www.example.com", "lol"]
)
def test_a_comment_with_nothing_in_common_is_probably_off_topic(model, chatter):
    assert model.match(chatter).confidence < 0.5 < model.match("Fares!").confidence


def test_a_vague_comment_goes_where_earlier_ones_went(method, model):
    crowd = [f"Swimmers hate leaks at the pool, lane {n}" for n in range(60)]
    later = method.load(ARTICLE, method.fit(ARTICLE, crowd))
    assert [each.match("Disgraceful.").sentences[0][0] for each in (model, later)] == [0, 8]


@pytest.mark.parametrize(
    "source",
    [
        "> Fares rise in May.\nAnd the library closure?",
        "<blockquote>Fares rise in May.</blockquote><p>And the library closure?</p>",
        "And the library closure?\n\n>fares rise in may",
        "“Fares rise in May.” And the library closure?",
    ],
)
def test_a_quote_comes_first_and_the_rest_still_counts(model, source):
    match = model.match(plain_text(source, mark_quotes=True))
    assert (match.via, match.sentences[0][0]) == ("quote", 1)
    assert [topic for topic, _ in match.topics] == [FARES, LIBRARY]


def test_part_of_a_long_sentence_is_a_quote(model):
    match = model.match("So a ticket will cost forty pence more than it does today? Wow")
    assert (match.via, match.sentences[0][0]) == ("quote", 2)


def test_each_of_several_quotes_is_named(model):
    match = model.match(f"> {SENTENCES[7]} {SENTENCES[8]}\nFine.\n> {SENTENCES[4]}\nNot fine.")
    assert {sentence for sentence, _ in match.sentences} == {4, 7, 8}
    assert [topic for topic, _ in match.topics] == [POOL, LIBRARY]


@pytest.mark.parametrize(
    "comment",
    [
        "> I think that bus fares are far too high already\nNo they are not.",
        "> They say fares rise in May, but I heard that it will be much later\nSo did I.",
        "> > Fares rise in May.\n> Typical.\nIndeed.",
        "Fares rise, and the library closes, and the pool gets nothing",
    ],
)
def test_a_quote_of_a_reader_is_no_quote_of_the_article(model, comment):
    assert model.match(comment).via == "text"


def test_a_chinese_quote(method):
    article = ArticleText(
        "a", "zh", "", ["地铁票价明年五月上涨两元。", "市立图书馆将在六月关闭。"], [0, 1]
    )
    match = method.load(article, method.fit(article, [])).match(
        "“市立图书馆将在六月关闭”？太过分了"
    )
    assert (match.via, match.sentences[0][0]) == ("quote", 1)


@pytest.mark.parametrize(
    "reply",
    [
        "Source?",
        "Yes, I agree!",
        "Well said!",
        "Good night.",
        "> Eleven architects doubt such gutters ever drain\nWhy?",
    ],
)
def test_a_reply_with_little_to_go_on_follows_its_parent(model, reply):
    match = model.match(reply, PARENT)
    assert match._replace(passage_confidence=0.9) == PARENT._replace(via="reply")
    assert match.passage_confidence < 0.5


@pytest.mark.parametrize(
    "reply",
    [
        "The library closes?",
        "> Fares rise in May.\nWhy?",
        "Buy cheap designer watches, handbags, sneakers and perfume wholesale",
    ],
)
def test_a_reply_that_says_something_stands_alone(model, reply):
    assert model.match(reply, PARENT) == model.match(reply)


def test_sentences_on_one_subject_make_a_topic(method):
    undivided = replace(ARTICLE, topics=[NO_TOPIC] * len(SENTENCES))
    divisions = [method.divide(replace(undivided, id=str(seed))) for seed in range(5)]
    assert divisions == [ARTICLE.topics] * 5


def test_the_longest_article_is_divided_and_edits_add_few_topics(method):
    sentences = [f"Ward{n // 50} lost bed{n}." for n in range(5000)]
    topics = method.divide(ArticleText("a", "en", "", sentences, [NO_TOPIC] * 5000))
    assert set(topics) == set(range(8))
    for _ in range(8):
        kept = topics[-500:] if len(topics) > 600 else topics
        kept = [sorted(set(kept)).index(topic) for topic in kept]
        texts = [*sentences[: len(kept)], *["Storm floods harbour."] * 8]
        topics = method.divide(ArticleText("a", "en", "", texts, [*kept, *[NO_TOPIC] * 8]))
        assert topics[: len(kept)] == kept
        assert set(topics) == set(range(max(topics) + 1))
        assert max(topics) < MAX_TOPICS


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[]", "not a file from `newsalign train`"),
        ('{"format": 4}', "format"),
        ('{"method": "neural", "min_confidence": 0, "features": {}, "signals": {}}', "neural"),
        ('{"method": "default", "min_confidence": 0, "features": {"x": 1}, "signals": {}}', ": x"),
    ],
)
def test_wrong_weights_are_refused(tmp_path, text, complaint):
    (tmp_path / "w.json").write_text(text)
    with pytest.raises(SetupError, match=complaint):
        load_method("default", Options(tmp_path / "w.json"))
