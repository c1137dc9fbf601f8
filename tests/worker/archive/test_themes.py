"""Themes and questions, on made-up discussions."""

import json
import random
import subprocess
import sys

import msgspec
import pytest

from models.discussion import themes
from models.discussion.article_wording import ArticleWording
from models.text.words.language import language
from models.text.words.phrases import find_phrases
from tests.commands import read_lines
from tests.worker.archive.discussions import CHATTER, FERRY, POOL, STORY, discussion
from tests.worker.archive.results import article, comment
from worker.archive.themes import find_themes_and_questions
from worker.results import AlignmentRecord, TopicsRecord


def raised(comments, story=STORY):
    records = msgspec.convert(comments, list[AlignmentRecord])
    return find_themes_and_questions(msgspec.convert(story, TopicsRecord), records)


def counts(texts, story=STORY):
    return {t.phrase: len(t.comment_ids) for t in raised(discussion(texts), story).themes}


def test_a_name_and_its_acronym_are_one_theme():
    (theme,) = raised(discussion(FERRY + CHATTER)).themes
    assert theme.phrase == "Northern Ferry Holdings"
    assert sorted(theme.comment_ids) == ["0", "1", "2", "3", "4"]
    assert len(theme.excerpts) == 3
    assert all(
        e in FERRY[int(id)] for id, e in zip(theme.comment_ids, theme.excerpts, strict=False)
    )


def test_chatter_has_no_theme():
    assert counts(CHATTER) == {}


def test_what_the_article_has_is_no_theme():
    story = article(sentences=["Bus fares rise in May.", "NFH had no comment."])
    assert counts(FERRY + CHATTER, story) == {}


def test_a_word_is_a_theme_only_if_its_comments_share_more_than_the_word():
    """Everyone calls the fare a tariff, whatever else they have to say."""
    assert counts([f"{text[:-1]}, and now the tariff goes up." for text in CHATTER]) == {}
    on_steel = [
        f"{who} the tariff on imported steel {what}."
        for who, what in [
            ("Blame", "for dearer vehicles"), ("It is", "that did it"), ("Scrap", "at once"),
            ("We pay", "twice over"), ("Thank", "for all this"), ("Few saw", "coming"),
        ]
    ]  # fmt: skip
    assert list(counts(on_steel + CHATTER).values()) == [6]


def test_greetings_quotes_copies_and_code_are_no_themes():
    said = "My cousin at Quillfeather Coaches says that drivers are leaving in droves."
    echoes = [said, said, f"{said[:-1]}, you say", f"> {said}\nReally.", said.upper()]
    hellos = [f"{word}, Perpetua! Lovely reporting." for word in ("Thanks", "Hello", "Bravo")]
    code = [f"fareTable{n} = loadZones(TariffMatrix);" for n in range(4)]
    assert counts(echoes + hellos + code + CHATTER) == {}


@pytest.mark.parametrize(
    ("tag", "text", "phrase", "expected"),
    [
        ("zh", "市里将调查环境污染问题。", "污染", True),
        ("zh", "市里将调查污染。", "污染源", True),
        ("zh", "市里将调查污染。", "噪音", False),
        ("en", "A soft fork is planned.", "softfork", True),
        ("en", "A softfork is planned.", "soft forks", True),
        ("en", "Two NGOs object.", "NGO", True),
        ("en", "The World Trade Organization objects.", "WTO", True),
        ("en", "Ask the Food and Drug Administration.", "FDA", True),
        ("en", "Brazilian growers object.", "Brazil", True),
        ("en", "Okonkwo objects.", "Ngozi Okonkwo", True),
        ("en", "The fares are comparable.", "Arab", False),
        ("en", "The tax is high.", "carbon tax", False),
    ],
)
def test_whether_the_article_has_a_phrase(tag, text, phrase, expected):
    sentence = f"of {phrase}" if tag == "en" else phrase
    (found,) = [p for p in find_phrases(sentence, language(tag)) if p.text == phrase]
    assert ArticleWording([text], language(tag)).has(found) is expected


def test_a_theme_in_chinese():
    story = article(title="公交票价上涨", sentences=["公交票价五月上涨。"], language="zh")
    bikes = ["以后骑{}上班，走自行车道", "{}更便宜，就是自行车道太窄", "买辆{}吧，记得戴头盔"]
    bikes += ["我的{}和头盔都被偷了", "骑{}不戴头盔要罚款"]
    others = "工资没涨 司机很辛苦 老人怎么办 天气真冷 学生也要出门 早就该这样 地铁太挤 我不同意"
    texts = [text.format("电动摩托车") for text in bikes] + others.split()
    assert counts(texts, story) == {"电动摩托车": 5}


def test_a_long_thread_is_sampled_but_counted_whole(monkeypatch):
    stops = [f"{a}{b}" for a in "bcdfg" for b in ("ale", "orn", "ump", "ix", "eth", "oot")]
    texts = [f"At {stop}, Northern Ferry Holdings lobbies {stop}." for stop in stops]
    texts += [f"{stop}{n} un{stop}{n}" for stop in stops for n in range(3)]
    assert counts(texts) == {"Northern Ferry Holdings": 30}
    monkeypatch.setattr(themes, "SAMPLE_CHARACTERS", sum(map(len, texts)) // 3)
    assert counts(texts) == {"Northern Ferry Holdings": 30}


def test_a_long_sentence_is_cut_around_the_phrase():
    texts = [f"{f'well{n} ' * 70}{text[:-1]} {f'so{n} ' * 90}" for n, text in enumerate(FERRY[:3])]
    (theme,) = raised(discussion(texts + FERRY[3:] + CHATTER)).themes
    cut = [excerpt for excerpt in theme.excerpts if "well" in excerpt]
    assert cut
    assert all(len(e) < 285 and e[0] == e[-1] == "…" and theme.phrase in e for e in cut)


def test_like_questions_are_grouped_beside_their_passage():
    others = [
        comment("lone", "Who audits the bus company?", {10: 0.9}, scope="story"),
        comment("bare", "Why? Really?", {10: 0.9}),
        comment("quote", "> Who audits the bus company?\nNobody.", {10: 0.9}),
        comment("answer", "Who audits the bus company? The council does.", {10: 0.9}, hour=9),
        *(comment(f"spam{n}", "Want cheap watches?") for n in range(4)),
    ]
    first, second = raised(POOL + others).questions
    assert (sorted(first.comment_ids), first.sentence) == (["q0", "q1", "q2"], 12)
    assert first.text in next(c["text"] for c in POOL if c["comment_id"] == first.comment_ids[0])
    assert (second.text, second.comment_ids) == ("Who audits the bus company?", ["lone"])
    assert second.sentence is None  # its comment is not pinned


def test_the_order_of_the_records_does_not_matter():
    comments = discussion(FERRY + CHATTER) + POOL
    assert raised(comments) == raised(random.Random(1).sample(comments, len(comments)))


@pytest.mark.parametrize("text", ["", "?", "\n>\n", "。？", "a(" * 5000, "Ab-" * 3000, "ǅ İ ß?"])
@pytest.mark.parametrize("tag", ["en", "zh", "vi", "und"])
def test_odd_comments(text, tag):
    texts = [text, f"{text} x", f"y {text}", f"{text} {text}"]
    assert counts(texts, article(language=tag)) == {}


def test_the_page_loads_no_compiler():
    script = """if True:
        import sys, msgspec
        from worker.archive.themes import *
        given = msgspec.json.decode(input(), type=tuple[TopicsRecord, list[AlignmentRecord]])
        assert find_themes_and_questions(*given).themes and "numba" not in sys.modules"""
    given = json.dumps([STORY, discussion(FERRY + CHATTER)])
    subprocess.run([sys.executable, "-c", script], input=given, text=True, check=True)


def test_on_public_news(data):
    """Readers' own word for the article's subject is no theme, and what it leaves out is one."""
    folder = data / "news"
    articles = {a["id"]: a for a in read_lines((folder / "articles.jsonl").read_text())}
    comments = read_lines((folder / "comments.jsonl").read_text())

    def found(id, tag):
        texts = [c["text"] for c in comments if c["article_id"] == id]
        groups = themes.find_themes(articles[id]["sentences"], texts, language(tag))
        return {group.text.lower(): len(group.members) for group in groups}

    assert found("en-7", "en")["united arab emirates"] == 6
    assert "vacation" not in str(found("en-1", "en"))
    assert "腐败" not in str(found("cn-5", "zh"))
