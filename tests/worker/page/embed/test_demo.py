"""`newsalign demo --serve`, as a newcomer uses it."""

import os
import subprocess

from playwright.sync_api import expect

from tests.commands import NEWSALIGN, newsalign

SENTENCE = "Resurfacing will begin on the ring road in August."
COMMENT = f"> {SENTENCE}\n\nNot again!"


def test_a_comment_on_a_selection_appears_beside_its_sentence(page, tmp_path):
    command = [NEWSALIGN, "demo", "--serve", "--port", "0", "--method", "default"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as demo:
        try:
            page.goto(next(line for line in demo.stdout if "http://" in line).split()[-1])
            expect(page.locator("h1")).to_contain_text("Harbury raises bus fares")
            expect(page.locator(".count").first).to_be_visible()
            page.get_by_text(SENTENCE).select_text()
            page.get_by_role("button", name="Comment on this").click()
            expect(page.get_by_label("Have your say")).to_be_focused()
            page.keyboard.type("Not again!")
            page.get_by_role("button", name="Post comment").click()
            expect(page.locator(".pinned")).to_have_text(SENTENCE)
            page.get_by_role("button", name=SENTENCE).click()
            expect(page.locator(".words").first).to_have_text(COMMENT)
        finally:
            demo.terminate()
    assert demo.returncode == 0
    assert not list(tmp_path.glob("newsalign-demo-*"))


def test_serving_writes_no_page(tmp_path):
    result = newsalign("demo", "--serve", "--output", tmp_path)
    assert result.exit_code == 2
    assert "cannot be given with --output" in result.stderr
