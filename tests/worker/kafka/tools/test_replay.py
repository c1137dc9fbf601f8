"""Replaying a range of the input topics under another app id."""

import json
import logging
import threading
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest
from kafka import KafkaProducer, TopicPartition
from kafka.admin import ConfigResource
from msgspec.structs import replace

from models.ranking.weights import Weights
from producers.errors import FatalError
from producers.parsing.mapping import InputFormat
from tests.commands import last_results, newsalign, read_lines, write_lines
from tests.producers.samples import ARTICLES
from tests.worker.kafka.local import wait_for
from worker.engine.processor import Processor
from worker.kafka.client.cluster import Cluster
from worker.kafka.client.scan import open_scanner
from worker.kafka.client.topics import TopicNames, create_missing
from worker.kafka.live.loop import STAGE_SECONDS
from worker.kafka.tools.replay_plan import Request, begin_plan, find_plan, gaps

TEXTS = [sentence for a in read_lines(ARTICLES.read_text()) for sentence in a["text"].split(". ")]


def comment(number, year):
    text = f"{TEXTS[number % len(TEXTS)]} remark{number % 7}"
    times = {"created_at": f"{year}-01-01T00:00:00Z"} if year else {}
    return {"id": f"c{number}", "article_id": 11 + number % 2, "text": text, **times}


class Replay:
    """The command, run in this process. `stop` stands for SIGTERM."""

    def __init__(self, app, caplog):
        self.app, self.names = app, TopicNames(f"{app.names.app_id}-again", "", "")
        self.stop, self._caplog = threading.Event(), caplog

    def run(self, *flags, code=0):
        self.stop.clear()
        self._caplog.clear()
        result = newsalign("replay", *self.app.flags, "--app-id", self.names.app_id, *flags)
        assert result.exit_code == code, result.stderr
        return self._caplog.text + result.stderr

    def results(self):
        return self.app.last(self.names.alignments)


@pytest.fixture
def replay(app, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "worker")
    created = Replay(app, caplog)
    monkeypatch.setattr("worker.kafka.live.service.stop_on_signals", lambda: created.stop)
    return created


def test_one_year(app, replay):
    """Forty comments come before it, so its models have been refitted."""
    comments = [comment(n, 2021) for n in range(40)] + [comment(n, 2022) for n in range(40, 50)]
    comments += [comment(50, 2023), comment(51, None), {"id": "c41", "deleted": True}]
    path = write_lines(app.folder / "comments.jsonl", comments)
    app.create_inputs()
    app.produce(ARTICLES, path)
    with closing(KafkaProducer(bootstrap_servers=app.address)) as producer:
        june = int(datetime(2022, 6, 1, tzinfo=UTC).timestamp()) * 1000
        undated = json.dumps(comment(52, None) | {"article_id": "other"}).encode()
        producer.send(app.names.comments, undated, partition=0, timestamp_ms=june).get(30)
    said = replay.run("--from", "2022-01-01", "--to", "2023-01-01", "--keep-days", "2")
    assert "Done" in said
    assert "starts before" not in said

    aligned = last_results(ARTICLES, path)
    year = {f"c{n}": aligned[f"c{n}"] for n in range(40, 50)}
    # A deletion that overtakes its comment leaves nothing to retract.
    results = {"c41": None} | replay.results()
    assert results.pop("c52"), "an undated comment goes by its record's timestamp"
    assert results == year
    assert aligned["c41"] is None

    assert app.names.app_id not in [group["group_id"] for group in app.admin.list_groups()]
    topics = [topic for topic in app.admin.list_topics() if topic.startswith(replay.names.app_id)]
    configs = app.admin.describe_configs([ConfigResource("TOPIC", topic) for topic in topics])
    assert len(topics) == len(configs["topic"]) == 6
    for config in configs["topic"].values():
        assert config["retention.ms"]["value"] == str(2 * 86_400_000)
        assert "delete" in config["cleanup.policy"]["value"]

    other = replay.run("--from", "2022-01-01", code=1)
    assert "is a replay from 2022-01-01T00:00:00Z to 2023-01-01T00:00:00Z" in other


def test_it_resumes_to_the_same_end_and_says_what_kafka_has_lost(app, replay, monkeypatch):
    """The comments have no times of their own, so they go by their records'."""
    comments = [comment(n, None) for n in range(100)]
    app.create_inputs(comments=1)
    app.produce(ARTICLES, write_lines(app.folder / "all.jsonl", comments))
    app.admin.delete_records({TopicPartition(app.names.comments, 0): 10})
    process = Processor.process

    def process_until_stopped(processor, event):
        if event.change.id == "c50":
            replay.stop.set()
            time.sleep(STAGE_SECONDS)  # uses up the turn
        return process(processor, event)

    with monkeypatch.context() as patch:
        patch.setattr(Processor, "process", process_until_stopped)
        said = replay.run("--from", "2020-01-01", code=1)
    assert "The range starts before what Kafka still holds" in said
    assert "Run the same command again" in said
    wait_for(replay.results, "the results so far")
    assert "c98" not in replay.results()

    weights = app.folder / "weights.json"
    weights.write_bytes(replace(Weights.shipped("default"), passage={"bm25": 1}).to_json())
    refusal = replay.run("--from", "2020-01-01", "--weights", str(weights), code=1)
    assert "with other times, topics or settings" in refusal

    app.send(app.names.comments, comment(100, None))
    assert "Resuming" in replay.run("--from", "2020-01-01")
    kept = write_lines(app.folder / "kept.jsonl", comments[10:])
    assert replay.results() == last_results(ARTICLES, kept)
    assert len(app.read(replay.names.alignments)) == 90, "each comment is answered once"


def test_a_plan_tells_where_the_topic_begins_and_expires(app):
    app.create_inputs()
    app.send(app.names.comments, comment(1, 2022))
    cluster, names = Cluster(app.address), app.names
    request = Request(datetime(2021, 1, 1, tzinfo=UTC), None, names.articles, names.comments, "")
    with open_scanner(cluster) as scanner:
        plan = begin_plan(cluster, scanner, names, request, keep_days=1, replicas=None)
        (gap,) = gaps(scanner, names, InputFormat(), plan)
        assert gap.endswith("begins at 2022-01-01T00:00:00Z.")
        assert find_plan(scanner, names, request) == plan

        names = TopicNames(f"{names.app_id}-brief", names.articles, names.comments)
        create_missing(app.admin, {f"{names.app_id}.replay": {}})  # keeps the plan past its day
        begin_plan(cluster, scanner, names, request, keep_days=0, replicas=None)
        with pytest.raises(FatalError, match="have expired"):
            find_plan(scanner, names, request)


def test_a_live_app_id_is_refused(app):
    app.create_inputs()
    app.admin.create_topics({app.names.state: {}}, wait_for_metadata=True)
    result = newsalign("replay", *app.flags)
    assert result.exit_code == 1
    assert "in use by a live worker" in result.stderr
    assert f"{app.names.app_id}.replay" not in app.admin.list_topics()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Give --app-id as a flag"),
        (["--app-id", "x", "--from", "March"], "give a time such as"),
        (["--app-id", "x", "--from", "2023-01-01", "--to", "2023-01-01"], "must be before"),
    ],
)
def test_wrong_usage(flags, message):
    result = newsalign("replay", *flags, env={"NEWSALIGN_APP_ID": "live"})
    assert result.exit_code == 2
    assert message in result.stderr
