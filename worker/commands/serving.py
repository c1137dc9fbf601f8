"""Putting the server together, over a data folder or over Kafka."""

import ctypes
import gc
import platform
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from importlib import import_module
from operator import call
from pathlib import Path
from typing import TYPE_CHECKING

from werkzeug.test import Client

from models.discussion.kinds import load_kinds
from models.text.words.language import language
from producers.parsing.mapping import InputFormat
from worker.archive.archive import Archive, ArchiveReader
from worker.folder.backend import FolderBackend, Status
from worker.folder.errors import explained
from worker.folder.link import Link, linked
from worker.server.access import Endpoint
from worker.server.background import Background
from worker.server.request import Request

if TYPE_CHECKING:
    from worker.engine.model_cache import ModelCache
    from worker.kafka.client.cluster import Cluster
    from worker.kafka.client.topics import TopicNames
    from worker.server.responses import Handler

_M_ARENA_MAX = -8  # in malloc.h
_MAY_FORK = sys.platform == "linux"  # macOS's own libraries may crash in a forked process.


def serve_folder(
    data: Path,
    load_models: Callable[[], "ModelCache"],
    input_format: InputFormat,
    endpoint: Endpoint,
    wrap: Callable[["Handler"], "Handler"] = lambda application: application,
    started: Callable[[str], object] = lambda url: None,
) -> None:
    """Serve until a signal comes. `wrap` may add routes, and `started` gets the address.

    This process writes, and another answers HTTP, so that neither waits for Python's global lock.
    """
    _save_memory()
    status = Status.shared()
    prepare = partial(_prepare_http, status, input_format, endpoint, wrap)
    with _until_signal(), ExitStack() as http:
        link = http.enter_context(linked(partial(prepare, _MAY_FORK), forked=_MAY_FORK))
        from models.methods import warm_up
        from worker.folder.data_folder import DataFolder
        from worker.folder.writer import FolderWriter

        # Checking a large folder takes a minute. Each row of state is still checked when read.
        # HTTP ends first, so that no reader keeps SQLite from tidying its files as it closes.
        with closing(DataFolder(data, load_models(), verified=False)) as folder, http:
            if folder.is_exclusive:
                http.close()
                link = http.enter_context(linked(partial(prepare, False), forked=False))
            database, writer = folder.database, FolderWriter(folder, status)
            link.functions = {
                "submit": writer.submit,
                "note_fellows": database.archive.note_fellows,
                "metrics": _metrics,
            }
            listening = link.call("listen", folder.file)
            warm_up(folder.models.method)  # while the other process is still importing
            started(listening.result())
            http.callback(setattr, database, "await_readers", database.await_readers)
            database.await_readers = lambda patience: link.call("await_readers", patience).result()
            gc.freeze()  # or each full collection would go over all of numba's objects
            writer.run()


def _save_memory() -> None:
    """Load what both processes need, since they share whatever is there before the fork."""
    import_module("scipy.linalg")  # numba imports it, and so does the brief's clustering.
    language("en")
    load_kinds()
    # glibc would keep what each thread has freed for that thread alone, some 50 MB in all.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _prepare_http(
    status: Status,
    input_format: InputFormat,
    endpoint: Endpoint,
    wrap: Callable[["Handler"], "Handler"],
    may_fork: bool,
    link: Link,
) -> None:
    from aiohttp.web import Response

    from worker.server.application import Application
    from worker.server.listener import listen

    run = Background().run if may_fork else call

    def metrics(request: Request) -> Response:
        wishes = {name: request.headers.get(name, "") for name in ("Accept", "Accept-Encoding")}
        body, headers = link.call("metrics", request.query, wishes).result()
        return Response(body=body, headers=headers)

    def listen_over(file: Path) -> str:
        with explained(file):
            archive = ArchiveReader(file)
        archive.note_fellows = partial(link.call, "note_fellows")
        link.functions["await_readers"] = archive.await_readers
        backend = FolderBackend(file, partial(link.call, "submit"))
        application = Application(archive, status, backend, input_format, endpoint, metrics, run)
        return listen(wrap(application), endpoint)

    link.functions["listen"] = listen_over


def _metrics(query: str, headers: dict[str, str]) -> tuple[bytes, list[tuple[str, str]]]:
    from prometheus_client import make_wsgi_app

    reply = Client(make_wsgi_app()).get("/metrics", query_string=query, headers=headers)
    return reply.get_data(), [*reply.headers]


def serve_kafka(
    cluster: "Cluster", names: "TopicNames", input_format: InputFormat, endpoint: Endpoint
) -> None:
    """Serve until a signal comes."""
    from worker.kafka.serving.follower import Follower
    from worker.kafka.serving.relay import Relay
    from worker.server.application import Application
    from worker.server.listener import listen

    with _until_signal():
        run, archive = Background().run if _MAY_FORK else call, Archive()
        follower = Follower(cluster, names, archive)
        relay = Relay(cluster, names, input_format)
        listen(Application(archive, follower, relay, input_format, endpoint, run=run), endpoint)
        follower.run()


@contextmanager
def _until_signal() -> Iterator[None]:
    """Stopping at any moment is safe, since whatever has been acknowledged is stored."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield
