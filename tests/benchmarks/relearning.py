"""What corrections cost on one very long thread, through `serve --data`.

python -m tests.benchmarks.relearning DATA [--comments 100000]

The thread has the comments of a judged news article, and then the blog's. The corrections are that
article's judgements. Meanwhile, another article gets up to ten comments a second.
"""

import argparse
import os
import tempfile
import time
import uuid
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from prometheus_client.parser import text_string_to_metric_families

from tests.benchmarks.server import cpu_seconds
from tests.benchmarks.speed.workloads import Workloads, run
from tests.worker.served import Served
from worker.folder.database import FILE_NAME
from worker.state.store import Store
from worker.state.values import Relearning


def make_thread(workloads, size):
    """Return the articles, the comments and the corrections."""
    article = next(a for a in workloads.read("news", "articles") if a["language"] == "en")
    own = [c for c in workloads.read("news", "comments") if c["article_id"] == article["id"]]
    others = islice(cycle(workloads.read("blog", "comments")), size - len(own))
    comments = own + [
        {"id": f"c{n}", "article_id": article["id"], "text": comment["text"]}
        for n, comment in enumerate(others)
    ]
    ids = {comment["id"] for comment in own}
    corrections = [
        each | {"article_id": article["id"], "sentence": next(iter(each["sentences"]), None)}
        for each in workloads.read("news", "judgements")
        if each["comment_id"] in ids
    ]
    return [article, article | {"id": "other"}], comments, corrections


def timed(server, kind, record):
    start = time.monotonic()
    (answer,) = server.post(kind, record)
    assert "status" in answer, answer
    return time.monotonic() - start


def comment_elsewhere(server):
    time.sleep(0.1)
    comment = {"id": uuid.uuid4().hex, "article_id": "other", "text": "What happens next?"}
    return timed(server, "comments", comment)


def count_relearnt(server):
    families = text_string_to_metric_families(server.ask("/metrics")[1])
    samples = (sample for family in families for sample in family.samples)
    return next(sample.value for sample in samples if sample.labels.get("outcome") == "relearnt")


def measure(server, store, corrections):
    start, cpu, before = time.monotonic(), cpu_seconds(server.process.pid), count_relearnt(server)
    answers, delays = [], []
    for correction in corrections:
        answers.append(timed(server, "corrections", correction))
        delays.append(comment_elsewhere(server))
    while any(store.every(Relearning)):
        delays.append(comment_elsewhere(server))
    print(
        f"{len(corrections)} corrected: answered in {spread(answers)}; "
        f"settled in {time.monotonic() - start:.0f} s, "
        f"with {cpu_seconds(server.process.pid) - cpu:.0f} s of CPU time; "
        f"{count_relearnt(server) - before:,.0f} other records published; "
        f"another article's comments took {spread(delays)}; load average {os.getloadavg()[0]:.1f}",
        flush=True,
    )


def spread(seconds):
    median, p99, most = np.percentile(seconds, [50, 99, 100]) * 1000
    return f"{median:.0f} ms (99th percentile {p99:.0f}, most {most:.0f})"


def benchmark(workloads, size):
    articles, comments, corrections = make_thread(workloads, size)
    folder = workloads.scratch / "data"
    run("load", *workloads.write("thread", articles, comments), "--data", folder)
    with (
        Served(workloads.scratch / "log", "--data", folder) as server,
        closing(Store(folder / FILE_NAME)) as store,
    ):
        server.wait_until_ready()
        print("At rest:", spread([comment_elsewhere(server) for _ in range(70)]), flush=True)
        first = next(each for each in corrections if each["scope"] == "passage")
        measure(server, store, [first])
        measure(server, store, [each for each in corrections if each is not first][:30])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--comments", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmark(Workloads(arguments.data, Path(scratch)), arguments.comments)
