"""The script in Chromium, on another origin than its server and under a strict policy."""

from contextlib import closing
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from werkzeug.exceptions import BadGateway, NotFound
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.wrappers import Request, Response

from tests.worker.page.embed.publisher import BRIDGE, FERRY, embed, listening, said, story
from worker.archive.archive import Archive
from worker.results import Removal
from worker.server.embed import PAGE_SIZE, script

PAGES = Path(__file__).with_name("pages")
MARKUP = "<img src=x onerror=alert(1)>"
PAINTED = "[...CSS.highlights.get('newsalign') ?? []].join('')"
LAYOUT = """[document.body.outerHTML, document.documentElement.scrollWidth,
    document.documentElement.scrollHeight, document.body.getBoundingClientRect().toJSON()]"""
RENDER = """sentences => document.querySelector("article").replaceChildren(...sentences.map(
    (text) => Object.assign(document.createElement("p"), { textContent: text })))"""


@pytest.fixture
def site(page):
    """The site's address, with the archive and the paths of the server that its pages use."""

    @Request.application
    def pages(request):
        if request.path == "/copy-of-the-script.js":
            return Response(script(), mimetype="text/javascript")
        if not (file := PAGES / request.path[1:]).is_file():
            raise NotFound
        policy = (
            f"default-src 'none'; script-src 'self' {server}; connect-src {server};"
            "style-src 'self'; require-trusted-types-for 'script'"
        )
        text = file.read_text().replace("SERVER", f"{server}/prefix")
        return Response(text, 200, {"Content-Security-Policy": policy}, f"text/{file.suffix[1:]}")

    page.clock.install()
    page.add_init_script("""for (const name of ["localStorage", "sessionStorage", "indexedDB"])
        Object.defineProperty(window, name, { get() { throw new Error(name); } })""")
    proxy = DispatcherMiddleware(NotFound())
    with closing(Archive()) as archive, listening(pages) as url, listening(proxy) as server:
        proxy.mounts["/prefix"] = embed(archive, [url])
        archive.apply(
            [
                story("ferry", FERRY, "https://www.gazette.example/ferry/"),
                *(said(f"on{id}", f"On {id}.", id) for id in range(10, 17) if id != 12),
                said("whole", "Sad news."),
                story("bridge", BRIDGE, f"{url}/bridge"),
                *(said(f"lane{n}", "At last.", 11, "bridge") for n in range(2)),
            ]
        )
        yield SimpleNamespace(url=url, archive=archive, mounts=proxy.mounts)
        page.close()


def counts(page):
    return page.locator(".count:visible")


def found(page):
    """The text that each count highlights while it has the focus."""
    texts = counts(page).evaluate_all("""(counts) => counts.map((count) => {
        count.dispatchEvent(new FocusEvent("focus"));
        return [...CSS.highlights.get("newsalign-active")].join("");
    })""")
    return [" ".join(text.split()) for text in texts]


def poll(page):
    page.clock.fast_forward(3000)


def test_plain_paragraphs_by_keyboard_and_live(page, site):
    page.goto(f"{site.url}/plain.html")
    expect(counts(page)).to_have_text(["1"] * 6)
    assert found(page) == FERRY[:2] + FERRY[3:]
    assert page.evaluate(PAINTED) == ""
    paragraph, boxes = page.locator("article p").first, counts(page).all()
    text, boxes = paragraph.bounding_box(), [each.bounding_box() for each in boxes]
    assert all(box["x"] > text["x"] + text["width"] for box in boxes)
    assert abs(boxes[0]["y"] - text["y"]) < 10
    assert all(a["y"] + a["height"] <= b["y"] for a, b in pairwise(boxes))

    page.locator("h1").click()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    panel = page.get_by_role("dialog")
    expect(panel).to_have_accessible_name("1 comment on this passage")
    expect(panel.locator("blockquote")).to_have_text(FERRY[0])
    expect(panel.locator(".words")).to_have_text(["On 10."])

    extra = {"name": MARKUP, "link": "https://gazette.example/c/1", "site": "javascript:alert(1)"}
    time = "2025-03-04T08:00:00Z"
    site.archive.apply([said("new", MARKUP, 10, extra=extra, parent_id="on10", created_at=time)])
    poll(page)
    expect(counts(page).first).to_have_text("2")
    assert page.evaluate(PAINTED) == FERRY[0]
    expect(panel.locator(".words")).to_have_text([MARKUP, "On 10."])
    expect(panel.locator("bdi")).to_have_text([MARKUP, extra["site"]])
    expect(panel.get_by_role("link")).to_have_attribute("href", extra["link"])
    site.archive.apply([Removal.of("ferry", "on10")])
    poll(page)
    expect(panel.locator(".words")).to_have_text([MARKUP])
    expect(panel).not_to_contain_text("On 10.")
    page.keyboard.press("Escape")
    expect(panel).to_be_hidden()
    expect(counts(page).first).to_be_focused()

    site.archive.apply([said(f"more{n}", "Oh.") for n in range(PAGE_SIZE)])
    page.locator(".all").click()
    panel.get_by_role("button", name="on the story").click()
    expect(panel.locator("li")).to_have_count(PAGE_SIZE)
    panel.get_by_role("button", name="Show more").click()
    expect(panel.locator("li")).to_have_count(PAGE_SIZE + 1)
    expect(panel.get_by_role("button", name="Show more")).to_be_hidden()
    assert page.context.cookies() == []


