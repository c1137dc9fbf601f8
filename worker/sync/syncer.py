"""Polling a source for what is new, and comparing all of it with the server.

A comparison notes what the server holds, reads the source's listings, and then looks up whatever
they lacked. Only the answer to such a lookup, or a listed record itself, can remove anything.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from models.text.markup.plain import article_text, plain_text
from producers.connectors.interface import Connector, Page, Query, Reference
from producers.connectors.service import ServiceError
from producers.events import Record
from worker.client import Client
from worker.sync.state import KINDS, Digest, Kind, State, digest

log = logging.getLogger(__name__)

_COMPARED_FIELDS = "author_name", "author_url", "link"
_POLL_PAGES = 10  # A longer gap is left to the comparison, which can resume after a restart.
_LOOKUPS = 10  # in one step of a comparison, since polls wait for it


class Syncer:
    def __init__(self, source: Connector, server: Client, state: State) -> None:
        self._source, self._server, self._state = source, server, state
        self._newest: list[str] = []  # the ids on the last poll's first page of comments
        self._sent: Counter[str] = Counter()
        self.failures = 0  # of lookups

    def report(self) -> None:
        counts = (f"{name}: {self._sent.pop(name, 0):,}" for name in (*KINDS, "removals"))
        log.info("Compared with %s, and sent %s", self._source.name, ", ".join(counts))

    def poll(self) -> None:
        """Send what is new or changed among the latest records, and check any that have gone."""
        with self._state.transaction():
            read_at = _now()
            pages = [page for query in self._source.latest for page in self._until_known(query)]
            self._send_pages(pages, read_at)
            listed = {each["id"] for page in pages for each in page.comments}
            # Each arrival pushes one old comment off the end, which is no sign of a removal.
            staying = len(self._newest) - len(listed.difference(self._newest))
            gone = set(self._newest[: max(staying, 0)]) - listed
            self._look_up("comments", self._state.find("comments", gone))
        first = next((page.comments for page in pages if page.comments), [])
        self._newest = [each["id"] for each in first]

    def _until_known(self, query: Query) -> Iterator[Page]:
        for _ in range(_POLL_PAGES):
            yield (page := self._source.read(query))
            is_known = self._state.find("comments", [each["id"] for each in page.comments[-1:]])
            if is_known or page.articles or not page.further:
                return
            query = page.further[0]

    def comparison(self) -> Iterator[None]:
        """Finish the comparison that was interrupted, or make a new one, a step at a time."""
        if not self._state.is_comparing():
            with self._state.transaction():
                self._state.begin_comparison(self._source.history)
                for result in self._server.changes():
                    self._note_held(result)
        while (query := self._state.next_query()) is not None:
            with self._state.transaction():
                read_at, page = _now(), self._source.read(query)
                self._send_pages([page], read_at)
                self._state.finish_query(page.further)
            yield
        for kind in KINDS:
            while missing := self._state.uncompared(kind, _LOOKUPS):
                with self._state.transaction():
                    self._look_up(kind, missing)
                yield

    def _note_held(self, result: Record) -> None:
        kind: Kind = "comments" if "comment_id" in result else "articles"
        id, article_id = result.get("comment_id") or result["article_id"], result.get("article_id")
        if result.get("status") == "removed":
            held = {}
        elif kind == "comments":
            held = _fields_digest(result.get("extra", {}), result["text"])
        else:
            held = _fields_digest({}, "".join(each["text"] for each in result["sentences"]))
        if article_id:
            self._state.note_held(kind, id, article_id, held)

    def _send_pages(self, pages: Sequence[Page], read_at: str) -> None:
        """The oldest go first, so that a reply follows its parent."""
        self._send("articles", [each for page in pages for each in page.articles][::-1], read_at)
        self._send("comments", [each for page in pages for each in page.comments][::-1], read_at)

    def _look_up(self, kind: Kind, missing: Sequence[Reference]) -> None:
        look_up = self._source.article if kind == "articles" else self._source.comment
        read_at, found = _now(), []
        for each in missing:
            try:
                found.append(look_up(each))
            except ServiceError as error:
                if error.is_passing:
                    raise
                log.warning("Cannot check %s %r, so it stays: %s", kind[:-1], each.id, error)
                self.failures += 1
            self._state.note_compared(kind, each.id)
        self._send(kind, [*filter(None, found)], read_at)

    def _send(self, kind: Kind, records: Sequence[Record], read_at: str) -> None:
        """Post what the server lacks. `read_at` puts it in order with what a plugin posts."""
        changed = []
        for record in records:
            record = self._register(kind, record)
            sent = _record_digest(kind, record)
            is_in_step = self._state.is_in_step(kind, record["id"], sent)
            if _erases_article(kind, record) or not is_in_step:
                changed.append((record | {"updated_at": read_at}, sent))
        if kind == "comments":
            needed = {record["article_id"] for record, sent in changed if sent}
            self._look_up("articles", self._state.find("articles", needed, unsent=True))
        results = self._server.post(kind, [record for record, _ in changed])
        for (record, sent), result in zip(changed, results, strict=True):
            if _erases_article(kind, record):
                self._state.forget(kind, record["id"])
            elif result.get("outcome") != "stale":
                self._state.note_sent(kind, record["id"], sent)
            self._sent[kind if sent else "removals"] += 1

    def _register(self, kind: Kind, record: Record) -> Record:
        """A comment cannot move, so it keeps the article under which it was first known."""
        id, record = record["id"], dict(record)
        article_id = self._state.add(kind, id, record.get("article_id") or id)
        self._state.note_compared(kind, id)
        if kind == "articles":
            return record
        url = record.pop("article_url", None)
        if not _is_removal(record):
            self._state.add("articles", article_id, article_id, url)
        return record | {"article_id": article_id}


def _is_removal(record: Record) -> bool:
    return any(record.get(flag) for flag in ("hidden", "withdrawn", "deleted"))


def _erases_article(kind: Kind, record: Record) -> bool:
    """A withdrawal erases nothing, so a deletion must still follow it."""
    return kind == "articles" and bool(record.get("deleted"))


def _record_digest(kind: Kind, record: Record) -> Digest:
    if _is_removal(record):
        return {}
    source = str(record.get("text") or "")
    text = article_text(source) if kind == "articles" else plain_text(source, mark_quotes=True)
    return _fields_digest(record, text) | digest({"all": sorted(record.items())})


def _fields_digest(fields: Record, text: str) -> Digest:
    """Only what the server publishes can be compared. Splitting a text changes its spaces."""
    compared = {name: fields.get(name) for name in _COMPARED_FIELDS}
    return digest(compared | {"text": "".join(text.split()) or " "})


def _now() -> str:
    return datetime.now(UTC).isoformat()
