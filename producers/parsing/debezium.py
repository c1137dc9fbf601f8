"""Debezium's change events: a table's row or a document, before and after, in an envelope."""

from base64 import b64encode
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, NamedTuple

import orjson

from producers.errors import RejectedError
from producers.events import Record
from producers.parsing.json_records import parse_json

# PostgreSQL does not log a long column that an update left alone. One of these stands in for it:
# in a column of text, of bytes, of an array of either or of numbers, or of pairs.
_WORD = "__debezium_unavailable_value"
_BASE64 = b64encode(_WORD.encode()).decode()
_PLACEHOLDERS = (_WORD, _BASE64, [_WORD], [_BASE64], list(_WORD.encode()), {_WORD: _WORD})

_MONGO_WRAPPERS = frozenset(["$oid", "$date", "$numberLong", "$numberInt", "$uuid"])
_MOST_DAYS = 100_000  # a count of seconds or less since 1970 is far larger than this


class ChangedRow(NamedTuple):
    columns: Record
    deleted: bool

    @property
    def unavailable(self) -> set[str]:
        return {name for name, value in self.columns.items() if value in _PLACEHOLDERS}


def changed_row(record: Record) -> ChangedRow | None:
    """Return None for a tombstone, which only repeats the deletion before it."""
    if (event := _payload(record)) is None:
        return None
    if "op" not in event or event.keys().isdisjoint({"before", "after", "source"}):
        # A Kafka Connect transform has taken the row out of its envelope.
        return ChangedRow(event, event.get("__deleted") in ("true", True))
    before = _object(event, "before") if event.get("before") else {}
    if event["op"] == "d":
        return ChangedRow(before, True)
    if event["op"] not in ("c", "r", "u"):
        raise RejectedError(
            "invalid_field", "`op` must be c, r, u or d: a truncation is not applied"
        )
    if event.get("after") is None and event.keys() & {"updateDescription", "patch"}:
        detail = "the update has no document: set capture.mode to change_streams_update_full"
        raise RejectedError("missing_field", detail)
    row = ChangedRow(_object(event, "after"), False)
    known = {name: before[name] for name in row.unavailable if before.get(name)}
    return ChangedRow(row.columns | known, False)


def key_columns(key: Record) -> Record:
    """A row's primary key. A document's is its `_id`, which comes as JSON under the name `id`."""
    columns = _payload(key) or {}
    if columns.keys() == {"id"} and isinstance(columns["id"], str):
        with suppress(orjson.JSONDecodeError):
            value = orjson.loads(columns["id"])
            return {"_id": value} | ({} if isinstance(value, dict | str) else columns)
    return columns


def finish(ours: Record) -> Record:
    """Turn the connectors' own forms of ids and times into plain ones."""
    ours = {name: _unwrapped(value) for name, value in ours.items()}
    for name in ("created_at", "updated_at"):
        time = ours.get(name)
        if time == "1970-01-01T00:00:00Z":  # what becomes of MySQL's zero date
            ours[name] = None
        elif type(time) is int and 0 < abs(time) < _MOST_DAYS:  # a DATE column
            ours[name] = str(date(1970, 1, 1) + timedelta(days=time))
    return ours


def _unwrapped(value: Any) -> Any:
    while isinstance(value, dict) and len(value) == 1 and value.keys() <= _MONGO_WRAPPERS:
        (value,) = value.values()
    return value


def _payload(record: Record) -> Record | None:
    """A key or a value without the schema that Kafka Connect may wrap it in."""
    if record.keys() != {"schema", "payload"}:
        return record
    return None if record["payload"] is None else _object(record, "payload")


def _object(record: Record, field: str) -> Record:
    """MongoDB's documents come as strings of JSON."""
    value = record.get(field)
    if isinstance(value, str):
        return parse_json(value)
    if not isinstance(value, dict):
        raise RejectedError("invalid_field", f"`{field}` must be an object")
    return value
