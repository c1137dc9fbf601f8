"""One spelling for all the addresses of an article.

The result is the article's id, and state is stored under it. So `first_spelling` can never change,
and wherever `normalise_url` departs from it, the worker looks under both.
"""

import functools
import html
import re
from urllib.parse import parse_qsl, quote, unquote_to_bytes, urlencode, urljoin, urlsplit

_TRACKING = re.compile(
    r"utm_.*|fbclid|gclid|dclid|gbraid|wbraid|msclkid|igshid|mc_cid|mc_eid|_ga|_gl|replytocom",
    re.IGNORECASE,
)
_ESCAPED_AMPERSAND = re.compile(r"&(?:(?:amp|#0*38|#x0*26);)+", re.IGNORECASE)
_ESCAPED = re.compile(r"&(?:#[0-9]{1,7}|#x[0-9a-f]{1,6}|apos|quot);", re.IGNORECASE)
_BARE_HOST = re.compile(r"(?:[\w-]+\.)+(?:[^\W\d_]{2,}|xn--[\w-]+)(?::[0-9]+)?[/?#]")
# What scripts put after the address of an ordinary page.
_NOT_A_ROUTE = re.compile(r"|/(?:comments?|comment-[0-9]+|respond|disqus_thread|prettyPhoto.*)")
_VIEW_PATH = re.compile(r"(?:/(?:index\.(?:s?html?|php)|amp|print|comment-page-[0-9]+))+$")
_VIEW_PARAMETERS = frozenset(["amp", "cpage", "outputType", "print", "ref", "share"])


@functools.lru_cache(maxsize=1024)
def normalise_url(address: str) -> str:
    """Raises ValueError unless `address` is a web address with a host."""
    address = _unescaped(address)
    if _BARE_HOST.match(address):
        address = f"//{address}"
    return first_spelling(address) + _route(address.partition("#")[2])


@functools.lru_cache(maxsize=1024)
def first_spelling(address: str) -> str:
    """Spell the address as release 0.1 did, which knew nothing of escapes or routes."""
    url = urlsplit(address.strip())
    if url.scheme not in ("http", "https", "") or not url.hostname:
        raise ValueError("not a web address")
    host = url.hostname.rstrip(".").removeprefix("www.").encode("idna").decode()
    if ":" in host:
        host = f"[{host}]"
    port = "" if url.port in (None, 80, 443) else f":{url.port}"
    return f"https://{host}{port}{_path(url.path)}{_query(url.query)}"


def is_path(address: str) -> bool:
    """Tell if this is an address without a host."""
    address = _unescaped(address)
    if re.match(r"//|[a-zA-Z][a-zA-Z0-9+.-]*:", address) or _BARE_HOST.match(address):
        return False
    return "/" in address or address.startswith("?")


def on_site(site: str, path: str) -> str:
    return urljoin(site.rstrip("/") + "/", _unescaped(path))


def page_of(url: str) -> tuple[str, str]:
    """The host of a normalised address and the rest, less what only chooses a view of the page."""
    parts = urlsplit(url)
    pairs = [pair for pair in parts.query.split("&") if pair.split("=")[0] not in _VIEW_PARAMETERS]
    rest = f"{_VIEW_PATH.sub('', parts.path)}?{'&'.join(pairs)}#{parts.fragment}"
    return re.sub(r"^(?:m|amp|mobile)\.", "", parts.netloc), rest


def _unescaped(address: str) -> str:
    """Undo the escaping that the address got when it was written into HTML."""
    address = _ESCAPED_AMPERSAND.sub("&", address.strip())
    return _ESCAPED.sub(lambda entity: html.unescape(entity[0]), address)


def _route(fragment: str) -> str:
    """A fragment that looks like a path chooses the article, on sites that are a single page."""
    if not re.match(r"[/!]|[\w-]+/\w", fragment):
        return ""
    path, _, query = fragment.lstrip("!/").partition("#")[0].partition("?")
    route = _path(f"/{path}") + _query(query)
    return "" if _NOT_A_ROUTE.fullmatch(route) else f"#/{route.removeprefix('/')}"


def _path(path: str) -> str:
    parts = (quote(unquote_to_bytes(part), safe=":@,+=") for part in path.split("/"))
    return "/".join(parts).rstrip("/")


def _query(query: str) -> str:
    pairs = parse_qsl(query, keep_blank_values=True, errors="surrogateescape")
    kept = sorted(pair for pair in pairs if not _TRACKING.fullmatch(pair[0]))
    return f"?{urlencode(kept, errors='surrogateescape')}" if kept else ""
