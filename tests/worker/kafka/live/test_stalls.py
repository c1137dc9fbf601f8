"""When work cannot move, the worker says so."""

import json
import sys
import time
from types import SimpleNamespace

import pytest
from kafka.errors import KafkaTimeoutError, NotEnoughReplicasError

from tests.worker.kafka.local import wait_for
from tests.worker.kafka.stepped import ARTICLE, COMMENT, stepped, with_one_result
from worker.engine.expiry import Retention
from worker.kafka.client.interval import Interval
from worker.kafka.live import maintenance

IMPATIENT = """
from worker.cli import main
from worker.kafka.client import stalls
stalls.OPEN_SECONDS = 0
main()
"""
BLOCKED = "newsalign_readers_blocked_seconds"


def test_a_transaction_that_stays_open_shows_and_is_left_alone(app):
    app.create_inputs(1, 1)
    program = sys.executable, "-c", IMPATIENT
    worker = app.start_worker("--session-timeout-seconds", "2", program=program).wait_until_ready()
    topic = app.names.alignments
    with app.open_transaction(topic, b"{}") as producer:
        place = f"{topic}, partition 0, offset 0"
        wait_for(lambda: place in worker.get("/readyz")[1], "the stall to show", 40)
        assert [worker.get(path)[0] for path in ("/readyz", "/healthz")] == [503, 200]
        assert worker.metric(BLOCKED, topic=topic) > 4
        assert worker.metric(BLOCKED, topic=app.names.events) == 0
        wait_for(lambda: worker.metric("newsalign_ready") == 0, "the gauge")
        assert place in worker.log.read_text()
        producer.commit_transaction()
    worker.wait_until_ready()
    wait_for(lambda: worker.metric(BLOCKED) == 0, "the gauge")
    wait_for(lambda: app.last(topic) == {"held": {}}, "the record that was held")


def test_a_deleted_topic_stops_the_worker_and_is_named(app):
    app.create_inputs(1, 1)
    app.send(app.names.articles, ARTICLE)
    worker = app.start_worker("--session-timeout-seconds", "4")
    wait_for(lambda: app.last(app.names.topics), "the article")
    app.admin.delete_topics([app.names.alignments])
    wait_for(lambda: app.names.alignments not in app.admin.list_topics(), "the deletion")
    app.send(app.names.comments, COMMENT)
    assert f"The topic {app.names.alignments} has been deleted" in worker.refusal()

    again = app.start_worker().wait_until_ready()
    assert f"{app.names.alignments} has been deleted. Creating it again" in again.log.read_text()
    wait_for(lambda: app.last(app.names.alignments).get("c"), "the result")


def test_a_worker_whose_transactions_fail_is_not_ready_between_them(app):
    with_one_result(app)
    with stepped(app) as worker:
        worker.until_ready()
        commit, readiness = worker.worker.writer.commit, []

        def fail_twice(*arguments):
            readiness.append(worker.health.ready)
            if len(readiness) < 3:
                raise NotEnoughReplicasError
            return commit(*arguments)

        worker.worker.writer.commit = fail_twice
        app.send(app.names.comments, COMMENT | {"id": "d"})
        worker.until_aligned("d")
    assert readiness == [True, False, False, True]


def test_a_worker_is_ready_once_the_failed_work_is_done_elsewhere(app):
    """The commit succeeds unseen, as if by another worker, and no later input can be read."""
    app.create_inputs(1, 1)
    with app.open_transaction(app.names.articles) as producer, stepped(app) as worker:
        commit = worker.worker.writer.commit

        def lose_the_answer(messages, *arguments):
            ends = commit(messages, *arguments)
            if any(message.topic == app.names.dead_letters for message in messages):
                raise KafkaTimeoutError
            return ends

        worker.worker.writer.commit = lose_the_answer
        app.send(app.names.comments, b"{")
        worker.until(lambda: app.read(app.names.dead_letters), seconds=60)
        producer.abort_transaction()
        assert worker.health.ready


@pytest.mark.parametrize("task", [0, 1], ids=["an expiry", "markers for quiet topics"])
def test_failed_work_that_had_no_input_is_tried_again_before_the_worker_is_ready(app, task):
    with_one_result(app)
    with stepped(app, retention=Retention(article_days=1)) as worker:
        worker.until_ready()
        commit, readiness = worker.worker.writer.commit, []

        def fail_once(*arguments):
            readiness.append(worker.health.ready)
            if len(readiness) == 1:
                raise NotEnoughReplicasError
            return commit(*arguments)

        worker.worker.writer.commit = fail_once
        expiry, _ = tasks = worker.worker.tasks
        expiry._interval, expiry._monitor = Interval(3600), SimpleNamespace(routed_until=2**50)
        tasks[task]._interval = Interval(3600, first=0)
        worker.until(lambda: readiness)
    assert readiness[:2] == [True, False]


def test_expiry_waits_for_input_that_is_unread(app, monkeypatch):
    """The comment is held in its sender's transaction, as it might be in a backlog."""
    monkeypatch.setattr(maintenance, "EXPIRY_SECONDS", 0.2)
    with_one_result(app)
    comment = json.dumps(COMMENT | {"id": "in time"}).encode()
    with (
        app.open_transaction(app.names.comments, comment) as producer,
        stepped(app, retention=Retention(article_days=2 / 86_400)) as worker,
    ):
        worker.until_ready()
        end = time.monotonic() + 5
        worker.until(lambda: time.monotonic() > end)
        producer.commit_transaction()  # the input ends in a marker, which must hold nothing up
        worker.until(lambda: app.last(app.names.alignments) == {"c": None, "in time": None})
    results = [r.value for r in app.read(app.names.alignments) if r.key == b"in time"]
    assert [value and json.loads(value)["status"] for value in results] == ["aligned", None]
