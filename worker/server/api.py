"""The read-only JSON API."""

import re
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

import msgspec
from aiohttp.web import Response
from werkzeug.exceptions import BadRequest, NotFound, TooManyRequests

from models.discussion.kinds import KINDS
from worker.archive.archive import ArchiveReader
from worker.archive.brief.making import DEFAULT_ARTICLES, MOST_ARTICLES, make_brief
from worker.archive.brief.records import Brief
from worker.archive.brief.styles import STYLES
from worker.archive.brief.writing import write_brief
from worker.archive.discussion import SORTS, Discussion, discussions, find, totals
from worker.archive.findings import Findings
from worker.archive.findings_cache import FindingsCache
from worker.archive.listing import GROUPS, CommentFilter, Listing
from worker.archive.long_search import matches, search_comments, searcher
from worker.archive.review import most_instructive
from worker.archive.search import MOST_CHARACTERS
from worker.archive.span import Span
from worker.results import to_json
from worker.server.answer_cache import AnswerCache
from worker.server.request import Request
from worker.server.responses import json_response

DEFAULT_LIMIT, MOST_LIMIT = 20, 100
REVIEW_CANDIDATES = 2000  # bounds the time that choosing takes, however long the discussion
SLOW_AT_ONCE = 16  # The server has more threads than this, so that quick reads always find one.
_QUICK_SEARCH = 5000  # comments, which take a few milliseconds to search
_QUICK_TERMS = 200  # unmatched comments, whose words take about two milliseconds to count
SCOPES = "passage", "story", "none"
_CHOICES = {"scope": SCOPES, "placed_by": ("editor", "reviewer", "examples"), "kind": KINDS}
_BY_TEXT = "term", *GROUPS, "comment"
_FILTERS = *_CHOICES, "topic", "sentence", "unmatched", *_BY_TEXT, "q"

Query = Mapping[str, str]
Json = dict[str, Any]


