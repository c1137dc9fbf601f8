"""A reader keeps their place while comments come and go and the server falters. In Chromium."""

import pytest
from playwright.sync_api import expect

from tests.worker.archive.results import COMMENTS, article, comment, removal
from tests.worker.served import TOKEN

PHONE = {"width": 360, "height": 640}
LONG = article(sentences=["Bus fares rise. " * 300, "Passes cost more.", "It closes.", "So."])
BUSY = [comment(f"c{n}", f"Number {n}", {11: 0.9 - n / 100}, parent_id="c0") for n in range(45)]


def arrivals(count, score=1):
    return [comment(f"new{score}-{n}", "New", {11: score}) for n in range(count)]


def card(page, id):
    return page.locator(f'#comments [data-key="{id}"]')


def read(page, id):
    """Scroll to a comment. Returns a check that it is where it was left."""
    distance = "node => node.getBoundingClientRect().top - pane.getBoundingClientRect().top"
    card(page, id).evaluate(f"node => pane.scrollBy(0, ({distance})(node) - 30)")
    left = card(page, id).evaluate(distance)

    def check():
        expect(card(page, id)).to_be_in_viewport()
        assert card(page, id).evaluate(distance) == pytest.approx(left, abs=2)

    return check


def refresh(page):
    """Saves waiting for the next poll."""
    page.evaluate("document.dispatchEvent(new Event('newsalign:updated'))")


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def test_a_flood_moves_nothing_that_is_being_read(page, live):
    live.put(article(), *BUSY)
    page.goto(f"{live.url}/article?id=a#sentence=11")
    is_in_place = read(page, "c5")
    live.put(*arrivals(350), *arrivals(350, 0.755), removal("c4"))
    refresh(page)
    expect(page.locator("#order")).to_contain_text("744 comments")
    is_in_place()
    assert page.locator("#comments li").count() <= 300
    expect(page.locator("#previous")).to_be_enabled()


def test_previous_returns_to_the_same_comment(page, live):
    live.put(article(), *BUSY)
    page.goto(f"{live.url}/article?id=a#sentence=11")
    press(page, "Next")
    on_the_second = read(page, "c27")
    page.locator("#next").dispatch_event("click")
    expect(page.locator("#range")).to_have_text("41–45 of 45")
    live.put(*arrivals(30, 0.655))
    press(page, "Previous")
    expect(page.locator("#range")).to_have_text("21–70 of 75")
    on_the_second()


def test_back_forward_and_reload_return_to_the_same_comment(page, live):
    live.put(article(), *BUSY)
    page.goto(f"{live.url}/article?id=a#sentence=11")
    press(page, "Next")
    on_the_second = read(page, "c27")
    card(page, "c28").locator(".address").click()
    expect(page.locator("#comments li")).to_have_count(1)
    live.put(*arrivals(30, 0.665))
    page.go_back()
    on_the_second()
    page.go_back()
    expect(card(page, "c0")).to_be_attached()
    page.go_forward()
    on_the_second()
    page.reload()
    on_the_second()


def test_back_on_a_phone_finds_the_article_and_the_sheet_as_they_were(page, live):
    page.set_viewport_size(PHONE)
    live.put(LONG, *BUSY)
    page.goto(f"{live.url}/article?id=a")
    page.evaluate("scrollTo(0, 900)")
    page.locator("#toggle").click()
    id = page.locator("#comments li").nth(9).get_attribute("data-key")
    is_in_place = read(page, id)
    card(page, id).locator(".parent").click()
    expect(page.locator(".lit")).to_be_in_viewport()
    page.go_back()
    is_in_place()
    assert page.evaluate("scrollY") == 900


def test_a_failure_keeps_the_list_and_says_so_in_sight(page, live):
    live.put(LONG, *BUSY)
    page.goto(f"{live.url}/article?id=a#sentence=11")
    page.evaluate("scrollTo(0, 1500)")
    is_in_place = read(page, "c9")
    page.context.set_offline(True)
    refresh(page)
    warning = expect(page.get_by_text("could not be loaded"))
    warning.to_be_in_viewport()
    is_in_place()
    page.context.set_offline(False)
    refresh(page)
    warning.to_have_count(0)
    is_in_place()


def test_a_hanging_server_shows_as_such(page, live):
    live.put(LONG, *COMMENTS)
    page.clock.install()
    page.goto(f"{live.url}/article?id=a#sentence=10")
    expect(page.locator("#comments .words")).to_have_count(3)
    page.route("**/*", lambda route: None)
    page.locator(".passage", has_text="It closes.").click()
    expect(page.locator("#comments")).to_have_text("Loading the comments…")
    page.clock.run_for(6000)
    expect(page.get_by_text("Not updating")).to_be_in_viewport()
    expect(page.locator(".masthead .name")).not_to_be_in_viewport()


def test_cancelling_takes_back_what_a_slow_server_was_sent(page, live):
    def answer(route):
        route.fulfill(json={"results": [{"outcome": "accepted"}]})

    def submit_and_cancel(text):
        page.get_by_role("dialog").locator("input").fill(text)
        page.keyboard.press("Enter")
        page.keyboard.press("Enter")
        press(page.get_by_role("dialog"), "Cancel")
        with page.expect_event("requestfinished", lambda request: request.method == "POST"):
            answer(held[-1])

    held = []
    live.put(article(), *COMMENTS)
    page.goto(f"{live.url}/article?id=a#topic=1")
    page.route("**/api/corrections", lambda route: held.append(route))
    press(page, "Sign in")
    submit_and_cancel(TOKEN)
    page.reload()
    expect(page.locator("#edit")).to_have_text("Sign in")

    page.evaluate("token => sessionStorage.setItem('newsalign token', token)", TOKEN)
    page.reload()
    press(page, "Rename this topic")
    with page.expect_request(lambda request: '"label":null' in (request.post_data or "")):
        submit_and_cancel("Cuts")
    expect(page.locator("#saved")).to_contain_text("Cancelling")
    answer(held[-1])
    expect(page.locator("#saved")).to_contain_text("Undone")
    sent = [each["label"] for route in held[1:] for each in route.request.post_data_json]
    assert sent == ["Cuts", None]
