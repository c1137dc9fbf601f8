"""The editors' pages, rendered from the archive as it is now."""

import math
import secrets
import threading
import time
from collections.abc import Callable
from typing import NamedTuple, Protocol
from urllib.parse import urlencode

from aiohttp.web import Response
from cachetools import LRUCache
from werkzeug.exceptions import NotFound

from worker.archive.archive import ArchiveReader
from worker.archive.brief.records import Brief
from worker.archive.discussion import find
from worker.archive.findings_cache import FindingsCache
from worker.page.render import IndexPage, Liveness, Pages, count_pages
from worker.server.api import search_and_sort, whole_number
from worker.server.request import Request
from worker.server.responses import conditional, text_response

_CACHE_BYTES = 16 * 2**20
_QUICK_COMMENTS = 500  # with more, a page opens first and gets its points when it polls
_BRIEFS = {"day": "brief?days=1", "week": "brief?days=7", "always": "brief"}


class Feed(Protocol):
    """Whatever keeps the archive up to date."""

    caught_up: bool
    behind: bool

    @property
    def connected(self) -> bool: ...


class _Rendered(NamedTuple):
    html: bytes
    version: str
    held_until: float


class LivePages:
    hold_seconds = 1.0  # however many poll a busy page, it is rendered only once in this time

    def __init__(
        self, archive: ArchiveReader, feed: Feed, findings: FindingsCache, *, editable: bool
    ) -> None:
        self._archive, self._feed, self._findings = archive, feed, findings
        self._pages = Pages(_article_url, _index_url, _BRIEFS, live=True, editable=editable)
        self._run = secrets.token_hex(8)  # Another process may give a revision another meaning.
        self._lock = threading.Lock()
        # By article id or page of the index.
        self._rendered = LRUCache[IndexPage | str, _Rendered](
            _CACHE_BYTES, lambda page: len(page.html)
        )

    def index(self, request: Request) -> Response:
        page = IndexPage(whole_number(request.args, "page", 1), *search_and_sort(request.args))
        with self._archive.reading() as db:
            if not 1 <= page.number <= count_pages(db, page.search):
                raise NotFound
            liveness = self._liveness()
            (revision,) = db.execute("SELECT number FROM revision").fetchone()
            version = f"{revision}-{liveness}"
            return self._html(request, page, version, lambda: self._pages.index(db, page, liveness))

    def article(self, request: Request) -> Response:
        id = request.args.get("id", "")
        most = math.inf if "X-Poll" in request.headers else _QUICK_COMMENTS
        self._findings.refresh(id, most=most, patience=0.2)
        with self._archive.reading() as db:
            if not (found := find(db, id)):
                raise NotFound
            liveness = self._liveness()
            version = f"{found.revision}-{liveness}-{self._findings.attach(found)}"
            return self._html(request, id, version, lambda: self._pages.article(found, liveness))

    def brief(self, brief: Brief) -> Response:
        return text_response(self._pages.brief(brief))

    def notice(self, key: str) -> Response:
        return text_response(self._pages.notice(key, self._liveness()))

    def _liveness(self) -> Liveness:
        if not (self._feed.caught_up and self._feed.connected):
            return "paused"
        return "behind" if self._feed.behind else "live"

    def _html(
        self, request: Request, key: IndexPage | str, version: str, render: Callable[[], str]
    ) -> Response:
        with self._lock:
            page = self._rendered.get(key)
            is_due = not page or (page.version != version and time.monotonic() >= page.held_until)
            if page and is_due:  # Others get this one meanwhile, and do not render it too.
                self._rendered[key] = page._replace(held_until=time.monotonic() + self.hold_seconds)
        if is_due or not page:
            page = _Rendered(render().encode(), version, time.monotonic() + self.hold_seconds)
            if len(page.html) <= _CACHE_BYTES:
                with self._lock:
                    self._rendered[key] = page
        return conditional(request, text_response(page.html), f"{self._run}-{page.version}")


def _article_url(article_id: str) -> str:
    return "article?" + urlencode({"id": article_id})


def _index_url(page: IndexPage) -> str:
    fields = zip(("page", "q", "sort"), page, IndexPage(), strict=True)
    query = urlencode({name: value for name, value, default in fields if value != default})
    return f"./?{query}" if query else "./"
