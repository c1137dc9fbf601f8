"""Mapping a user's record into our format and parsing it, for files, Kafka and `check` alike."""

import json
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import NamedTuple

from producers.errors import RejectedError, Rejecting
from producers.events import Change, Event, Origin, Record
from producers.outcomes import DeadLetter, Parsed, Skipped
from producers.parsing import debezium, parser, urls
from producers.parsing.field_paths import ARTICLE_FIELDS, COMMENT_FIELDS, FieldPath
from producers.parsing.json_records import parse_json, wrapper_hint
from producers.parsing.kept_fields import find_kept
from producers.parsing.presets import PRESETS, Paths, RecordShape
from producers.parsing.registry import SchemaRegistry, unframed

# The Kafka header of a record that `produce` has put into our format. No mapping applies to it.
CONVERTED = ("newsalign-format", b"1")

unforeseen = Rejecting("internal_error", "reading the record")

_ID_FIELDS = ("id", "url")
_FLAGS = ("hidden", "withdrawn", "deleted")


class Tombstone(NamedTuple):
    """A Kafka record with no value."""

    key: bytes | None
    key_is_id: bool


class Mapping:
    """Reads one kind of record, articles or comments, in one shape."""

    def __init__(
        self, of_articles: bool, shape: RecordShape, own: Paths, settings: "InputFormat"
    ) -> None:
        """`own` are the user's paths, which override the shape's."""
        self.of_articles = of_articles
        self.is_plain = shape == RecordShape() and not (own or settings.by_url or settings.site)
        self.is_change_log = shape.is_change_log
        names = ARTICLE_FIELDS if of_articles else COMMENT_FIELDS
        expressions = (shape.paths or {name: name for name in names}) | own
        if shape.paths and "hidden" in own and "withdrawn" not in own:
            expressions.pop("withdrawn", None)  # the user's rule of what is public replaces ours
        self.paths = {name: FieldPath(name, path) for name, path in expressions.items()}
        self.own_paths = [self.paths[name] for name in own]
        self._finish = shape.finish or (debezium.finish if shape.is_change_log else None)
        self._zero_is_no_parent = "parent_id" in (shape.paths or {}) | own or shape.is_change_log
        self.kept = () if of_articles else settings.keep_fields
        self._settings = settings
        self._id, self._url = _ID_FIELDS if of_articles else ("article_id", "article_url")

    @cached_property
    def unmapped(self) -> "Mapping":
        """Return a mapping for records that are always in our format, as an export's are."""
        return Mapping(self.of_articles, RecordShape(), {}, self._settings)

    def read(
        self,
        data: bytes | str | Record | Tombstone | RejectedError,
        origin: Origin,
        time: int = 0,
        *,
        key: bytes | None = None,
        join: Callable[[Record], Record] | None = None,
    ) -> tuple[Parsed, Record]:
        """Map the record and parse it, or reject it. Also returns its fields, if it has any.

        `data` is an error where the reader of a file could not make a record of a row. `join`
        settles which article the mapped record names, in place of `joined`.
        """
        ours: Record = {}
        try:
            if isinstance(data, RejectedError):
                raise data
            with unforeseen:
                mapped = self.convert(data, key)
                if isinstance(mapped, Skipped):
                    return mapped, ours
                change = self._parse(ours := (join or self.joined)(mapped))
        except RejectedError as error:
            detail = self._with_path(error.detail)
            if error.reason == "missing_field" and ours.get("text") is None:
                detail += self._wrapper_hint(data)
            return DeadLetter(origin, error.reason, detail), ours
        return change if isinstance(change, Skipped) else Event(change, origin, time), ours

    def convert(
        self, data: bytes | str | Record | Tombstone, key: bytes | None = None
    ) -> Record | Skipped:
        """The record under our names. `data` is JSON or Avro, or has been parsed already."""
        if isinstance(data, Tombstone):
            return self._from_tombstone(data)
        if isinstance(data, bytes):
            data = unframed(data, self._settings.registry)
        if self.is_change_log and data in (b"null", "null"):
            return Skipped("tombstone")
        record = data if isinstance(data, dict) else parse_json(data)
        if self.is_plain:
            return record | self._extra(record) if self.kept else record
        return self._from_change(record, key) if self.is_change_log else self._map(record)

    def joined(self, ours: Record) -> Record:
        """When joining by URL, the address takes the id's place. It may be given as the id."""
        if self.is_plain:
            return ours
        ours, site = dict(ours), self._settings.site
        if self._settings.by_url:
            given = ours.pop(self._id, None)
            ours[self._url] = ours.get(self._url) or (given and str(given))
        if site and isinstance(address := ours.get(self._url), str) and urls.is_path(address):
            ours[self._url] = urls.on_site(site, address)
        return ours

    def _parse(self, ours: Record) -> Change | Skipped:
        if not self.of_articles:
            return parser.parse_comment(ours, with_extra=bool(self.kept))
        is_removal = parser.flag(ours, "deleted") or parser.flag(ours, "withdrawn")
        if not is_removal and parser.flag(ours, "hidden"):
            return Skipped("unpublished")
        return parser.parse_article(ours, with_related=self._settings.related)

    def _from_tombstone(self, tombstone: Tombstone) -> Record | Skipped:
        key = tombstone.key or b""
        if self.is_change_log:
            if deletion := self._deletion_by_key(key):
                return deletion
            if not tombstone.key_is_id:
                return Skipped("tombstone")
        if not tombstone.key_is_id:
            raise RejectedError("tombstone", "a tombstone is a deletion only with --keys-are-ids")
        with suppress(RejectedError):
            if (value := unframed(key, self._settings.registry)) is not key:
                return {"id": parse_json(b'{"id": %b}' % value)["id"], "deleted": True}
        name = key.decode(errors="surrogateescape")
        if not name or not name.isprintable():
            raise RejectedError("tombstone", "the tombstone's key is not an id in UTF-8")
        return {"id": name, "deleted": True}

    def _map(self, record: Record, skip: Collection[str] = ()) -> Record:
        # A removal goes through even if the other paths would fail on what is left of the record.
        flags = {"deleted": self.paths["deleted"].find(record)}
        if parser.flag(flags, "deleted"):
            return self._deletion(record)
        flags |= {n: self.paths[n].find(record) for n in ("hidden", "withdrawn") if n in self.paths}
        if parser.flag(flags, "withdrawn" if self.of_articles else "hidden"):
            skip = {*skip, "title", "text", "sentences", "related"}
        others = (path for name, path in self.paths.items() if not (name in flags or name in skip))
        ours = flags | {path.field: path.find(record) for path in others}
        ours = self._finish(ours) if self._finish else ours
        if self._zero_is_no_parent and ours.get("parent_id") in (0, "0"):
            ours["parent_id"] = None
        return ours | self._extra(record)

    def _extra(self, record: Record) -> Record:
        return {"extra": find_kept(record, self.kept)} if self.kept else {}

    def _deletion(self, record: Record) -> Record:
        """Use the id alone, since a deleted row's other columns may hold placeholders such as 0."""
        ids = {name: self.paths[name].find(record) for name in _ID_FIELDS if name in self.paths}
        return (self._finish(ids) if self._finish else ids) | {"deleted": True}

    def _deletion_by_key(self, key: bytes) -> Record | None:
        """The key holds the table's primary key, which need not be what the id is mapped to."""
        with suppress(RejectedError):
            columns = debezium.key_columns(parse_json(unframed(key, self._settings.registry)))
            deletion = self._deletion(columns)
            self._parse(self.joined(deletion))
            return deletion
        return None

    def _from_change(self, event: Record, key: bytes | None) -> Record | Skipped:
        if (row := debezium.changed_row(event)) is None:
            return Skipped("tombstone")
        if row.deleted:
            if row.columns:
                return self._deletion(row.columns)
            if deletion := self._deletion_by_key(key or b""):
                return deletion
            detail = "the deletion has no `before`, and no key with the id: turn on pre-images"
            raise RejectedError("missing_field", detail)

        unavailable = row.unavailable
        unknown = {
            name for name, path in self.paths.items() if not unavailable.isdisjoint(path.names)
        } - {*_FLAGS, "paragraphs", *["related"] * (not self._settings.related)}
        ours = self._map(row.columns, skip=unknown)
        if not unknown or any(parser.flag(ours, name) for name in _FLAGS):
            return ours
        if parser.flag(ours, "hidden") is not None:
            # This may be the update that publishes it, so it must not pass unnoticed.
            detail = "the update leaves out a long column: set the table's REPLICA IDENTITY to FULL"
            raise RejectedError("missing_field", detail)
        if parser.flag(ours, "withdrawn") is None:
            return Skipped("text_unchanged")
        return {name: ours.get(name) for name in (*_ID_FIELDS, "withdrawn", "updated_at")}

    def _wrapper_hint(self, data: object) -> str:
        with suppress(RejectedError):
            if isinstance(data, bytes | str):
                return wrapper_hint(parse_json(data))
        return ""

    def _with_path(self, detail: str) -> str:
        """Errors begin with our name of the field. Add where it was looked for."""
        named = re.match(r"`(\w+)`", detail)
        path = self.paths.get(named[1]) if named else None
        if path is None or path.expression == path.field:
            return detail
        return f"{detail}; its path is {path.expression}"


