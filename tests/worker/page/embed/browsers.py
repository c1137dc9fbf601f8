"""Chromium and the system's Firefox, which Playwright cannot drive, behind one small interface."""

import shutil
from contextlib import contextmanager, suppress
from pathlib import Path

from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.worker.kafka.local import free_port, require, wait_for

INSPECT = (Path(__file__).with_name("pages") / "inspect.js").read_text()


class Tab:
    def run(self, code):
        """The value of the last statement, which may use the functions of inspect.js."""
        return self.evaluate(f"{{ {INSPECT}; {code} }}")

    def expect(self, code, value):
        with suppress(AssertionError):
            wait_for(lambda: self.run(code) == value, code, 60)
        assert (found := self.run(code)) == value, f"{code} is {found}"

    def click(self, selector):
        self.expect(f"!!$('{selector}')", True)
        self.click_at(*self.run(f"middle($('{selector}'))"))


class Chromium(Tab):
    def __init__(self, page):
        self.page, self.open, self.evaluate = page, page.goto, page.evaluate
        self.click_at, self.press = page.mouse.click, page.keyboard.press

    def resize(self, width):
        self.page.set_viewport_size({"width": width, "height": 900})


class Firefox(Tab):
    def __init__(self, browser):
        self.browser, self.open = browser, browser.navigate

    def evaluate(self, code):
        return self.browser.execute_script("return window.eval(arguments[0])", [code], sandbox=None)

    def click_at(self, x, y):
        mouse = self.browser.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(x, y).click().perform()

    def press(self, chord):
        keys = [getattr(Keys, name.upper()) for name in chord.split("+")]
        keyboard = self.browser.actions.sequence("key", "keyboard")
        for key in keys:
            keyboard.key_down(key)
        for key in reversed(keys):
            keyboard.key_up(key)
        keyboard.perform()

    def resize(self, width):
        self.browser.set_window_rect(width=width, height=1000)


@contextmanager
def firefox(folder):
    require("firefox-esr")
    options = {"workspace": str(folder), "gecko_log": str(folder / "log"), "headless": True}
    browser = Marionette(
        bin=shutil.which("firefox-esr"), app="fxdesktop", port=free_port(), **options
    )
    try:
        browser.start_session()
        yield Firefox(browser)
    finally:
        browser.cleanup()
