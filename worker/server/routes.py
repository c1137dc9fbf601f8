"""The one table of routes. Each declares who may use it. docs/reference/http.md describes them."""

from collections.abc import Callable
from typing import NamedTuple

from aiohttp.web import Response
from werkzeug.exceptions import MethodNotAllowed, NotFound

from worker.page.render import ASSETS
from worker.server.access import Endpoint
from worker.server.api import Api
from worker.server.embed import Embed
from worker.server.pages import LivePages
from worker.server.request import Request
from worker.server.responses import Handler, file_response
from worker.server.writes import Writes


def _no_cache(request: Request, response: Response) -> None:
    response.headers["Cache-Control"] = "no-cache"


def no_store(request: Request, response: Response) -> None:
    response.headers["Cache-Control"] = "no-store"


class Route(NamedTuple):
    guard: Callable[[Request], None]  # raises unless the caller may use the route
    answer: Handler
    add_headers: Callable[[Request, Response], None] = _no_cache
    # While the archive is catching up, it may hold comments whose removal is yet to be read.
    needs_results: bool = True
    is_page: bool = False  # a person reads it, so its errors are pages too
    # It takes under a millisecond, or else it calls `refuse_if_urgent` itself.
    is_quick: bool = False


class Routes:
    def __init__(
        self,
        endpoint: Endpoint,
        pages: LivePages,
        api: Api,
        embed: Embed,
        writes: Writes,
        readiness: Handler,
        metrics: Handler | None,
    ) -> None:
        anyone, reader = endpoint.allow_anyone, endpoint.require_reader
        bearer, writer = endpoint.require_bearer, endpoint.require_writer
        self.table = table = {
            "GET /healthz": Route(
                anyone, lambda _: Response(text="ok\n"), needs_results=False, is_quick=True
            ),
            "GET /readyz": Route(anyone, readiness, is_quick=True),
            "GET /embed.js": Route(anyone, embed.script, embed.add_headers, needs_results=False),
            "GET /embed/article": Route(anyone, embed.article, embed.add_headers, is_quick=True),
            "GET /embed/comments": Route(anyone, embed.comments, embed.add_headers),
            "GET /": Route(reader, pages.index, is_page=True),
            "GET /article": Route(reader, pages.article, is_page=True),
            "GET /brief": Route(
                reader, lambda request: pages.brief(api.find_brief(request.args)), is_page=True
            ),
            "GET /api/articles": Route(reader, api.articles),
            "GET /api/topics": Route(reader, api.topics, is_quick=True),
            "GET /api/comments": Route(reader, api.comments),
            "GET /api/comment": Route(reader, api.comment, no_store, is_quick=True),
            "GET /api/search": Route(reader, api.search),
            "GET /api/brief": Route(reader, api.brief),
            "GET /api/review": Route(bearer, api.review, no_store),
            "GET /api/changes": Route(bearer, writes.changes, no_store, needs_results=False),
        }
        for path in writes.paths:
            table[f"POST {path}"] = Route(
                writer, writes.post, no_store, needs_results=False, is_quick=True
            )
        for file in ASSETS.iterdir():
            table[f"GET /{file.name}"] = Route(reader, _asset, needs_results=False)
        if metrics:
            table["GET /metrics"] = Route(reader, metrics, needs_results=False)

        # A request that matches no route is guarded too, so that it learns nothing of the others.
        self._other_embed = Route(anyone, _refuse_embed, embed.add_headers, needs_results=False)
        self._other_read = Route(reader, _refuse_path)
        self._other_write = Route(writer, writes.refuse, no_store, needs_results=False)

    def find(self, request: Request) -> Route:
        method, path = "GET" if request.method == "HEAD" else request.method, request.path
        if route := self.table.get(f"{method} {path}"):
            return route
        if path == "/embed.js" or path.startswith("/embed/"):
            return self._other_embed
        return self._other_read if method == "GET" else self._other_write


def _asset(request: Request) -> Response:
    return file_response(request, ASSETS / request.path[1:])


def _refuse_path(request: Request) -> Response:
    raise NotFound("no such path")


def _refuse_embed(request: Request) -> Response:
    if request.method not in ("GET", "HEAD"):
        raise MethodNotAllowed(["GET", "HEAD"], "the script's routes are read-only")
    return _refuse_path(request)
