"""What `serve --data` bears: posts and reads at once, while one article of many is very busy.

python -m tests.benchmarks.server DATA [--comments 1000000] [--keep FOLDER]

A tenth of the comments are on that article.
Requests are sent on a fixed schedule, and each one's time counts from when it was due. So a stall
shows in every request that it delays. The client runs on the same cores as the server.
"""

import argparse
import json
import os
import random
import re
import selectors
import shutil
import socket
import tempfile
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from msgspec.structs import replace

from tests.benchmarks.speed.workloads import Workloads, run
from tests.worker.scene import Scene
from tests.worker.served import TOKEN, Served
from worker.engine.outputs import ArticleOutput, CommentOutput
from worker.folder.data_folder import DataFolder
from worker.results import TopicsRecord
from worker.state.values import StoredArticle, StoredModel

ACTIVE_ARTICLES = 200
CONNECTIONS = 90  # for posts, and as many for reads
STARTING_SECONDS = 10  # No model is in memory at first.
FIRST_DATE = datetime(2025, 1, 1, tzinfo=UTC)
POSTS, READS = 300, 1000  # a second
TICK_SECONDS = 0.002  # A client that woke for each answer would take a quarter of a core.


def request(path, body=None):
    data = b"" if body is None else json.dumps(body).encode()
    head = f"{'POST' if data else 'GET'} {path} HTTP/1.1\r\nHost: localhost\r\n"
    head += f"Authorization: Bearer {TOKEN}\r\nContent-Length: {len(data)}\r\n\r\n"
    return head.encode() + data


class Load:
    """Requests of one kind, which fall due at a fixed rate and wait for a free connection."""

    def __init__(self, port, requests, rate):
        self.statuses, self.seconds = Counter(), []
        self._requests, self._rate, self._sent = requests, rate, 0
        self._idle = [socket.create_connection(("127.0.0.1", port)) for _ in range(CONNECTIONS)]
        self._selector = selectors.DefaultSelector()
        self._start = time.monotonic()

    def step(self, until):
        """Read the answers, and send what was due before `until`. Returns whether any is left."""
        for (connection, _, _, (due, answer)), _ in self._selector.select(0):
            answer += (part := connection.recv(2**16))
            assert part, "The server has closed a connection."
            head, _, body = answer.partition(b"\r\n\r\n")
            if body and len(body) == int(re.search(rb"Content-Length: (\d+)", head)[1]):
                self.seconds.append(time.monotonic() - due)
                self.statuses[int(head[9:12])] += 1
                self._selector.unregister(connection)
                self._idle.append(connection)
        while (due := self._start + self._sent / self._rate) < until and self._idle:
            (connection := self._idle.pop(0)).sendall(next(self._requests))
            self._selector.register(connection, selectors.EVENT_READ, (due, bytearray()))
            self._sent += 1
        return len(self._idle) < CONNECTIONS

    def close(self):
        for each in (self._selector, *self._idle):
            each.close()


def processes(server):
    return [Path(f"/proc/{pid}") for pid in server.pids()]


