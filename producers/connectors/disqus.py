"""Disqus, through version 3.0 of its API. As in its exports, an article's id is its address."""

import logging
from time import sleep, time
from typing import Generic, TypeVar

import httpx2
import msgspec

from producers.connectors.interface import Page, Query, Reference, hide, is_number
from producers.connectors.service import Service, ServiceError, web_address
from producers.connectors.sites import Sites
from producers.errors import UsageError
from producers.events import Record
from producers.parsing.urls import normalise_url

log = logging.getLogger(__name__)

T = TypeVar("T")

# These are Disqus's own codes of errors.
_RATE_LIMITED = 13, 14
_NOT_FOUND_OR_NOT_PUBLIC = 2, 8, 4, 12, 22
_HOUR = 3600  # seconds, after which Disqus renews its allowance of requests


class _Author(msgspec.Struct):
    name: str | None = None


class _Thread(msgspec.Struct, rename="camel"):
    id: str
    link: str | None = None
    is_deleted: bool = False


class _Post(msgspec.Struct, rename="camel"):
    id: str
    forum: str
    thread: _Thread
    created_at: str
    message: str | None = None
    parent: int | str | None = None
    author: _Author | None = None
    is_approved: bool = True
    is_deleted: bool = False
    is_spam: bool = False


class _Cursor(msgspec.Struct, rename="camel"):
    has_next: bool = False
    next: str | None = None


class _Answer(msgspec.Struct, Generic[T]):
    response: T
    cursor: _Cursor | None = None


class Disqus:
    latest = history = (Query(),)

    def __init__(self, address: str, key: str | None, sites: Sites) -> None:
        url = web_address(address)
        self._forum = url.params.get("forum", "").lower()
        if not (self._forum and key):
            raise UsageError(
                "Disqus needs an address such as https://disqus.com/?forum=SHORTNAME, and your "
                "application's public key in --source-token-file or NEWSALIGN_SOURCE_TOKEN."
            )
        self._service = Service(str(url.join("/api/3.0")))
        self._key, self._sites, self._next_request = key, sites, 0.0
        self.name = f"the Disqus forum {self._forum}"

    def close(self) -> None:
        self._service.close()

    def read(self, query: Query) -> Page:
        answer = self._get(_Answer[list[_Post]], "list", forum=self._forum, limit=100, **query)
        cursor = answer.cursor
        further = [{"cursor": cursor.next}] if cursor and cursor.has_next else []
        return Page(comments=[*map(_comment, answer.response)], further=further)

    def article(self, wanted: Reference) -> Record | None:
        return self._sites.article(wanted)

    def comment(self, wanted: Reference) -> Record | None:
        if not is_number(wanted.id):
            return None
        try:
            post = self._get(_Answer[_Post], "details", post=wanted.id).response
        except ServiceError as error:
            if error.code not in _NOT_FOUND_OR_NOT_PUBLIC:
                raise
            return hide(wanted)
        return _comment(post) if post.forum == self._forum else None

    def _get(self, kind: type[T], resource: str, **query: str | int) -> T:
        query |= {"api_key": self._key, "related": "thread"}
        while True:
            sleep(max(self._next_request - time(), 0))
            try:
                response = self._service.request("GET", f"posts/{resource}.json", params=query)
            except ServiceError as error:
                if not error.response or error.code not in _RATE_LIMITED:
                    raise
                pause = max(_until_renewal(error.response), 60)
                log.warning("Disqus's limit of requests is reached. Waiting %.0f s", pause)
                self._next_request = time() + pause
                continue
            # Requests are spread over the hour, or a long history would leave none for polls.
            if is_number(remaining := response.headers.get("X-Ratelimit-Remaining", "")):
                self._next_request = time() + _until_renewal(response) / max(int(remaining), 1)
            return self._service.decode(kind, response)


def _until_renewal(response: httpx2.Response) -> float:
    reset = response.headers.get("X-Ratelimit-Reset", "")
    return min(int(reset) - time(), _HOUR) if is_number(reset) else 0


def _comment(post: _Post) -> Record:
    """A moderator can restore a deleted post, so that is hidden too."""
    link = post.thread.link or ""
    try:
        article_id = normalise_url(link)
    except ValueError:
        article_id = post.thread.id
    return {
        "id": post.id,
        "article_id": article_id,
        "article_url": link,
        "text": post.message,
        "parent_id": post.parent,
        "created_at": post.created_at,
        "hidden": post.is_deleted or post.is_spam or post.thread.is_deleted or not post.is_approved,
        "author_name": post.author and post.author.name,
        "link": link and f"{link.partition('#')[0]}#comment-{post.id}",
    }
