"""Other systems' records in Kafka: mapping, `produce`, `check` and dead letters."""

import json
import os
import time

from kafka import KafkaConsumer, TopicPartition
from kafka.errors import KafkaTimeoutError

from tests.commands import last_results, newsalign, read_lines
from tests.producers.mock_registry import ENVELOPE, KEY, avro, framed, mock_registry
from tests.producers.samples import ARTICLES, COMMENTS, FIXTURES, SHAPES
from tests.worker.kafka.local import wait_for
from tests.worker.kafka.stepped import stepped
from worker.kafka.client.cluster import Cluster

ARTICLE = read_lines(ARTICLES.read_text())[0]
BODY = ["--comment-fields", 'text = "body || text"']


def standing(app):
    return {key: value for key, value in app.last(app.names.alignments).items() if value}


def test_debezium_and_produce_share_topics_whatever_the_keys(app):
    """Raw envelopes take the worker's mapping, and what `produce` has converted does not."""
    app.create_inputs(articles=2, comments=3)
    result = newsalign(
        "produce",
        FIXTURES / "wordpress-posts.json",
        os.devnull,
        "--preset",
        "wordpress",
        *app.flags,
    )
    assert "published: 4, rejected: 0" in result.stderr
    lines = (FIXTURES / "debezium-comments.jsonl").read_bytes().splitlines()
    app.send(app.names.comments, *lines, key=b'{"shard": 1}', partition=2)
    app.start_worker("--config", FIXTURES / "debezium.toml")
    expected = last_results(ARTICLES, COMMENTS)
    wait_for(lambda: standing(app) == expected, "the results")

    app.send(app.names.comments, None, key=b'{"comment_id": 104}', partition=1)
    wait_for(lambda: "104" not in standing(app), "the tombstone to delete")
    assert app.read(app.names.dead_letters) == []


def test_avro_and_framed_json_share_a_topic(app):
    app.create_inputs()
    app.send(app.names.articles, framed(2, json.dumps(ARTICLE).encode()))
    rows = [{"id": n, "article_id": "11", "text": "Bus fares again"} for n in (1, 2)]
    values = [avro(1, ENVELOPE, {"op": "c", "after": row}) for row in rows]
    app.send(app.names.comments, *values, values[0][:-3])
    app.send(app.names.comments, None, key=avro(3, KEY, {"id": 1}))
    with mock_registry() as url:
        app.start_worker("--preset", "debezium", "--schema-registry-url", url)
        wait_for(lambda: app.read(app.names.dead_letters), "the dead letter")
        wait_for(lambda: set(standing(app)) == {"2"}, "the tombstone to delete")
    (letter,) = app.read(app.names.dead_letters)
    assert json.loads(letter.value)["reason"] == "invalid_avro"


def test_an_article_under_its_former_id_is_still_found(app):
    escaped, routed = "https://a.example/?a=1&amp;p=7", "https://a.example/x#/photo/2"
    former = {escaped: "https://a.example?a=1&amp%3Bp=7", routed: "https://a.example/x"}
    app.create_inputs()
    app.send(app.names.articles, *(ARTICLE | {"id": name} for name in former.values()))
    with stepped(app) as worker:

        def comment_on(address):
            record = {"id": address, "article_url": address, "text": "Bus fares again"}
            app.send(app.names.comments, record)
            worker.until_aligned(address)
            return standing(app)[address]["article_id"]

        worker.until(lambda: len(app.read(app.names.topics)) == 2)
        assert {address: comment_on(address) for address in former} == former
        edit = {"url": routed, "text": ARTICLE["text"] + "<p>Talks go on.</p>"}
        other = {"url": "https://a.example/x#/tolls", "text": "Tolls and bus fares go up."}
        app.send(app.names.articles, edit, other)
        worker.until(lambda: len(app.read(app.names.topics)) == 4)
        assert comment_on(other["url"]) == other["url"]
        versions = {key: t["article_version"] for key, t in app.last(app.names.topics).items()}
        assert versions == {former[escaped]: 1, former[routed]: 2, other["url"]: 1}


