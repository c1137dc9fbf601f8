"""The report, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.worker.archive.results import COMMENTS, RAISING, REPORTS, STORY, article, comment, report
from tests.worker.page.axe import serious_faults

MARKUP = "</script></title><!--\"'><img src=x onerror=ran=1><script>ran=1</script>{{7*7}}&amp;"


@pytest.fixture
def read(page, tmp_path):
    """Write a report, and click through its index to the first article."""

    def write_and_open(articles=None, comments=COMMENTS):
        result = report(tmp_path, articles or [article()], comments)
        assert result.exit_code == 0, result.stderr
        page.goto(result.stdout.strip())
        page.locator(".stories a").first.click()
        expect(page.locator("#order")).not_to_be_empty()

    return write_and_open


def shown(page):
    return expect(page.locator("#comments .words"))


def sentence(page, start):
    return page.locator(".passage", has_text=start)


def test_choosing_a_sentence_a_topic_and_a_comment(page, read):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    read()
    shown(page).to_have_text(["Agreed.", "No bus to any library.", "Far too dear.", "Fair enough."])
    expect(page.locator("#comments .parent")).to_have_text("Replying to Far too dear.")
    expect(page.locator("#comments time").first).to_have_text("4 Mar 2025, 19:30")

    sentence(page, "Bus fares").click()
    shown(page).to_have_text(["Far too dear.", "Fair enough.", "Agreed."])
    page.locator(".topics").get_by_role("button", name="library").click()
    shown(page).to_have_text(["No bus to any library."])
    expect(page.locator("#text .faded")).to_have_text(
        ["Bus fares rise in May.", "Passes cost more."]
    )

    page.get_by_text("No bus to any library.").click()
    expect(page.locator(".lit")).to_have_text(["The library closes."])

    page.go_back()
    expect(page.locator("#subject")).to_have_text("Bus fares rise in May.")
    page.reload()
    shown(page).to_have_count(3)
    sentence(page, "Nobody").click()
    expect(page.locator("#comments")).to_have_text("No comments here.")
    assert {url.split(":")[0] for url in requests} == {"file"}


def test_counts_add_up(page, read):
    read(comments=[*COMMENTS, STORY])
    line = "8 comments: 4 on a passage, 1 on the story and 3 on neither."
    expect(page.locator("#sum")).to_have_text(line)
    counts = page.locator(".passage").evaluate_all("all => all.map(s => s.dataset.count)")
    assert counts == ["3", None, "1", None]
    expect(page.locator(".topics .quote")).to_have_text(["Bus fares rise in May.", "Nobody minds."])
    classes = page.locator("#text .passage").evaluate_all("all => all.map(s => s.className)")
    assert classes == [f"passage {c}" for c in ("heat3 t0", "heat0 t0", "heat1 t1", "heat0 t1")]
    expect(page.locator(".topics .count")).to_have_text(["3", "1"])
    blocks = ["fares, bus: 1"] * 3 + ["library: 1", "Story: 1"] + ["Neither: 1"] * 3
    expect(page.locator(".plot title")).to_have_text(blocks)
    page.get_by_role("button", name="Story 1").click()
    shown(page).to_have_text([STORY["text"]])
    page.goto(page.url.split("#")[0] + "#unmatched")  # as an earlier release wrote it
    shown(page).to_have_count(3)

    read(comments=[comment("c", "Undated", {10: 1})])
    expect(page.locator(".timeline")).to_have_count(0)


def test_show_all_on_an_article_with_no_pins(page, read):
    read(comments=[STORY])
    sentence(page, "Nobody").click()
    page.get_by_role("button", name="Show all").click()
    shown(page).to_have_text([STORY["text"]])


def test_the_overview(page, read):
    told = comment("told", "I taught there for years.", kinds=["experience"])
    read(comments=[*COMMENTS, *RAISING, *REPORTS, told])
    sections = page.locator("#overview section").evaluate_all("all => all.map(s => s.className)")
    assert sections == ["errors", "points", "questions", "experiences", "topics"]
    point = page.locator(".points button", has_text="football stadium")
    expect(point.locator(".count, .new")).to_have_text(["5", "Not in the article"])
    for address in (f"theme={point.locator('.label').inner_text()}", "point=t3"):
        page.goto(f"{page.url.split('#')[0]}#{address}")
        expect(point).to_have_attribute("aria-pressed", "true")
        shown(page).to_contain_text(["football stadium"] * 5)
    for name, cited in [("questions", "The library closes."), ("errors", "Bus fares rise in May.")]:
        page.locator(f".{name} button").click()
        expect(page.locator(f".{name} .cited, .lit")).to_have_text([cited] * 2)
        shown(page).to_have_count(2)
    page.locator(".experiences button").click()
    shown(page).to_have_text([told["text"]])


def test_abuse_is_listed_but_folded_and_never_quoted(page, read):
    abuse = comment("abuse", "Why, you dolts?", {10: 1}, kinds=["question", "abusive"])
    read(comments=[abuse, comment("reply", "Calm down.", {10: 0.5}, parent_id="abuse")])
    expect(page.locator("#overview section")).to_have_class(["topics"])
    page.get_by_role("link", name="Replying to another comment").click()
    expect(page.locator("#comments .tag")).to_have_text(["Question", "Abusive"])
    expect(page.locator("main")).not_to_contain_text("dolts")
    page.get_by_role("button", name="Abusive 1").click()
    page.get_by_role("button", name="Show this comment").click()
    shown(page).to_have_text([abuse["text"]])


def test_right_to_left_whatever_the_first_word(page, read):
    hebrew = "חבל מאוד, הספרייה חשובה לילדים!"
    texts = [f"@reader7 {hebrew}", f"https://example.org/a/b/c/d/e {hebrew}", "שלום is a greeting"]
    comments = [comment(f"c{i}", text, {10: 1}) for i, text in enumerate(texts)]
    read([article(sentences=[f"WiFi {hebrew}"] * 4, language="he")], comments)
    found = page.locator("#text p, .words p").evaluate_all(
        "all => all.map(p => getComputedStyle(p).direction)"
    )
    assert found == ["rtl"] * 4 + ["ltr"]


def test_a_right_to_left_reply_shows_the_start_of_its_parent(page, read):
    parent = comment("p", "חבל מאוד, הספרייה חשובה לילדים! " * 5)
    page.set_viewport_size({"width": 830, "height": 900})
    read(comments=[parent, comment("c", "נכון", {10: 1}, parent_id="p")])
    first_letter = """node => {
        const range = new Range();
        range.setStart(node.firstChild, 0);
        range.setEnd(node.firstChild, 1);
        return range.getBoundingClientRect().right;
    }"""
    line = page.locator(".parent").bounding_box()
    assert line["x"] < page.locator(".parent q").evaluate(first_letter) <= line["x"] + line["width"]


def test_a_topics_underline_shows_in_a_font_with_short_lines(page, read):
    read()
    page.locator("#text").evaluate("node => node.style.fontFamily = 'DejaVu Serif'")
    paragraph = page.locator("#text p").last
    underlined = paragraph.screenshot()
    sentence(page, "Nobody").evaluate("node => node.style.setProperty('--line', 'transparent')")
    assert paragraph.screenshot() != underlined


def test_kept_fields_are_text_or_web_links(page, read):
    extra = {"name": MARKUP, "home": "javascript:ran=1", "permalink": "https://example.org/#c1"}
    read([article() | {"url": "javascript:ran=1"}], [comment("c", "Hi", {10: 1}, extra=extra)])
    expect(page.locator(".extra bdi")).to_have_text([MARKUP, "javascript:ran=1"])
    expect(page.locator(".extra a, #headline a")).to_have_attribute("href", extra["permalink"])


def test_axe_finds_nothing_serious(page, read):
    read(comments=[*COMMENTS, STORY, *RAISING, *REPORTS])
    page.locator(".topics button").first.click()
    page.locator(".locate").first.click()
    assert not serious_faults(page)
    page.locator(".back").click()
    expect(page.locator(".stories")).to_be_visible()
    assert not serious_faults(page)


def tab_to(page, selector):
    for _ in range(15):
        page.keyboard.press("Tab")
        if page.locator(f"{selector}:focus").count():
            return
    pytest.fail(f"Tab does not reach {selector}")


def test_by_keyboard_alone(page, read):
    read()
    tab_to(page, ".passage")
    for key in ("End", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    shown(page).to_have_text(["No bus to any library."])
    tab_to(page, ".locate")
    page.keyboard.press("Enter")
    expect(page.locator(".lit")).to_have_count(1)
    expect(page.locator(".locate")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator(".lit")).to_have_count(0)
    page.keyboard.press("Escape")
    shown(page).to_have_count(4)


def test_in_chinese_on_a_dark_phone(page, read):
    page.set_viewport_size({"width": 340, "height": 640})
    page.emulate_media(color_scheme="dark")
    sentences = ["地铁下月开通。", "票价上调。", "房租上涨。" * 40, "租客搬走。"]
    comments = [comment(f"c{i}", f"停车场呢？{'w' * 300}{i}") for i in (1, 2)]
    read([article("a", "地铁", sentences, "zh-CN")], [*comments, comment("c", "搬了", {13: 1})])
    expect(page.locator("#text p").first).to_have_text("地铁下月开通。票价上调。")
    expect(page.locator("body")).to_have_css("background-color", "rgb(23, 24, 26)")
    expect(page.locator("#pane")).to_be_hidden()

    last = sentence(page, "租客")
    last.click()
    for reopening in (True, False):
        expect(page.get_by_text("搬了")).to_be_in_viewport()
        box = last.bounding_box()
        assert 0 < box["y"] < page.locator("#panel").bounding_box()["y"] - box["height"]
        if reopening:
            page.locator("#toggle").click()
            last.evaluate("node => node.scrollIntoView(false) ?? scrollBy(0, 80)")
            last.click()
    page.go_back()
    expect(page.locator("#pane")).to_be_hidden()
    page.get_by_role("button", name="其他 2").click()
    shown(page).to_have_count(2)
    for part in ("html", "#pane"):
        assert page.locator(part).evaluate("node => node.scrollWidth") <= 340


def test_a_long_list_is_paged_and_a_long_comment_folded(page, read):
    comments = [comment(f"c{i}", f"Comment {i}", {10: 1 - i / 100}) for i in range(44)]
    read(comments=[*comments, comment("long", "On and on. " * 200, {10: 0})])
    sentence(page, "Bus fares").click()
    for first in (0, 20):
        shown(page).to_have_text([f"Comment {i}" for i in range(first, first + 20)])
        page.get_by_role("button", name="Next").click()
    expect(page.locator("#range")).to_have_text("41–45 of 45")
    expect(page.locator("#pager button").last).to_be_disabled()
    long = page.locator("#comments .words").last
    folded = long.bounding_box()["height"]
    page.get_by_role("button", name="Read more").click()
    assert long.bounding_box()["height"] > 3 * folded


def test_finding_a_topic_far_down_the_article(page, read):
    read([article(sentences=["Fares rise. " * 400, "Again.", "The library closes.", "So."])])
    page.locator(".topics").get_by_role("button", name="library").click()
    first = sentence(page, "The library")
    expect(first).not_to_be_in_viewport()
    page.locator("#find").click()
    expect(first).to_be_in_viewport()
    expect(page.locator("#tabs")).to_be_in_viewport()


def test_markup_stays_text(page, read):
    marked = article(MARKUP, MARKUP, [MARKUP] * 4, language=MARKUP)
    marked["topics"][0] |= {"label": MARKUP, "keywords": [MARKUP]}
    reviewed = {"article_id": MARKUP, "kinds": ["error"], "point": MARKUP, "point_by": "reviewer"}
    report = f"Wrong {MARKUP} here"  # One that only quotes the article reports nothing.
    comments = [
        comment(MARKUP, MARKUP, {10: 0.9}, article_id=MARKUP, hour=1),
        comment("reply", MARKUP, {10: 0.5}, article_id=MARKUP, parent_id=MARKUP),
        *(comment(f"{i}{MARKUP}", f"{report} {i}", {10: 0.1}, **reviewed) for i in range(3)),
    ]
    read([marked], comments)
    page.locator("#text .passage").first.click()
    page.locator(".locate").first.click()
    for part in (
        "h1",
        ".lit",
        ".topics .label",
        "#subject",
        ".words",
        ".parent q",
        "#comments .key",
        ".points .label",
        ".errors .cited",
        ".corrected q",
    ):
        expect(page.locator(part).first).to_have_text(MARKUP)
    expect(page.locator(".errors .label")).to_contain_text(report)
    assert page.title().startswith(MARKUP)
    for visit in (
        lambda: page.goto(page.url.split("#")[0] + f"#term={MARKUP}"),
        page.locator(".back").click,
        page.get_by_role("link", name="The brief").click,
        page.get_by_role("link", name="All articles").click,
    ):
        assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
        visit()
    page.get_by_role("searchbox").fill("<img")
    page.get_by_role("button", name="Search").click()
    page.wait_for_url("**/*q=*")
    expect(page.locator(".stories h2")).to_be_visible()
    expect(page.locator(".stories h2")).to_have_text(MARKUP)
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
