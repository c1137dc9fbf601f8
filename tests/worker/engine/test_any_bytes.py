"""Whatever a Kafka record holds, it becomes an event that survives the log, or a dead letter."""

import json
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from producers import limits
from producers.events import Event
from producers.parsing.mapping import InputFormat
from worker.kafka.client.topics import TopicNames
from worker.kafka.live.router import read_record
from worker.results import DeadLetterRecord, to_json
from worker.state import codec

NAMES = TopicNames("app", "articles", "comments")
READER = InputFormat(keys_are_ids=True)
VALID = {"id": "c", "article_id": 7, "language": "en", "text": "<p>Fares &amp; books.</p>"}

PIECES = ["<", ">", "<p>", "</", "<!--", "<![", "<script>", "&#", "x110000;", "\ud800", "\0", " . "]
TIMES = ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59.999999-23:59", "1e999", "-1"]
strings = st.lists(st.sampled_from(PIECES) | st.text(max_size=4)).map("".join)
scalars = strings | st.sampled_from([None, True, *TIMES]) | st.integers() | st.floats()
FLAGS = ["hidden", "withdrawn", "deleted"]
fields = st.sampled_from(
    [*VALID, *FLAGS, "title", "sentences", "parent_id", "created_at", "updated_at"]
)
records = st.dictionaries(fields, scalars | st.lists(scalars, max_size=3), max_size=2).map(
    lambda changes: json.dumps(VALID | changes).encode()
)
spliced = st.builds(
    lambda data, at, junk: data[:at] + junk + data[at + 1 :],
    records, st.integers(0, 99), st.binary(max_size=3),
)  # fmt: skip


def read(topic, value, key=None):
    fields = {"partition": 0, "offset": 0, "timestamp": 0, "headers": []}
    return read_record(SimpleNamespace(topic=topic, key=key, value=value, **fields), NAMES, READER)


@settings(max_examples=300)
@given(records | spliced | st.binary() | st.none(), st.none() | st.binary())
def test_no_bytes_crash_the_parser(value, key):
    for topic in (NAMES.articles, NAMES.comments):
        outcome = read(topic, value, key)
        if isinstance(outcome, Event):
            assert codec.decode_event(codec.encode(outcome), 0) == outcome
        elif outcome.outcome == "dead_letter":
            assert len(to_json(DeadLetterRecord.of(outcome))) < 1000


@pytest.mark.parametrize(
    ("topic", "changes"),
    [
        ("comments", {"text": "x" * limits.COMMENT_BYTES}),
        ("comments", {"text": '"' * (limits.COMMENT_BYTES // 2)}),  # twice as long in JSON
        ("comments", {"text": "<b></b>" * (limits.RECORD_BYTES // 7)}),
        ("comments", {"parent_id": "é" * (limits.ID_BYTES // 2 + 1)}),
        ("articles", {"text": "x" * limits.ARTICLE_BYTES}),
        ("articles", {"title": "x" * limits.TITLE_BYTES}),
        ("articles", {"sentences": ["Yes."] * (limits.SENTENCES + 1)}),
    ],
)
def test_a_record_past_a_limit_is_a_dead_letter(topic, changes):
    assert read(topic, json.dumps(VALID | changes).encode()).reason == "too_large"


def test_an_endless_character_reference_costs_nothing():
    text = "<b>x</b> &#" + "9" * 4301 + ";"
    assert read("comments", json.dumps(VALID | {"text": text}).encode()).change.text.startswith("x")


def test_json_nested_too_deep_is_a_dead_letter():
    assert read("comments", b'{"x":' + b"[" * 1024 + b"]" * 1024 + b"}").reason == "invalid_json"
