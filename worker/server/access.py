"""Who may read and who may write."""

import hashlib
import hmac
from collections.abc import Sequence
from dataclasses import dataclass, field

from werkzeug.datastructures import Authorization, WWWAuthenticate
from werkzeug.exceptions import Forbidden, MethodNotAllowed, Unauthorized

from producers import limits
from worker.server.request import Request


@dataclass(frozen=True)
class Endpoint:
    """Where the server listens, and whom it answers."""

    host: str = "127.0.0.1"
    port: int = 0
    token: str | None = field(default=None, repr=False)
    private: bool = False
    origins: Sequence[str] = ()
    write_rate: int = limits.REQUESTS_A_SECOND

    def allow_anyone(self, request: Request) -> None:
        pass

    def require_writer(self, request: Request) -> None:
        if self.token is None:
            raise MethodNotAllowed(["GET", "HEAD"], "this server is read-only")
        self.require_bearer(request)

    def require_bearer(self, request: Request) -> None:
        """A password is refused, since a browser sends it even with another site's form."""
        if self.token is None:
            raise Forbidden("this server has no token: give it --token-file or NEWSALIGN_TOKEN")
        given = _credentials(request)
        if not (given and given.type == "bearer" and self._is_token(given.token)):
            raise Unauthorized(
                f"{_cause(request)}: send the token as `Authorization: Bearer TOKEN`",
                www_authenticate=WWWAuthenticate("bearer", {"realm": "newsalign"}),
            )

    def require_reader(self, request: Request) -> None:
        """A person's browser asks for the token as a password, with any name."""
        if not self.private:
            return
        given = _credentials(request)
        if not (given and self._is_token(given.token or given.password)):
            raise Unauthorized(
                f"this server is private, and {_cause(request)}: "
                "send the token as a bearer token, or as the password",
                www_authenticate=WWWAuthenticate("basic", {"realm": "newsalign"}),
            )

    def _is_token(self, given: str | None) -> bool:
        """The digests are compared, so that the time does not tell even the token's length."""
        if not (given and self.token):
            return False
        ours, theirs = (hashlib.sha256(text.encode()).digest() for text in (self.token, given))
        return hmac.compare_digest(ours, theirs)


def _credentials(request: Request) -> Authorization | None:
    header = request.headers.get("Authorization", "")
    return Authorization.from_header(header) if header.isascii() else None


def _cause(request: Request) -> str:
    """A proxy may drop the header, which must not look like a wrong token."""
    if "Authorization" in request.headers:
        return "the `Authorization` header is wrong"
    return "no `Authorization` header arrived"
