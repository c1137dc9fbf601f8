"""Searching, paging and addresses, which a report and a server must do alike. In Chromium."""

from datetime import UTC, datetime, timedelta
from unicodedata import category

import pytest
from playwright.sync_api import expect

from tests.worker.archive.results import COMMENTS, RAISING, REPORTS, STORY, article, comment, report
from worker.archive.search import fold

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
    page.get_by_label("Order").press("ArrowDown")
    expect(titles.first).to_have_text("Fares rise")
    expect(page.get_by_label("Order")).to_be_focused()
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


def test_the_live_index_searches_every_articles_comments(page, live):
    abuse = comment("x", "Comment, dolts", hour=2, kinds=["abusive"])
    other = comment("o&", "<b>A comment</b>", hour=1, article_id="b")
    live.put(article(), article("b", "Other news"), *BUSY[:19], abuse, other)
    page.goto(live.url)
    search(page, "comment")
    expect(page.locator("#hits li").first).to_contain_text("may be abusive")
    page.get_by_role("button", name="Show older").click()
    expect(page.locator("#hits .words")).to_have_text([other["text"], *texts(19)])
    expect(page.locator("#more-hits")).to_be_hidden()
    page.get_by_role("link", name="Other news").click()
    expect(page.locator("#comments .words")).to_have_text([other["text"]])


def test_the_index_leads_to_the_brief(page, open_index):
    now = {"created_at": (datetime.now(UTC) - timedelta(days=2)).isoformat()}
    comments = [*REPORTS, comment("c", "Hi", article_id="b")]
    open_index([article(), article("b", "Other news")], [each | now for each in comments])
    page.get_by_role("link", name="The brief").click()
    if page.url.startswith("http"):
        expect(page.locator(".brief")).to_contain_text("There are no comments.")
        page.get_by_role("link", name="The last week").click()
    expect(page.locator(".brief li")).to_contain_text(["On “Bus fares rise in May.”"])
    page.locator(".brief li").get_by_role("link").click()
    expect(page.locator(".errors [data-choice]")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#comments .words")).to_have_count(len(REPORTS))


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


def test_show_all_and_links_to_what_has_gone(page, open_index):
    orphan = comment("orphan", "Quite so.", hour=15, parent_id="removed")
    open_index([article()], [*COMMENTS, STORY, orphan])
    page.locator(".stories a").click()
    address = page.url.split("#")[0]
    for fragment, texts in {
        "comment=removed": ["That comment has been removed", "Quite so."],
        "topic=9": ["That topic is no longer"],
        "point=removed": ["That point no longer"],
        "error=removed": ["That report has been removed"],
        "theme=cheap+watches": ["Cheap watches"],
        "question=removed": ["That question no longer"],
        "sentence=13": ["No comments here."],
        "sentence=99": ["That sentence is no longer"],
    }.items():
        page.goto(f"{address}#{fragment}")
        expect(page.locator("#comments li")).to_contain_text(texts)
    page.get_by_role("button", name="Show all").click()
    expect(page.locator("#comments .words")).to_have_count(9)


def test_a_list_highlights_its_reason_even_deep_in_a_long_comment(page, open_index):
    long = comment("long", f"{'On and on. ' * 90}\n> To the Cafe\u0301 (<b>).\n{'On. ' * 200}")
    asked = "Why? Shame. And where will the library books go now? Sad."
    asker = comment("q3", asked, {12: 0.1}, kinds=["question"])
    open_index([article()], [*COMMENTS, *RAISING, long, asker])
    page.locator(".stories a").click()
    marks = page.locator("#comments mark")
    page.locator(".points button", has_text="football stadium").click()
    expect(page.locator('[data-key="t1"] mark')).to_have_text(["football", "stadium", "developers"])
    page.locator(".questions button", has_text="library books").click()
    expect(page.locator('[data-key="q3"] mark')).to_have_text(
        "And where will the library books go now?"
    )
    search(page, "CAFÉ (<b>")
    expect(marks).to_have_text(["Cafe\u0301", "(<b>"])
    expect(marks.first).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Read more").click()
    expect(page.locator("#comments .words p").first).to_contain_text("On and on.")


def test_the_page_folds_every_character_as_the_server_does(page, live):
    letters = [each for each in map(chr, range(0x10000)) if category(each) not in ("Cn", "Cs")]
    page.goto(live.url)
    folded = page.evaluate("text => newsalign.fold(text)", " ".join(letters))
    assert folded.split(" ") == fold(" ".join(letters)).split(" ")


def test_search_ignores_how_punctuation_and_hamza_are_written(page, open_index):
    text = "L’Évry–Paris, أحمد"
    open_index([article(title=text), article("b")], [*COMMENTS, comment("c", text)])
    search(page, "l'evry-paris احمد")
    expect(page.locator(".stories h2")).to_have_text([text])
    page.locator(".stories a").click()
    expect(page.locator("#order")).not_to_be_empty()
    search(page, "l'evry-paris احمد")
    expect(page.locator("#comments mark")).to_have_text(["L’Évry–Paris", "أحمد"])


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
    expect(page.locator("#failure")).to_contain_text("The comments could not be loaded.")
    shown.to_have_count(0)
    expect(page.locator("#order")).to_be_empty()
    page.context.set_offline(False)
    expect(page.locator("#order")).to_contain_text("50 comments")
