"""A stand-in for Schema Registry on 127.0.0.1, and records in its framing."""

import io
import json
import threading
import uuid
from contextlib import contextmanager

import fastavro
from werkzeug import Request, Response
from werkzeug.serving import make_server


def record(name, **types):
    fields = [{"name": field, "type": kind} for field, kind in types.items()]
    return {"type": "record", "name": name, "fields": fields}


def references(*subjects):
    return [{"name": subject, "subject": subject, "version": 1} for subject in subjects]


ROW = record(
    "Value", id="long", article_id="string", text="string",
    created_at=["null", {"type": "long", "logicalType": "timestamp-millis"}],
    picture=["null", "bytes"],
)  # fmt: skip
ENVELOPE = record("Envelope", before=["null", ROW], after=["null", "Value"], op="string")
KEY = record("Key", id="long")
GUID = uuid.UUID(int=2**100 + 7)
ANSWERS = {
    "/schemas/ids/1": {"schema": ENVELOPE},
    "/schemas/ids/2": {"schema": {}, "schemaType": "JSON"},
    "/schemas/ids/3": {"schema": KEY},
    "/schemas/ids/4": {
        "schema": record(
            "Envelope", before=["null", "Value"], after=["null", "Value"], op="string"
        ),
        "references": references("row"),
    },
    "/subjects/row/versions/1": {"schema": ROW},
    "/schemas/ids/5": {"schema": "", "schemaType": "PROTOBUF"},
    "/schemas/ids/6": {"schema": record("Chain", next=["null", "Chain"])},
    "/schemas/ids/7": {"schema": record("Many", all={"type": "array", "items": "null"})},
    "/schemas/ids/8": {"schema": "string"},
    "/schemas/ids/9": {"schema": ["Key", "Value"], "references": references("key", "row")},
    "/schemas/ids/10": {"schema": "Value", "references": references("row", "row")},
    "/schemas/ids/11": {"schema": ROW | {"fields": [f | {"default": None} for f in ROW["fields"]]}},
    "/schemas/ids/12": {"schema": "Unknown"},
    "/subjects/key/versions/1": {"schema": KEY},
    f"/schemas/guids/{GUID}": {"schema": ENVELOPE},
}


def framed(schema_id, body):
    return b"\0" + schema_id.to_bytes(4) + body


def avro(schema_id, schema, value):
    fastavro.schemaless_writer(body := io.BytesIO(), schema, value)
    return framed(schema_id, body.getvalue())


@contextmanager
def mock_registry(login=None, failures=()):
    """Its address. The first requests get the statuses in `failures`."""
    failures = list(failures)

    @Request.application
    def answer(request):
        given = request.authorization
        if login and not (given and (given.username, given.password) == login):
            return Response(status=401)
        if failures:
            return Response(status=failures.pop(0))
        if found := ANSWERS.get(request.path):
            return Response(json.dumps(found | {"schema": json.dumps(found["schema"])}))
        code = 40403 if request.path.startswith("/schemas/ids/") else 404
        return Response(json.dumps({"error_code": code}), 404)

    server = make_server("127.0.0.1", 0, answer)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        server.server_close()
