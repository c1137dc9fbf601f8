"""The listener, over real sockets."""

import json
import socket
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from contextvars import copy_context
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from aiohttp.web import Response
from werkzeug.test import Client

from producers import limits
from producers.errors import FatalError
from producers.parsing.mapping import InputFormat
from tests.worker.kafka.local import wait_for
from tests.worker.scene import Scene, article, comment
from tests.worker.server.filled_site import application
from worker.archive.archive import Archive
from worker.archive.urgency import SlowError, is_urgent, refuse_if_urgent
from worker.server.access import Endpoint
from worker.server.application import Application
from worker.server.listener import listen

LONG = b"x" * 2**23  # more than a socket takes at once


@pytest.fixture
def site(monkeypatch):
    """A connection to a server whose `/held` is answered once `released` is set."""

    def echo(request):
        if request.path == "/held":
            refuse_if_urgent()
            site.held.set()
            site.released.wait(30)
        if request.path == "/broken":
            raise ValueError
        said = request.body.read() or f"{request.path} {request.args.get('q')}".encode()
        return Response(body=said, status=int(request.args.get("status", 200)))

    monkeypatch.setattr("worker.server.listener._CONNECTIONS", 20)
    monkeypatch.setattr("worker.server.listener._READING_THREADS", 2)
    monkeypatch.setattr("worker.server.listener.WRITES_AT_ONCE", 0)
    url = listen(echo, Endpoint(token="token"))
    with closing(site := HTTPConnection(urlsplit(url).netloc, timeout=30)):
        site.held, site.released = threading.Event(), threading.Event()
        yield site


def ask(client, *request, **options):
    client.request(*request, **options)
    return (reply := client.getresponse()).status, reply.read()


def connect(site):
    return socket.create_connection((site.host, site.port), 30)


def test_a_304_keeps_its_connection_unless_asked_not_to(site):
    for headers, will_close in [({}, False), ({}, False), ({"Connection": "close"}, True)]:
        site.request("GET", "/?status=304", headers=headers)
        with closing(site.getresponse()) as reply:
            assert (reply.status, reply.will_close) == (304, will_close)


def test_idle_sockets_make_way_and_a_slow_answer_holds_up_no_other(site):
    site.request("GET", "/held")
    assert site.held.wait(30)
    with ExitStack() as stack:
        idle = [stack.enter_context(connect(site)) for _ in range(40)]
        other = stack.enter_context(closing(HTTPConnection(site.host, site.port, timeout=30)))
        assert (ask(other, "GET", "/")[0], idle[0].recv(1)) == (200, b"")
    site.released.set()
    assert site.getresponse().status == 200


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("worker.server.listener._IDLE_SECONDS", 1)


def test_a_silent_client_is_dropped(impatient, site):
    with connect(site) as silent, connect(site) as in_head, connect(site) as in_body:
        in_head.sendall(b"GET / HTTP/1.1\r\n")
        in_body.sendall(b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n1")
        assert (silent.recv(1), in_head.recv(1), in_body.recv(12)) == (b"", b"", b"HTTP/1.1 408")


@pytest.mark.parametrize("framed", [bytes, lambda body: iter([body])], ids=["whole", "chunked"])
def test_a_body_arrives_whole_unless_it_is_too_long(site, framed):
    assert ask(site, "POST", "/", framed(LONG)) == (200, LONG)
    assert ask(site, "POST", "/", framed(bytes(limits.REQUEST_BYTES)))[0] == 413


def test_a_client_that_waits_to_send_its_body_is_told_to_go_on(site):
    with connect(site) as client, client.makefile("rb") as lines:
        head = b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\nExpect: 100-continue\r\n\r\n"
        client.sendall(head)
        assert lines.readline() + lines.readline() == b"HTTP/1.1 100 Continue\r\n\r\n"
        client.sendall(b"1")
        assert lines.readline() == b"HTTP/1.1 200 OK\r\n"


def test_the_address_reaches_the_application(site):
    assert ask(site, "GET", "//%C3%A9?q=a%26%2B+%C3%A9") == (200, "/é a&+ é".encode())
    assert ask(site, "GET", "/?q=%FF&q=b") == (200, b"/ %FF")
    site.request("HEAD", "/?q=a")
    assert site.getresponse().headers["Content-Length"] == "3"


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_fault_is_a_500(site, method):
    assert (ask(site, method, "/broken")[0], ask(site, method, "/")[0]) == (500, 200)


def test_a_malformed_request_is_not_logged(site, caplog):
    with connect(site) as client:
        client.sendall(b"a reader's words\r\n\r\n")
        assert b" 400 " in client.recv(20)
    assert "words" not in caplog.text


def test_only_a_short_post_of_comments_is_taken_on_the_loop_and_it_is_written_once():
    threads, written = [], Future()

    def write(records):
        threads.append(threading.current_thread().name)
        return written

    def post(kind, text, framed=bytes):
        with closing(HTTPConnection(urlsplit(url).netloc, timeout=30)) as client:
            body = framed(json.dumps({"id": "c", "article_id": "a", "text": text}).encode())
            return ask(client, "POST", f"/api/{kind}", body, {"Authorization": "Bearer token"})[0]

    backend = SimpleNamespace(is_immediate=True, write=write)
    endpoint = Endpoint(token="token")
    url = listen(Application(Archive(), None, backend, InputFormat(), endpoint), endpoint)
    with ThreadPoolExecutor() as pool:
        posts = []
        for arguments in [
            ("comments", "Hi"),
            ("comments", "Hi " * 2000),
            ("comments", "Hi " * 2000, lambda body: iter([body])),
            ("corrections", ""),
        ]:
            posts.append(pool.submit(post, *arguments))
            wait_for(lambda: len(threads) == len(posts), "the post", 30)
        written.set_exception(FatalError("The disk is full."))
    assert [each.result() for each in posts] == [503] * 4
    assert [name == "http" for name in threads] == [True, False, False, False]


def test_only_quick_reads_are_answered_on_the_loop(monkeypatch):
    def urgently(path):
        context = copy_context()
        context.run(is_urgent.set, True)
        return context.run(client.get, path).status_code

    with closing(archive := Archive()):
        archive.apply(output.result for output in Scene().send(article(), comment()))
        client = Client(application(archive))
        assert urgently("/embed/article?id=a") == 200
        monkeypatch.setattr("worker.server.api._QUICK_TERMS", -1)
        for path in ("/api/brief?article_id=a", "/api/topics?article_id=a"):
            with pytest.raises(SlowError):
                urgently(path)
        assert client.get(path).status_code == urgently(path) == 200  # It is now cached.
