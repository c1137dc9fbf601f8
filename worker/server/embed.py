"""The script and the two routes that it reads."""

import sqlite3
from collections.abc import Callable, Sequence

from aiohttp.web import Response
from werkzeug.exceptions import BadRequest, NotFound

from worker.archive.archive import ArchiveReader
from worker.archive.discussion import Discussion, find
from worker.archive.excerpts import excerpt
from worker.archive.listing import Place, read_cursor, write_cursor
from worker.archive.search import address_key
from worker.archive.versions import per_version
from worker.page.embed.bundle import script
from worker.page.embed.fingerprints import fingerprints, pins
from worker.page.embed.quotations import quotations
from worker.results import to_json
from worker.server.answer_cache import AnswerCache
from worker.server.api import Query, whole_number
from worker.server.request import Request
from worker.server.responses import conditional, json_response, text_response

PAGE_SIZE = 30  # comments

_SCRIPT_CACHING = "public, max-age=3600"
# A browser asks each time, and a CDN answers for two seconds. A deleted comment lasts no longer.
_ANSWER_CACHING = "public, max-age=0, s-maxage=2, must-revalidate"


class Embed:
    def __init__(self, archive: ArchiveReader, origins: Sequence[str], *, private: bool) -> None:
        """If `private`, comments are sent without what they quote from their article."""
        self._archive = archive
        self._origins = origins
        self._private = private
        self._answers = AnswerCache(archive)

    def script(self, request: Request) -> Response:
        response = text_response(script(), "text/javascript")
        response.headers["Cache-Control"] = _SCRIPT_CACHING
        return response

    def article(self, request: Request) -> Response:
        id, fold = self._article_id(request.args), bool(whole_number(request.args, "fold"))
        counts = self._answers.get(id, f"counts {fold}", lambda: self._counts(id, fold=fold))
        return json_response(counts)

    def comments(self, request: Request) -> Response:
        query, id = request.args, self._article_id(request.args)
        if "sentence" in query:
            condition = f"scope = 'passage' AND sentence = {whole_number(query, 'sentence')}"
        else:
            condition = "TRUE" if whole_number(query, "all") else "scope = 'story'"
        try:
            after = read_cursor(query.get("cursor", ""))
        except ValueError as error:
            raise BadRequest("`cursor` must be the `next` of an answer") from error
        page = condition, after, whole_number(query, "offset")
        return json_response(self._answers.get(id, str(page), lambda: self._comments(id, *page)))

    def add_headers(self, request: Request, response: Response) -> None:
        """Let a CDN keep the answer, and the publisher's pages read it."""
        caching = _ANSWER_CACHING if response.status in (200, 404) else "no-store"
        response.headers.setdefault("Cache-Control", caching)
        if response.status == 200:
            conditional(request, response)
        response.headers["Cross-Origin-Resource-Policy"] = "cross-origin"
        # The script names its origin in the query, so that the address alone decides the answer.
        origin = request.args.get("origin", request.headers.get("Origin", ""))
        if "*" in self._origins or request.path == "/embed.js":
            response.headers["Access-Control-Allow-Origin"] = "*"
        else:
            response.headers["Vary"] = "Origin"
            if origin in self._origins:
                response.headers["Access-Control-Allow-Origin"] = origin

    def _article_id(self, query: Query) -> str:
        if ("id" in query) == ("url" in query):
            raise BadRequest("give one of `id` and `url`")
        if "id" in query:
            return query["id"]
        busiest = "SELECT id FROM articles WHERE url = ? ORDER BY comments DESC, id LIMIT 1"
        if row := self._archive.row(busiest, address_key(query["url"])):
            return str(row[0])
        raise NotFound("no article has that address")

    def _counts(self, article_id: str, *, fold: bool) -> bytes:
        with self._archive.reading() as db:
            discussion = _discussion(db, article_id)
            story, pinned = discussion.counts("scope")["story"], discussion.pinned("sentence")
        sentences = pins(discussion.article.sentences, _fingerprints(discussion, fold), pinned)
        counts = {"total": discussion.total, "story": story, "sentences": sentences}
        return to_json({"id": article_id} | counts)

    def _comments(self, article_id: str, condition: str, after: Place, offset: int) -> bytes:
        chosen = f"FROM comments WHERE article = ? AND {condition}"
        with self._archive.reading() as db:
            discussion = _discussion(db, article_id)
            [(total,)] = db.execute(f"SELECT count(*) {chosen}", [discussion.id])
            rows = db.execute(
                f"""SELECT number, sentence, time, id {chosen} AND (-time, id) > (-?, ?)
                    ORDER BY time DESC, id LIMIT ? OFFSET ?""",
                [discussion.id, *after, PAGE_SIZE + 1, offset],
            ).fetchall()
            rows, has_more = rows[:PAGE_SIZE], len(rows) > PAGE_SIZE
            comments = [found for n, *_ in rows if (found := discussion.record("number", n))]
            parents = [discussion.record("id", comment.parent_id or "") for comment in comments]
        shown: Callable[[str], str] = str
        if self._private:
            shown = quotations(tuple(s.text for s in discussion.article.sentences)).omitted_from
        # Each field is named, since a record's kinds and point are for editors only.
        listed = [
            {
                "id": comment.comment_id,
                "text": shown(comment.text),
                "created_at": comment.created_at,
                "parent_excerpt": excerpt(shown(parent.text)) if parent else None,
                "extra": comment.extra or {},
                "sentence": sentence,
            }
            for comment, parent, (_, sentence, *_) in zip(comments, parents, rows, strict=True)
        ]
        cursor = write_cursor(rows[-1][2:]) if has_more else None
        return to_json({"total": total, "comments": listed, "next": cursor})


@per_version
def _fingerprints(discussion: Discussion, fold: bool) -> list[str]:
    return fingerprints(discussion.article.sentences, fold=fold)


def _discussion(db: sqlite3.Connection, article_id: str) -> Discussion:
    if discussion := find(db, article_id):
        return discussion
    raise NotFound("no article has that id")
