"""The API and the live pages, over an archive filled by hand."""

from contextlib import closing
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.worker.archive.discussions import CHATTER
from tests.worker.archive.results import (
    COMMENTS,
    RAISING,
    REPORTS,
    STORY,
    article,
    comment,
    removal,
)
from tests.worker.server.filled_site import FilledSite
from worker.archive import discussion, findings_cache
from worker.archive.archive import Archive
from worker.archive.listing import CommentFilter, Listing
from worker.archive.search import containing
from worker.archive.tables import decode_comments
from worker.server import api

ASKED = "Where will the library books go?"


@pytest.fixture(params=["article first", "article last"])
def site(request):
    with closing(Archive()) as archive:
        served = FilledSite(archive)
        first = request.param == "article first"
        served.put(*([article(), *COMMENTS] if first else [*COMMENTS, article()]))
        yield served


def test_topics_with_counts(site):
    found = site.api("topics")
    assert (found["title"], found["comments"], found["unmatched"]) == ("Fares rise", 7, 3)
    assert [(t["label"], t["comments"]) for t in found["topics"]] == [
        ("fares, bus", 4),
        ("library", 1),
    ]
    assert {s["id"]: s["comments"] for s in found["sentences"]} == {10: 4, 11: 1, 12: 1, 13: 0}
    assert found["terms"] == [{"term": "pools", "comments": 2}]


def test_lists_of_comments(site):
    assert site.ids() == ["reply", "both", "dear", "fair"]
    assert site.ids(sentence=10) == site.ids(topic=0) == ["dear", "fair", "reply", "both"]
    assert site.ids(sentence=10, offset=1, limit=2) == ["fair", "reply"]
    assert site.api("comments", topic=0, limit=0).items() >= {"total": 4, "comments": []}.items()
    assert site.ids(unmatched="true") == ["spam", "pools", "pool"]
    assert site.ids(term="Pool") == ["pools", "pool"]
    assert site.ids(topic=99) == []


def test_pinned_story_and_unmatched_add_up(site):
    site.put(STORY)
    found = site.api("topics")
    assert [found[name] for name in ("comments", "pinned", "story", "unmatched")] == [8, 4, 1, 3]
    assert [s["pinned"] for s in found["sentences"]] == [3, 0, 1, 0]
    assert [t["pinned"] for t in found["topics"]] == [3, 1]
    assert site.ids(scope="passage", sentence=10) == ["dear", "fair", "reply"]
    assert site.ids(scope="passage", topic=1) == ["both"]
    assert site.ids(scope="story") == site.ids(q="EVRY sad") == ["story"]
    assert site.ids(comment="dear") == ["dear", "reply"]
    assert site.ids(q="%") == []


_VERSIONS = [*COMMENTS, STORY, *REPORTS, comment("", "Yes.", {13: 1}, via="editor"), removal("any")]


@given(st.lists(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(_VERSIONS)))))
def test_counts_and_terms_follow_comments_that_come_change_and_go(transactions):
    with closing(Archive()) as archive, closing(Archive()) as afresh:
        site, fresh, last = FilledSite(archive), FilledSite(afresh), {}
        site.put(article())
        for changes in transactions:
            site.api("topics")
            site.put(*(records := [record | {"comment_id": id} for id, record in changes]))
            last |= {record["comment_id"]: record for record in records}
        fresh.put(article(), *last.values())
        assert site.api("topics") == fresh.api("topics")
        with archive.reading() as db:
            found = discussion.find(db, "a")
            for kind, targets in {
                "scope": api.SCOPES, "placed_by": ["editor"], "kind": ["error"], "topic": [0, 1],
                "pinned topic": [0, 1], "sentence": range(10, 14), "pinned sentence": range(10, 14),
            }.items():  # fmt: skip
                lengths = {t: Listing(db, found, CommentFilter(kind, t)).count() for t in targets}
                assert dict(found.counts(kind)) == {t: n for t, n in lengths.items() if n}


@given(
    st.lists(st.tuples(st.sampled_from([0.2, 0.5, 0.9]), st.sampled_from([None, 1, 2]))), st.data()
)
def test_cursors_give_each_comment_once_as_others_come_and_go(drawn, data):
    query = data.draw(st.sampled_from([{}, {"sentence": 10}, {"scope": "passage", "topic": 0}]))
    comments = [
        comment(f"c{i}", "Hi", {10: score}, hour=hour) for i, (score, hour) in enumerate(drawn)
    ]
    with closing(Archive()) as archive:
        site, seen, cursor = FilledSite(archive), [], ""
        site.put(article(), *data.draw(st.permutations(comments)))
        expected = site.ids(**query, limit=100)
        while cursor is not None:
            page = site.api("comments", **query, limit=2, cursor=cursor)
            seen, cursor = seen + [each["comment_id"] for each in page["comments"]], page["next"]
            site.put(*map(removal, seen[-1:]), comment(f"new{len(seen)}", "Hi", {10: 1}, hour=9))
    assert seen == expected


