"""Listening with waitress. Only this module relies on its private parts."""

import logging
import socket
import threading
from typing import Any
from wsgiref.types import WSGIApplication

from waitress.channel import HTTPChannel
from waitress.server import BaseWSGIServer, create_server
from waitress.task import WSGITask

from producers import limits
from producers.errors import FatalError
from worker.server.access import Endpoint
from worker.server.api import SLOW_AT_ONCE
from worker.server.writes import WRITES_AT_ONCE

log = logging.getLogger(__name__)

_READING_THREADS = 4 + SLOW_AT_ONCE
_CONNECTIONS = 900  # Each open page keeps one, and a process may usually open 1,024 files.
_SPARE_CONNECTIONS = 5  # waitress counts its own sockets too, and stops accepting at its limit.


class _KeepAliveTask(WSGITask):
    def set_close_on_finish(self) -> None:
        """waitress closes after any answer with no length, although a 304 has no body to end."""
        headers = self.request.headers  # type: ignore[attr-defined]
        is_asked = headers.get("CONNECTION", "").lower() == "close"
        if self.has_body or is_asked or self.version != "1.1":
            super().set_close_on_finish()


class QuietChannel(HTTPChannel):
    """Leaves the sending to the thread that answers, until it has finished or must wait.

    waitress's own channel asks to write while that thread holds its buffer. The loop then spins
    and keeps the GIL from the thread, and under load the server answers a tenth as many requests.
    """

    task_class = _KeepAliveTask

    def add_channel(self, map: Any = None) -> None:
        """Near the limit, close the connection that has been idle longest, to keep room."""
        others = self.server.active_channels.values()  # type: ignore[attr-defined]
        if len(others) >= self.adj.connection_limit - _SPARE_CONNECTIONS and (
            idle := [channel for channel in others if not channel.requests]
        ):
            min(idle, key=lambda channel: channel.last_activity).handle_close()
        super().add_channel(map)

    def writable(self) -> bool:
        is_sending_itself = (
            self.requests and self.total_outbufs_len <= self.adj.outbuf_high_watermark
        )
        return self.will_close or (not is_sending_itself and super().writable())


def listen(application: WSGIApplication, endpoint: Endpoint) -> str:
    """Answer on background threads. Returns the address."""
    host, is_ipv6 = endpoint.host, ":" in endpoint.host
    try:
        family = socket.AF_INET6 if is_ipv6 else socket.AF_INET
        listener = socket.create_server((host, endpoint.port), family=family)
    except OSError as error:
        raise FatalError(
            f"Cannot serve on {host}:{endpoint.port}: {error.strerror}. "
            "Choose another --host or --port."
        ) from error
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of any wait at all
    server = create_server(
        application,
        sockets=[listener],
        ident="newsalign",
        threads=_READING_THREADS + (WRITES_AT_ONCE if endpoint.token else 0),
        max_request_body_size=limits.REQUEST_BYTES if endpoint.token else 4096,
        connection_limit=_CONNECTIONS,
        channel_timeout=30,
        asyncore_use_poll=True,
    )
    assert isinstance(server, BaseWSGIServer)  # as it is with one socket
    server.channel_class = QuietChannel
    threading.Thread(target=server.run, name="http", daemon=True).start()
    url = f"http://{f'[{host}]' if is_ipv6 else host}:{listener.getsockname()[1]}/"
    log.info("The page is at %s", url)
    return url