def open_a_long_list(page, site):
    """Its comments are newer than the rest, and each has its number as its text."""
    site.archive.apply([numbered(n) for n in range(100, 100 + 3 * PAGE_SIZE)])
    page.goto(f"{site.url}/plain.html")
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 60"))  # No poll mends a wrong list.
    page.clock.run_for(1000)
    page.locator(".all").click()
    expect(page.locator(".words")).to_have_count(PAGE_SIZE)


def numbered(n, sentence=10):
    return said(f"n{n}", str(n), sentence, created_at=f"{2200 - n}-01-01T00:00:00Z")


@pytest.mark.parametrize(
    "changes",
    [[numbered(0), numbered(129, 11)], [Removal.of("ferry", f"n{n}") for n in range(110, 130)]],
    ids=["one arrives and one moves", "twenty leave"],
)
def test_a_change_between_two_requests_doubles_and_skips_no_comment(page, site, changes):
    def change_before_the_second(route):
        requests.append(route)
        if len(requests) == 2:
            site.archive.apply(changes)
        route.continue_()

    requests = []
    open_a_long_list(page, site)
    page.route("**/embed/comments?*", change_before_the_second)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".words").nth(PAGE_SIZE + 9)).to_be_attached()
    texts = page.locator(".words").all_text_contents()
    assert texts == [str(100 + n) for n in range(len(texts))]


def test_arrivals_do_not_push_out_the_comment_being_read(page, site):
    open_a_long_list(page, site)
    words = page.locator(".words")
    (read := words.filter(has_text="125")).scroll_into_view_if_needed()
    site.archive.apply([numbered(n) for n in range(2 * PAGE_SIZE)])
    poll(page)
    expect(words.first).to_have_text("0")
    expect(read).to_be_in_viewport()
    length = words.count()
    page.get_by_role("button", name="Show more").click()
    expect(words.nth(length)).to_be_attached()


def test_on_a_phone_nothing_moves_and_a_failed_server_leaves_no_trace(page, site):
    site.archive.apply([said("second", "Quite.", 10)])
    page.set_viewport_size({"width": 360, "height": 640})
    working, site.mounts["/prefix"] = site.mounts["/prefix"], BadGateway()
    page.goto(f"{site.url}/plain.html")
    layout, picture = page.evaluate(LAYOUT), page.screenshot()

    site.mounts["/prefix"] = working
    page.reload()
    expect(counts(page)).to_have_count(6)
    for count in counts(page).all():
        box = count.bounding_box()
        assert 360 - 16 <= box["x"] < box["x"] + box["width"] <= 360
    page.locator("article p").first.click(position={"x": 20, "y": 14})
    expect(page.locator(".words")).to_have_text(["On 10.", "Quite."])
    expect(page.get_by_role("dialog")).to_be_in_viewport(ratio=1)
    assert page.evaluate(LAYOUT) == layout

    site.mounts["/prefix"] = BadGateway()
    with page.expect_console_message(lambda line: "--allow-origin" in line.text):
        poll(page)
    poll(page)
    expect(page.locator("newsalign-comments")).to_have_count(0)
    assert page.screenshot() == picture
    site.mounts["/prefix"] = working
    page.clock.fast_forward(30_000)
    expect(counts(page)).to_have_count(6)


def test_the_panel_while_it_loads_and_with_links_and_code(page, site):
    address, code = "https://tides.example/a_(b)?c=1", "if late:\n    swim()"
    site.archive.apply([said("on10", f"See {address}, or (javascript:alert(1)).\n{code}", 10)])
    held = []
    page.route("**/embed/comments?*", lambda route: held.append(route), times=1)
    page.goto(f"{site.url}/plain.html")
    with page.expect_request("**/embed/comments?*"):
        counts(page).first.click()
    expect(page.get_by_role("status")).to_have_text("Loading…")
    held[0].continue_()
    expect(page.locator(".words a")).to_have_attribute("href", address)
    assert page.locator(".words").inner_text().endswith(code)
    expect(page.get_by_role("status")).to_be_empty()