def test_former_ids_need_no_new_client_outlast_an_outage_and_serve_a_retry(app, monkeypatch):
    address, former = "https://a.example/x#/photo/2", "https://a.example/x"
    outages, end_offsets = [KafkaTimeoutError()], KafkaConsumer.end_offsets

    def fail_once(*arguments):
        if outages:
            raise outages.pop()
        return end_offsets(*arguments)

    app.create_inputs(1, 1)
    app.send(app.names.articles, ARTICLE | {"id": former})
    with stepped(app) as worker:
        worker.until(lambda: app.read(app.names.topics))
        comments = [
            {"id": name, "article_url": address, name: "Fares"} for name in ("body", "text")
        ]
        app.send(app.names.comments, *comments)
        with monkeypatch.context() as patch:
            patch.setattr(KafkaConsumer, "end_offsets", fail_once)
            patch.delattr(Cluster, "admin")
            patch.delattr(Cluster, "consumer")
            worker.until(lambda: "text" in standing(app))
        assert not outages
        assert "sent: 1" in newsalign("dead-letters", "--retry", *app.flags, *BODY).stderr
        worker.until(lambda: "body" in standing(app))
    assert {result["article_id"] for result in standing(app).values()} == {former}


def test_produce_keeps_a_rate_under_present_timestamps(app):
    began = time.time() * 1000
    assert newsalign("produce", *SHAPES["table"], "--rate", "10", *app.flags).exit_code == 0
    records = app.read(app.names.articles) + app.read(app.names.comments)
    assert len(records) == 7
    assert began - 1 <= min(r.timestamp for r in records)
    assert max(r.timestamp for r in records) >= began + 599
    assert newsalign("produce", *SHAPES["table"], "--rate", "1", "--speed", "1").exit_code == 2


def test_check_samples_the_newest_records_and_writes_nothing(app):
    assert "does not exist" in newsalign("check", *app.flags).stderr
    app.create_inputs()
    app.send(app.names.articles, *(ARTICLE | {"id": n} for n in range(10)))
    old = [{"id": f"old{n}"} for n in range(10)]
    new = [{"id": "a", "article_id": 0, "text": "On an old one"}, b"{", None]
    app.send(app.names.comments, *old, *new, key=b"k", partition=1)
    app.send(app.names.comments, {"id": "b", "article_id": 99, "text": "Lost"}, partition=2)

    result = newsalign("check", "--sample", "4", *app.flags)
    assert result.exit_code == 1
    assert f"Articles in {app.names.articles}: 4 of 4 records parse" in result.stdout
    assert f"Comments in {app.names.comments}: 2 of 4 records parse" in result.stdout
    assert f"(tombstone), first at {app.names.comments}, partition 1, offset 12" in result.stdout
    assert "1 of 2 comments find their article" in result.stdout
    ours = {topic for topic in app.admin.list_topics() if topic.startswith(app.names.app_id)}
    assert ours == {app.names.articles, app.names.comments}
    assert app.names.app_id not in str(app.admin.list_groups())


def test_dead_letters_are_listed_and_retried(app):
    def letters(*flags):
        result = newsalign("dead-letters", *app.flags, *flags)
        assert result.exit_code == 0, result.stderr
        return read_lines(result.stdout)

    def wrong(name):
        return {"id": name, "article_id": "11", "body": "Bus fares again"}

    topic = app.names.comments
    app.create_inputs()
    app.send(app.names.articles, ARTICLE)
    app.send(topic, wrong("expired"), wrong("fixed"), wrong("edited"), wrong("held"), b"{oops")
    app.send(topic, {"id": "edited", "article_id": "11", "text": "The later text"})
    app.send(topic, {"id": "gone", "article_id": "11", "text": "Library"}, partition=1)
    app.send(topic, None, key=b"gone", partition=1)
    app.send(topic, {"id": "held", "hidden": True}, partition=2)
    app.start_worker("--keys-are-ids")
    wait_for(lambda: len(app.read(app.names.dead_letters)) == 5, "the dead letters")
    wait_for(lambda: set(standing(app)) == {"edited"}, "the tombstone to delete")
    app.admin.delete_records({TopicPartition(topic, 0): 1})

    listed = letters()
    assert [(entry["offset"], entry["now"]) for entry in listed] == [
        (1, "rejected"), (2, "rejected"), (3, "rejected"), (4, "rejected"), (0, "gone"),
    ]  # fmt: skip
    assert (listed[0]["detail"], json.loads(listed[0]["record"])) == (
        "`text` is missing",
        wrong("fixed"),
    )
    assert [entry["now"] for entry in letters(*BODY)][:4] == ["parses"] * 3 + ["rejected"]

    result = newsalign("dead-letters", "--retry", *app.flags, *BODY)
    assert result.exit_code == 1
    assert "sent: 1, superseded: 2, rejected: 1, gone: 1" in result.stderr
    wait_for(lambda: "fixed" in standing(app), "the retried comment")
    texts = {key: value["text"] for key, value in standing(app).items()}
    assert texts == {"fixed": "Bus fares again", "edited": "The later text"}
    assert [entry["record"] for entry in letters(*BODY)] == ["{oops"]
    assert len(app.read(topic)) == 8, "the input topic is not written to"
