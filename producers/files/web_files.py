"""Saved web pages, and RSS or Atom feeds, as articles in our format."""

import html
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.sax import SAXParseException

from producers.errors import FatalError, RejectedError
from producers.files.source import Row, RowData, Source
from producers.parsing.web_pages import read_page, require_extra

# `cat` puts one page after another. Caches often sign a page with a comment after its end.
_NEXT_PAGE = re.compile(
    rb"(</html>(?>(?:\s|<!--[^>]*+>|\xef\xbb\xbf)*))(?=<!doctype html|<html)", re.IGNORECASE
)


def saved_pages(source: Source) -> Iterator[Row]:
    """A page's id is its address. If it names none, that is the file's name without its ending."""
    require_extra()
    content, start, line = source.stream.read(), 0, 1
    ends = [*(match.end() for match in _NEXT_PAGE.finditer(content)), len(content)]
    name = Path(source.name).stem if source.path and len(ends) == 1 else None
    for end in ends:
        yield line, _page(content[start:end], name)
        line, start = line + content.count(b"\n", start, end), end


def _page(page: bytes, name: str | None) -> RowData:
    try:
        record = read_page(page)
    except RejectedError as error:
        return error
    return record if record["url"] else record | {"id": name}


def feed_entries(source: Source) -> Iterator[Row]:
    """The parser keeps no line numbers, so an entry is known by its place in the feed."""
    require_extra()
    import feedparser

    if "<!ENTITY" in re.split(r"<\w", source.head, maxsplit=1)[0]:
        raise FatalError(f"{source.name} declares an XML entity, which is not allowed.")
    # WordPress themes often print a blank line first, which XML forbids.
    content = source.stream.read().lstrip()
    # Given bytes or a string, it would try them as a file's name or an address to fetch.
    feed = feedparser.parse(io.BytesIO(content), sanitize_html=False, resolve_relative_uris=False)
    for number, entry in enumerate(feed.entries, 1):
        bodies = [*entry.get("content", []), entry.get("summary_detail")]
        record = {
            "id": entry.get("id"),
            "url": entry.get("link"),
            "title": _as_html(entry.get("title_detail")),
            "text": next(filter(None, map(_as_html, bodies)), ""),
            "created_at": _time(entry.get("published_parsed")),
            "updated_at": _time(dict(entry).get("updated_parsed")),
        }
        yield number, record
    if isinstance(fault := feed.get("bozo_exception"), SAXParseException):
        detail = f"the XML is broken ({fault.getMessage()}), so an entry may be missing or cut"
        yield fault.getLineNumber() or 1, RejectedError("invalid_xml", detail)


def _as_html(part: dict[str, Any] | None) -> str:
    if not part:
        return ""
    value = part.get("value", "")
    return str(html.escape(value, quote=False) if part.get("type") == "text/plain" else value)


def _time(parts: tuple[int, ...] | None) -> str | None:
    return "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z".format(*parts) if parts else None