class Api:
    def __init__(self, archive: ArchiveReader, findings: FindingsCache) -> None:
        self._archive, self._findings, self._answers = archive, findings, AnswerCache(archive)
        self._slow_places, self._searcher = threading.Semaphore(SLOW_AT_ONCE), searcher()

    def articles(self, request: Request) -> Response:
        search, sort = search_and_sort(request.args)
        with self._archive.reading() as db:
            listed = [*map(_heading, discussions(db, *_window(request.args), search, sort))]
            return json_response({"total": totals(db, search)[0], "articles": listed})

    def topics(self, request: Request) -> Response:
        return self._cached(request, lambda: self._read(self._topics, request.args))

    def comments(self, request: Request) -> Response:
        query, id = request.args, request.args.get("article_id", "")
        chosen = _comment_filter(query)
        if query.keys() & GROUPS:  # These also change as time passes.
            with self._slow():
                found = self._findings.refresh(id)
            return json_response(self._read(_comments, query, chosen, found))
        is_long = "SELECT 1 FROM articles WHERE id = ? AND comments > ?"
        if not (chosen.kind == "search" and self._archive.row(is_long, id, _QUICK_SEARCH)):
            return self._cached(request, lambda: self._read(_comments, query, chosen))

        def search() -> Json:
            numbers = matches(self._archive, id, query["q"])
            return self._read(_comments, query, chosen, None, numbers)

        with self._slow():
            return self._searcher.submit(self._cached, request, search).result()

    def comment(self, request: Request) -> Response:
        if "id" not in request.args:
            raise BadRequest("`id` is missing")
        if row := self._archive.row("SELECT record FROM comments WHERE id = ?", request.args["id"]):
            return json_response(row[0])
        raise NotFound("no comment has that `id`")

    def search(self, request: Request) -> Response:
        query = request.args
        if "q" not in query:
            raise BadRequest("`q` is missing")
        search, limit = _search(query), whole_number(query, "limit", DEFAULT_LIMIT, MOST_LIMIT)
        arguments = self._archive, search, query.get("cursor", ""), limit
        with self._slow():
            try:
                found = self._searcher.submit(search_comments, *arguments).result()
            except ValueError as error:
                raise BadRequest("`cursor` must be the `next` of an answer") from error
        return json_response(found)

    def review(self, request: Request) -> Response:
        """Results may change while the comments are chosen, so the chosen ones are read again."""
        offset, limit = _window(request.args)
        with self._archive.reading() as db:
            candidates = _discussion(db, request.args).corrected_and_latest(REVIEW_CANDIDATES)
        chosen = most_instructive(candidates, min(offset + limit, len(candidates)))[offset:]
        with self._archive.reading() as db:
            discussion = _discussion(db, request.args)
            current = (discussion.record("id", each.comment_id) for each in chosen)
            comments = [
                discussion.shown(each, each.sentences)
                | {"parent_text": discussion.parent_text(each)}
                for each in current
                if each and each.via not in ("editor", "reviewer")
            ]
        return json_response({"comments": comments})

    def brief(self, request: Request) -> Response:
        """A document comes in the field `text`, which is what a chat's webhook takes."""
        if (form := request.args.get("format", "json")) not in ("json", *STYLES):
            raise BadRequest("`format` must be json, markdown, text or html")
        brief = self.find_brief(request.args)
        return json_response(brief if form == "json" else {"text": write_brief(brief, form)})

    def find_brief(self, query: Query) -> Brief:
        limit = whole_number(query, "limit", DEFAULT_ARTICLES, MOST_ARTICLES)
        days = whole_number(query, "days") if "days" in query else None
        try:
            span = Span.parse(query.get("since"), query.get("until"), days)
        except ValueError as error:
            raise BadRequest(str(error)) from error
        with self._slow():
            brief = make_brief(self._archive, query.get("article_id"), span, limit, self._findings)
        if not brief:
            raise NotFound("no article has that `article_id`")
        return brief

    @contextmanager
    def _slow(self) -> Iterator[None]:
        if not self._slow_places.acquire(blocking=False):
            detail = f"{SLOW_AT_ONCE} briefs, points or long searches are under way already"
            raise TooManyRequests(detail, retry_after=1)
        try:
            yield
        finally:
            self._slow_places.release()

    def _read(self, answer: Callable[..., Json], *arguments: object) -> Json:
        with self._archive.reading() as db:
            return answer(db, *arguments)

    def _cached(self, request: Request, make: Callable[[], Json]) -> Response:
        id, key = request.args.get("article_id", ""), f"{request.path}?{request.query}"
        return json_response(self._answers.get(id, key, lambda: to_json(make())))

    def _topics(self, db: sqlite3.Connection, query: Query) -> Json:
        discussion = _discussion(db, query)
        article, scopes = discussion.article, discussion.counts("scope")

        def counted(kind: Literal["topic", "sentence"], parts: object) -> list[Json]:
            named, pinned = discussion.counts(kind), discussion.pinned(kind)
            listed: list[Json] = msgspec.to_builtins(parts)
            for part in listed:
                part["comments"] = named.get(part["id"], 0)
                part["pinned"] = pinned.get(part["id"], 0)
            return listed

        def count_terms() -> bytes:
            return to_json([{"term": word, "comments": n} for word, n in discussion.missed_terms()])

        revision, is_slow = discussion.terms_revision, scopes["none"] > _QUICK_TERMS
        terms = self._answers.at(revision, discussion.id, "terms", count_terms, is_slow=is_slow)
        return _heading(discussion) | {
            "pinned": scopes["passage"],
            "story": scopes["story"],
            "unmatched": scopes["none"],
            "topics": counted("topic", article.topics),
            "sentences": counted("sentence", article.sentences),
            "terms": msgspec.Raw(terms),
        }


def _comments(
    db: sqlite3.Connection,
    query: Query,
    chosen: CommentFilter,
    found: Findings | None = None,
    matched: str | None = None,
) -> Json:
    offset, limit = _window(query)
    discussion = _discussion(db, query)
    discussion.found = found
    listing = Listing(db, discussion, chosen, matched)
    if "cursor" in query:
        offset += _position(listing, query, "cursor")
    while True:
        room = _position(listing, query, "until") - offset if "until" in query else limit
        numbers = listing.numbers(offset, max(min(room, limit), 0))
        if not listing.drop_outdated(numbers):
            break
    total, end = listing.count(), offset + len(numbers)
    return {
        "total": total,
        "comments": [discussion.comment(number) for number in numbers],
        "order": listing.order(),
        "offset": offset,
        "next": listing.cursor(end) if end < total else None,
        "previous": listing.cursor(min(offset, total) - limit) if offset else None,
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
        case [kind] if kind in _CHOICES:
            if query[kind] not in _CHOICES[kind]:
                raise BadRequest(f"`{kind}` must be one of {', '.join(_CHOICES[kind])}")
            return CommentFilter(kind, query[kind])
        case ["scope", "topic" | "sentence" as kind] if query["scope"] == "passage":
            return CommentFilter(f"pinned {kind}", whole_number(query, kind))
        case ["topic" | "sentence" as kind]:
            return CommentFilter(kind, whole_number(query, kind))
        case ["q"]:
            return CommentFilter("search", _search(query))
        case [kind] if kind in _BY_TEXT:
            return CommentFilter(kind, query[kind])
    raise BadRequest(
        f"give at most one of {', '.join(f'`{name}`' for name in _FILTERS)}, "
        "though `scope=passage` may go with `topic` or `sentence`. `unmatched` must be `true`"
    )
