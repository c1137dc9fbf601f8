"""The live page and its API, as a WSGI application."""

import math
import secrets
import sqlite3
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol
from urllib.parse import urlencode
from wsgiref.types import StartResponse, WSGIEnvironment

import orjson
from cachetools import LRUCache
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound, ServiceUnavailable
from werkzeug.utils import send_file
from werkzeug.wrappers import Request, Response

from worker.archive.archive import Archive
from worker.archive.discussion import find
from worker.archive.theme_cache import RaisedCache, found_at
from worker.page.render import ASSETS, IndexPage, Pages, Pulse, count_pages
from worker.server import api
from worker.server.answer_cache import AnswerCache
from worker.server.brief_route import answer_brief

_CACHE_BYTES = 16 * 2**20
_ASSETS = {f"/{path.name}": path for path in ASSETS.iterdir()}
_QUICK_COMMENTS = 500  # with more, a page opens first and gets its themes when it polls


class Feed(Protocol):
    """Whatever keeps the archive up to date."""

    @property
    def caught_up(self) -> bool: ...

    @property
    def connected(self) -> bool: ...

    @property
    def behind(self) -> bool: ...


class _Rendered(NamedTuple):
    html: bytes
    version: str
    held_until: float


class Site:
    def __init__(
        self, archive: Archive, feed: Feed, hold_seconds: float = 1.0, *, editable: bool = False
    ) -> None:
        """However many poll a busy page, it is rendered only once in `hold_seconds`."""
        self._hold_seconds = hold_seconds
        self._archive = archive
        self._feed = feed
        self._pages = Pages(_article_url, _index_url, live=True, editable=editable)
        self._raised = RaisedCache(archive)
        self._answers = AnswerCache(archive)
        self._run = secrets.token_hex(8)  # revisions start again with each process
        # By article id or page of the index. The archive's lock guards this too.
        self._rendered = LRUCache[IndexPage | str, _Rendered](
            _CACHE_BYTES, lambda page: len(page.html)
        )

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = Request(environ)
        try:
            response = self._answer(request)
        except HTTPException as error:
            response = self._refusal(request, error)
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.cache_control.no_cache = True
        return response(environ, start_response)

    def _answer(self, request: Request) -> Response:
        if request.method not in ("GET", "HEAD"):
            raise MethodNotAllowed(["GET", "HEAD"], "this server is read-only")
        if request.path in _ASSETS:
            return send_file(_ASSETS[request.path], request.environ)
        # Until then, the archive may hold comments whose removal is yet to be read.
        if not self._feed.caught_up and request.path != "/healthz":
            raise ServiceUnavailable("catching up with the results", retry_after=2)
        if request.path in ("/healthz", "/readyz"):
            return Response("ok\n")
        if request.path == "/api/brief":
            return _json(answer_brief(self._archive, request.args))
        if request.path in api.ROUTES:
            return Response(self._api(request), mimetype="application/json")
        if request.path == "/article":
            most = math.inf if "X-Poll" in request.headers else _QUICK_COMMENTS
            self._raised.refresh(request.args.get("id", ""), most, patience=0.2)
        with self._archive.reading() as db:
            return self._page(request, db).make_conditional(request)

    def _api(self, request: Request) -> bytes:
        def make() -> bytes:
            with self._archive.reading() as db:
                return orjson.dumps(api.ROUTES[request.path](db, request.args))

        if request.path == "/api/articles":
            return make()
        article_id = request.args.get("article_id", "")
        if request.args.keys() & {"theme", "question"}:  # these also change as time passes
            self._raised.refresh(article_id)
            return make()
        return self._answers.get(article_id, f"{request.path}?{request.query_string!r}", make)

    def _page(self, request: Request, db: sqlite3.Connection) -> Response:
        pages, pulse = self._pages, self._pulse()
        if request.path == "/":
            number = api.whole_number(request.args, "page", 1)
            page = IndexPage(number, *api.search_and_sort(request.args))
            if 1 <= number <= count_pages(db, page.search):
                version = f"{self._archive.revision}-{pulse}"
                return self._html(page, version, lambda: pages.index(db, page, pulse))
        elif request.path == "/article" and (found := find(db, request.args.get("id", ""))):
            version = f"{found.revision}-{pulse}-{found_at(db, found.id)}"
            return self._html(found.id, version, lambda: pages.article(found, pulse))
        raise NotFound("no such path")

    def _pulse(self) -> Pulse:
        if not (self._feed.caught_up and self._feed.connected):
            return "paused"
        return "behind" if self._feed.behind else "live"

    def _html(self, key: IndexPage | str, version: str, render: Callable[[], str]) -> Response:
        page = self._rendered.get(key)
        if not page or (page.version != version and time.monotonic() >= page.held_until):
            page = _Rendered(render().encode(), version, time.monotonic() + self._hold_seconds)
            if len(page.html) <= _CACHE_BYTES:
                self._rendered[key] = page
        response = Response(page.html, mimetype="text/html")
        response.set_etag(f"{self._run}-{page.version}")
        return response

    def _refusal(self, request: Request, error: HTTPException) -> Response:
        if request.path in ("/", "/article") and error.code in (400, 404, 503):
            key = "starting" if error.code == 503 else "not_found"
            response = Response(self._pages.notice(key, self._pulse()), mimetype="text/html")
        else:
            response = _json({"error": error.description})
        response.status_code = error.code or 500
        response.headers.extend(pair for pair in error.get_headers() if pair[0] != "Content-Type")
        return response


def _article_url(article_id: str) -> str:
    return "article?" + urlencode({"id": article_id})


def _index_url(page: IndexPage) -> str:
    fields = zip(("page", "q", "sort"), page, IndexPage(), strict=True)
    query = urlencode({name: value for name, value, default in fields if value != default})
    return f"./?{query}" if query else "./"


def _json(body: api.Json) -> Response:
    return Response(orjson.dumps(body), mimetype="application/json")
