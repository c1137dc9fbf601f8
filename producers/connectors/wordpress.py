"""WordPress, through its REST API."""

import html
from base64 import b64encode
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import msgspec

from producers.connectors.interface import Page, Query, Reference, hide, is_number
from producers.connectors.service import Service, ServiceError
from producers.events import Record
from producers.files.exports import NOT_ARTICLES
from producers.parsing.mapping import InputFormat, Mapping

T = TypeVar("T")

_PRESET = InputFormat(preset="wordpress")
_COMMENTS = "/wp/v2/comments"
_POST_FIELDS = "id,link,title,content,date_gmt,status,comment_status"
_COMMENT_FIELDS = "id,post,parent,content,date_gmt,status,type,author_name,author_url,link"
_NOT_PUBLIC = "rest_forbidden", "rest_cannot_read", "rest_cannot_read_post"


class _PostType(msgspec.Struct):
    rest_base: str
    rest_namespace: str = "wp/v2"


class WordPress:
    # WordPress renders every post that it lists, so a poll asks for few.
    latest: tuple[Query, ...] = (
        {"route": "/wp/v2/posts", "orderby": "modified", "per_page": 10},
        {"route": _COMMENTS},
    )

    def __init__(self, address: str, login: str | None) -> None:
        """`login` is a user's name, a colon and an application password."""
        self._service = Service(address, login and f"Basic {b64encode(login.encode()).decode()}")
        self.name = f"WordPress at {self._service.name}"

    def close(self) -> None:
        self._service.close()

    @property
    def history(self) -> list[Query]:
        return [{"route": route} for route in [*self._post_routes, _COMMENTS]]

    def read(self, query: Query) -> Page:
        of_comments = query["route"] == _COMMENTS
        query = Query(orderby="id", per_page=100, page=1) | query
        try:
            fields = _COMMENT_FIELDS if of_comments else _POST_FIELDS
            response = self._service.request("GET", "", params=_parameters(_fields=fields, **query))
        except ServiceError as error:
            # Plugins keep private data in types of their own, which they refuse to list.
            is_core = of_comments or query["route"] == "/wp/v2/posts"
            if error.code == "rest_post_invalid_page_number" or (error.is_refusal and not is_core):
                return Page()
            raise
        listed = self._service.decode(list[Record], response)
        # A page is empty if all its comments are on private posts, so only the header can tell.
        pages = response.headers.get("X-WP-TotalPages", "")
        has_more = query["page"] < int(pages) if is_number(pages) else bool(listed)
        further = [query | {"page": query["page"] + 1}] if has_more else []
        if of_comments:
            return Page(comments=[*map(_comment, listed)], further=further)
        if not all("comment_status" in post for post in listed):  # The type takes no comments.
            return Page()
        return Page(articles=[*map(_article, listed)], further=further)

    def article(self, wanted: Reference) -> Record | None:
        if not is_number(wanted.id):
            return None
        refusals: list[ServiceError] = []
        if record := self._post(wanted.id, refusals.append):
            return record
        if self._a_comment(wanted.id) != []:  # A deleted post just has no comments.
            return None
        # A deletion is final, so it needs proof that the post was this site's, and is of no type.
        is_gone = wanted.was_read and not refusals
        return {"id": wanted.id, "deleted" if is_gone else "withdrawn": True}

    def comment(self, wanted: Reference) -> Record | None:
        if not (is_number(wanted.id) and is_number(wanted.article_id)):
            return None
        try:
            return _comment(self._get(Record, f"{_COMMENTS}/{wanted.id}", _fields=_COMMENT_FIELDS))
        except ServiceError as error:
            if error.code in ("rest_comment_invalid_id", "rest_post_invalid_id"):
                return hide(wanted)
            if error.code not in _NOT_PUBLIC:
                raise
        return hide(wanted) if wanted.was_read or self._post(wanted.article_id) else None

    def _post(
        self, id: str, on_refusal: Callable[[ServiceError], None] = lambda _: None
    ) -> Record | None:
        """None if no type that the API serves has that id."""
        for route in self._post_routes:
            try:
                return _article(self._get(Record, f"{route}/{id}", _fields=_POST_FIELDS))
            except ServiceError as error:
                if error.code in _NOT_PUBLIC and self._a_comment(id) is None:
                    return {"id": id, "withdrawn": True}
                if error.code == "rest_post_invalid_id":
                    continue
                if route == "/wp/v2/posts" or not error.is_refusal:
                    raise
                on_refusal(error)
        return None

    def _a_comment(self, post_id: str) -> list[Record] | None:
        """One of its comments at most, or None if the post exists but may not be read."""
        try:
            return self._get(list[Record], _COMMENTS, post=post_id, per_page=1, _fields="id")
        except ServiceError as error:
            if error.code != "rest_cannot_read_post":
                raise
            return None

    @cached_property
    def _post_routes(self) -> list[str]:
        types = self._get(dict[str, _PostType], "/wp/v2/types")
        return [
            f"/{each.rest_namespace}/{each.rest_base}"
            for name, each in types.items()
            if not NOT_ARTICLES.fullmatch(name)
        ]

    def _get(self, kind: type[T], route: str, **query: object) -> T:
        return self._service.ask(kind, "GET", "", params=_parameters(route, **query))


def _parameters(route: str, **query: Any) -> dict[str, Any]:
    """Unlike /wp-json, `rest_route` works however the site writes its permalinks."""
    return {"rest_route": route, **query}


def _article(post: Record) -> Record:
    record = _converted(_PRESET.articles, post)
    return record | {"withdrawn": bool(record["withdrawn"])}


def _comment(comment: Record) -> Record:
    record = _converted(_PRESET.comments, comment)
    return record | {
        "hidden": bool(record["hidden"]),
        "author_name": html.unescape(comment.get("author_name") or ""),
        "author_url": comment.get("author_url"),
        "link": comment.get("link"),
    }


def _converted(mapping: Mapping, item: Record) -> Record:
    record = mapping.convert(item)
    assert isinstance(record, dict)
    return record | {name: str(record[name]) for name in ("id", "article_id") if name in record}
