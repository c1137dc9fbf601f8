"""Schema Registry's framing: a schema's id or GUID, before JSON or Avro."""

import io
import json
import time
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen
from uuid import UUID

import msgspec
import orjson

from producers import limits
from producers.errors import FatalError, RejectedError, Rejecting

_FRAME_BYTES = {b"\0": 5, b"\1": 17}  # The first byte says whether an id or a GUID follows.
_TIMEOUT_SECONDS = 5
_PAUSES = (0.5, 2.0, 5.0)  # in seconds, between attempts
_NO_SUCH_SCHEMA = 40403


class _Reference(msgspec.Struct):
    subject: str
    version: int


class _Registered(msgspec.Struct, rename="camel"):
    schema: str
    schema_type: str = "AVRO"
    references: list[_Reference] | None = None


class SchemaRegistry:
    """A record is rejected only for a fault of its own. If the registry fails, that is fatal."""

    def __init__(self, url: str, login: tuple[str, str] | None = None) -> None:
        try:
            import fastavro
        except ImportError:
            raise FatalError(
                "Reading Avro needs the extra `avro`: install newsalign[avro]."
            ) from None
        self._avro = fastavro
        self._url = url.rstrip("/")
        self._login = login
        self._schemas: dict[int | UUID, Any] = {}

    def to_json(self, schema_id: int | UUID, data: bytes) -> bytes:
        if schema_id not in self._schemas:
            # An id that the registry lacks is not remembered, since it may yet be registered.
            kind = "guids" if isinstance(schema_id, UUID) else "ids"
            parts = list(self._with_references(self._get(f"schemas/{kind}/{schema_id}")))
            try:
                with Rejecting("invalid_avro", "parsing it"):
                    self._schemas[schema_id] = self._parsed(parts)
            except RejectedError as error:
                self._schemas[schema_id] = error
        if (schema := self._schemas[schema_id]) is None:
            return data
        if isinstance(schema, RejectedError):
            raise RejectedError(schema.reason, f"schema {schema_id}: {schema.detail}")
        stream = io.BytesIO(data)
        with suppress(EOFError, LookupError, ValueError, OverflowError):
            read: Any = self._avro.schemaless_reader(
                stream, schema, handle_unicode_errors="replace"
            )
            if stream.tell() == len(data):
                return orjson.dumps(read["value"], default=_as_text)
        raise RejectedError("invalid_avro", f"the record does not fit its schema, {schema_id}")

    def _parsed(self, parts: list[_Registered]) -> Any:
        """Return the last part as an Avro schema, or None if it is a JSON schema."""
        if parts[-1].schema_type == "JSON":
            return None
        if parts[-1].schema_type != "AVRO":
            raise RejectedError("invalid_avro", "it is of neither Avro nor JSON")
        named: dict[str, Any] = {}
        for part in parts:
            # fastavro follows references only within a record, and a record adds no bytes.
            field = {"name": "value", "type": json.loads(part.schema, object_hook=_without_default)}
            wrapper = {"type": "record", "name": "_newsalign", "fields": [field]}
            schema = self._avro.parse_schema(wrapper, named)
        try:
            _takes_bytes(schema, named)
        except RecursionError:
            raise RejectedError("invalid_avro", "it contains itself") from None
        return schema

    def _with_references(self, registered: _Registered) -> Iterator[_Registered]:
        references = registered.references if registered.schema_type == "AVRO" else None
        for other in references or ():
            path = f"subjects/{quote(other.subject, safe='')}/versions/{other.version}"
            yield from self._with_references(self._get(path))
        yield registered

    def _get(self, path: str) -> _Registered:
        request = Request(f"{self._url}/{path}")
        if self._login:
            secret = b64encode(":".join(self._login).encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {secret}")
        for pause in (0, *_PAUSES):
            time.sleep(pause)
            try:
                with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
                    return msgspec.json.decode(response.read(), type=_Registered)
            except HTTPError as error:
                cause = str(error)
                if error.code == 404 and str(_NO_SUCH_SCHEMA).encode() in error.read():
                    raise RejectedError("invalid_avro", f"the registry has no {path}") from None
                if error.code < 500 and error.code != 429:
                    break
            except (OSError, HTTPException, msgspec.DecodeError) as error:
                cause = str(error)
        raise FatalError(
            f"Cannot get {request.full_url}: {cause}. Check --schema-registry-url and its login."
        )


def framed(data: bytes | None, frame: bytes | None) -> bytes | None:
    """Put the frame from a Kafka header before the data, unless it is no frame."""
    if data is not None and frame and len(frame) == _FRAME_BYTES.get(frame[:1]):
        return frame + data
    return data


def unframed(data: bytes, registry: SchemaRegistry | None) -> bytes:
    """The JSON that a Kafka record's key or value holds. JSON needs no registry."""
    size = _FRAME_BYTES.get(data[:1])
    if not (size and size < len(data) <= limits.RECORD_BYTES):
        return data
    name, body = data[1:size], data[size:]
    if registry:
        return registry.to_json(UUID(bytes=name) if data[0] else int.from_bytes(name), body)
    if body.lstrip()[:1] in (b"{", b'"') or body == b"null":
        return body
    detail = "the record has Schema Registry's framing but no JSON: give --schema-registry-url"
    raise RejectedError("invalid_json", detail)


def _without_default(part: dict[str, Any]) -> dict[str, Any]:
    """Decoding needs no default, and fastavro refuses some that registries accept."""
    return {key: value for key, value in part.items() if key != "default"}


def _takes_bytes(schema: Any, named: dict[str, Any]) -> bool:
    """Tell if every value of the schema takes a byte, and refuse an array of items that do not.

    A tiny record could otherwise declare billions of items, and stall the decoder.
    """
    match schema:
        case [*branches]:
            for branch in branches:
                _takes_bytes(branch, named)
        case {"fields": fields}:
            return sum(_takes_bytes(field["type"], named) for field in fields) > 0
        case {"items": items} if not _takes_bytes(items, named):
            raise RejectedError("invalid_avro", "it has an array of items with no content")
        case {"values": values}:
            _takes_bytes(values, named)
        case str() if schema in named:
            return _takes_bytes(named[schema], named)
        case "null" | {"type": "null"} | {"size": 0}:
            return False
    return True


def _as_text(value: object) -> str:
    """JSON has no type for bytes or decimals. Bytes become base64, as in Kafka Connect."""
    return b64encode(value).decode() if isinstance(value, bytes) else str(value)
