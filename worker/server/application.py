"""The server's outermost WSGI application, which checks the token and hands each request on."""

from collections.abc import Iterable
from dataclasses import dataclass
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import msgspec
from werkzeug.exceptions import (
    BadRequest,
    HTTPException,
    MethodNotAllowed,
    NotFound,
    ServiceUnavailable,
)
from werkzeug.wrappers import Request, Response

from producers.errors import FatalError
from worker.archive.archive import Archive
from worker.results import AlignmentRecord, to_json
from worker.server.access import Access
from worker.server.pages import Feed
from worker.server.writes import Writes

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


@dataclass(frozen=True)
class Gateway:
    access: Access
    writes: Writes
    archive: Archive
    feed: Feed
    site: WSGIApplication
    embed: WSGIApplication | None = None  # for readers of the publisher's pages, who have no token
    metrics: WSGIApplication | None = None

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        try:
            application = self._choose(Request(environ))
        except FatalError as error:
            application = _refusal(ServiceUnavailable(str(error), retry_after=5))
        except HTTPException as error:
            application = _refusal(error)
        return application(environ, start_response)

    def _choose(self, request: Request) -> WSGIApplication:
        path = request.path
        if self.embed and (path == "/embed.js" or path.startswith("/embed/")):
            return self.embed
        if request.method not in ("GET", "HEAD") and self.access.token:
            self.access.require_bearer(request)
            if request.method != "POST" or path not in self.writes.readers:
                allowed = ["GET", "HEAD", *["POST"] * (path in self.writes.readers)]
                detail = f"records are sent by POST to {', '.join(self.writes.readers)}"
                raise MethodNotAllowed(allowed, detail)
            return _json(*self.writes.post(request))
        if path == "/api/changes":
            self.access.require_bearer(request)
            return _json(*self.writes.changes(request))
        if path not in ("/healthz", "/readyz"):
            self.access.require_reader(request)
        if path == "/api/comment" and request.method in ("GET", "HEAD"):
            return _json(200, self._comment(request))
        return self.metrics if self.metrics and path == "/metrics" else self.site

    def _comment(self, request: Request) -> AlignmentRecord:
        if "id" not in request.args:
            raise BadRequest("`id` is missing")
        if not self.feed.caught_up:
            raise ServiceUnavailable("catching up with the results", retry_after=2)
        with self.archive.reading() as db:
            query = "SELECT record FROM comments WHERE id = ?"
            if not (row := db.execute(query, [request.args["id"]]).fetchone()):
                raise NotFound("no comment has that `id`")
        return msgspec.msgpack.decode(row[0], type=AlignmentRecord)


def _json(status: int, body: object) -> Response:
    return Response(to_json(body), status, _HEADERS, "application/json")


def _refusal(error: HTTPException) -> Response:
    response = _json(error.code or 500, {"error": error.description})
    response.headers.extend(pair for pair in error.get_headers() if pair[0] != "Content-Type")
    return response