@dataclass(frozen=True)
class InputFormat:
    """The settings that say how the users' records are to be understood."""

    keys_are_ids: bool = False  # so a tombstone deletes the article or comment that its key names
    preset: str = "none"
    articles_preset: str | None = None
    article_fields: Paths = field(default_factory=dict)
    comment_fields: Paths = field(default_factory=dict)
    join_by_url: bool = False
    related: bool = False
    site: str | None = None  # the site of any address that is only a path
    keep_fields: tuple[str, ...] = ()  # a comment's fields to carry into its result
    registry: SchemaRegistry | None = None

    @cached_property
    def articles(self) -> Mapping:
        shape = PRESETS[self.articles_preset or self.preset].articles
        return Mapping(True, shape, self.article_fields, self)

    @cached_property
    def comments(self) -> Mapping:
        shape = PRESETS[self.preset].comments
        return Mapping(False, shape, self.comment_fields, self)

    def summary(self) -> str:
        """The summary is the same for the same settings, in whatever order they were written."""
        names = (each.name for each in fields(self) if each.name != "registry")
        given = {name: value for name in names if (value := getattr(self, name))}
        return json.dumps(given, sort_keys=True)

    @property
    def by_url(self) -> bool:
        return self.join_by_url or "article_url" in self.comment_fields
