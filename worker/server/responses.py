"""The answers that routes make."""

import mimetypes
from collections.abc import Callable
from pathlib import Path

from aiohttp.web import Response
from werkzeug.http import generate_etag, parse_etags

from worker.results import to_json
from worker.server.request import Request

Handler = Callable[[Request], Response]


def json_response(body: object, status: int = 200) -> Response:
    """Bytes are taken to be JSON already."""
    data = body if isinstance(body, bytes) else to_json(body)
    return Response(body=data, status=status, headers={"Content-Type": "application/json"})


def text_response(text: str | bytes, content_type: str = "text/html") -> Response:
    data = text.encode() if isinstance(text, str) else text
    return Response(body=data, content_type=content_type, charset="utf-8")


def file_response(request: Request, file: Path) -> Response:
    content_type = mimetypes.guess_type(file)[0] or "text/plain"
    return conditional(request, text_response(file.read_bytes(), content_type))


def conditional(request: Request, response: Response, tag: str = "") -> Response:
    """Give it the tag, or else one made from its body. It becomes a 304 if the client has that."""
    assert isinstance(response.body, bytes)
    tag = tag or generate_etag(response.body)
    response.headers["ETag"] = f'"{tag}"'
    if (known := request.headers.get("If-None-Match")) and parse_etags(known).contains_weak(tag):
        response.set_status(304)
        response.body = None
        del response.headers["Content-Type"]
    return response