@pytest.mark.parametrize("kind", ["theme", "question"])
def test_cursors_give_each_comment_of_a_theme_or_question_once(site, kind):
    def says(id, hour):
        stadium = f"The football stadium went to {id} and the developers."
        text = stadium if kind == "theme" else f"I am {id}. {ASKED}"
        return comment(id, text, {12: 0.9}, hour=hour, kinds=["question"] * (kind == "question"))

    site.put(*(comment(f"other{n}", text) for n, text in enumerate(CHATTER)))
    site.put(*RAISING, *(says(f"old{n}", n) for n in range(3)))
    query = {kind: "football stadium" if kind == "theme" else "q1"}
    expected, seen, cursor = site.ids(**query), [], ""
    while cursor is not None:
        page = site.api("comments", **query, limit=2, cursor=cursor)
        seen, cursor = seen + [each["comment_id"] for each in page["comments"]], page["next"]
        site.put(removal(seen[-1]), says(f"new{len(seen)}", 20))
    assert (seen, len(seen) > 4) == (expected, True)


def test_a_question_outlives_its_askers(site):
    site.put(*RAISING)
    assert site.ids(question="q1") == ["q1", "q2"]
    site.put(removal("q1"), comment("q3", f"I am q3. {ASKED}", {12: 0.9}, kinds=["question"]))
    assert site.ids(question="q1") == ["q2", "q3"]
    site.put(removal("q2"))
    assert site.ids(question="q1") == ["q3"]


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("It isn’t “fair”", 'isn\'t "fair"'),
        ("isn't", "ISN’T"),
        ("a 2–3 split—no", "2-3 split-no"),
        ("Łódź, Đà Nẵng, İzmir", "lodz da nang izmir"),
        ("ΟΔΌΣ", "οδος"),
        ("بِالإِسْكَان مسؤول إلى", "الاسكان مسوول الي"),
        ("图书馆要关门了，真的？", "关门 馆 真的?"),
        ("도서관이 ห้องสมุด", "도서관 สมุด"),
    ],
)
def test_search_treats_spellings_alike(site, written, typed):
    site.put(comment("written", written), comment("typed", typed))
    assert site.ids(q=typed) == ["typed", "written"]


def test_a_search_looks_for_each_word_once():
    assert containing("e " * 90 + "fare ar bus")[1] == ["fare", "bus"]


def test_briefs_and_lists_share_a_bounded_reading(site, monkeypatch):
    read, find = [], findings_cache._find_in

    def counted(finding, article, comments):
        read.append({each.comment_id for each in decode_comments(comments)})
        return find(finding, article, comments)

    monkeypatch.setattr(findings_cache, "_find_in", counted)
    monkeypatch.setattr(discussion, "MOST_COMMENTS", 2)
    site.ids(theme="pools")
    for span in ({}, {"since": "2025-01-01"}, {"until": "2025-03-05"}):
        assert site.api("brief", **span)["articles"][0]["comments"] == 7
    site.put(removal("spam"))
    site.api("brief")
    assert read == [{"spam", "pools"}, {"pools", "pool"}]


def test_slow_reads_leave_room_for_quick_ones(monkeypatch):
    monkeypatch.setattr(api, "SLOW_AT_ONCE", 0)
    monkeypatch.setattr(api, "_QUICK_SEARCH", 2)
    with closing(Archive()) as archive:
        (site := FilledSite(archive)).put(article(), article("b"), *COMMENTS)
        paths = "brief", "comments?article_id=a&q=e", "comments?article_id=b&q=e", "articles"
        assert [site.client.get(f"/api/{p}").status_code for p in paths] == [429, 429, 200, 200]


def test_a_point_keeps_no_deleted_words(site, monkeypatch):
    def html():
        return site.client.get("/article?id=a").text

    site.put(*RAISING, *(comment(f"other{n}", text) for n, text in enumerate(CHATTER)))
    assert "football stadium" in html()
    reading = findings_cache._find_in

    def with_removals_meanwhile(*arguments):
        site.put(*(removal(each["comment_id"]) for each in RAISING))
        return reading(*arguments)

    site.put(removal("spam"))
    monkeypatch.setattr(findings_cache, "_find_in", with_removals_meanwhile)
    assert "stadium" not in html()


def test_articles_come_by_their_latest_comment(site):
    odd = "x/../?&=# 长"
    site.put(article("quiet"), article(odd), comment("new", "Hi", hour=20, article_id=odd))
    assert [a["article_id"] for a in site.api("articles")["articles"]] == [odd, "a", "quiet"]
    assert site.ids(article_id=odd, unmatched="true") == ["new"]
    site.put(article("z", "À bus lane"))
    for query, ids in [({"sort": "comments"}, ["a", odd, "quiet", "z"]), ({"q": "a BUS"}, ["z"])]:
        assert [a["article_id"] for a in site.api("articles", **query)["articles"]] == ids
    site.put(removal("new"), removal(article_id="z"))
    listed = site.api("articles", limit=1)
    assert (listed["total"], [a["article_id"] for a in listed["articles"]]) == (3, ["a"])


