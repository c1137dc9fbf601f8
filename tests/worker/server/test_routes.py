"""Every route in the table keeps out those whom it should."""

from types import SimpleNamespace

import pytest
from aiohttp.web import Response
from werkzeug.test import Client

from tests.worker.served import TOKEN
from tests.worker.server.filled_site import application
from worker.archive.archive import Archive

# A route that is not named here must need the token on a private server.
PUBLIC = {"/healthz", "/readyz", "/embed.js", "/embed/article", "/embed/comments"}
BEARER, PASSWORD = {"headers": {"Authorization": f"Bearer {TOKEN}"}}, {"auth": ("anyone", TOKEN)}


def server(feed=None, **endpoint):
    backend = SimpleNamespace(is_immediate=True, changes=lambda cursor: ([], "next"))
    return application(Archive(), feed, backend, metrics=lambda request: Response(), **endpoint)


ROUTES = sorted(tuple(name.split()) for name in server().routes.table)
ROUTES += [("HEAD", path) for method, path in ROUTES if method == "GET"]


def status(method, path, credentials=None, **settings):
    client = Client(server(**settings))
    with client.open(path, method=method, data="[]", **credentials or {}) as response:
        return response.status_code


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_who_may_use_a_route(method, path):
    def is_admitted(credentials=None, **settings):
        return status(method, path, credentials, **settings) in (200, 400, 404)

    is_publishers = method not in ("GET", "HEAD") or path in ("/api/changes", "/api/review")
    assert is_admitted(token=TOKEN, private=True) == (path in PUBLIC)
    assert is_admitted(BEARER, token=TOKEN, private=True)
    assert is_admitted(PASSWORD, token=TOKEN, private=True) != is_publishers
    assert is_admitted(token=TOKEN) != is_publishers
    assert is_admitted(BEARER) != is_publishers  # a server with no token takes none


@pytest.mark.parametrize("path", [path for method, path in ROUTES if method == "GET"])
def test_no_result_is_shown_while_the_archive_catches_up(path):
    has_no_results = "." in path or path in ("/healthz", "/metrics", "/api/changes")
    feed = SimpleNamespace(caught_up=False)
    assert status("GET", path, BEARER, feed=feed, token=TOKEN) == (200 if has_no_results else 503)


def test_what_matches_no_route_is_guarded_too():
    private = {"token": TOKEN, "private": True}
    assert status("GET", "/nothing", **private) == status("PUT", "/", **private) == 401
    assert status("GET", "/nothing", BEARER, **private) == 404
    assert status("PUT", "/api/comments", BEARER, **private) == 405
    assert status("GET", "/embed/nothing", **private) == 404
    assert status("POST", "/embed/article", **private) == 405


@pytest.mark.parametrize("header", ["Basic é", "Bearer \udcff", "Basic", ""])
def test_credentials_that_cannot_be_read_are_wrong(header):
    assert (
        status("GET", "/", {"headers": {"Authorization": header}}, token=TOKEN, private=True) == 401
    )


def test_a_browser_is_asked_for_a_password():
    assert Client(server(token=TOKEN, private=True)).get("/").www_authenticate.type == "basic"
