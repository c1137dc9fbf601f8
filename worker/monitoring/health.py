"""/metrics, /healthz and /readyz, and the watchdog."""

import faulthandler
import logging
import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from producers.errors import FatalError
from worker.monitoring import metrics

log = logging.getLogger(__name__)

STALL_SECONDS = 60.0
FATAL_STALL_SECONDS = 300
JOINING = "joining, restoring or waiting for Kafka"


class Health:
    """The loop writes this state, and the HTTP server's threads read it."""

    def __init__(self) -> None:
        self.trouble: str | None = JOINING  # why the worker is not ready
        self.turned()
        self._starting = True  # starting may take a minute, so only the watchdog limits it

    def turned(self) -> None:
        self._starting = False
        self._last_turn = time.monotonic()
        metrics.ready.set(self.ready)
        metrics.last_turn.set_to_current_time()

    @property
    def ready(self) -> bool:
        return self.trouble is None

    @property
    def idle_seconds(self) -> float:
        return time.monotonic() - self._last_turn

    @property
    def alive(self) -> bool:
        return self._starting or self.idle_seconds < STALL_SECONDS


@contextmanager
def watchdog(health: Health, seconds: float = FATAL_STALL_SECONDS) -> Iterator[None]:
    """End the process if its loop stalls, so that a supervisor can start another."""
    done, interval = threading.Event(), seconds / 10

    def watch() -> None:
        # It counts intervals and not elapsed time, so a process that was suspended can recover.
        stalled = 0
        while stalled < 10:
            if done.wait(interval):
                return
            stalled = stalled + 1 if health.idle_seconds >= interval else 0
        log.critical("The loop has not come round for %d s. Exiting; its stack follows.", seconds)
        faulthandler.dump_traceback()
        os._exit(1)

    threading.Thread(target=watch, name="watchdog", daemon=True).start()
    try:
        yield
    finally:
        done.set()


class _QuietHandler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, format: str, *args: object) -> None:
        """A line for every scrape would bury the worker's own log."""


def serve_health(health: Health, host: str, port: int) -> WSGIServer:
    """Answer on a background thread until the server is shut down."""
    exposition = make_wsgi_app()

    def app(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        match environ["PATH_INFO"]:
            case "/metrics":
                body: Iterable[bytes] = exposition(environ, start_response)
                return body
            case "/healthz" | "/readyz" if not health.alive:
                status, text = "503 Service Unavailable", "the loop has stalled"
            case "/readyz" if trouble := health.trouble:
                status, text = "503 Service Unavailable", trouble
            case "/healthz" | "/readyz":
                status, text = "200 OK", "ok"
            case _:
                status, text = "404 Not Found", "try /metrics, /healthz or /readyz"
        start_response(status, [("Content-Type", "text/plain")])
        return [f"{text}\n".encode()]

    try:
        server = make_server(host, port, app, ThreadingWSGIServer, _QuietHandler)
    except OSError as error:
        raise FatalError(
            f"Cannot serve metrics on {host}:{port}: {error.strerror}. "
            "Choose another --metrics-port."
        ) from error
    threading.Thread(target=server.serve_forever, name="metrics", daemon=True).start()
    return server
