"""Paging through each kind of list while comments arrive and leave. In Chromium."""

from itertools import count
from random import Random

import pytest
from playwright.sync_api import expect

from tests.worker.archive.discussions import CHATTER, discussion
from tests.worker.archive.results import article, comment, removal
from tests.worker.page.test_place import BUSY, card, press, read, refresh

WORDS = ["developers", "debts", "bribes", "seats", "lawyers", "floodlights", "sponsors", "turf"]
QUESTION = "Will the library reopen?"
LISTS = ["scope=all", "scope=passage", "sentence=11", "topic=0", "placed_by=editor", "q=stadium"]
LISTS += ["comment=0", "point={point}", "kind=question", "question={question}"]


def members(random):
    """Comments that are in every list. Some tie in time or score, and some have no date."""
    fields = {"parent_id": "0", "via": "editor", "kinds": ["question"]}
    fields |= {"point": "The stadium", "point_by": "editor"}
    for number in count():
        details = " and ".join(random.sample(WORDS, 3))
        text = f"Ward {number} got the football stadium and {details}, {number} in all. {QUESTION}"
        scores, hour = {11: random.randrange(1, 9) / 10}, random.choice([None, *range(9)])
        yield comment(f"m{number}", text, scores, hour=hour, **fields)


def shown(page):
    return page.locator("#comments [data-key]").evaluate_all("all => all.map(li => li.dataset.key)")


@pytest.fixture
def arriving(live):
    live.put(article(), *discussion(CHATTER * 2))
    return members(Random(0))


@pytest.mark.parametrize("fragment", LISTS)
def test_each_comment_shows_once(page, live, arriving, fragment):
    first = [next(arriving) for _ in range(45)]
    live.put(*first)
    (brief,) = live.api("brief")["articles"]
    point, question = brief["points"][0]["comment_ids"][0], brief["questions"][0]["comment_id"]
    page.goto(f"{live.url}/article?id=a#{fragment.format(point=point, question=question)}")
    awaited, seen = {each["comment_id"] for each in first}, []
    while True:
        expect(page.locator("#range")).to_be_visible()
        # The page's last comment is the one that its cursor was made from. Addresses' own go too.
        here = shown(page)
        leaving = {here[-1], *sorted(awaited - {*seen, *here})[:1], *(awaited & {point, question})}
        awaited -= leaving
        live.put(*(next(arriving) for _ in range(4)), *map(removal, leaving))
        refresh(page)
        expect(card(page, here[-1])).to_have_count(0)
        seen += shown(page)
        if page.locator("#next").is_disabled():
            break
        press(page, "Next")
    assert len(seen) == len(set(seen))
    assert awaited <= set(seen)


@pytest.mark.parametrize("rescored", [1, 20])
def test_a_comment_that_is_scored_anew_is_not_shown_again_on_a_later_page(page, live, rescored):
    ids = [each["comment_id"] for each in BUSY]
    live.put(article(), *BUSY)
    page.goto(f"{live.url}/article?id=a#sentence=11")
    press(page, "Next")
    expect(page.locator("#range")).to_have_text("21–40 of 45")
    live.put(*(comment(id, "Again", {11: 0.705}) for id in ids[:rescored]), removal("c20"))
    page.reload()
    expect(page.locator("#range")).to_have_text("21–39 of 44")
    assert shown(page) == ids[21:40]

    live.put(*(comment(id, "And again", {11: 0.505}) for id in ids[:rescored]))
    press(page, "Next")
    expect(page.locator("#range")).to_have_text("40–44 of 44")
    assert shown(page) == ids[40:]


def test_previous_after_a_reload_returns_to_the_pages_that_were_read(page, live):
    ids, places = [each["comment_id"] for each in BUSY], []
    live.put(article(), *BUSY)
    page.goto(f"{live.url}/article?id=a#sentence=11")
    for id in ("c7", "c27"):
        places.append(read(page, id))
        page.locator("#next").dispatch_event("click")
    expect(page.locator("#range")).to_have_text("41–45 of 45")
    live.put(comment("c0", "Again", {11: 0.605}), *map(removal, ids[20:25]))
    page.reload()
    for wanted in (ids[25:40], ids[1:20]):
        press(page, "Previous")
        expect(card(page, wanted[-1])).to_be_attached()
        assert shown(page) == wanted
        places.pop()()


def test_the_page_before_stands_in_for_a_last_one_that_has_gone(page, live):
    live.put(article(), *BUSY[:21])
    page.goto(f"{live.url}/article?id=a#sentence=11")
    press(page, "Next")
    expect(card(page, "c20")).to_be_visible()
    for change, length in [(removal("c20"), 20), (comment("new", "New", {11: 1}), 21)]:
        live.put(change)
        refresh(page)
        expect(page.locator("#comments .words")).to_have_count(length)


def test_a_questions_link_outlives_its_first_asker(page, live, arriving):
    live.put(*(next(arriving) for _ in range(3)))
    page.goto(f"{live.url}/article?id=a")
    question = page.locator(".questions [data-choice]")
    question.click()
    expect(page.locator("#comments .words")).to_have_count(3)
    live.put(removal(page.url.rpartition("=")[2]))
    page.reload()
    expect(page.locator("#comments mark")).to_have_text([QUESTION] * 2)
    expect(question).to_have_attribute("aria-pressed", "true")
