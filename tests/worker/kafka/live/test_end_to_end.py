"""Kafka gives the results that `align` gives."""

import functools
import os

import pytest

from producers import sample
from tests.commands import last_results
from tests.worker.kafka.local import wait_for

aligned = functools.cache(last_results)


@pytest.fixture
def files(request):
    if getattr(request, "param", "sample") == "sample":
        return sample.ARTICLES, sample.COMMENTS
    folder = request.getfixturevalue("data") / "news"
    return folder / "articles.jsonl", folder / "comments.jsonl"


@pytest.mark.parametrize("files", ["sample", "news"], indirect=True)
def test_results_equal_align(app, files):
    app.create_inputs(articles=2, comments=5)
    app.produce(*files)
    app.start_worker()
    app.wait_for_results(aligned(*files))
    assert len(aligned(*files)) == len(files[1].read_bytes().splitlines())


def test_comments_before_their_articles(app, files):
    articles, comments = files
    expected = aligned(*files)
    app.create_inputs(articles=3, comments=2)
    app.produce(os.devnull, comments)
    worker = app.start_worker()
    wait_for(lambda: worker.metric("newsalign_waiting_comments") == len(expected), "all to wait")
    wait_for(lambda: len(app.last(app.names.alignments)) == len(expected), "the first results")
    assert {r["status"] for r in app.last(app.names.alignments).values()} == {"article_missing"}

    app.produce(articles, os.devnull)
    app.wait_for_results(expected)
    wait_for(lambda: worker.metric("newsalign_waiting_comments") == 0, "none to wait")


def test_kill_then_restart_with_an_empty_state_folder(app, files):
    articles, comments = files
    expected = aligned(*files)
    lines = comments.read_bytes().splitlines(keepends=True)
    early, late = app.folder / "early.jsonl", app.folder / "late.jsonl"
    early.write_bytes(b"".join(lines[:-20]))
    late.write_bytes(b"".join(lines[-20:]))

    app.create_inputs()
    app.produce(articles, early)
    worker = app.start_worker(state="first")
    wait_for(lambda: worker.metric("newsalign_records_total", outcome="aligned"), "a result")
    worker.kill()
    app.produce(os.devnull, late)
    assert 0 < len(app.last(app.names.alignments)) < len(expected)

    app.start_worker(state="second")
    app.wait_for_results(expected)
    answers = [r for r in app.read(app.names.alignments) if b'"article_missing"' not in r.value]
    assert len(answers) == len(expected), "a comment was answered twice"