@pytest.mark.parametrize("hanging", ["**/embed.js", "**/embed/article?*"])
def test_a_hanging_server_holds_up_none_of_the_pages_own_scripts(page, site, hanging):
    held = []
    page.route(hanging, lambda route: held.append(route), times=1)
    with page.expect_request(hanging):
        # This event follows the page's own deferred scripts, and is what the others wait for.
        page.goto(f"{site.url}/plain.html", wait_until="domcontentloaded")
    assert page.evaluate("document.querySelectorAll('newsalign-comments').length") == 0
    held[0].continue_()
    expect(counts(page)).to_have_count(6)


def test_a_tag_with_defer_or_a_bad_selector_is_told_so(page, site):
    warnings = []
    page.on("console", lambda line: line.type == "warning" and warnings.append(line.text))
    page.goto(f"{site.url}/careless.html")
    expect(counts(page)).to_have_count(1)
    assert "`async` in place of `defer`" in warnings[0]
    assert "data-within is ignored" in warnings[1]


def test_a_site_that_is_not_allowed_shows_nothing(page, site):
    site.mounts["/prefix"] = embed(site.archive, ["https://gazette.example"])
    with page.expect_console_message(lambda line: f"names {site.url}" in line.text):
        page.goto(f"{site.url}/plain.html")
    expect(page.locator("newsalign-comments")).to_have_count(0)


def test_links_captions_and_advertisements_inside_the_text(page, site):
    page.goto(f"{site.url}/cluttered.html")
    # The repeated sentence lacks a neighbour here, and the last two have only near misses.
    expect(counts(page)).to_have_count(3)
    assert found(page) == [
        "The island’s fer\xadry will stop sailing on Sun\u200bdays from October.",
        "Its owner said that fuel now costs “twice what it did” – about £1.2m a year.",
        "The cafe\u0301 on the pier covers 40 m2 and expects to close for the winter.",
    ]
    owner = page.locator("#owner").bounding_box()
    assert abs(counts(page).nth(1).bounding_box()["y"] - owner["y"]) < 10

    counts(page).first.click()
    words = page.locator(".words")
    expect(words).to_have_text(["On 10."])
    expect(words).to_have_css("text-transform", "none")
    expect(words).to_have_css("letter-spacing", "normal")
    expect(page.locator("newsalign-comments")).to_have_css("position", "absolute")
    expect(page.locator(".frame")).to_have_css("color-scheme", "dark")


def test_late_text_and_a_change_of_article_without_a_reload(page, site):
    page.goto(f"{site.url}/late.html")
    page.get_by_role("button", name="7 comments").click()
    page.get_by_role("button", name="1 comment on the story").click()
    expect(page.locator(".words")).to_have_text(["Sad news."])
    comment = page.locator(".words").element_handle()
    expect(counts(page)).to_have_count(0)
    page.evaluate(RENDER, FERRY[:2])
    expect(counts(page)).to_have_count(2)
    page.evaluate(RENDER, FERRY)
    expect(counts(page)).to_have_count(6)
    assert comment.is_visible()  # the very element, in a panel that stayed open
    page.evaluate("document.querySelector('article').className = 'folded'")
    expect(counts(page)).to_have_count(0)
    page.evaluate("document.querySelector('article').className = ''")

    # The canonical link still names the ferry, whose text is still there.
    page.evaluate("history.pushState(null, '', '/bridge')")
    page.evaluate(RENDER, BRIDGE + FERRY)
    expect(counts(page)).to_have_count(1)
    expect(counts(page)).to_have_accessible_name(f"2 comments: {BRIDGE[1]}")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert page.evaluate(PAINTED) == BRIDGE[1]
    page.evaluate("history.pushState(null, '', '/about')")
    page.evaluate(RENDER, ["About us."])
    expect(page.locator("newsalign-comments")).to_have_count(0)
    assert page.evaluate(PAINTED) == ""
    page.evaluate("history.pushState(null, '', '/late.html?utm_source=x#top')")
    page.evaluate(RENDER, FERRY)
    expect(counts(page)).to_have_count(6)


def test_the_script_and_the_server_agree_in_every_script(page, site):
    sentences = [
        "渡轮周日停航，𠮷先生很失望。",
        "Phà ngừng chạy vào Chủ nhật.",
        "नौका रविवार को नहीं चलेगी।",
        "هل تتوقف العبّارة يوم الأحد؟",
        "일요일에는 배가 없다.",
        "Ο ΠΟΡΘΜΕΑΣ φεύγει ❤️ στις 9.30!",
        "เรือข้ามฟากจะหยุดวิ่งในวันอาทิตย์",
        "ชาวเกาะไม่พอใจกับการตัดสินใจนี้",
    ]
    comments = [said(f"c{n}", "Oh.", 10 + n, "bridge") for n in range(len(sentences))]
    site.archive.apply([story("bridge", sentences, f"{site.url}/bridge"), *comments])
    page.goto(f"{site.url}/late.html")
    page.evaluate("document.querySelector('script').dataset.article = 'bridge'")
    page.evaluate(RENDER, [" ".join(sentences)])
    expect(counts(page)).to_have_count(len(sentences))
    assert found(page) == sentences
