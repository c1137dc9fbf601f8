"""Fetching articles from their pages, for comment systems that do not hold their text."""

import logging
from collections.abc import Sequence

import httpx2

from producers.connectors.interface import Reference
from producers.connectors.service import Service, ServiceError, web_address
from producers.errors import RejectedError, UsageError
from producers.events import Record
from producers.parsing.web_pages import read_page, require_extra

log = logging.getLogger(__name__)

_PATIENCE = 10  # seconds. New comments wait meanwhile, and the page is tried again later.


class Sites:
    """Anybody can give a thread any address, so only the named origins are ever asked."""

    def __init__(self, origins: Sequence[str]) -> None:
        if origins:
            require_extra()
        self._services = {
            _origin(web_address(origin)): Service(
                origin, patience=_PATIENCE, may_follow=lambda url: _origin(url) in self._services
            )
            for origin in origins
        }
        self._unnamed: set[str] = set()

    def close(self) -> None:
        for service in self._services.values():
            service.close()

    def article(self, wanted: Reference) -> Record | None:
        """None if the page cannot be read, which does not show that the article is gone."""
        try:
            url = web_address(wanted.url or "")
        except UsageError:
            return None
        if (origin := _origin(url)) not in self._services:
            if origin not in self._unnamed:
                log.warning("No articles are fetched from %s, as --articles-from lacks it", origin)
                self._unnamed.add(origin)
            return None
        try:
            response = self._services[origin].request("GET", str(url.copy_with(userinfo=b"")))
            if "html" not in response.headers.get("Content-Type", "html"):
                raise RejectedError("empty_article", "the page is not HTML")
            page = response.text if response.charset_encoding else response.content
            return read_page(page) | {"id": wanted.id, "url": wanted.url, "withdrawn": False}
        except (ServiceError, RejectedError) as error:
            log.warning("Cannot read the article at %s: %s", url, error)
            return None


def _origin(url: httpx2.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"
