"""Records in Schema Registry's framing."""

import json
import sys
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from producers.errors import FatalError, RejectedError
from producers.events import CommentRemoval
from producers.parsing import registry
from producers.parsing.mapping import InputFormat, Tombstone
from tests.producers import mock_registry as schemas
from tests.producers.mock_registry import ENVELOPE, GUID, KEY, avro, framed, mock_registry
from tests.producers.samples import reading
from worker.kafka.client.topics import TopicNames
from worker.kafka.live.router import read_record

NOON = datetime(2025, 3, 4, 12, tzinfo=UTC)
ROW = {"id": 9, "article_id": "a", "text": "Hello"}
CHANGE = {"op": "c", "after": ROW | {"created_at": NOON, "picture": b"\xff"}}
VALUE = avro(1, ENVELOPE, CHANGE)


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(registry, "_PAUSES", (0, 0))


def reader(url, login=None):
    settings = InputFormat(preset="debezium", registry=registry.SchemaRegistry(url, login))
    return reading(settings.comments)


def test_json_needs_no_registry():
    read = reading(InputFormat().comments)
    assert read(framed(7, json.dumps(ROW).encode())).text == "Hello"
    assert read(Tombstone(framed(7, b'"c1"'), True)).id == "c1"
    with pytest.raises(RejectedError, match="give --schema-registry-url"):
        read(VALUE)


def test_avro():
    with mock_registry(login=("user", "pä:ss"), failures=[503, 429]) as url:
        read = reader(url, ("user", "pä:ss"))
        comment = read(VALUE)
        assert (comment.id, comment.text, comment.created_at) == ("9", "Hello", NOON)
        assert read(avro(4, ENVELOPE, CHANGE)) == comment, "a schema that refers to another"
        assert read(framed(2, json.dumps(ROW).encode())).text == "Hello"
        deletion = CommentRemoval("9", None, True, None)
        assert read(Tombstone(avro(3, KEY, {"id": 9}), False)) == deletion
        assert read(Tombstone(avro(8, "string", "9"), True)) == deletion
    assert read(VALUE) == comment, "a schema is fetched once"


@pytest.mark.parametrize(
    "value",
    [
        avro(9, [KEY, schemas.ROW], ("Value", ROW)),
        avro(10, schemas.ROW, ROW),
        avro(11, schemas.ROW, ROW),
    ],
    ids=["a union of references", "a reference alone", "defaults of the wrong type"],
)
def test_other_valid_schemas(value):
    with mock_registry() as url:
        read = reading(InputFormat(registry=registry.SchemaRegistry(url)).comments)
        assert read(value).text == "Hello"
    assert read(value).text == "Hello", "a schema is fetched once"


@pytest.mark.parametrize("schema_id", [5, 6, 12])
def test_a_schema_that_cannot_be_used_is_fetched_once(schema_id):
    with mock_registry() as url, pytest.raises(RejectedError):
        (read := reader(url))(framed(schema_id, b"x"))
    with pytest.raises(RejectedError, match=f"invalid_avro: schema {schema_id}"):
        read(framed(schema_id, b"x"))


@pytest.mark.parametrize("frame", [framed(1, b""), b"\1" + GUID.bytes])
def test_a_schema_named_in_a_header(frame):
    def read(key, value, **headers):
        record = SimpleNamespace(topic="comments", partition=0, offset=0, timestamp=0)
        vars(record).update(key=key, value=value, headers=list(headers.items()))
        return read_record(record, TopicNames("app", "articles", "comments"), settings).change

    with mock_registry() as url:
        settings = InputFormat(preset="debezium", registry=registry.SchemaRegistry(url))
        assert read(None, VALUE[5:], __value_schema_id=frame).text == "Hello"
        assert read(None, VALUE, __value_schema_id=b"no frame").text == "Hello"
        key = avro(3, KEY, {"id": 9})
        deletion = read(key[5:], None, __key_schema_id=key[:5], __value_schema_id=frame)
        assert deletion == CommentRemoval("9", None, True, None)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (VALUE[:-1], "does not fit its schema"),
        (VALUE + b"x", "does not fit its schema"),
        (framed(99, b"x"), "the registry has no schemas/ids/99"),
        (framed(5, b"x"), "neither Avro nor JSON"),
        (framed(6, b"\2" * 1_000_000), "contains itself"),
        (framed(7, b"\xfe" * 8 + b"\1"), "items with no content"),
    ],
    ids=range(6),
)
def test_a_bad_record_is_rejected(value, message):
    with mock_registry() as url, pytest.raises(RejectedError, match=f"invalid_avro.*{message}"):
        reader(url)(value)


@pytest.mark.parametrize(
    ("server", "path", "cause"),
    [({"failures": [500] * 3}, "", "500"), ({"login": ("a", "b")}, "", "401"), ({}, "/x", "404")],
)
def test_a_failing_registry_makes_no_dead_letter(server, path, cause):
    with mock_registry(**server) as url, pytest.raises(FatalError, match=f"Error {cause}"):
        reader(url + path)(VALUE)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "fastavro", None)
    with mock_registry() as url, pytest.raises(FatalError, match="the extra `avro`"):
        reader(url)
