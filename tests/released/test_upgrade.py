"""A worker of each release is killed in mid-stream, and today's goes on from there."""

import json
import random
import subprocess
import sys
from collections import Counter

import pytest

from tests.faults import workload
from tests.faults.audit import read_all
from tests.worker.kafka.app import ROOT
from tests.worker.kafka.local import require, wait_for
from tests.worker.kafka.stepped import stepped
from worker.kafka.client.topics import own_topics

# Each release, with the module that has its processor.
RELEASES = {"18214c0": "worker.processor", "34728d7": "worker.engine.processor"}
# This runs in the release, so it has that release's module names.
# It commits after its 60th event, and dies with the next transaction written but not committed.
DYING_WORKER = """
import importlib, itertools, os, signal, sys, time
os.environ["NUMBA_OPT"] = "0"  # compiles sooner
sys.path.insert(0, sys.argv.pop(1))
from worker.cli import main
from worker.kafka.loop import STAGE_SECONDS
from worker.kafka.transactions import Producer

Processor = importlib.import_module(sys.argv.pop(1)).Processor
process, counts = Processor.process, itertools.count(1)

def counting(processor, event):
    if (count := next(counts)) == 60:
        time.sleep(STAGE_SECONDS)
    elif count == 61:
        Producer.commit_transaction = lambda _: os.kill(os.getpid(), signal.SIGKILL)
    return process(processor, event)

Processor.process = counting
main()
"""
# The first release cut both of these otherwise than today's does.
AWKWARD = 'The mayor said: "Buses stay. Trams go. Fares rise." The 12" pipe burst. Nobody knew.'


@pytest.fixture(params=RELEASES)
def release(request, tmp_path):
    require("git")
    command = ["git", "archive", request.param, "models", "producers", "worker"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip(f"the git history here lacks the release {request.param}")
    (tmp_path / "release").mkdir()
    subprocess.run(["tar", "-x"], cwd=tmp_path / "release", input=archive.stdout, check=True)
    return tmp_path / "release", RELEASES[request.param]


def test_nothing_is_lost_or_doubled_and_every_sentence_keeps_its_id(release, app):
    names, rng = app.names, random.Random(1)
    articles = [
        {"id": id, "language": "en", "text": " ".join([AWKWARD, *workload.sentences(rng)])}
        for id in "abc"
    ]
    comments = [
        {"id": f"c{n}", "article_id": "abc"[n % 3], "text": workload.sentence(rng)}
        for n in range(150)
    ]
    app.create_inputs(1, 1)
    app.send(names.articles, *articles)
    program = sys.executable, "-c", DYING_WORKER, *release
    old = app.start_worker("--session-timeout-seconds", "6", program=program)
    old.wait_until_ready()
    wait_for(lambda: len(app.last(names.topics)) == 3, "the topics")
    app.send(names.comments, *comments[:120])
    assert old.process.wait(60) == -9
    before, published = app.last(names.topics), app.last(names.alignments)
    assert len(published) == 60 - len(articles)

    # Sent again as they were, but for one that gains a sentence.
    articles[0]["text"] += " The ferry is late."
    app.send(names.articles, *articles)
    app.send(names.comments, *comments[120:], *comments[:5], {"id": "c0", "deleted": True})
    with stepped(app, specs=own_topics(names, 4, None)) as worker:
        worker.until(
            lambda: (
                app.last(names.alignments).get("c0", "") is None
                and len(app.last(names.alignments)) == len(comments)
                and app.last(names.topics) != before
            )
        )

    records = read_all(app, names.alignments)
    assert Counter(r.key.decode() for r in records) == Counter([*(c["id"] for c in comments), "c0"])
    results = {record.key.decode(): json.loads(record.value) for record in records if record.value}
    assert published.items() <= results.items()
    after = app.last(names.topics)
    assert after["a"]["sentences"][:-1] == before["a"]["sentences"]
    assert (after["b"], after["c"]) == (before["b"], before["c"])
    assert len(read_all(app, names.topics)) == len(articles) + 1
    assert app.read(names.dead_letters) == []
