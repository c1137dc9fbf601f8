"""The article in a whole web page, without its menus, banners and comments."""

import functools
import logging
import re
import warnings
from contextlib import suppress
from importlib.util import find_spec
from types import ModuleType

from producers import limits
from producers.errors import FatalError, RejectedError
from producers.events import Record

log = logging.getLogger(__name__)

_NEEDS_EXTRA = "Reading web pages and feeds needs the extra `web`: install newsalign[web]."
# Some systems wrap an article's body in <html>, but only a page has a title as well.
_WHOLE_PAGE = re.compile(r"(?is)[\s\ufeff]*+<(?:!doctype html|html)\b.*?<title\b")


def require_extra() -> None:
    if not (find_spec("trafilatura") and find_spec("feedparser")):
        raise FatalError(_NEEDS_EXTRA)


def read_page(page: str | bytes) -> Record:
    """The page's `url`, `title` and `text`. Bytes may be in any encoding."""
    if len(page) > limits.PAGE_BYTES:
        raise RejectedError("too_large", f"the page is over {limits.PAGE_BYTES:,} bytes")
    trafilatura = _trafilatura()
    if (tree := trafilatura.load_html(page)) is None:
        raise RejectedError("empty_article", "the page is not HTML")

    def first(*paths: str) -> str | None:
        return next(filter(None, (tree.xpath(f"normalize-space({p})") for p in paths)), None)

    addresses = "//link[@rel='canonical']/@href", "//meta[@property='og:url']/@content"
    url = first(*(f"{path}[contains(., '://')]" for path in addresses))
    title = first("//meta[@property='og:title']/@content", "//article//h1", "//title")
    options = trafilatura.settings.Extractor(output_format="html", comments=False)
    text = trafilatura.extract(tree, options=options)
    # trafilatura doubts a very short article, and gives the page's words as one paragraph instead.
    if text and len(text) < 2 * options.min_extracted_size:
        options.min_extracted_size = 1
        text = trafilatura.extract(tree, options=options) or text
    if not text:
        raise RejectedError("empty_article", "no article was found in the page")
    return {"url": url, "title": title, "text": text}


def body_of(text: str) -> str:
    """An article's `text`, or only the article in it if it is a whole page."""
    if _WHOLE_PAGE.match(text) and _can_extract():
        with suppress(RejectedError):
            return str(read_page(text)["text"])
    return text


@functools.cache
def _can_extract() -> bool:
    """Earlier releases took a whole page without the extra, so its absence is no error."""
    if not (found := find_spec("trafilatura")):
        log.warning("An article is a whole page, and keeps its menus. %s", _NEEDS_EXTRA)
    return bool(found)


@functools.cache
def _trafilatura() -> ModuleType:
    with warnings.catch_warnings(action="ignore"):  # It warns that it cannot use a SOCKS proxy.
        import trafilatura
    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)  # We report its failures.
    return trafilatura