def test_edits_and_removals_leave_no_trace(site):
    site.put(comment("fair", "Save it.", {12: 0.9}), removal("dear"), removal("pool"))
    assert (site.ids(sentence=10), site.ids(sentence=12)) == (["reply", "both"], ["fair", "both"])
    assert site.api("comments", sentence=10)["comments"][0]["parent_excerpt"] is None
    assert (site.api("topics")["comments"], site.api("topics")["terms"]) == (5, [])
    site.put(removal())
    assert site.client.get("/article?id=a").status_code == 404
    assert site.api("comments") == {"error": "no article has that `article_id`"}


def test_an_answer_is_made_again_only_when_its_article_changes(site, monkeypatch):
    made, list_comments = [], api._comments

    def counted(db, query, chosen):
        made.append(query)
        return list_comments(db, query, chosen)

    monkeypatch.setattr(api, "_comments", counted)
    assert site.ids(sentence=10) == ["dear", "fair", "reply", "both"]
    site.put(article("b"), comment("other", "Hi", article_id="b"))
    assert (site.ids(sentence=10), len(made)) == (["dear", "fair", "reply", "both"], 1)
    site.put(removal("dear"), comment("fair", "Fair enough.", {10: 0.4}, article_id="b"))
    assert site.ids(sentence=10) == ["reply", "both"]
    site.put(removal())
    assert "error" in site.api("comments", sentence=10)


def test_a_page_is_sent_again_only_when_it_changes(site):
    def poll():
        return site.client.get("/article?id=a", headers={"If-None-Match": tag}).status_code

    tag = site.client.get("/article?id=a").headers["ETag"]
    site.put(article("b"), comment("other", "Hi", article_id="b"))
    assert poll() == 304
    site.feed.connected = False
    assert poll() == 200
    site.feed.connected = True
    site.put(removal("spam"))
    assert poll() == 200


def test_a_busy_page_is_held_but_a_removed_one_is_not(site):
    client = site.client
    client.application.pages.hold_seconds = 3600
    before = client.get("/article?id=a")
    site.put(removal("spam"))
    after = client.get("/article?id=a")
    assert (after.data, after.headers["ETag"]) == (before.data, before.headers["ETag"])
    site.put(removal())
    assert client.get("/article?id=a").status_code == 404


CHANGES = [
    *COMMENTS, *(removal(each["comment_id"]) for each in COMMENTS),
    comment("pool", "Fares!", {11: 0.5}), comment("dear", "Pools are dear"),
    comment("pools", "Pools", article_id="b"), article(), article(language="zh"), removal(),
]  # fmt: skip


@given(st.lists(st.sampled_from(CHANGES), min_size=10, max_size=40))
def test_only_the_last_record_of_each_key_matters(history):
    def answers(records):
        with closing(Archive()) as archive:
            site = FilledSite(archive)
            for record in records:
                site.put(record)
            lists = [{}, {"unmatched": ""}, {"term": "pools"}, {"topic": 0}, {"sentence": 11}]
            return site.api("topics"), [sorted(site.ids(**query)) for query in lists]

    last = {record.get("comment_id"): record for record in [*history, article()]}
    assert answers([*history, article()]) == answers(last.values())


def test_nothing_is_shown_before_the_removals_are_read(site):
    site.feed.caught_up = False
    paths = ["/", "/article?id=a", "/api/comments?article_id=a", "/readyz", "/healthz"]
    assert [site.client.get(path).status_code for path in paths] == [503, 503, 503, 503, 200]


@pytest.mark.parametrize(("is_folder", "status"), [(False, 503), (True, 200)])
def test_a_server_that_has_lost_kafka_is_not_ready_but_still_answers(site, is_folder, status):
    site = FilledSite(site.archive, backend=SimpleNamespace(is_immediate=is_folder))
    site.feed.connected = False
    paths = ["/readyz", "/healthz", "/api/articles"]
    assert [site.client.get(path).status_code for path in paths] == [status, 200, 200]
    site.feed.connected = True
    assert site.client.get("/readyz").status_code == 200


def test_bad_requests(site):
    for name, value in [
        ("limit", 101),
        ("offset", -1),
        ("topic", "1 OR 1"),
        ("sentence", "9" * 30),
        ("scope", "all"),
        ("q", "a" * 201),
        *(("cursor", text) for text in ("x", "kQE", "长")),
    ]:
        assert site.api("comments", **{name: value})["error"].startswith(f"`{name}` must be")
    assert "at most one" in site.api("comments", topic=0, sentence=10)["error"]
    assert site.client.get("/api/topics").status_code == 400
    for path in ("/?page=abc", "/?sort=abc"):
        reply = site.client.get(path)
        assert (reply.status_code, "There is no such page" in reply.text) == (400, True)
    assert site.client.post("/api/topics").status_code == 405
    for path in ("/../archive.py", "/templates/base.html", "/?page=2", "/article"):
        assert site.client.get(path).status_code == 404
