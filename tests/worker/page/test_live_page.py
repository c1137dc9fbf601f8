"""`serve`, behind a real worker and broker, in Chromium."""

import json
import subprocess
import urllib.request
from contextlib import contextmanager
from types import SimpleNamespace

from playwright.sync_api import expect

from tests.commands import NEWSALIGN
from tests.worker.archive.results import article, comment
from tests.worker.kafka.local import free_port, wait_for

MARKUP = "</script>\"'><img src=x onerror=ran=1>"
ID = f"../{MARKUP}?&#"


@contextmanager
def serving(app, port):
    log = app.folder / "serve.log"
    command = [NEWSALIGN, "serve", *app.flags, "--port", str(port), "--log-format", "json"]
    with log.open("w") as file, subprocess.Popen(command, stderr=file) as process:
        try:
            wait_for(lambda: log.read_text(), "the server")
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
            print(log.read_text())
    assert process.returncode == 0
    first, *_ = [json.loads(line) for line in log.read_text().splitlines()]
    assert first["message"] == f"The page is at http://127.0.0.1:{port}/"


def test_comments_appear_change_and_vanish(app, page):
    app.create_inputs()
    articles, comments, port = app.names.articles, app.names.comments, free_port()
    story = {
        "id": ID,
        "title": "Fares",
        "language": "en",
        "text": "Bus fares rise. Libraries shut.",
    }
    said = {"id": ID, "article_id": ID, "text": "Those bus fares are too high."}
    shown, liveness = page.locator("#comments .words"), page.locator("#liveness")

    with serving(app, port) as url:
        page.goto(url)
        expect(page.locator("h1")).to_contain_text("Catching up")
        worker = app.start_worker("--min-confidence", "0", "--min-passage-confidence", "0")
        app.send(articles, story)
        page.get_by_role("link", name="Fares").click(timeout=120_000)
        sentence = page.locator(".passage", has_text="Bus fares rise.")
        sentence.click()
        page.evaluate("window.same = true")

        app.send(comments, said)
        expect(shown).to_have_text([said["text"]])
        expect(sentence).to_have_attribute("data-count", "1")
        app.send(comments, said | {"text": "Bus fares are fine."})
        app.send(articles, story | {"title": "Fares up", "text": "News first. " + story["text"]})
        expect(shown).to_have_text(["Bus fares are fine."])
        expect(page.locator("h1")).to_have_text("Fares up")
        expect(sentence).to_be_focused()
        expect(sentence).to_have_attribute("aria-pressed", "true")

        app.send(comments, {"id": ID, "deleted": True})
        expect(page.locator("#comments")).to_have_text("No comments here.")
        expect(page.locator("#headline p")).to_have_text("0 comments")
        assert page.evaluate("[window.same, window.ran]") == [True, None]

    expect(liveness).to_have_text("Not updating", use_inner_text=True, ignore_case=True)
    with serving(app, port):
        expect(liveness).to_have_text("Live", use_inner_text=True, ignore_case=True)
        expect(page.locator("#headline p")).to_have_text("0 comments")
        worker.stop()
        app.send(articles, {"id": ID, "deleted": True})
        expect(liveness).to_have_text("Results are behind", use_inner_text=True, ignore_case=True)
        app.start_worker()
        expect(page.locator("h1")).to_contain_text("no such page")
        expect(liveness).to_have_text("Live", use_inner_text=True, ignore_case=True)


def test_it_waits_for_a_broker(page, tmp_path):
    flags = ["--bootstrap-servers", f"127.0.0.1:{free_port()}"]
    with serving(SimpleNamespace(folder=tmp_path, flags=flags), free_port()) as url:
        wait_for(lambda: "Waiting for a Kafka" in (tmp_path / "serve.log").read_text(), "the log")
        assert [page.request.get(f"{url}/{check}z").status for check in ("health", "ready")] == [
            200,
            503,
        ]


def test_stray_records_markup_and_new_partitions(app, page):
    topics, alignments = app.names.topics, app.names.alignments
    app.admin.create_topics(
        {t: {"num_partitions": 1} for t in (topics, alignments)}, wait_for_metadata=True
    )
    app.send(alignments, b"my secret", comment("c1", MARKUP, {10: 1}, hour=1))
    with serving(app, free_port()) as url:
        page.goto(f"{url}/article?id=a")
        app.send(topics, article(title=MARKUP))
        expect(page.locator("h1")).to_have_text(MARKUP)
        expect(page.locator("#comments .words")).to_have_text([MARKUP])
        assert page.evaluate("[window.ran, document.images.length]") == [None, 0]

        app.admin.create_partitions({alignments: 2})
        wait_for(lambda: len(app.admin.describe_topics([alignments])[0]["partitions"]) == 2, "it")
        app.send(alignments, comment("c2", "Later", {10: 1}, hour=2), partition=1)
        expect(page.locator("#comments .words")).to_have_text(["Later", MARKUP])
        with urllib.request.urlopen(f"{url}/api/topics?article_id=a") as reply:
            assert json.load(reply)["comments"] == 2
    log = (app.folder / "serve.log").read_text()
    assert f"Skipped {alignments}, partition 0, offset 0" in log
    assert "secret" not in log
