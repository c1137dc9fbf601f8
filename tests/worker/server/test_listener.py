"""The connection class, on a real waitress server."""

import socket
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

from waitress.server import create_server

from worker.server.listener import QuietChannel

PART = b"x" * 2**23  # more than a socket takes at once


@contextmanager
def connected(application, channel_class=QuietChannel, **settings):
    server = create_server(application, host="127.0.0.1", port=0, **settings)
    server.channel_class = channel_class
    (thread := threading.Thread(target=server.run, daemon=True)).start()
    client = HTTPConnection("127.0.0.1", server.effective_port, timeout=30)
    try:
        yield client
    finally:
        client.close()
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: server.asyncore.close_all(server._map))
        thread.join()


def fetch(application, channel_class, **settings):
    with connected(application, channel_class, **settings) as client:
        client.request("GET", "/")
        return client.getresponse().read()


def not_modified(environ, start_response):
    start_response("304 Not Modified", [])
    return []


def test_a_304_keeps_its_connection_unless_asked_not_to():
    with connected(not_modified) as client:
        for headers, will_close in [({}, False), ({}, False), ({"Connection": "close"}, True)]:
            client.request("GET", "/", headers=headers)
            with closing(client.getresponse()) as reply:
                assert (reply.status, reply.will_close) == (304, will_close)


def test_idle_sockets_make_way():
    with connected(not_modified, connection_limit=20) as client, ExitStack() as stack:
        address = client.host, client.port
        idle = [stack.enter_context(socket.create_connection(address, 30)) for _ in range(40)]
        client.request("GET", "/")
        assert (client.getresponse().status, idle[0].recv(1)) == (304, b"")


def test_the_loop_leaves_a_connection_alone_while_its_thread_answers():
    answering = []

    class Watched(QuietChannel):
        def handle_write(self):
            answering.append(bool(self.requests))
            super().handle_write()

    def application(environ, start_response):
        start_response("200 OK", [("Content-Length", str(len(PART) + 1))])
        yield PART
        time.sleep(0.2)  # the loop has been woken, and bytes are waiting
        yield b"."

    assert fetch(application, Watched) == PART + b"."
    assert not any(answering)


def test_an_answer_longer_than_the_buffer_arrives_whole():
    def application(environ, start_response):
        start_response("200 OK", [])
        return [PART] * 3

    assert fetch(application, QuietChannel, outbuf_high_watermark=1000) == PART * 3
