"""Coral, through its GraphQL API. An article's id is that of its story."""

from typing import Generic, TypeVar

import msgspec

from producers.connectors.interface import Page, Query, Reference, hide
from producers.connectors.service import Service, ServiceError, for_the_log
from producers.connectors.sites import Sites
from producers.errors import UsageError
from producers.events import Record
from producers.parsing.mapping import InputFormat

T = TypeVar("T")

_PRESET = InputFormat(preset="coral").comments
_FIELDS = "id body status deleted createdAt permalink parent {id} story {id url} author {username}"
_PAGING = "pageInfo {hasNextPage endCursor}"
_COMMENTS = f"""query ($story: ID, $after: Cursor) {{
  comments(first: 50, storyID: $story, after: $after) {{ nodes {{ {_FIELDS} }} {_PAGING} }} }}"""
_STORIES = f"""query ($after: Cursor) {{
  stories(first: 50, after: $after) {{ nodes {{ id isArchived }} {_PAGING} }} }}"""
_COMMENT = f"""query ($id: ID!, $story: ID) {{
  comment(id: $id) {{ {_FIELDS} }} story(id: $story) {{ id }} }}"""


class _Story(msgspec.Struct, rename="camel"):
    id: str
    url: str | None = None
    is_archived: bool | None = None


class _Comment(msgspec.Struct, rename="camel"):
    id: str
    body: str | None
    status: str
    deleted: bool | None
    created_at: str
    permalink: str | None
    parent: dict[str, str] | None
    story: _Story
    author: dict[str, str | None] | None


class _PageInfo(msgspec.Struct, rename="camel"):
    has_next_page: bool
    end_cursor: str | int | None


class _Connection(msgspec.Struct, Generic[T], rename="camel"):
    nodes: list[T]
    page_info: _PageInfo

    def further(self, query: Query) -> list[Query]:
        info = self.page_info
        return [query | {"after": info.end_cursor}] if info.has_next_page else []


class _Lookup(msgspec.Struct):
    comment: _Comment | None
    story: _Story | None


class _Errors(msgspec.Struct):
    errors: list[Record] | None = None


class _Answer(msgspec.Struct, Generic[T]):
    data: T


class Coral:
    latest = (Query(),)
    # The comments of an archived story are listed only if that story is named.
    history = (Query(), Query(stories=True))

    def __init__(self, address: str, token: str | None, sites: Sites) -> None:
        if not token:
            raise UsageError(
                "Coral needs an administrator's token in --source-token-file or "
                "NEWSALIGN_SOURCE_TOKEN."
            )
        self._service, self._sites = Service(address, f"Bearer {token}"), sites
        self.name = f"Coral at {self._service.name}"

    def close(self) -> None:
        self._service.close()

    def read(self, query: Query) -> Page:
        if "stories" in query:
            found = self._ask(dict[str, _Connection[_Story]], _STORIES, after=query.get("after"))
            archived = [{"story": each.id} for each in found["stories"].nodes if each.is_archived]
            return Page(further=archived + found["stories"].further(query))
        listed = self._ask(dict[str, _Connection[_Comment]], _COMMENTS, **query)["comments"]
        return Page(comments=[*map(_comment, listed.nodes)], further=listed.further(query))

    def article(self, wanted: Reference) -> Record | None:
        return self._sites.article(wanted)

    def comment(self, wanted: Reference) -> Record | None:
        """Coral drops a comment only with its story. If that stays, it is being archived."""
        found = self._ask(_Lookup, _COMMENT, id=wanted.id, story=wanted.article_id)
        if found.comment:
            return _comment(found.comment)
        return hide(wanted) if wanted.was_read and not found.story else None

    def _ask(self, kind: type[T], query: str, **variables: object) -> T:
        body = {"query": query, "variables": variables}
        response = self._service.request("POST", "api/graphql", json=body)
        # With errors, any field of the data may be null although it has a value.
        if errors := self._service.decode(_Errors, response).errors:
            said = for_the_log(str(errors[0].get("message")), response.request)
            raise ServiceError(f"{self.name} answered: {said}", response)
        return self._service.decode(_Answer[kind], response).data  # type: ignore[valid-type]


def _comment(node: _Comment) -> Record:
    """The preset reads the documents of Coral's database, so the node is put in their shape."""
    record = _PRESET.convert(
        {
            "id": node.id,
            "storyID": node.story.id,
            "parentID": node.parent and node.parent.get("id"),
            "revisions": [] if node.deleted else [{"body": node.body}],
            "status": node.status,
            "createdAt": node.created_at,
        }
    )
    assert isinstance(record, dict)
    return record | {
        "article_id": node.story.id,
        "article_url": node.story.url,
        "author_name": node.author and node.author.get("username"),
        "link": node.permalink,
    }
