"""A made-up newspaper with the script on its pages, in front of a real server."""

import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path

import jinja2
import msgspec
from aiohttp.web import Response

from worker.archive.urgency import refuse_if_urgent
from worker.page import embed
from worker.results import TopicsRecord, to_json
from worker.server.request import Request
from worker.server.responses import Handler, file_response, json_response, text_response

PATH = "/newspaper"

_FOLDER = Path(embed.__file__).with_name("demo")
_POLICY = "default-src 'self'; require-trusted-types-for 'script'"


class Newspaper:
    """It does what a publisher's site would: it keeps the token, and passes comments on."""

    def __init__(self, server: Handler, token: str, articles: Sequence[TopicsRecord]) -> None:
        self._server = server
        self._token = token
        self._articles = {article.article_id: article for article in articles}
        self._page = jinja2.Template((_FOLDER / "page.html").read_text("utf-8"), autoescape=True)
        self._files = {f"static/{file.name}": file for file in (_FOLDER / "static").iterdir()}

    def __call__(self, request: Request) -> Response:
        if not f"{request.path}/".startswith(f"{PATH}/"):
            return self._server(request)
        refuse_if_urgent()  # A post waits for the server's answer.
        if file := self._files.get(name := request.path[len(PATH) + 1 :]):
            return file_response(request, file)
        if not (article := self._articles.get(name or next(iter(self._articles)))):
            return Response(status=404, text="There is no such article.")
        if request.method == "POST":
            return self._post_comment(article, request)
        page = self._page.render(article=article, articles=self._articles.values(), root=PATH)
        (response := text_response(page)).headers["Content-Security-Policy"] = _POLICY
        return response

    def _post_comment(self, article: TopicsRecord, request: Request) -> Response:
        # Another site's form cannot send this type.
        if request.headers.get("Content-Type", "").partition(";")[0] != "application/json":
            return json_response({"error": "the body must be JSON"}, 415)
        comment = {
            "id": str(uuid.uuid4()),
            "article_id": article.article_id,
            "created_at": datetime.now(UTC).isoformat(),
        }
        try:
            body = to_json(comment | {"text": msgspec.json.decode(request.body.read(), type=str)})
        except (msgspec.DecodeError, UnicodeError):
            return json_response({"error": "the body must be a JSON string"}, 400)
        headers = {"Authorization": f"Bearer {self._token}"}
        return self._server(Request("POST", "/api/comments", "", headers, BytesIO(body), len(body)))
