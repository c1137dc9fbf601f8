"""Posts files to a server that is killed half way, and compares the outcome with `align`'s.

python -m tests.worker.folder.crash FOLDER runs it on that folder's articles and comments.
"""

import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path

from tests.commands import last_results, read_lines
from tests.worker.served import Served


def post_through_a_kill(articles, comments, scratch):
    """Returns how many comments were compared, and how many writes were sent again."""
    lanes = [[] for _ in range(4)]  # each is one client's, and has all of an article's records
    lane_of = {}
    for kind, path, key in (("articles", articles, "id"), ("comments", comments, "article_id")):
        for record in read_lines(path.read_text()):
            lanes[lane_of.setdefault(record[key], len(lane_of) % len(lanes))].append((kind, record))
    half, acknowledged, cut = sum(map(len, lanes)) // 2, [], []
    half_way = threading.Event()

    def send(lane, server):
        with suppress(OSError, HTTPException):
            while lane:
                kind, record = lane[0]
                status, answer = server.ask(f"/api/{kind}", record)
                if status == 503:  # The process that answers outlives the writer by a moment.
                    break
                acknowledged.extend(answer["results"])
                del lane[0]
                if len(acknowledged) >= half:
                    half_way.set()
        cut.extend(lane[:1])

    flags = scratch / "log", "--data", scratch / "data", "--write-rate", 100_000
    with ThreadPoolExecutor(len(lanes)) as pool:
        with Served(*flags) as server:
            server.wait_until_ready()
            sending = [pool.submit(send, lane, server) for lane in lanes]
            assert half_way.wait(200)
        for each in sending:  # leaving the block has sent SIGKILL
            each.result()
        assert cut
        with Served(*flags) as server:
            server.wait_until_ready()
            survivors = {change.get("comment_id") for change in server.changes()[0]}
            assert {answer.get("comment_id") for answer in acknowledged} <= survivors
            list(pool.map(send, lanes, [server] * len(lanes)))
            assert not any(lanes)
            changes = server.changes()[0]

    topics = scratch / "topics.jsonl"
    expected = last_results(articles, comments, "--topics-output", topics)
    found = {c["comment_id"]: c for c in changes if "comment_id" in c}
    assert {id: None if c["status"] == "removed" else c for id, c in found.items()} == expected
    found = {c["article_id"]: c for c in changes if "comment_id" not in c}
    assert found == {record["article_id"]: record for record in read_lines(topics.read_text())}
    return len(expected), len(cut)


if __name__ == "__main__":
    files = [Path(sys.argv[1], f"{name}.jsonl") for name in ("articles", "comments")]
    with tempfile.TemporaryDirectory() as folder:
        compared, resent = post_through_a_kill(*files, Path(folder))
    print(f"All {compared:,} results equal those of align. Writes sent again: {resent}")
