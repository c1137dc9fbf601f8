"""What an operator sees: start-up, topics, dead letters, metrics and shutdown."""

import json

from kafka.admin import ConfigResource

from producers import sample
from tests.commands import last_results
from tests.worker.kafka.local import free_port, wait_for

ARTICLE = {"id": "a", "language": "en", "text": "Bus fares rise in May."}
COMMENT = {"id": "c", "article_id": "a", "text": "Those bus fares are a disgrace."}


def test_no_broker(app):
    address = f"127.0.0.1:{free_port()}"
    worker = app.start_worker("--bootstrap-servers", address)
    assert worker.process.wait(60) == 1
    assert f"No Kafka broker answers at {address}" in worker.log.read_text()
    assert "Traceback" not in worker.log.read_text()


def test_missing_input_topic(app):
    app.admin.create_topics([app.names.articles], wait_for_metadata=True)
    worker = app.start_worker()
    assert worker.process.wait(60) == 1
    assert f"input topic {app.names.comments} does not exist" in worker.log.read_text()
    assert "--comments-topic" in worker.log.read_text()


def test_creates_its_topics_and_guards_its_folder(app):
    app.create_inputs()
    app.start_worker().wait_until_ready()
    names = app.names
    topics = [names.events, names.state, names.alignments, names.topics, names.dead_letters]
    found = app.admin.describe_configs([ConfigResource("TOPIC", topic) for topic in topics])[
        "topic"
    ]
    policies = [found[topic]["cleanup.policy"]["value"] for topic in topics]
    assert policies == ["delete", "compact", "compact", "compact", "delete"]
    assert found[names.events]["retention.ms"]["value"] == "-1"

    second = app.start_worker()
    assert second.process.wait(60) == 1
    assert "Another worker uses" in second.log.read_text()


def test_bad_records_become_dead_letters_and_the_stream_goes_on(app):
    app.create_inputs()
    app.send(app.names.articles, ARTICLE)
    bad = [b'{"text": "my secret', {"id": "x", "text": "my secret"}, b"\xff\xfe", None]
    app.send(app.names.comments, *bad, COMMENT, key=b"k", partition=1)
    worker = app.start_worker()
    wait_for(lambda: app.last(app.names.alignments).get("c", {}).get("sentences"), "the result")

    wait_for(lambda: len(app.read(app.names.dead_letters)) == len(bad), "the dead letters")
    letters = [json.loads(record.value) for record in app.read(app.names.dead_letters)]
    assert [(d["topic"], d["partition"], d["offset"], d["reason"]) for d in letters] == [
        (app.names.comments, 1, offset, reason)
        for offset, reason in enumerate(
            ["invalid_json", "missing_field", "invalid_json", "tombstone"]
        )
    ]
    assert "secret" not in str(letters) + worker.log.read_text()
    assert worker.metric("newsalign_dead_letters_total", reason="invalid_json") == 2


def test_metrics_health_and_clean_shutdown(app):
    expected = last_results(sample.ARTICLES, sample.COMMENTS)
    app.create_inputs()
    worker = app.start_worker().wait_until_ready()
    app.produce(sample.ARTICLES, sample.COMMENTS)
    app.wait_for_results(expected)

    wait_for(lambda: worker.metric("newsalign_lag_records") == 0, "no lag")
    wait_for(lambda: worker.metric("newsalign_model_cache_bytes"), "the gauges")
    aligned = sum(result["status"] == "aligned" for result in expected.values())
    assert worker.metric("newsalign_records_total", outcome="aligned") == aligned
    assert worker.metric("newsalign_records_total", outcome="article") == 3
    assert worker.metric("newsalign_latency_seconds_count") == len(expected)
    assert worker.metric("newsalign_fits_total") >= 4  # three articles, and a refit of one
    assert worker.metric("newsalign_model_cache_requests_total", result="miss") == 3  # first loads
    assert worker.metric("newsalign_model_cache_requests_total", result="hit") >= len(expected) - 3
    assert worker.metric("newsalign_stage_seconds_total", stage="process") > 0
    assert worker.metric("newsalign_ready") == 1
    assert "harbury" not in worker.get("/metrics")[1]
    assert [worker.get(path)[0] for path in ("/healthz", "/readyz", "/")] == [200, 200, 404]
    assert set(app.last(app.names.topics)) == {"harbury-budget", "wind-farm", "yunhe-metro"}

    assert worker.stop() == 0
    assert app.admin.describe_groups([app.names.app_id])[app.names.app_id]["members"] == []

    again = app.start_worker().wait_until_ready()
    app.send(app.names.comments, COMMENT | {"article_id": "harbury-budget"})
    wait_for(lambda: again.metric("newsalign_model_cache_requests_total", result="miss"), "a load")
    assert again.metric("newsalign_records_total") == 1
    assert again.metric("newsalign_fits_total") == 0
