"""Searching the comments of every article."""

from contextlib import closing, contextmanager
from random import Random

import pytest

from tests.worker.archive.results import article, comment, removal
from tests.worker.server.filled_site import FilledSite
from worker.archive import long_search
from worker.archive.archive import Archive


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr(long_search, "_CHUNK", 4)
    with closing(Archive()) as archive:
        site = FilledSite(archive)
        site.put(article(), article("b", "Other news"))
        yield site


def test_pages_give_each_hit_once_and_newest_first_whatever_the_order_of_arrival(site):
    assert site.api("search", q="ferry") == {"comments": [], "next": None}
    hours = [hour for hour in (9, 8, 7, None) for _ in range(4)]
    wanted = [
        comment(str(n), "The Férry is late", hour=hour, article_id="ab"[n % 2])
        for n, hour in enumerate(hours)
    ]
    others = [comment(f"x{n}", "The ferry sank", hour=n) for n in range(12)]
    others.append(comment("orphan", "Late ferry", article_id="unknown"))
    site.put(*Random(0).sample(wanted + others, len(wanted + others)))
    hits, cursor = [], ""
    while cursor is not None:
        page = site.api("search", q="LATE ferry", limit=3, cursor=cursor)
        hits, cursor = hits + page["comments"], page["next"]
        site.put(comment(f"new{len(hits)}", "Late ferry", hour=20), removal(hits[-1]["comment_id"]))
    assert [hit["comment_id"] for hit in hits] == [each["comment_id"] for each in wanted]
    assert (hits[1]["article_id"], hits[1]["title"]) == ("b", "Other news")


def test_what_is_erased_between_its_reads_is_not_given(site, monkeypatch):
    site.put(*(comment(str(n), "Ferry", hour=n) for n in range(12)))
    changes = [[removal("11"), comment("10", "Edited", hour=10)]]
    reading = site.archive.reading

    @contextmanager
    def reading_then_erasing():
        with reading() as db:
            yield db
        assert site.archive.await_readers(0)
        site.put(*changes.pop() if changes else [])

    monkeypatch.setattr(site.archive, "reading", reading_then_erasing)
    page = site.api("search", q="ferry", limit=3)
    assert [hit["comment_id"] for hit in page["comments"]] == ["9"]
    assert len(site.api("search", q="ferry", cursor=page["next"])["comments"]) == 9


def test_a_long_discussion_is_searched_in_short_reads(site, monkeypatch):
    site.put(*(comment(str(n), "Ferry" if n % 3 else "Bus", hour=n) for n in range(12)))
    whole = site.api("comments", q="ferry", limit=5)
    monkeypatch.setattr("worker.server.api._QUICK_SEARCH", 2)
    assert site.api("comments", q="Ferry", limit=5) == whole
    assert site.ids(q="Ferry", cursor=whole["next"]) == ["4", "2", "1"]
    assert site.ids(q="tram") == []

    row, reads = site.archive.row, []

    def reading_then_erasing(query, *values):
        found = row(query, *values)
        if "instr" in query:
            reads.append(found)
            site.put(removal("1"))
        return found

    monkeypatch.setattr(site.archive, "row", reading_then_erasing)
    assert site.ids(q="FERRY") == ["11", "10", "8", "7", "5", "4", "2"]
    assert len(reads) > 1


@pytest.mark.parametrize("is_bounded", [False, True])
def test_a_long_search_lists_nothing_that_stopped_matching_meanwhile(site, monkeypatch, is_bounded):
    def matches_then_changes(*arguments):
        found = long_search.matches(*arguments)
        site.put(removal("11"), comment("heir", "Bus", hour=11))  # It gets the number of 11.
        site.put(*(comment(str(n), "Bus", hour=n) for n in (10, 8)))
        return found

    site.put(*(comment(str(n), "Ferry", hour=n) for n in range(12)))
    query = {"q": "ferry", "limit": 3}
    if is_bounded:
        query["until"] = site.api("comments", q="ferry", limit=5)["next"]
    with monkeypatch.context() as patch:
        patch.setattr("worker.server.api._QUICK_SEARCH", 2)
        patch.setattr("worker.server.api.matches", matches_then_changes)
        page = site.api("comments", **query)
    ids = [each["comment_id"] for each in page["comments"]]
    assert ids == (["9", "7"] if is_bounded else ["9", "7", "6"])
    assert page == site.api("comments", **query)


@pytest.mark.parametrize(
    ("query", "name"),
    [("", "q"), (f"q={'a' * 201}", "q"), ("q=a&cursor=é", "cursor"), ("q=a&cursor=AA", "cursor")],
)
def test_a_wrong_parameter_is_named(site, query, name):
    reply = site.client.get(f"/api/search?{query}")
    assert (reply.status_code, reply.json["error"].split()[0]) == (400, f"`{name}`")
