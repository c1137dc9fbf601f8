"""The main paths in the system's Firefox, which Playwright cannot drive."""

import shutil

import pytest
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.worker.archive.results import COMMENTS, RAISING, article, comment, report
from tests.worker.kafka.local import free_port, require, wait_for


@pytest.fixture
def firefox(tmp_path):
    require("firefox-esr")
    browser = Marionette(
        bin=shutil.which("firefox-esr"), app="fxdesktop", port=free_port(), headless=True,
        workspace=str(tmp_path), gecko_log=str(tmp_path / "firefox.log"),
    )  # fmt: skip
    browser.start_session()
    browser.timeout.implicit = 60
    browser.set_window_rect(width=1280, height=1000)
    yield browser
    browser.cleanup()


def test_the_main_paths(firefox, live, tmp_path):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def expect(selector, texts):
        script = "return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)"
        wait_for(lambda: firefox.execute_script(script, [selector]) == texts, texts)

    stadium = [each | {"point": "The stadium", "point_by": "editor"} for each in RAISING[:5]]
    articles, comments = [article(), article("b", "Other news")], [*COMMENTS, *stadium]
    live.put(*articles, *comments)
    for url in (report(tmp_path, articles, comments).stdout.strip(), live.url):
        firefox.navigate(url)
        find("[name=q]").send_keys("fares", Keys.ENTER)
        expect(".stories h2", ["Fares rise"])
        find(".stories a").click()
        find(".passage").click()
        expect(".words", ["Far too dear.", "Fair enough.", "Agreed."])
        find(".parent").click()
        expect(".words", ["Far too dear.", "Agreed."])
        firefox.go_back()
        expect(".words", ["Far too dear.", "Fair enough.", "Agreed."])
        find(".points button").click()
        expect("#order", ["5 comments · Undated, in order of id"])
        find("[name=q]").send_keys("watches", Keys.ENTER)
        expect(".words", ["Cheap watches"])
    live.put(comment("new", "More watches", hour=20))
    expect(".words", ["More watches", "Cheap watches"])
