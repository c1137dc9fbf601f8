"""Putting the server together, over a data folder or over Kafka."""

import signal
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from wsgiref.types import WSGIApplication

from werkzeug.wrappers import Request, Response

from producers.parsing.mapping import InputFormat
from worker.archive.archive import Archive
from worker.server.access import Endpoint
from worker.server.application import Application
from worker.server.listener import listen

if TYPE_CHECKING:
    from worker.engine.model_cache import ModelCache
    from worker.kafka.client.cluster import Cluster
    from worker.kafka.client.topics import TopicNames


def serve_folder(
    data: Path,
    models: "ModelCache",
    input_format: InputFormat,
    endpoint: Endpoint,
    wrap: Callable[[WSGIApplication], WSGIApplication] = lambda application: application,
    started: Callable[[str], object] = lambda url: None,
) -> None:
    """Serve until a signal comes. `wrap` may add routes, and `started` gets the address."""
    from prometheus_client import make_wsgi_app

    from worker.folder.data_folder import DataFolder
    from worker.folder.writer import FolderWriter

    def metrics(request: Request) -> Response:
        return Response.from_app(make_wsgi_app(), request.environ, buffered=True)

    # Checking a large folder takes a minute. Each row of state is still checked when it is read.
    with _until_signal(), closing(DataFolder(data, models, verified=False)) as folder:
        archive, writer = folder.database.archive, FolderWriter(folder)
        application = Application(archive, writer, writer, input_format, endpoint, metrics)
        started(listen(wrap(application), endpoint))
        writer.run()


def serve_kafka(
    cluster: "Cluster", names: "TopicNames", input_format: InputFormat, endpoint: Endpoint
) -> None:
    """Serve until a signal comes."""
    from worker.kafka.serving.follower import Follower
    from worker.kafka.serving.relay import Relay

    with _until_signal():
        archive = Archive()
        follower = Follower(cluster, names, archive)
        relay = Relay(cluster, names, input_format)
        listen(Application(archive, follower, relay, input_format, endpoint), endpoint)
        follower.run()


@contextmanager
def _until_signal() -> Iterator[None]:
    """Stopping at any moment is safe, since whatever has been acknowledged is stored."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield
