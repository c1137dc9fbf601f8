"""Points, errors, questions and experiences, on made-up discussions."""

import json
import random
import subprocess
import sys

import msgspec
import pytest

from models.discussion import points
from tests.worker.archive.discussions import ASKS, CHATTER, FERRY, POOL, STORY, discussion
from tests.worker.archive.results import article, comment
from worker.archive.findings import Reading
from worker.results import AlignmentRecord, TopicsRecord


def found(comments, story=STORY):
    records = msgspec.convert(comments, list[AlignmentRecord])
    return Reading(msgspec.convert(story, TopicsRecord), records).findings()


def ids(groups):
    return [sorted(group.comment_ids) for group in groups]


def test_like_comments_make_a_point_named_by_one_of_them():
    (point,) = found(discussion(FERRY + CHATTER)).points
    assert {"0", "1", "2"} <= set(point.comment_ids) <= set("01234")
    assert (point.name in FERRY, point.is_new, "harbour" in point.words) == (True, True, True)
    assert [*point.typical.values()] == [FERRY[int(id)] for id in point.typical]
    assert len(point.typical) == 3


def test_only_the_start_of_a_long_comment_leads_to_a_point():
    findings, padding = found(discussion(FERRY + CHATTER)), " so" * 2000
    assert findings.nearest_point(FERRY[0] + padding, "en") == findings.points[0].comment_ids
    assert findings.nearest_point(padding + FERRY[0], "en") == []


def test_a_point_that_the_article_makes_is_not_new():
    story = article(sentences=["Northern Ferry Holdings lobbies for the harbour contract."])
    assert [point.is_new for point in found(discussion(FERRY + CHATTER), story).points] == [False]


def test_chatter_quotes_copies_and_emoticons_make_no_point():
    said = "My cousin at Quillfeather Coaches says that drivers are leaving in droves."
    echoes = [said, said, said.upper(), *(f"> {said}\n{word}" for word in ("Oh.", "Hm!", "Gosh"))]
    faces = [f"{word} [facepalm] :facepalm:" for word in ("Bah", "Ugh", "Tsk", "Pah")]
    assert found(discussion(echoes + faces + CHATTER)).points == []


def test_what_most_readers_say_is_one_point():
    openings = ["Honestly", "Frankly", "Clearly", "Surely", "Again", "Sadly"]
    ends = ["this year", "at last", "for good", "right now", "in this town", "before winter"]
    texts = [f"{a}, the council should keep the library open {b}." for a in openings for b in ends]
    largest, other = found(discussion(texts + FERRY + CHATTER)).points
    assert ("library" in largest.name, other.name in FERRY) == (True, True)
    assert len(largest.comment_ids) > 30


def test_a_point_in_chinese():
    story = article(title="公交票价上涨", sentences=["公交票价五月上涨。"], language="zh")
    bikes = ["以后骑{}上班，走自行车道", "{}更便宜，就是自行车道太窄", "买辆{}吧，记得戴头盔"]
    bikes += ["我的{}和头盔都被偷了", "骑{}不戴头盔要罚款"]
    others = "工资没涨 司机很辛苦 老人怎么办 天气真冷 学生也要出门 早就该这样 地铁太挤 我不同意"
    texts = [text.format("电动摩托车") for text in bikes] + others.split() * 2
    (point,) = found(discussion(texts), story).points
    assert ("电动摩托车" in point.name, set(point.comment_ids) <= set("01234")) == (True, True)


def test_comments_outside_the_sample_join_their_point(monkeypatch):
    stops = [f"{a}{b}" for a in "bcdfg" for b in ("ale", "orn", "ump", "ix", "eth", "oot")]
    texts = [f"Northern Ferry Holdings lobbies at x{stop}." for stop in stops]
    texts += [f"{stop}{n} un{stop}{n}" for stop in stops for n in range(3)]
    monkeypatch.setattr(points, "MOST_CLUSTERED", 40)
    assert ids(found(discussion(texts)).points)[0] == sorted(map(str, range(30)))


def test_a_given_name_replaces_ours_and_spreads_to_like_comments():
    comments = discussion(FERRY + CHATTER)
    for number in (0, 5):
        comments[number]["point"] = "The study was bought"
    comments[1]["point_by"] = "reviewer"  # who read it, and named no point
    (point,) = found(comments).points
    assert point.name == "The study was bought"
    assert {"0", "2", "5"} <= set(point.comment_ids) <= set("02345")


def test_an_abusive_comments_sentence_names_no_point_even_if_others_were_given_it():
    comments = discussion(FERRY + CHATTER)
    for number in (0, 1):  # as the page does when a comment is added to a point that we named
        comments[number]["point"] = FERRY[0]
    comments[0]["kinds"] = ["abusive"]
    assert found(comments).points[0].name in FERRY[1:]


def test_nothing_is_quoted_from_a_comment_that_may_be_abusive():
    comments = discussion(FERRY + CHATTER)
    everything = {"kinds": ["error", "question", "experience"]}
    for each in comments[:2]:
        each |= everything | {"kind_scores": each["kind_scores"] | {"abusive": 0.05}}
    findings = found(comments)
    assert {"0", "1"} <= set(findings.points[0].comment_ids) - findings.points[0].typical.keys()
    assert findings.points[0].name not in FERRY[:2]
    assert findings.errors == findings.questions == findings.experiences == []
    assert found(discussion(FERRY + CHATTER, kinds=["abusive"])).points == []


@pytest.mark.parametrize(
    ("word", "given", "is_quoted"),
    [("tw1t", {}, False), ("tw*t", {}, False), ("MP3", {}, True),
     ("tw1t", {"kinds_by": "editor"}, True)],
)  # fmt: skip
def test_a_disguised_word_is_not_quoted_unless_an_editor_passed_it(word, given, is_quoted):
    asked = discussion([f"Which {word} audits the bus company?"], **ASKS, **given)
    assert bool(found(asked).questions) == is_quoted


def test_a_doubtful_experience_is_not_listed():
    (told,) = discussion(["I worked there."], kinds=["experience"])
    told["kind_scores"] |= {"experience": 0.2}
    assert found([told]).experiences == []


def test_a_given_name_chooses_the_excerpt():
    comments = discussion([f"{FERRY[0]} Councillors were bribed.", *FERRY[1:], *CHATTER])
    comments[0]["point"] = "Councillors were bribed"
    assert found(comments).points[0].typical["0"] == "Councillors were bribed."


def test_like_questions_are_grouped_beside_their_passage():
    others = [
        comment("lone", "Who audits the bus company?", {10: 0.9}, scope="story", **ASKS),
        comment("twice", "Who audits the  bus company?", {10: 0.9}, hour=9, **ASKS),
        comment("rhetorical", "Who needs buses anyway?", {10: 0.9}),
    ]
    first, second = found(POOL + others).questions
    assert (sorted(first.comment_ids), first.sentence) == (["q0", "q1", "q2"], 12)
    assert "Sad news. When will the library reopen?" in first.excerpts
    assert (second.comment_ids, second.sentence) == (["lone"], None)  # it is not pinned


def test_a_shared_name_does_not_make_one_question():
    texts = ["How old is Perpetua Quillfeather?", "Who elected Perpetua Quillfeather?"]
    assert sorted(ids(found(discussion(texts, **ASKS)).questions)) == [["0"], ["1"]]


def test_reports_of_errors_stand_together_beside_their_sentence():
    reports = [
        comment("cites", 'Nice piece. Typo: "nobody minds" should be plural.', kinds=["error"]),
        comment("pinned", "That last line is incorrect.", {13: 0.9}, kinds=["error"]),
        comment("link", "The link to the timetable is broken.", kinds=["error"]),
        comment("done", "The photo's caption is wrong.", kinds=["error"], resolved=True),
    ]
    first, second = found(reports).errors
    assert (sorted(first.comment_ids), first.sentence) == (["cites", "pinned"], 13)
    assert 'Typo: "nobody minds" should be plural.' in first.excerpts
    assert (second.comment_ids, second.sentence) == (["link"], None)


def test_reports_that_are_dealt_with_leave_room_for_a_new_one():
    done = discussion([f"Typo{n}." for n in range(100)], kinds=["error"], resolved=True)
    new = comment("new", "The link is broken.", kinds=["error"], hour=9)
    assert ids(found([*done, new]).errors) == [["new"]]


@pytest.mark.parametrize(("before", "sentence"), [(5, 13), (50, None)])
def test_only_a_reports_first_quotations_are_looked_for(before, sentence):
    text = "Typos: " + '"absent" ' * before + '"nobody minds"'
    assert found(discussion([text], kinds=["error"])).errors[0].sentence == sentence


def test_an_experience_is_told_from_its_beginning_and_cut_short():
    text = "> The library closes.\nI worked there. " + "We had many readers. " * 20
    ((told,),) = (
        each.excerpts for each in found(discussion([text], kinds=["experience"])).experiences
    )
    assert (told.startswith("I worked there. We had"), told[-1], len(told) < 285) == (
        True,
        "…",
        True,
    )


def test_records_from_before_there_were_kinds_get_them():
    texts = ["Typo: the link is broken.", "Typo: the link is broken, you fucking idiot."]
    assert ids(found(discussion(texts, kind_scores={})).errors) == [["0"]]


def test_the_order_of_the_records_does_not_matter():
    comments = discussion(FERRY + CHATTER) + POOL
    assert found(comments) == found(random.Random(1).sample(comments, len(comments)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", ["", "?", "\n>\n", "。？", "a(" * 5000, "Ab-" * 3000, "ǅ İ ß?"])
@pytest.mark.parametrize("tag", ["en", "zh", "vi", "und"])
def test_odd_comments(text, tag):
    texts = [text, f"{text} x", f"y {text}", f"{text} {text}"]
    comments = discussion(texts, kinds=["error", "question", "experience"])
    findings = found(comments, article(language=tag))
    groups = findings.errors + findings.questions + findings.experiences
    assert all(0 < len(excerpt) < 285 for group in groups for excerpt in group.excerpts)


def test_the_page_loads_no_compiler():
    script = """if True:
        import sys, msgspec
        from worker.archive.findings import *
        given = msgspec.json.decode(input(), type=tuple[TopicsRecord, list[AlignmentRecord]])
        assert Reading(*given).findings().points and "numba" not in sys.modules"""
    given = json.dumps([STORY, discussion(FERRY + CHATTER) + POOL])
    subprocess.run([sys.executable, "-c", script], input=given, text=True, check=True)
