import shutil
import threading
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server

from tests.worker.kafka.local import require
from tests.worker.served import TOKEN
from tests.worker.server.filled_site import FilledSite
from tests.worker.server.stand_in_backend import StandInBackend
from worker.archive.archive import Archive

expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")
def browser():
    require("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """A tab. Any script error, or anything that the page's policy blocks, fails the test."""
    size = {"width": 1280, "height": 900}
    with browser.new_context(viewport=size, locale="en-GB", timezone_id="Asia/Tokyo") as context:
        tab, faults = context.new_page(), []
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield tab
    assert not faults


@pytest.fixture
def live():
    """The live page at `.url`, over an archive that the test fills."""
    with closing(Archive()) as archive:
        backend = StandInBackend(archive)
        served = FilledSite(archive, backend=backend, token=TOKEN)
        served.backend = backend
        server = make_server("127.0.0.1", 0, served.client.application, threaded=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        served.url = f"http://127.0.0.1:{server.port}"
        yield served
        server.shutdown()
