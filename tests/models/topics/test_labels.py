"""Topics that follow subheadings, and their labels and headlines."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.interface import NO_TOPIC, ArticleText
from models.topics.labels import describe_topics
from models.topics.sections import divide_into_sections
from models.topics.structure import find_furniture
from producers.parsing.parser import parse_article

PAGE = """
<p>By Ada Quill</p>
<p>The city budget passed on Monday. The city budget took nine hours to agree.</p>
<h2>Bus fares</h2>
<p>Bus fares rise in May, the council said. The council blamed the price of diesel.</p>
<p>Night buses will run hourly. The council expects bus fares to raise millions.</p>
<h2>What happens to the library?</h2>
<p>The council said that Mill Lane closes. The council will sell Mill Lane to a builder.</p>
<p>Photo: Harbury Gazette</p>
<p>Subscribe to our newsletter for more from the Harbury Gazette.</p>
"""


def undivided(sentences, language="en", paragraphs=()):
    return ArticleText("a", language, "", sentences, [NO_TOPIC] * len(sentences), paragraphs)


def divided(sentences, language="en", paragraphs=()):
    article = undivided(sentences, language, paragraphs)
    return replace(article, topics=divide_into_sections(article))


@pytest.fixture(scope="module")
def page():
    parsed = parse_article({"id": "a", "language": "en", "text": PAGE})
    return divided(parsed.sentences, paragraphs=parsed.paragraphs)


def test_topics_follow_subheadings_which_are_their_headlines(page):
    assert page.topics == [0] * 3 + [1] * 5 + [2] * 5
    headlines = [page.sentences[topic.headline] for topic in describe_topics(page)]
    assert headlines[0].startswith("The city budget")
    assert headlines[1:] == ["Bus fares", "What happens to the library?"]


def test_labels_are_names_and_phrases_and_none_is_from_furniture(page):
    budget, buses, library = describe_topics(page)
    assert (budget.keywords[0], buses.keywords[0]) == ("city budget", "bus fares")
    assert "Mill Lane" in library.label.split(", ")
    words = " ".join(budget.keywords + buses.keywords + library.keywords).split()
    assert {"Ada", "Quill", "Gazette", "newsletter", "Monday"}.isdisjoint(words)


def test_a_term_does_not_end_in_an_adverb():
    (topic,) = describe_topics(divided(["The rally gave a boost domestically."]))
    assert sorted(topic.keywords) == ["boost", "rally"]


def test_more_subheadings_than_topics_join_their_neighbours():
    sentences = [
        text for n in range(30) for text in (f"Ward {n}", f"It lost {n} beds.", "Few mind.")
    ]
    topics = divided(["Wards close.", *sentences]).topics
    assert max(topics) == 11
    assert all(len(set(topics[start : start + 3])) == 1 for start in range(1, 91, 3))
    assert topics == sorted(topics)
    assert max(map(topics.count, topics)) < len(topics) / 5


def test_a_byline_above_the_first_subheading_joins_that_section():
    sentences = ["By Ada Quill"]
    for subject in ("Buses", "Libraries", "Schools"):
        sentences += [subject, f"{subject} lose money.", f"{subject} lose staff."]
    assert divided(sentences).topics == [0] * 4 + [1] * 3 + [2] * 3


@pytest.mark.parametrize(
    ("sentence", "is_furniture"),
    [
        ("By Ada Quill and Tom Reed", True),
        ("By Ada Quill, Transport Correspondent", True),
        ("(Reporting by Ada Quill; Editing by Tom Reed)", True),
        ("Tom Reed in Harbury contributed to this report.", True),
        ("Sign up for the morning briefing.", True),
        ("Read more: Ferry strike ends", True),
        ("Foto: Harbury Bild", True),
        ("责任编辑：云河", True),
        ("By Christmas Eve, the council had given up.", False),
        ("By Ada Quill | 12 May 2025.", True),
        ("Subscribe now!", True),
        ("Subscribe to our newsletter for more.", True),
        ("By Christmas Day, 400 homes had lost power.", False),
        ("By New Year, Harbury was dark.", False),
        ("Sign up for the scheme closes on Friday", False),
        ("Subscribe now costs twice as much.", False),
        ("By May the fares will have doubled.", False),
        ("Readers who subscribe to the paper will pay more.", False),
        ("Photos of the flood spread quickly.", False),
    ],
)
def test_furniture(sentence, is_furniture):
    assert find_furniture([sentence, "Fares rise."]).tolist() == [is_furniture, False]


@pytest.mark.parametrize(
    ("language", "sentences", "term"),
    [
        ("en", ["The F-16 landed.", "An F-16 is loud."], "F-16"),
        ("en", ["North Korea's rocket flew.", "Few trust North Korea."], "North Korea"),
        ("zh", ["地铁票价明年上涨。", "乘客抱怨地铁票价。"], "地铁票价"),
        ("zh", ["局长罗伟其表示遗憾。", "罗伟其随后离开。"], "罗伟其"),
        ("vi", ["Thư viện đóng cửa.", "Mọi người nhớ thư viện."], "thư viện"),
        ("ja", ["コンビニが閉店する。", "コンビニは赤字だった。"], "コンビニ"),
    ],
)
def test_a_term_is_made_of_whole_words(language, sentences, term):
    assert describe_topics(divided(sentences, language))[0].keywords[0] == term


PIECES = [
    "Bus fares",
    "the",
    "By Ada Quill",
    "Photo:",
    "4,000",
    "U.S.",
    "图书馆",
    "?",
    ".",
    ",",
    "'s",
]


@given(
    st.lists(st.lists(st.sampled_from(PIECES), min_size=1).map(" ".join), min_size=1, max_size=30)
)
def test_every_topic_is_described_from_the_articles_own_text(sentences):
    article = divided(sentences)
    for topic, (label, keywords, headline) in enumerate(describe_topics(article)):
        assert article.topics[headline] == topic
        assert all(keyword in " ".join(sentences) for keyword in keywords)
        terms = label.split(", ") if label else []
        assert terms == keywords[: len(terms)]


@pytest.mark.parametrize(
    ("sentence", "nouns"),
    [
        ("台風で工事が遅れている。", {"台風", "工事"}),
        ("会社は工場を建て替えなかった。", {"会社", "工場"}),
        ("警察が調べています。", {"警察"}),
        ("電車が走り出した。", {"電車"}),
        ("運賃の値上げに反対する。", {"運賃", "値上げ", "反対"}),
        ("知事は再建を目指している。", {"知事", "再建"}),
        ("規則が見直された。", {"規則"}),
        ("橋を閉じた。", {"橋"}),
    ],
)
def test_a_japanese_term_does_not_end_inside_a_verb(sentence, nouns):
    (topic,) = describe_topics(divided([sentence], "ja"))
    assert set(topic.keywords) == nouns
