"""Logging in without a password: OAuth's bearer tokens, and Amazon MSK's IAM."""

import base64
import os
import threading
import time
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode
from urllib.request import Request, urlopen

import msgspec
from kafka.errors import KafkaConnectionError, SaslAuthenticationFailedError
from kafka.net.sasl.oauth import AbstractTokenProvider

from producers.errors import UsageError
from worker.kafka.client.internals import register_msk_iam

_TOKEN_WAIT_SECONDS = 5


class _Grant(msgspec.Struct):
    access_token: str
    expires_in: float = 60


@dataclass
class TokenEndpoint:
    """OAuth's client credentials grant (RFC 6749, section 4.4)."""

    url: str
    client_id: str
    client_secret: str = field(repr=False)
    scope: str | None

    def __post_init__(self) -> None:
        self._token, self._renew_at = "", 0.0
        self._lock = threading.Lock()  # Each Kafka client asks from its own thread.

    def token(self) -> str:
        with self._lock:
            if (now := time.time()) >= self._renew_at:
                grant = self._request()
                self._token, self._renew_at = grant.access_token, now + grant.expires_in / 2
            return self._token

    def _request(self) -> _Grant:
        form = {"grant_type": "client_credentials"} | ({"scope": self.scope} if self.scope else {})
        request = Request(self.url, urlencode(form).encode())
        login = f"{quote_plus(self.client_id)}:{quote_plus(self.client_secret)}".encode()
        request.add_unredirected_header(
            "Authorization", f"Basic {base64.b64encode(login).decode()}"
        )
        try:
            with urlopen(request, timeout=_TOKEN_WAIT_SECONDS) as reply:
                return msgspec.json.decode(reply.read(), type=_Grant, strict=False)
        except (OSError, HTTPException, msgspec.DecodeError) as error:
            is_refusal = isinstance(error, HTTPError) and error.code in (400, 401, 403, 404)
            kind = SaslAuthenticationFailedError if is_refusal else KafkaConnectionError
            raise kind(f"--sasl-token-url gave no token: {error}") from error


@dataclass
class TokenFile:
    """The file is read at each login, so that another program can renew the token."""

    path: Path

    def token(self) -> str:
        try:
            return self.path.read_text("utf-8-sig").strip()
        except (OSError, UnicodeDecodeError) as error:
            raise KafkaConnectionError(f"--sasl-token-file gave no token: {error}") from error


@dataclass
class TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    source: TokenEndpoint | TokenFile
    sasl_extensions: dict[str, str]

    def token(self) -> str:
        return self.source.token()

    def extensions(self) -> dict[str, str]:
        return self.sasl_extensions


def aws_credentials() -> dict[str, str | None]:
    """Read only the environment, so that no host is contacted that the user did not name."""
    variable = os.environ.get
    required = {
        "access_key": variable("AWS_ACCESS_KEY_ID"),
        "secret_key": variable("AWS_SECRET_ACCESS_KEY"),
        "region": variable("AWS_REGION") or variable("AWS_DEFAULT_REGION"),
    }
    if not all(required.values()):
        raise UsageError(
            "AWS_MSK_IAM needs the variables AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and "
            "AWS_REGION. To log in with a role, see docs/guides/kafka-security.md."
        )
    return required | {"token": variable("AWS_SESSION_TOKEN")}


register_msk_iam(aws_credentials)
