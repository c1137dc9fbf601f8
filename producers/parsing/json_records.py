"""From JSON to a record."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import islice
from typing import Any

import orjson

from producers import limits
from producers.errors import RejectedError
from producers.events import Record

KINDS = {
    bool: "a boolean", int: "a number", float: "a number", str: "a string", list: "a list",
    dict: "an object", type(None): "null",
}  # fmt: skip
# An escaped backslash, a whole surrogate pair, or else half of one.
_SURROGATE = re.compile(
    rb"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE
)
_NAME = r"[A-Za-z_][A-Za-z0-9_-]{0,39}"  # so that a message quotes no one's text
_ARRAY_OF_OBJECTS = re.compile(rf'"({_NAME})"\s*:\s*\[\s*\{{')


def parse_json(data: bytes | str) -> Record:
    if len(data) > limits.RECORD_BYTES:
        head = data[: 2**16]
        array = _ARRAY_OF_OBJECTS.search(head if isinstance(head, str) else head.decode("latin-1"))
        detail = f"the record is over the limit of {limits.RECORD_BYTES:,} bytes"
        raise RejectedError("too_large", detail + _unwrap_hint([array[1]] if array else []))
    try:
        record = load_json(data if isinstance(data, str) else data.removeprefix(BOM_UTF8))
    except orjson.JSONDecodeError as error:
        raise RejectedError("invalid_json", f"{error.msg}, at character {error.pos}") from None
    if not isinstance(record, dict):
        raise RejectedError("invalid_json", f"expected an object, found {KINDS[type(record)]}")
    return record


def wrapper_hint(record: Record) -> str:
    """Return a hint for a rejected object that may only be a wrapper around the records."""
    return _unwrap_hint(list(islice(_arrays(record, depth=3), 4)))


def load_json(data: bytes | str) -> Any:
    """Half of an emoji, which is left when a text is cut to a length, becomes U+FFFD."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        raw = data.encode(errors="surrogatepass") if isinstance(data, str) else data
        return orjson.loads(_SURROGATE.sub(lambda found: rb"\ufffd" if found[1] else found[0], raw))


def _arrays(record: Record, depth: int) -> Iterator[str]:
    """The paths of the arrays of objects in it."""
    for name, value in record.items():
        if not re.fullmatch(_NAME, name):
            continue
        if isinstance(value, list) and value and isinstance(value[0], dict):
            yield name
        elif isinstance(value, dict) and depth > 1:
            yield from (f"{name}.{path}" for path in _arrays(value, depth - 1))


def _unwrap_hint(arrays: list[str]) -> str:
    if not arrays:
        return ""
    # A listing of Reddit's API wraps each of its items again.
    items = "[].data" if arrays[0] == "data.children" else "[]"
    return (
        f"; if the records are in the array {' or '.join(f'`{name}`' for name in arrays)}, "
        f"they must be unwrapped first, as with jq -c '.{arrays[0]}{items}'"
    )
