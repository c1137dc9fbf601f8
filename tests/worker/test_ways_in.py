"""With corrections among the events, files, Python, a data folder and Kafka agree."""

import json
import random
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest
from kafka import KafkaProducer

import newsalign
from producers.parsing.corrections import CORRECTION
from tests import commands
from tests.commands import last_results, write_lines
from tests.faults.workload import sentence, sentences
from tests.worker.kafka.local import wait_for
from tests.worker.served import Served
from worker.folder.database import FILE_NAME, Database
from worker.results import AlignmentRecord, to_json
from worker.state.values import Relearning

EARLY = 3000  # These comments come before the corrections, and so do all the refits.
# It dies when it has applied the examples to this many comments, some turns into the walk.
DYING_WORKER = """
import itertools, os, signal
from worker.cli import main
from worker.engine.comments import Comments

relearn, counts = Comments.relearn, itertools.count()

def dying(*arguments):
    if next(counts) == 2000:
        os.kill(os.getpid(), signal.SIGKILL)
    return relearn(*arguments)

Comments.relearn = dying
main()
"""


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    rng, folder = random.Random(1), tmp_path_factory.mktemp("given")
    article = {"id": "a", "language": "en", "sentences": sentences(rng)}
    comments = [
        {"id": str(n), "article_id": "a", "text": sentence(rng)}
        | ({"text": "Quite right.", "parent_id": str(n % 20)} if n % 50 == 49 else {})
        for n in range(EARLY + 200)
    ]
    places = [{"scope": "passage", "sentence": n % 3} for n in range(16)]
    places += [{"scope": "story"}, {"scope": "none"}] * 2 + [{"scope": None}] * 3
    corrections = [
        {"comment_id": str(n % 20), "article_id": "a"} | place for n, place in enumerate(places)
    ]
    articles, file = write_lines(folder / "a", [article]), write_lines(folder / "c", comments)
    files = articles, file, "--corrections", write_lines(folder / "e", corrections)
    expected = last_results(*files)
    assert any(record.get("moved") for record in expected.values())
    return SimpleNamespace(
        article=article, comments=comments, corrections=corrections, files=files, expected=expected
    )


def published(data):
    """Return a folder's records of comments, and whether it has relearning left to do."""
    with closing(Database(data / FILE_NAME)) as database:
        records = [r for r in database.published() if isinstance(r, AlignmentRecord)]
        is_relearning = any(database.every(Relearning))
    return {record.comment_id: json.loads(to_json(record)) for record in records}, is_relearning


def test_python(given):
    results = newsalign.align(given.article, given.comments, examples=given.corrections)
    assert {
        r.comment_id: (r.scope, r.passage_confidence, [s.id for s in r.sentences], r.via, r.moved)
        for r in results
    } == {
        id: (r["scope"], r["passage_confidence"], [s["id"] for s in r["sentences"]], r["via"],
             "moved" in r)
        for id, r in given.expected.items()
    }  # fmt: skip


def test_load(given, tmp_path):
    assert commands.newsalign("load", *given.files, "--data", tmp_path).exit_code == 0
    assert published(tmp_path) == (given.expected, False)


def test_a_server_that_is_killed_while_it_relearns(given, tmp_path):
    flags = tmp_path / "log", "--data", tmp_path / "data"
    with Served(*flags) as server:
        server.wait_until_ready().post("articles", given.article)
        for start in range(0, EARLY, 500):
            server.post("comments", given.comments[start : start + 500])
        for correction in given.corrections[:-1]:
            server.post("corrections", correction)
        server.post("comments", given.comments[EARLY:-100])
    found, is_relearning = published(tmp_path / "data")
    assert is_relearning
    assert any(record.get("moved") for record in found.values())

    with Served(*flags) as server:
        server.wait_until_ready().post("corrections", given.corrections[-1])
        server.post("comments", given.comments[-100:])

        def results():
            return {c["comment_id"]: c for c in server.changes()[0] if "comment_id" in c}

        wait_for(lambda: results() == given.expected, "the results to settle")


def test_a_kafka_worker_that_is_killed_while_it_relearns(given, app):
    app.create_inputs(1, 1)
    app.send(app.names.articles, given.article)
    app.send(app.names.comments, *given.comments[:EARLY])
    dying = app.start_worker(program=(sys.executable, "-c", DYING_WORKER), state="first")
    wait_for(lambda: dying.metric("newsalign_records_total", outcome="article"), "the article")
    with closing(KafkaProducer(bootstrap_servers=app.address)) as producer:
        for correction, comment in zip(given.corrections, given.comments[EARLY:], strict=False):
            for record, headers in ((correction, [CORRECTION]), (comment, [])):
                producer.send(app.names.comments, json.dumps(record).encode(), None, headers)
        producer.flush()
    assert dying.process.wait(120) == -9
    assert {r.key: r.value for r in app.read(app.names.state)}[b"relearning/a"]

    app.send(app.names.comments, *given.comments[EARLY + len(given.corrections) :])
    worker = app.start_worker(state="second")
    app.wait_for_results(given.expected)
    assert worker.metric("newsalign_records_total", outcome="relearnt") > 0
    assert worker.get("/readyz")[0] == 200
