"""Requests to an HTTP service, which wait out its rate limits and its restarts."""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from time import sleep
from typing import Any, TypeVar

import httpx2
import msgspec
import orjson
from werkzeug.http import parse_date

from producers.errors import FatalError, UsageError
from producers.parsing.json_records import load_json

log = logging.getLogger(__name__)
# It logs every address that it asks for, and a query may hold a key.
logging.getLogger("httpx2").setLevel(logging.WARNING)

T = TypeVar("T")

PATIENCE = 300  # seconds, which is time enough for a server to restart
_LONGEST_PAUSE, _LONGEST_RETRY_AFTER = 30, 3600  # seconds
_MOST_REDIRECTS = 10


class ServiceError(FatalError):
    """A request failed. `response` is None if there was no answer."""

    def __init__(self, message: str, response: httpx2.Response | None = None) -> None:
        super().__init__(message)
        self.response = response
        self.status = response.status_code if response else None
        self.is_passing = self.status in (None, 429, 502, 503, 504)
        self.is_refusal = self.status in (401, 403, 404)

    @property
    def code(self) -> object:
        """The service's own name or number for the error, if its JSON has a `code`."""
        with suppress(ValueError, AttributeError, RecursionError):
            return self.response and self.response.json().get("code")
        return None


class Service:
    """One address. A request may be sent more than once, so it must be safe to repeat.

    A GET follows a redirect only to an address that `may_follow` allows, and leaves the
    `Authorization` header behind.
    """

    def __init__(
        self,
        address: str,
        authorization: str | None = None,
        *,
        timeout: float = 60,
        patience: float = PATIENCE,
        may_follow: Callable[[httpx2.URL], bool] = lambda _: False,
    ) -> None:
        url = web_address(address)
        self.name = _without_secrets(url)
        self._patience, self._may_follow, self._has_answered = patience, may_follow, False
        headers = {"User-Agent": "newsalign"}
        if authorization:
            if not (authorization.isascii() and authorization.isprintable()):
                raise UsageError(f"The token for {self.name} must be one line of ASCII.")
            headers["Authorization"] = authorization.strip()
        self._http = httpx2.Client(base_url=url, headers=headers, timeout=timeout)

    def close(self) -> None:
        self._http.close()

    def ask(self, kind: type[T], method: str, path: str, **options: Any) -> T:
        """The answer's JSON, which must have the shape of `kind`."""
        return self.decode(kind, self.request(method, path, **options))

    def decode(self, kind: type[T], response: httpx2.Response) -> T:
        try:
            return msgspec.convert(load_json(response.text.removeprefix("\ufeff")), kind)
        except (orjson.JSONDecodeError, msgspec.ValidationError) as error:
            where = _without_secrets(response.url)
            message = f"{where} gave an unexpected answer ({error}). Is the address right?"
            raise ServiceError(message, response) from None

    def request(self, method: str, path: str, **options: Any) -> httpx2.Response:
        """A successful response. The options are those of httpx, such as `params` and `json`."""
        waited = 0.0
        while True:
            try:
                return self._once(self._http.build_request(method, path, **options))
            except ServiceError as error:
                # An address that has never answered is more likely wrong than restarting.
                if not (error.is_passing and self._has_answered) or waited >= self._patience:
                    raise
                pause = retry_after(error.response) or min(max(waited, 1), _LONGEST_PAUSE)
                log.warning("%s. Trying again in %.0f s", str(error).rstrip("."), pause)
                sleep(pause)
                waited += pause

    def _once(self, request: httpx2.Request) -> httpx2.Response:
        for _ in range(_MOST_REDIRECTS):
            try:
                response = self._http.send(request)
            except (httpx2.RequestError, httpx2.InvalidURL) as error:
                raise ServiceError(f"Cannot reach {self.name}: {error}") from None
            self._has_answered = True
            if response.is_success:
                return response
            onward = response.next_request
            if not (onward and request.method == "GET" and self._may_follow(onward.url)):
                break
            onward.headers.pop("Authorization", None)
            request = onward
        cause = _cause(response)
        raise ServiceError(f"{self.name} answered {response.status_code}: {cause}", response)


def web_address(address: str) -> httpx2.URL:
    try:
        url = httpx2.URL(address)
        if url.scheme in ("http", "https") and url.host:
            return url
    except (httpx2.InvalidURL, UnicodeError):
        pass
    raise UsageError("An address must be whole, such as http://127.0.0.1:8080.")


def _without_secrets(url: httpx2.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}{url.path}".rstrip("/")


def _cause(response: httpx2.Response) -> str:
    if response.next_request:
        return f"it redirects to {_without_secrets(response.next_request.url)}"
    if "json" not in response.headers.get("Content-Type", ""):
        return response.reason_phrase
    return for_the_log(response.text, response.request)


def for_the_log(said: str, request: httpx2.Request) -> str:
    """What a service said, on one short line. Some quote the token or the key that they refuse."""
    token = request.headers.get("Authorization", "").rpartition(" ")[2]
    for secret in filter(None, (token, request.url.params.get("api_key"))):
        said = said.replace(secret, "…")
    return " ".join(said.split())[:300]


def retry_after(response: httpx2.Response | None) -> float:
    """The seconds that the service asks us to wait, or 0."""
    value = response.headers.get("Retry-After", "") if response else ""
    if moment := parse_date(value):
        seconds = (moment - datetime.now(UTC)).total_seconds()
    else:
        seconds = float(value) if value.isdecimal() else 0
    return min(max(seconds, 0), _LONGEST_RETRY_AFTER)
