"""The script and the two routes that it reads, as a WSGI application. Anybody may call them."""

import functools
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from wsgiref.types import StartResponse, WSGIEnvironment

from werkzeug.exceptions import (
    BadRequest,
    HTTPException,
    MethodNotAllowed,
    NotFound,
    ServiceUnavailable,
)
from werkzeug.wrappers import Request, Response

from worker.archive.addresses import address_key
from worker.archive.archive import Archive
from worker.archive.discussion import Discussion, excerpt, find
from worker.page.embed.fingerprints import pins
from worker.page.embed.quotations import quotations
from worker.results import to_json
from worker.server.answer_cache import AnswerCache
from worker.server.api import Query, whole_number
from worker.server.pages import Feed

PAGE_SIZE = 30  # comments

_SCRIPT = Path(__file__).parents[1] / "page/embed/script"
_SCRIPT_PARTS = ("sentences", "elements", "margin", "panel", "overlay", "main")
_SCRIPT_CACHING = "public, max-age=3600"
# A browser asks each time, and a CDN answers for two seconds. A deleted comment lasts no longer.
_ANSWER_CACHING = "public, max-age=0, s-maxage=2, must-revalidate"


class Embed:
    def __init__(
        self, archive: Archive, feed: Feed, origins: Sequence[str], *, private: bool = False
    ) -> None:
        """If `private`, comments are sent without what they quote from their article."""
        self._archive = archive
        self._feed = feed
        self._origins = origins
        self._private = private
        self._answers = AnswerCache(archive)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = Request(environ)
        try:
            response = self._answer(request)
            response.add_etag()
            response.make_conditional(request)
        except HTTPException as error:
            response = error.get_response()
            response.set_data(to_json({"error": error.description}))
            response.mimetype = "application/json"
            response.headers["Cache-Control"] = _ANSWER_CACHING if error.code == 404 else "no-store"
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cross-Origin-Resource-Policy"] = "cross-origin"
        self._allow_origin(request, response)
        return response(environ, start_response)

    def _allow_origin(self, request: Request, response: Response) -> None:
        # The script names its origin in the query, so that the address alone decides the answer.
        origin = request.args.get("origin", request.origin)
        if "*" in self._origins or request.path == "/embed.js":
            response.access_control_allow_origin = "*"
        else:
            response.vary.add("Origin")
            if origin in self._origins:
                response.access_control_allow_origin = origin

    def _answer(self, request: Request) -> Response:
        if request.method not in ("GET", "HEAD"):
            raise MethodNotAllowed(["GET", "HEAD"], "the script's routes are read-only")
        if request.path == "/embed.js":
            return Response(script(), 200, {"Cache-Control": _SCRIPT_CACHING}, "text/javascript")
        if request.path not in ("/embed/article", "/embed/comments"):
            raise NotFound("no such path")
        # Until then, the archive may hold comments whose removal is yet to be read.
        if not self._feed.caught_up:
            raise ServiceUnavailable("catching up with the results", retry_after=2)
        query, id = request.args, self._article_id(request.args)
        if request.path == "/embed/article":
            body = self._answers.get(id, "counts", lambda: self._counts(id))
        else:
            sentence = whole_number(query, "sentence") if "sentence" in query else None
            page = sentence, whole_number(query, "offset")
            body = self._answers.get(id, str(page), lambda: self._comments(id, *page))
        return Response(body, 200, {"Cache-Control": _ANSWER_CACHING}, "application/json")

    def _article_id(self, query: Query) -> str:
        if ("id" in query) == ("url" in query):
            raise BadRequest("give one of `id` and `url`")
        if "id" in query:
            return query["id"]
        busiest = "SELECT id FROM articles WHERE url = ? ORDER BY comments DESC, id"
        with self._archive.reading() as db:
            if row := db.execute(busiest, [address_key(query["url"])]).fetchone():
                return str(row[0])
        raise NotFound("no article has that address")

    def _counts(self, article_id: str) -> bytes:
        with self._archive.reading() as db:
            discussion = _discussion(db, article_id)
            story, pinned = discussion.scopes()["story"], discussion.pinned("sentence")
        sentences = pins(discussion.article.sentences, pinned)
        return to_json({"id": article_id, "story": story, "sentences": sentences})

    def _comments(self, article_id: str, sentence: int | None, offset: int) -> bytes:
        place = "story" if sentence is None else "passage", sentence
        chosen = "FROM comments WHERE article = ? AND scope = ? AND sentence IS ?"
        with self._archive.reading() as db:
            discussion = _discussion(db, article_id)
            [(total,)] = db.execute(f"SELECT count(*) {chosen}", [discussion.id, *place])
            rows = db.execute(
                f"SELECT number {chosen} ORDER BY time DESC, id LIMIT ? OFFSET ?",
                [discussion.id, *place, PAGE_SIZE, offset],
            )
            comments = [found for (n,) in rows if (found := discussion.record("number", n))]
            parents = [discussion.record("id", comment.parent_id or "") for comment in comments]
        shown: Callable[[str], str] = str
        if self._private:
            shown = quotations(tuple(s.text for s in discussion.article.sentences)).omitted_from
        listed = [
            {
                "id": comment.comment_id,
                "text": shown(comment.text),
                "created_at": comment.created_at,
                "parent_excerpt": excerpt(shown(parent.text)) if parent else None,
                "extra": comment.extra or {},
            }
            for comment, parent in zip(comments, parents, strict=True)
        ]
        return to_json({"total": total, "comments": listed})


@functools.cache
def script() -> bytes:
    """The script's parts and its style sheet, in one scope of their own."""
    styles = to_json((_SCRIPT / "overlay.css").read_text("utf-8"))
    parts = b"\n".join((_SCRIPT / f"{name}.js").read_bytes() for name in _SCRIPT_PARTS)
    return b'(() => {\n"use strict";\nconst STYLES = %b;\n\n%b})();\n' % (styles, parts)


def _discussion(db: sqlite3.Connection, article_id: str) -> Discussion:
    if discussion := find(db, article_id):
        return discussion
    raise NotFound("no article has that id")
