"""The read-only JSON API."""

import re
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import msgspec
from werkzeug.exceptions import BadRequest, NotFound

from worker.archive.discussion import SORTS, Discussion, discussions, find, totals
from worker.archive.listing import CommentFilter, Listing
from worker.archive.search import MOST_CHARACTERS
from worker.results import Sentence, Topic

DEFAULT_LIMIT, MOST_LIMIT = 20, 100
SCOPES = "passage", "story", "none"
_FILTERS = "scope", "topic", "sentence", "unmatched", "term", "q", "theme", "question", "comment"

Query = Mapping[str, str]
Json = dict[str, Any]


def articles(db: sqlite3.Connection, query: Query) -> Json:
    search, sort = search_and_sort(query)
    listed = discussions(db, *_window(query), search, sort)
    return {"total": totals(db, search)[0], "articles": [_heading(each) for each in listed]}


def topics(db: sqlite3.Connection, query: Query) -> Json:
    discussion = _discussion(db, query)
    article, scopes = discussion.article, discussion.scopes()

    def counted(
        kind: Literal["topic", "sentence"], parts: Sequence[Topic | Sentence]
    ) -> list[Json]:
        named, pinned = discussion.counts(kind), discussion.pinned(kind)
        return [
            msgspec.to_builtins(part) | {"comments": named[part.id], "pinned": pinned[part.id]}
            for part in parts
        ]

    return _heading(discussion) | {
        "pinned": scopes["passage"],
        "story": scopes["story"],
        "unmatched": scopes["none"],
        "topics": counted("topic", article.topics),
        "sentences": counted("sentence", article.sentences),
        "terms": [{"term": word, "comments": count} for word, count in discussion.missed_terms()],
    }


def comments(db: sqlite3.Connection, query: Query) -> Json:
    comment_filter, (offset, limit) = _comment_filter(query), _window(query)
    discussion = _discussion(db, query)
    listing = Listing(db, discussion, comment_filter)
    if "cursor" in query:
        offset += _position(listing, query, "cursor")
    length = min(limit, _position(listing, query, "until") - offset) if "until" in query else limit
    numbers, total = listing.numbers(offset, max(length, 0)), listing.count()
    end = offset + len(numbers)
    return {
        "total": total,
        "comments": [discussion.comment(number) for number in numbers],
        "order": listing.order(),
        "offset": offset,
        "next": listing.cursor(end) if end < total else None,
        "previous": listing.cursor(min(offset, total) - limit) if offset else None,
    }


ROUTES: dict[str, Callable[[sqlite3.Connection, Query], Json]] = {
    "/api/articles": articles,
    "/api/topics": topics,
    "/api/comments": comments,
}


def whole_number(query: Query, name: str, default: int = 0, most: int = 2**53) -> int:
    text = query.get(name, str(default))
    if not re.fullmatch("[0-9]{1,16}", text) or int(text) > most:
        raise BadRequest(f"`{name}` must be a whole number from 0 to {most}")
    return int(text)


def search_and_sort(query: Query) -> tuple[str, str]:
    if (sort := query.get("sort", "latest")) not in SORTS:
        raise BadRequest(f"`sort` must be one of {', '.join(SORTS)}")
    return _search(query), sort


def _search(query: Query) -> str:
    if len(search := query.get("q", "")) > MOST_CHARACTERS:
        raise BadRequest(f"`q` must be at most {MOST_CHARACTERS} characters")
    return search


def _position(listing: Listing, query: Query, name: str) -> int:
    try:
        return listing.position(query[name])
    except ValueError as error:
        raise BadRequest(f"`{name}` must be the `next` or `previous` of an answer") from error


def _heading(discussion: Discussion) -> Json:
    article = discussion.article
    return {
        "article_id": article.article_id,
        "article_version": article.article_version,
        "title": article.title,
        "language": article.language,
        "comments": discussion.total,
    }


def _discussion(db: sqlite3.Connection, query: Query) -> Discussion:
    if "article_id" not in query:
        raise BadRequest("`article_id` is missing")
    if discussion := find(db, query["article_id"]):
        return discussion
    raise NotFound("no article has that `article_id`")


def _window(query: Query) -> tuple[int, int]:
    return whole_number(query, "offset"), whole_number(query, "limit", DEFAULT_LIMIT, MOST_LIMIT)


def _comment_filter(query: Query) -> CommentFilter:
    match [name for name in _FILTERS if name in query]:
        case []:
            return CommentFilter("matched")
        case ["unmatched"] if query["unmatched"] in ("", "true"):
            return CommentFilter("scope", "none")
        case ["scope"]:
            if query["scope"] not in SCOPES:
                raise BadRequest(f"`scope` must be one of {', '.join(SCOPES)}")
            return CommentFilter("scope", query["scope"])
        case ["scope", "topic" | "sentence" as kind] if query["scope"] == "passage":
            return CommentFilter(f"pinned {kind}", whole_number(query, kind))
        case ["topic" | "sentence" as kind]:
            return CommentFilter(kind, whole_number(query, kind))
        case ["q"]:
            return CommentFilter("search", _search(query))
        case ["term" | "theme" | "question" | "comment" as kind]:
            return CommentFilter(kind, query[kind])
    raise BadRequest(
        f"give at most one of {', '.join(f'`{name}`' for name in _FILTERS)}, "
        "though `scope=passage` may go with `topic` or `sentence`. `unmatched` must be `true`"
    )
