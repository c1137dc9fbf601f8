"""A made-up newspaper with the script on its pages, in front of a real server."""

import uuid
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import jinja2
from werkzeug.exceptions import NotFound
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.middleware.shared_data import SharedDataMiddleware
from werkzeug.test import Client
from werkzeug.wrappers import Request, Response

from worker.archive.urgency import refuse_if_urgent
from worker.results import TopicsRecord

PATH = "/newspaper"

_FOLDER = Path(__file__).parent
_POLICY = {"Content-Security-Policy": "default-src 'self'; require-trusted-types-for 'script'"}


class Newspaper:
    """It does what a publisher's site would: it keeps the token, and passes comments on."""

    def __init__(self, server: WSGIApplication, token: str, articles: Sequence[TopicsRecord]):
        self._server = server
        self._token = token
        self._articles = {article.article_id: article for article in articles}
        self._page = jinja2.Template((_FOLDER / "page.html").read_text("utf-8"), autoescape=True)
        pages = Request.application(self._answer)
        site = SharedDataMiddleware(pages, {"/static": str(_FOLDER / "static")})
        self._app = DispatcherMiddleware(server, {PATH: site})

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["PATH_INFO"].startswith(PATH):
            refuse_if_urgent()  # A post waits for the server's answer.
        return self._app(environ, start_response)

    def _answer(self, request: Request) -> Response:
        article = self._articles.get(request.path[1:] or next(iter(self._articles)))
        if not article:
            raise NotFound
        if request.method == "POST":
            return self._post_comment(article, request.get_json())
        page = self._page.render(article=article, articles=self._articles.values(), root=PATH)
        return Response(page, 200, _POLICY, "text/html")

    def _post_comment(self, article: TopicsRecord, text: object) -> Response:
        comment = {
            "id": str(uuid.uuid4()),
            "article_id": article.article_id,
            "text": text,
            "created_at": datetime.now(UTC).isoformat(),
        }
        headers = {"Authorization": f"Bearer {self._token}"}
        return Client(self._server).post("/api/comments", json=comment, headers=headers)
