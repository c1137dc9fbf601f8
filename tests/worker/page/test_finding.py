"""Searching, paging and addresses, which a report and a server must do alike. In Chromium."""

import pytest
from playwright.sync_api import expect

from tests.worker.archive.results import COMMENTS, STORY, article, comment, report

BUSY = [comment(f"c{i}", f"Comment {i}", {11: 0.9 - i / 100}) for i in range(45)]


def texts(*span):
    return [f"Comment {i}" for i in range(*span)]


@pytest.fixture(params=["static", "live"])
def open_index(request, page, live, tmp_path):
    def fill_and_open(articles, comments):
        if request.param == "static":
            page.goto(report(tmp_path, articles, comments).stdout.strip())
        else:
            live.put(*articles, *reversed(comments))
            page.goto(live.url)

    return fill_and_open


def search(page, words):
    page.get_by_role("searchbox").fill(words)
    page.keyboard.press("Enter")


def test_searching_and_sorting_the_index(page, open_index):
    articles = [article(f"a{i}", f"Café {99 - i}") for i in range(35)]
    open_index([article(), *articles], [*COMMENTS, comment("c", "Hi", hour=23, article_id="a7")])
    titles = page.locator(".stories h2")
    expect(titles.first).to_have_text("Café 92")
    page.get_by_label("Order").select_option("Most comments")
    expect(titles.first).to_have_text("Fares rise")
    search(page, "CAFE")
    expect(page.locator("#totals")).to_have_text("35 articles · 1 comment")
    page.get_by_label("Order").select_option("Title")
    expect(titles.first).to_have_text("Café 65")
    page.get_by_role("link", name="Next").click()
    expect(titles).to_have_text([f"Café {i}" for i in range(95, 100)])
    titles.first.get_by_role("link").click()
    expect(page.locator("h1")).to_have_text("Café 95")
    page.go_back()
    expect(titles).to_have_count(5)
    expect(page.get_by_role("searchbox")).to_have_value("CAFE")
    search(page, "zebra")
    expect(page.locator("#nothing")).to_have_text("No title has those words.")


def test_searching_comments_following_replies_and_coming_back(page, open_index):
    reply = comment("late & odd", "Comment 45", {11: 0.1}, parent_id="dear")
    open_index([article()], [*COMMENTS, STORY, *BUSY, reply])
    page.locator(".stories a").click()
    shown, order = expect(page.locator("#comments .words")), expect(page.locator("#order"))
    order.to_have_text("50 comments · Newest first, then the undated")
    search(page, "evry SAD")
    shown.to_have_text([STORY["text"]])
    search(page, "comment")
    order.to_have_text("46 comments · Undated, in order of id")
    shown.to_have_text(texts(20))

    page.locator(".passage", has_text="Passes").click()
    for first in (0, 20):
        shown.to_have_text(texts(first, first + 20))
        page.get_by_role("button", name="Next").click()
    shown.to_have_text(texts(40, 46))
    page.get_by_role("link", name="Replying to").click()
    shown.to_have_text(["Far too dear.", "Comment 45", "Agreed."])
    expect(page.locator(".lit")).to_have_text("Bus fares rise in May.")
    page.go_back()
    expect(page.locator("#range")).to_have_text("41–46 of 46")
    address = page.locator(".address").last.evaluate("link => link.href")
    page.get_by_role("button", name="Previous").click()
    shown.to_have_text(texts(20, 40))
    page.goto("about:blank")
    page.goto(address)
    shown.to_have_text(["Comment 45"])


def test_live_paging_shows_each_once_and_a_failure_shows_no_count(page, live):
    live.put(article(), *BUSY)
    page.goto(f"{live.url}/article?id=a#sentence=11")
    shown = expect(page.locator("#comments .words"))
    shown.to_have_text(texts(20))
    live.put(*(comment(f"new{i}", "New", {11: 1}) for i in range(5)))
    shown.to_have_text(["New"] * 5 + texts(20))
    page.get_by_role("button", name="Next").click()
    shown.to_have_text(texts(20, 40))

    page.context.set_offline(True)
    page.locator(".topics button").first.click()
    expect(page.locator("#comments")).to_have_text("The comments could not be loaded.")
    expect(page.locator("#order")).to_be_empty()
    page.context.set_offline(False)
    expect(page.locator("#order")).to_contain_text("50 comments")
