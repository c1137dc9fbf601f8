"""The body of a write: one record, an array of them, or JSON Lines."""

from codecs import BOM_UTF8
from typing import Any

import orjson
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge

from producers import limits
from producers.parsing.json_records import load_json


def split_body(body: bytes) -> list[bytes]:
    """Each record's JSON. A broken line among sound ones is passed on, to be rejected alone."""
    body = body.removeprefix(BOM_UTF8).strip()
    try:
        value = load_json(body)
    except orjson.JSONDecodeError as error:
        lines = _counted([line for line in body.split(b"\n") if line.strip()])
        values = [_value(line) for line in lines]
        if body.startswith(b"[") or not any(isinstance(value, dict) for value in values):
            cause = f"{error.msg}, at character {error.pos}"
            raise BadRequest(f"the body is not JSON or JSON Lines in UTF-8: {cause}") from None
        _check_nesting(values)
        return lines
    values = _counted(value) if isinstance(value, list) else [value]
    _check_nesting(values)
    return [orjson.dumps(value) for value in values]


def _value(line: bytes) -> Any:
    try:
        return load_json(line)
    except orjson.JSONDecodeError:
        return None


def _counted(records: list[Any]) -> list[Any]:
    if len(records) > limits.REQUEST_RECORDS:
        raise RequestEntityTooLarge(
            f"a request may hold {limits.REQUEST_RECORDS:,} records at most"
        )
    return records


def _check_nesting(level: list[Any]) -> None:
    for _ in range(limits.REQUEST_NESTING):
        nested = [value for value in level if isinstance(value, list | dict)]
        level = [v for each in nested for v in (each.values() if isinstance(each, dict) else each)]
        if not level:
            return
    if any(isinstance(value, list | dict) for value in level):
        raise BadRequest(f"a record may be nested {limits.REQUEST_NESTING} deep at most")
