"""The page with 30,000 comments on one article, and the memory of `serve` as comments grow.

python -m tests.benchmarks.page
"""

import json
import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
import urllib.request
from contextlib import closing, contextmanager
from pathlib import Path

from kafka import KafkaProducer
from playwright.sync_api import sync_playwright

from producers import sample
from tests.commands import NEWSALIGN
from tests.worker.archive.results import article, comment, report
from tests.worker.kafka.app import App
from tests.worker.kafka.local import Broker, free_port, wait_for

COMMENTS, SENTENCES, ARTICLES = 30_000, 60, 5
WORDS = re.findall("[a-z]+", sample.ARTICLES.read_text())
# Click, and wait until the list has changed and been painted.
CLICK = """async (selector) => {
  const start = performance.now();
  await new Promise((done) => {
    new MutationObserver(done).observe(document.getElementById("comments"), { childList: true });
    document.querySelector(selector).click();
  });
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""


def thread(id):
    """An article, and comments of 40 words that name three sentences. A fifth are off topic."""
    rng = random.Random(id)
    story = article(id, sentences=[" ".join(rng.choices(WORDS, k=25)) for _ in range(SENTENCES)])
    story["topics"] = [{"id": i, "label": "topic", "keywords": []} for i in range(SENTENCES // 2)]
    comments = []
    for i in range(COMMENTS):
        scores = (
            {s: rng.random() for s in rng.sample(range(10, 10 + SENTENCES), 3)} if i % 5 else {}
        )
        text = " ".join(rng.choices(WORDS, k=40))
        comments.append(comment(f"{id}-{i}", text, scores, hour=i % 24, article_id=id))
    return story, comments


def browse(name, url):
    """Time on the clock, and the CPU time of the page's thread, which a busy machine skews less."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def cpu():
            metrics = tools.send("Performance.getMetrics")["metrics"]
            return next(1000 * each["value"] for each in metrics if each["name"] == "TaskDuration")

        page.goto(url)
        page.wait_for_selector("#comments .words")
        opened, opening = page.evaluate("performance.now()"), cpu()
        clicks = [page.evaluate(CLICK, f'[data-choice="sentence={i}"]') for i in range(10, 30)]
        click, clicking = statistics.median(clicks), (cpu() - opening) / len(clicks)
    print(f"{name}, at load {os.getloadavg()[0]:.0f}: opens in {opened:.0f} ms ({opening:.0f} CPU)")
    print(f"  a click takes {click:.0f} ms ({clicking:.0f} CPU)")


def publish(app, id):
    story, comments = thread(id)
    with closing(KafkaProducer(bootstrap_servers=app.address, linger_ms=50)) as producer:
        producer.send(app.names.topics, json.dumps(story).encode(), id.encode())
        for each in comments:
            key = each["comment_id"].encode()
            producer.send(app.names.alignments, json.dumps(each).encode(), key)
        producer.flush()


@contextmanager
def serving(app, comments):
    def is_ready():
        try:
            return urllib.request.urlopen(f"{url}/readyz").close() is None
        except OSError:
            return False

    port = free_port()
    url, command = f"http://127.0.0.1:{port}", [NEWSALIGN, "serve", *app.flags, "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(is_ready, "the server", 900)
            ticks = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
            cpu = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
            yield url
            peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]
        finally:
            process.terminate()
    print(f"serve, {comments:,} comments: {cpu:.1f} s of CPU, peak {int(peak) / 1024:.0f} MB")


def main(folder):
    story, comments = thread("a0")
    start = time.process_time()
    report(folder, [story], comments)
    (path,) = (folder / "site").glob("article-*")
    print(f"report: {time.process_time() - start:.1f} s of CPU, {path.stat().st_size / 1e6:.0f} MB")
    browse("static", path.as_uri())

    with Broker(folder) as broker, App(broker.address, folder) as app:
        app.admin.create_topics([app.names.topics, app.names.alignments], wait_for_metadata=True)
        for first, count in ((0, 1), (1, ARTICLES)):
            for number in range(first, count):
                publish(app, f"a{number}")
            with serving(app, count * COMMENTS) as url:
                browse("live", f"{url}/article?id=a0")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
