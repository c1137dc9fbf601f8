"""Listening with aiohttp. Its event loop answers quick requests itself, and threads do the rest.

Handing a request to a thread and back takes longer than most answers do.
"""

import asyncio
import logging
import socket
import sys
import threading
from contextlib import suppress
from io import BytesIO
from queue import SimpleQueue
from tempfile import SpooledTemporaryFile
from typing import IO
from urllib.parse import unquote

from aiohttp import HttpVersion11, web
from aiohttp.http import HttpProcessingError

from producers import limits
from producers.errors import FatalError
from worker.archive.urgency import SlowError, is_urgent
from worker.server.access import Endpoint
from worker.server.api import SLOW_AT_ONCE
from worker.server.request import Request
from worker.server.responses import Handler
from worker.server.writes import WRITES_AT_ONCE

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop

log = logging.getLogger(__name__)
# A request that is malformed or broken off is the client's fault, and the error might quote it.
_CLIENT_ERRORS = HttpProcessingError, web.RequestPayloadError, ConnectionError
log.addFilter(lambda record: not isinstance((record.exc_info or [0, 0])[1], _CLIENT_ERRORS))

_READING_THREADS = 4 + SLOW_AT_ONCE
_CONNECTIONS = 900  # Each open page keeps one, and a process may usually open 1,024 files.
_IDLE_SECONDS = 30
_LINE_BYTES = 2**14  # An address may hold several long ids, and a header all of a site's cookies.
_BYTES_IN_MEMORY = 2**19  # A longer body waits in a file, since hundreds may come at once.


def listen(application: Handler, endpoint: Endpoint) -> str:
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
    if sys.platform == "linux":  # It drops a client that has stopped reading its answer.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _IDLE_SECONDS * 1000)

    async def begin() -> None:
        server = _Server(application, bool(endpoint.token))
        await loop.create_server(server, sock=listener, backlog=1024)

    loop = new_event_loop()
    loop.run_until_complete(begin())
    threading.Thread(target=loop.run_forever, name="http", daemon=True).start()
    url = f"http://{f'[{host}]' if is_ipv6 else host}:{listener.getsockname()[1]}/"
    log.info("The page is at %s", url)
    return url


class _Server(web.Server):
    def __init__(self, application: Handler, takes_writes: bool) -> None:
        super().__init__(
            self._answer,
            logger=log,
            access_log=None,
            auto_decompress=False,
            keepalive_timeout=_IDLE_SECONDS,
            max_line_size=_LINE_BYTES,
            max_field_size=_LINE_BYTES,
            max_headers=64,
        )
        self._application = application
        self._body_limit = limits.REQUEST_BYTES if takes_writes else 4096
        # The connection that has been idle longest comes first.
        self._open: dict[web.RequestHandler, asyncio.Transport] = {}
        self._busy: set[web.RequestHandler] = set()  # These wait for a thread or the writer.
        self._jobs = SimpleQueue[tuple[Request, asyncio.Future[web.Response]]]()
        # An executor's threads would keep the process from ending while a write waits.
        for _ in range(_READING_THREADS + WRITES_AT_ONCE * takes_writes):
            threading.Thread(target=self._work, daemon=True).start()

    def connection_made(self, handler: web.RequestHandler, transport: asyncio.Transport) -> None:
        """Over the limit, close the connection that has been idle longest."""
        super().connection_made(handler, transport)
        self._open[handler] = transport
        if len(self._open) > _CONNECTIONS:
            self._open.pop(next(each for each in self._open if each not in self._busy)).abort()

    def connection_lost(
        self, handler: web.RequestHandler, exc: BaseException | None = None
    ) -> None:
        super().connection_lost(handler, exc)
        self._open.pop(handler, None)

    def _note_activity(self, request: web.BaseRequest) -> None:
        if transport := self._open.pop(request.protocol, None):
            self._open[request.protocol] = transport

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        self._note_activity(request)
        is_urgent.set(True)  # for this request's task alone
        has_come = request.content.is_eof()
        with BytesIO() if has_come else SpooledTemporaryFile(_BYTES_IN_MEMORY) as body:
            if request.body_exists:
                await self._receive(request, body)
            whole = _whole(request, body)
            try:
                response = self._application(whole)
            except SlowError as slow:
                self._busy.add(request.protocol)
                try:
                    response = await self._answer_later(whole, slow)
                finally:
                    self._busy.remove(request.protocol)
                    self._note_activity(request)
        response.headers["Server"] = "newsalign"
        return response

    async def _answer_later(self, request: Request, slow: SlowError) -> web.Response:
        if slow.awaited:
            with suppress(Exception):  # The application meets it again.
                await asyncio.wrap_future(slow.awaited)
            return self._application(request)
        reply: asyncio.Future[web.Response] = asyncio.get_running_loop().create_future()
        self._jobs.put((request, reply))
        return await reply

    async def _receive(self, request: web.BaseRequest, body: IO[bytes]) -> None:
        def check(length: int) -> None:
            if length >= self._body_limit:
                detail = f"The body must have under {self._body_limit:,} bytes.\n"
                refusal = web.HTTPRequestEntityTooLarge(self._body_limit, length, text=detail)
                refusal.force_close()
                raise refusal

        check(request.content_length or 0)
        expected = request.headers.get("Expect", "").lower()
        if expected == "100-continue" and request.version == HttpVersion11:
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            request.writer.output_size = 0  # or aiohttp would take the answer to have begun
        body.write(request.content.read_nowait())  # A short one has come with its headers.
        check(body.tell())
        while not request.content.at_eof():
            try:
                async with asyncio.timeout(_IDLE_SECONDS):
                    body.write(await request.content.readany())
            except TimeoutError:
                raise web.HTTPRequestTimeout from None
            check(body.tell())
            self._note_activity(request)

    def _work(self) -> None:
        while True:
            request, reply = self._jobs.get()
            settle = reply.get_loop().call_soon_threadsafe
            try:
                settle(reply.set_result, self._application(request))
            except Exception as error:
                settle(reply.set_exception, error)


def _whole(request: web.BaseRequest, body: IO[bytes]) -> Request:
    """The file's position is taken for the body's length."""
    url, length = request.rel_url, body.tell()
    body.seek(0)
    path = "/" + unquote(url.raw_path).lstrip("/")  # A proxy may add a slash of its own.
    query = url.raw_query_string.encode(errors="surrogateescape").decode(errors="replace")
    return Request(request.method, path, query, request.headers, body, length)
