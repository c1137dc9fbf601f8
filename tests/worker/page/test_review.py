"""The review and the Move dialog in Chromium, over a stand-in backend."""

import re

import pytest
from playwright.sync_api import expect

from producers.errors import FatalError
from tests.worker.archive.results import COMMENTS, article, comment, removal, report
from tests.worker.page.axe import serious_faults
from tests.worker.served import TOKEN
from worker.page.render import _WORDING
from worker.server import api

MARKUP = "</script><img src=x onerror=ran=1>"
FINISHED = re.compile("Nothing is left")
either_backend = pytest.mark.parametrize("is_immediate", [True, False], ids=["folder", "kafka"])


@pytest.fixture(autouse=True)
def in_order_of_id(monkeypatch):
    def choose(comments, limit):
        uncorrected = (each for each in comments if each.via != "editor")
        return sorted(uncorrected, key=lambda each: each.comment_id)[:limit]

    monkeypatch.setattr(api, "most_instructive", choose)


def sign_in(page, live, *comments, fragment="", language="en"):
    live.put(article(language=language), *comments)
    page.add_init_script(f"sessionStorage.setItem('newsalign token', '{TOKEN}')")
    page.goto(f"{live.url}/article?id=a{fragment}")


def press(within, name):
    within.get_by_role("button", name=name).first.click()


def asked(page):
    return expect(page.locator("#asked > .words"))


@either_backend
def test_reviewing_by_keyboard(page, live, is_immediate):
    live.backend.is_immediate = is_immediate
    sign_in(page, live, *COMMENTS[:4], comment("x", MARKUP, {11: 0.5}))
    page.locator("#review").press("Enter")
    asked(page).to_have_text("No bus to any library.")
    likeliest = ["The library closes.", "Bus fares rise in May.", "Nobody minds."]
    expect(page.locator(".offered span")).to_have_text(likeliest)
    expect(page.locator("#others-moved")).to_have_text("No others have moved")
    assert not serious_faults(page)

    for key, following in [
        ("3", "Far too dear."),
        ("n", "Fair enough."),
        ("u", "Far too dear."),
        ("s", "Fair enough."),
        ("ArrowRight", "Agreed."),
    ]:
        page.keyboard.press(key)
        asked(page).to_have_text(following)
    expect(page.locator("#asked .parent")).to_contain_text("Far too dear.")
    page.keyboard.type("/nonsense")
    expect(page.locator("#places")).to_have_text("No sentence has those words")
    page.keyboard.press("Escape")
    page.keyboard.type("/COST passes\n\n")
    asked(page).to_have_text(MARKUP)
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#asked")).to_have_text(FINISHED)
    expect(page.locator("#answered")).to_have_text("You have answered 4")
    assert live.backend.posted == [
        ("both", "passage", 13),
        ("dear", "none", None),
        ("dear", None, None),
        ("dear", "story", None),
        ("reply", "passage", 11),
        ("x", "passage", 11),
    ]
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]

    live.backend.publish()
    live.put(COMMENTS[2] | {"via": "editor"}, COMMENTS[0] | {"moved": True}, comment("y", "New"))
    asked(page).to_have_text("New")
    press(page.get_by_role("dialog"), "1 other moved as a result")
    expect(page.locator("#headline")).to_contain_text("4 comments placed by an editor")
    expect(page.locator("#comments .words")).to_have_text(["Fair enough."])
    expect(page.locator(".corrected")).to_contain_text("Moved by")


def test_no_comment_is_offered_twice_however_late_the_records(page, live):
    live.backend.is_immediate = False
    sign_in(page, live, *(comment(f"c{n:02}", f"Number {n}", {10: 1}) for n in range(25)))
    press(page, "Review comments")
    for number in range(25):
        asked(page).to_have_text(f"Number {number}")
        page.keyboard.press("1" if number % 5 else "ArrowRight")
    expect(page.locator("#asked")).to_have_text(FINISHED)


def test_on_a_phone_in_chinese(browser, live):
    phone = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
    with browser.new_context(**phone) as context:
        page = context.new_page()
        sign_in(page, live, comment("a", "太贵了。" * 500, {10: 1}), COMMENTS[0], language="zh")
        page.locator("#review").tap()
        for control in (".offered", "#on-story", "#on-none", "#review-skip", "#sentence-search"):
            expect(page.locator(control)).to_be_in_viewport(ratio=1)
        assert not serious_faults(page)
        page.locator("#on-story").dblclick()
        expect(page.locator("#answered")).to_have_text("你已回答 1 条")
        asked(page).to_have_text("Fair enough.")


def test_an_answer_that_fails_is_asked_again(page, live):
    sign_in(page, live, *COMMENTS[:2])
    press(page, "Review comments")
    asked(page).to_have_text("Far too dear.")
    error = expect(page.get_by_role("dialog").get_by_role("alert"))

    live.backend.error = FatalError("Kafka is down")
    page.keyboard.press("s")
    error.to_contain_text("Try again in a moment")
    asked(page).to_have_text("Far too dear.")
    live.backend.error = None
    page.route("**/api/corrections", lambda route: route.abort(), times=1)
    page.keyboard.press("s")
    error.to_contain_text("did not answer")
    live.put(removal("dear"))
    page.keyboard.press("s")
    error.to_contain_text("has just been removed")
    asked(page).to_have_text("Fair enough.")
    page.evaluate("sessionStorage.setItem('newsalign token', 'an old one')")
    page.keyboard.press("s")
    error.to_contain_text("sign in again")
    expect(page.locator("#answered")).to_have_text("You have answered 0")


@either_backend
def test_moving_confirming_and_undoing(page, live, is_immediate):
    live.backend.is_immediate = is_immediate
    sign_in(page, live, *COMMENTS[:2], fragment="#sentence=10")
    dialog, saved = page.get_by_role("dialog"), page.locator("#saved")
    listed = expect(page.locator("#comments .words"))

    press(page, "Move")
    asked(page).to_have_text("Far too dear.")
    press(dialog, "Here now")
    expect(saved).to_contain_text("Its place is confirmed")
    expect(page.locator(".corrected")).to_have_text("Placed by an editor")
    assert not serious_faults(page)

    press(page, "Move")
    dialog.get_by_role("searchbox").fill("LÍBR")
    expect(page.locator("#places span")).to_have_text(["The library closes."])
    press(dialog, "The library closes.")
    expect(saved).to_contain_text("Saved in its new place")
    listed.to_have_text(["Fair enough."])
    page.keyboard.press("u")
    expect(saved).to_contain_text("Undone")
    listed.to_have_text(["Far too dear.", "Fair enough."])
    assert [sentence for *_, sentence in live.backend.posted] == [10, 12, 10]

    live.backend.publish()
    press(page, "1 comment placed by an editor")
    listed.to_have_text(["Far too dear."])
    press(page.locator("#comments"), "Undo")
    expect(page.locator("#comments")).to_have_text("No comments here.")
    press(saved, "Undo")
    listed.to_have_text(["Far too dear."])


def test_a_report_lists_the_moved_comments_too(page, tmp_path):
    report(tmp_path, [article()], [COMMENTS[0] | {"moved": True}, COMMENTS[1]])
    page.goto(next((tmp_path / "site").glob("article-*.html")).as_uri())
    press(page, "1 other moved")
    expect(page.locator("#comments li")).to_have_text(re.compile("Fair enough.*Moved by"))


def test_every_language_has_the_editors_words():
    for words in _WORDING.values():
        assert words["editor"].keys() == _WORDING["en"]["editor"].keys()
        assert words["editor"]["errors"].keys() == _WORDING["en"]["editor"]["errors"].keys()
