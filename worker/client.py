"""A client of the HTTP API of `newsalign serve`. Every failure is a FatalError."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, TypedDict, TypeVar

import orjson

from producers import limits
from producers.connectors.service import Service

log = logging.getLogger(__name__)

T = TypeVar("T")
Json = dict[str, Any]
Kind = Literal["articles", "comments", "corrections"]

_TIMEOUT = 300  # seconds. A write waits for its articles' backlogs, and a brief for its points.
_PAGE = 100  # the most that a list gives at once


class _Results(TypedDict):
    results: list[Json]


class _Comments(TypedDict):
    comments: list[Json]
    next: str | None


class _Changes(TypedDict):
    changes: list[Json]
    cursor: str


class Client:
    def __init__(self, address: str, token: str | None, *, may_follow: bool = True) -> None:
        """A redirect is followed without the token, so it is of use only for open reads."""
        self._service = Service(
            address, token and f"Bearer {token}", timeout=_TIMEOUT, may_follow=lambda _: may_follow
        )
        self.rejected = 0  # how many of the posted records the server could not use

    def close(self) -> None:
        self._service.close()

    def get(self, kind: type[T], path: str, /, **query: object) -> T:
        """The answer as a `kind`. A parameter that is None is left out."""
        given = {name: value for name, value in query.items() if value is not None}
        return self._service.ask(kind, "GET", path, params=given)

    def comments(self, article_id: str, **choice: object) -> Iterator[Json]:
        """The whole of the list that `choice` names."""
        query = {"article_id": article_id, "limit": _PAGE, **choice}
        cursor: str | None = ""
        while cursor is not None:
            page = self.get(_Comments, "/api/comments", cursor=cursor, **query)
            yield from page["comments"]
            cursor = page["next"]

    def changes(self) -> Iterator[Json]:
        """Every published result. A later one replaces an earlier one with the same id."""
        cursor = ""
        while (page := self.get(_Changes, "/api/changes", after=cursor))["changes"]:
            yield from page["changes"]
            cursor = page["cursor"]

    def post(self, kind: Kind, records: Iterable[Mapping[str, Any]]) -> list[Json]:
        """Each record's result, in order. Those that are rejected are also logged and counted."""
        records, results = list(records), []
        for batch in _batches(map(orjson.dumps, records)):
            results += self._send(kind, batch)
        for record, result in zip(records, results, strict=True):
            if result.get("outcome") == "rejected":
                self.rejected += 1
                id = record.get("id") or record.get("comment_id") or record.get("article_id")
                log.warning("%s %r: %s: %s", kind[:-1], id, result["reason"], result["detail"])
        return results

    def _send(self, kind: Kind, batch: list[bytes]) -> list[Json]:
        body = b"[%b]" % b",".join(batch)
        if len(body) >= limits.REQUEST_BYTES:  # which only a record on its own can be
            detail = f"the record has over {limits.RECORD_BYTES:,} bytes"
            return [{"outcome": "rejected", "reason": "too_large", "detail": detail}]
        headers = {"Content-Type": "application/json"}
        answer = self._service.ask(_Results, "POST", f"/api/{kind}", content=body, headers=headers)
        return answer["results"]


def _batches(records: Iterable[bytes]) -> Iterator[list[bytes]]:
    """A batch stays under a megabyte if it can, which is the most that nginx takes by default."""
    batch: list[bytes] = []
    size = 0
    for record in records:
        if batch and (len(batch) == limits.REQUEST_RECORDS or size + len(record) > 1_000_000):
            yield batch
            batch, size = [], 0
        batch.append(record)
        size += len(record) + 1
    if batch:
        yield batch
