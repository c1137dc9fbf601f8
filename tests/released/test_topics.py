"""The JSON that release 34728d7 left in its own topics is still read."""

import logging
import threading

import msgspec

from tests.commands import newsalign
from tests.released.write_state import REPLAY_FLAGS, SENTENCES, TOPICS, send_replay_inputs
from worker.results import AlignmentRecord, DeadLetterRecord, TopicsRecord, parse_result


def sample(name):
    return (TOPICS / "format-2" / f"{name}.json").read_bytes()


def test_results():
    topics = parse_result(sample("topics"), TopicsRecord)
    assert (topics.title, [sentence.text for sentence in topics.sentences]) == ("Cuts", SENTENCES)
    assert (topics.topics[1].label, topics.topics[1].headline) == ("library closes", 2)
    result = parse_result(sample("alignments"), AlignmentRecord)
    assert (result.comment_id, result.scope, result.confidence) == ("c", "story", 0.4851)


def test_a_dead_letter():
    letter = msgspec.json.decode(sample("dead-letters"), type=DeadLetterRecord)
    assert (letter.topic, letter.partition, letter.offset) == ("released-comments", 0, 2)
    assert letter.reason == "missing_field"


def test_a_replay_resumes_from_its_plan(app, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "worker")
    monkeypatch.setattr("worker.kafka.live.service.stop_on_signals", threading.Event)
    send_replay_inputs(app)
    later = {"id": "later", "article_id": "a", "text": "Books!", "created_at": "2030-01-01T04:00Z"}
    app.send("released-comments", later)  # it is in the range, but past the plan's offsets
    app.admin.create_topics({"released.replay": {"num_partitions": 1}}, wait_for_metadata=True)
    app.send("released.replay", sample("replay"))

    command = "replay", "--bootstrap-servers", app.address, *REPLAY_FLAGS
    assert "other times, topics or settings" in newsalign(*command, "--no-learning").stderr
    monkeypatch.setattr("models.methods.paper.Paper.name", "paper/99")  # a later version
    result = newsalign(*command)
    assert result.exit_code == 0, result.stderr
    assert "Resuming from 2030-01-01T01:00:00Z to 2030-01-01T09:00:00Z" in caplog.text
    assert app.last("released.alignments").keys() == {"c"}
