"""Putting the server together, over a data folder or over Kafka."""

import logging
import signal
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING
from wsgiref.types import WSGIApplication

from waitress.server import BaseWSGIServer, create_server

from producers import limits
from producers.errors import FatalError
from producers.parsing.mapping import InputFormat
from worker.archive.archive import Archive
from worker.server.access import Access
from worker.server.application import Gateway
from worker.server.embed import Embed
from worker.server.listener import QuietChannel
from worker.server.pages import Feed, Site
from worker.server.writes import WRITES_AT_ONCE, Backend, Writes

if TYPE_CHECKING:
    from worker.engine.model_cache import ModelCache
    from worker.kafka.client.cluster import Cluster
    from worker.kafka.client.topics import TopicNames

log = logging.getLogger(__name__)

_READING_THREADS = 4


@dataclass(frozen=True)
class Endpoint:
    """Where the server listens, and whom it answers."""

    host: str
    port: int
    token: str | None = field(default=None, repr=False)
    private: bool = False
    origins: Sequence[str] = ()
    write_rate: int = limits.REQUESTS_A_SECOND


def serve_folder(
    data: Path,
    models: "ModelCache",
    input_format: InputFormat,
    endpoint: Endpoint,
    wrap: Callable[[WSGIApplication], WSGIApplication] = lambda application: application,
    started: Callable[[str], object] = lambda url: None,
) -> None:
    """Until a signal. `wrap` may put routes in front of ours, and `started` gets the address."""
    from prometheus_client import make_wsgi_app

    from worker.folder.data_folder import DataFolder
    from worker.folder.writer import FolderWriter

    with _until_signal(), closing(DataFolder(data, models)) as folder:
        archive = Archive()
        writer = FolderWriter(folder, archive.apply)
        gateway = _gateway(archive, writer, writer, input_format, endpoint, make_wsgi_app())
        started(_listen(wrap(gateway), endpoint))
        writer.run()


def serve_kafka(
    cluster: "Cluster", names: "TopicNames", input_format: InputFormat, endpoint: Endpoint
) -> None:
    """Until a signal."""
    from worker.kafka.serving.follower import Follower
    from worker.kafka.serving.relay import Relay

    with _until_signal():
        archive = Archive()
        follower = Follower(cluster, names, archive)
        relay = Relay(cluster, names, input_format)
        _listen(_gateway(archive, follower, relay, input_format, endpoint), endpoint)
        follower.run()


def _gateway(
    archive: Archive,
    feed: Feed,
    backend: Backend,
    input_format: InputFormat,
    endpoint: Endpoint,
    metrics: WSGIApplication | None = None,
) -> Gateway:
    return Gateway(
        Access(endpoint.token, endpoint.private),
        Writes(backend, input_format, endpoint.write_rate),
        archive,
        feed,
        Site(archive, feed, editable=bool(endpoint.token)),
        embed=Embed(archive, feed, endpoint.origins, private=endpoint.private),
        metrics=metrics,
    )


def _listen(application: WSGIApplication, endpoint: Endpoint) -> str:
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
        # Each open page keeps a connection.
        connection_limit=900,
        channel_timeout=30,
        asyncore_use_poll=True,
    )
    assert isinstance(server, BaseWSGIServer)  # as it is with one socket
    server.channel_class = QuietChannel
    threading.Thread(target=server.run, name="http", daemon=True).start()
    url = f"http://{f'[{host}]' if is_ipv6 else host}:{listener.getsockname()[1]}/"
    log.info("The page is at %s", url)
    return url


@contextmanager
def _until_signal() -> Iterator[None]:
    """Stopping at any moment is safe, since whatever has been acknowledged is stored."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield
