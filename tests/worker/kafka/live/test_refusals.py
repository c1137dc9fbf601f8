"""State, offsets and topics that do not belong together stop the worker before it does harm."""

import re

import pytest
from kafka import OffsetAndMetadata, TopicPartition

from producers.errors import FatalError
from tests.worker.kafka.local import wait_for
from tests.worker.kafka.stepped import COMMENT, stepped, with_one_result
from worker.kafka.client.topics import TopicNames, create_missing, own_topics
from worker.state import codec


def refusal(app):
    with pytest.raises(FatalError) as caught, stepped(app) as worker:
        worker.until(lambda: False, seconds=30)
    return str(caught.value)


def partitions(app, topic):
    return len(app.admin.describe_topics([topic])[0]["partitions"])


def test_a_changed_partition_count(app):
    with_one_result(app)
    for topic, message in [(app.names.events, "the same number"), (app.names.state, "has 2 part")]:
        app.admin.create_partitions({topic: 3})
        wait_for(lambda topic=topic: partitions(app, topic) == 3, "the partition")
        assert message in refusal(app)


def test_a_state_topic_that_was_deleted(app):
    with_one_result(app)
    app.admin.delete_topics([app.names.state])
    wait_for(lambda: app.names.state not in app.admin.list_topics(), "the deletion")
    assert f"{app.names.state} has been deleted" in refusal(app)


@pytest.mark.parametrize("keep_events", [False, True])
def test_lost_offsets(app, keep_events):
    with_one_result(app, keep_events=keep_events)
    app.admin.delete_groups([app.names.app_id])
    assert "has no offsets to go with it" in refusal(app)
    assert app.admin.list_group_offsets(app.names.app_id)[app.names.app_id] == {}


def test_offsets_set_back_to_deleted_events(app):
    with_one_result(app)
    zeros = {TopicPartition(app.names.events, n): OffsetAndMetadata(0, "", -1) for n in (0, 1)}
    app.admin.alter_group_offsets(app.names.app_id, zeros)
    assert "no longer holds the group's offset" in refusal(app)


def test_other_input_topics_until_the_old_offsets_are_deleted(app):
    with_one_result(app)
    app_id, (articles, comments) = app.names.app_id, app.names.inputs
    app.admin.create_topics([other := f"{app_id}-other"], wait_for_metadata=True)
    app.names = TopicNames(app_id, comments, articles)
    assert re.search(f"articles from {articles}|comments from {comments}", refusal(app))
    app.names = TopicNames(app_id, articles, other)
    assert f"was built from the topic {comments}" in refusal(app)

    app.admin.delete_group_offsets(app_id, [TopicPartition(comments, 0)])
    app.send(other, COMMENT | {"id": "next"})
    with stepped(app) as worker:
        worker.until_aligned("c", "next")


def test_other_settings_than_a_running_worker_has(app):
    app.create_inputs(1, 1)
    app.flags += ["--session-timeout-seconds", "4"]
    first = app.start_worker().wait_until_ready()
    changes = "--method", "paper", "--min-confidence", "0", "--min-passage-confidence", "0.9"
    message = app.start_worker(*changes, state="second").refusal()
    assert "the method and weights is paper here and default there" in message
    assert "--min-confidence is 0.0 here and unset there" in message
    assert "--min-passage-confidence is 0.9 here" in message

    # On purpose: first beside the old worker, and then, with the old one killed, in its place.
    changes = "--min-confidence", "0"
    app.start_worker(*changes, "--allow-mixed-settings", state="second").wait_until_ready()
    first.wait_until_ready().kill()
    app.start_worker(*changes).wait_until_ready()


def test_input_that_expired_unread_is_reported(app, caplog):
    with_one_result(app)
    app.send(app.names.comments, COMMENT | {"id": "lost"}, COMMENT | {"id": "next"})
    app.admin.delete_records({TopicPartition(app.names.comments, 0): 2})
    with stepped(app) as worker:
        worker.until_aligned("next")
    assert f"Up to 1 records of {app.names.comments}, partition 0 were deleted" in caplog.text


def test_topic_settings_that_would_lose_records(app, caplog):
    app.create_inputs(1, 1)
    names, specs = app.names, own_topics(app.names, 1, None)
    specs[names.events]["configs"] = {}  # the broker's defaults
    specs[names.state]["configs"]["cleanup.policy"] = "compact,delete"
    specs[names.topics]["configs"]["max.message.bytes"] = "100000"
    specs[names.alignments]["configs"] = {"cleanup.policy": "compact"}
    create_missing(app.admin, specs)
    message = refusal(app)
    assert f"{names.events} has retention.ms=604800000 and needs -1" in message
    assert f"{names.state} has cleanup.policy=compact,delete and needs compact" in message
    assert f"{names.topics} has max.message.bytes=100000" in message
    assert f"{names.alignments} may keep deleted text" in caplog.text


@pytest.mark.parametrize("topic", ["state", "events"])
def test_a_newer_format(app, topic):
    with_one_result(app)
    app.send(getattr(app.names, topic), bytes([codec.FORMAT + 1]) + b"?", key=b"model/z")
    assert "Upgrade newsalign" in refusal(app)


def test_stray_records_in_the_workers_own_topics(app):
    with_one_result(app)
    for partition in (0, 1):
        app.send(app.names.events, COMMENT, None, b"\x01\xc1", key=b"k", partition=partition)
    app.send(app.names.comments, COMMENT | {"id": "next"})
    with stepped(app) as worker:
        worker.until_aligned("next")
        worker.until(lambda: len(app.read(app.names.dead_letters)) == 6)
    assert all(b"stray_record" in letter.value for letter in app.read(app.names.dead_letters))

    app.send(app.names.state, COMMENT, key=b"k")
    assert "is not newsalign's" in refusal(app)