def cpu_seconds(server):
    stats = ((each / "stat").read_text().rpartition(")")[2].split() for each in processes(server))
    return np.array([int(each[11]) + int(each[12]) for each in stats]) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(server):
    """The sum of the processes' peaks since the last call, and how much of that is mapped files.

    A page that they share counts once.
    """

    def kilobytes(text, name):
        return int(re.search(rf"^{name}:\s+(\d+)", text, re.MULTILINE)[1])

    total, files = 0, Counter()
    for process in processes(server):
        status, shares = ((process / name).read_text() for name in ("status", "smaps_rollup"))
        total += kilobytes(status, "VmHWM") - kilobytes(status, "VmRSS")
        total += kilobytes(shares, "Pss_Anon")
        own = Counter()
        for mapping in re.split(r"^VmFlags.*\n", (process / "smaps").read_text(), flags=re.M)[:-1]:
            inode = mapping.split()[4]
            own[inode] += kilobytes(mapping, "Rss") - kilobytes(mapping, "Anonymous")
        files |= own
        (process / "clear_refs").write_text("5")
    return [size * 1024 // 10**6 for size in (total + files.total(), files.total())]


def measure(name, server, loads, duration, meanwhile=lambda: None):
    """Send each load at its rate for that long, and until `meanwhile` has returned."""

    def timed():
        meanwhile()
        return time.monotonic() - start

    start, before = time.monotonic(), cpu_seconds(server)
    with ThreadPoolExecutor() as pool, ExitStack() as stack:
        running = [
            stack.enter_context(closing(Load(server.port, *load))) for load in loads.values()
        ]
        other, until, is_over = pool.submit(timed), start, False
        while any([load.step(until) for load in running]) or not is_over:  # noqa: C419
            time.sleep(TICK_SECONDS)
            if not (is_over := is_over or (other.done() and until > start + duration)):
                until = time.monotonic()
    total, cpu = time.monotonic() - start, cpu_seconds(server) - before
    peak, files = peak_megabytes(server)
    print(
        f"{name} ({other.result():.1f} s): {cpu[0] / total:.0%} of a core for writing, "
        f"{cpu[1] / total:.0%} for HTTP and {cpu[2] / total:.0%} in the background, "
        f"peak of {peak} MB ({files} in files)"
    )
    for kind, load in zip(loads, running, strict=True):
        median, p99 = np.percentile(load.seconds, [50, 99]) * 1000
        print(
            f"  {kind}: {len(load.seconds) / total:,.0f} a second, median {median:.0f} ms, "
            f"99th percentile {p99:.0f} ms, statuses {dict(load.statuses)}",
            flush=True,
        )


def fill(folder, size):
    """Store copies of articles and their comments, which saves aligning each again.

    The busy article borrows its comments' words from all the others, since a brief skips repeats.
    """
    with closing(DataFolder(folder, Scene().models)) as data:
        store, articles, records = data.database, [], {}
        for record in store.published():
            if isinstance(record, TopicsRecord):
                articles.append(record)
            else:
                records[record.comment_id] = record
        threads = {a.article_id: list(store.comments(a.article_id)) for a in articles}

        def copy(article, id, length, lenders=None):
            for kind in (StoredArticle, StoredModel):
                store.put(replace(store.get(kind, article.article_id), id=id))
            store.put(replace(store.thread(article.article_id), id=id, arrived=length, read=length))
            outputs = [ArticleOutput(id, replace(article, article_id=id, url=None))]
            for n, old in zip(range(length), cycle(threads[article.article_id])):
                own = records[old.id]
                lender = next(lenders) if lenders else own
                same = {"article_id": id, "parent_id": None, "text": lender.text}
                same["created_at"] = FIRST_DATE + timedelta(seconds=n)
                store.put(new := replace(old, id=f"{id}-{n}", arrival=n, early=False, **same))
                kinds = {"kinds": lender.kinds, "kind_scores": lender.kind_scores}
                record = replace(own, comment_id=new.id, **same, **kinds)
                outputs.append(CommentOutput(new, record))
            store.publish(outputs)
            return length

        busiest = max(articles, key=lambda article: len(threads[article.article_id]))
        stored = len(records) + copy(busiest, "busy", size // 10, cycle(records.values()))
        for number, article in enumerate(cycle(articles)):
            if stored >= size:
                break
            stored += copy(
                article, f"again{number}", min(len(threads[article.article_id]), size - stored)
            )
            if number % 500 == 0:
                store.commit()
                data.scrub()
        store.commit()


def benchmark(workloads, folder, duration, pace, language):
    rng = random.Random(0)
    active, stream = workloads.busiest(ACTIVE_ARTICLES, 10_000)
    writes = (request("/api/comments", c | {"id": uuid.uuid4().hex}) for c in cycle(stream))
    article_ids = [article["id"] for article in active]
    routes = [
        ("/api/comment", "id", [comment["id"] for comment in workloads.read("blog", "comments")]),
        ("/embed/article", "id", article_ids),
        ("/api/topics", "article_id", article_ids),
    ]
    reads = (request(f"{p}?{urlencode({name: rng.choice(ids)})}") for p, name, ids in cycle(routes))
    loads = {"posts": (writes, POSTS * pace), "reads": (reads, READS * pace)}

    size, start = sum(path.stat().st_size for path in folder.iterdir()), time.monotonic()
    with Served(workloads.scratch / "log", "--data", folder) as server:
        server.wait_until_ready()
        print(
            f"{size / 1e6:,.0f} MB on disk. Ready in {time.monotonic() - start:.1f} s, "
            f"with {cpu_seconds(server).sum():.1f} s of CPU"
        )

        def get(path):
            status, answer = server.ask(path)
            assert status == 200, answer
            return answer

        def search():
            for words in ("e " * 100, "the", "of the and", "no such words", "a b c d e f g h i"):
                get(f"/api/comments?{urlencode({'article_id': 'busy', 'q': words})}")

        def brief():
            with ThreadPoolExecutor() as pool:
                list(pool.map(get, ["/api/brief?article_id=busy"] * 3))

        busy = get("/api/topics?article_id=busy")
        print(f"{get('/api/articles')['total']:,} articles, one with {busy['comments']:,} comments")
        sentences = [f"{sentence['text']} It is new." for sentence in busy["sentences"][::2]]
        rewritten = {"id": "busy", "language": language, "sentences": sentences}
        for name, meanwhile in {
            "Starting": lambda: time.sleep(STARTING_SECONDS),
            "Steady": lambda: time.sleep(duration),
            "Searched": search,
            "Briefed": brief,
            "Rewritten": lambda: server.post("articles", rewritten),
            "Deleted": lambda: server.post("articles", {"id": "busy", "deleted": True}),
        }.items():
            measure(name, server, loads, 5, meanwhile)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--comments", type=int, default=1_000_000)
    parser.add_argument("--seconds", type=int, default=60, help="of steady load")
    parser.add_argument("--pace", type=float, default=1, help="the share of the usual rates")
    parser.add_argument("--language", default="en", help="of the rewrite, or empty for none")
    parser.add_argument("--keep", type=Path, help="a data folder to fill once, and use again")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        workloads, folder = Workloads(arguments.data, Path(scratch)), Path(scratch, "data")
        if arguments.keep and arguments.keep.exists():
            shutil.copytree(arguments.keep, folder)
        else:
            blog = [arguments.data / "blog" / f"{name}.jsonl" for name in ("articles", "comments")]
            run("load", *blog, "--data", folder)
            fill(folder, arguments.comments)
            if arguments.keep:
                shutil.copytree(folder, arguments.keep)
        os.sync()  # Or the server's first commits would wait for the copy to reach the disk.
        benchmark(workloads, folder, arguments.seconds, arguments.pace, arguments.language or None)
