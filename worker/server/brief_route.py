"""`GET /api/brief`"""

from collections.abc import Mapping
from typing import Any

import msgspec
from werkzeug.exceptions import BadRequest, NotFound

from worker.archive.archive import Archive
from worker.archive.brief import DEFAULT_ARTICLES, MOST_ARTICLES, Span, make_brief
from worker.archive.brief_markdown import markdown
from worker.server.api import whole_number


def answer_brief(archive: Archive, query: Mapping[str, str]) -> dict[str, Any]:
    """Markdown comes as `text`, which is what a chat hook takes. The archive must not be held."""
    if (form := query.get("format", "json")) not in ("json", "markdown"):
        raise BadRequest("`format` must be json or markdown")
    limit = whole_number(query, "limit", DEFAULT_ARTICLES, MOST_ARTICLES)
    days = whole_number(query, "days") if "days" in query else None
    try:
        span = Span.parse(query.get("since"), query.get("until"), days)
    except ValueError as error:
        raise BadRequest(str(error)) from error
    if not (brief := make_brief(archive, query.get("article_id"), span, limit)):
        raise NotFound("no article has that `article_id`")
    return {"text": markdown(brief)} if form == "markdown" else msgspec.to_builtins(brief)
