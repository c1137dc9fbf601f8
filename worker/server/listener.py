"""Listening with aiohttp. Its event loop answers quick requests itself, and threads do the rest.

Handing a request to a thread and back takes longer than most answers do.
"""

import asyncio
import logging
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from queue import SimpleQueue
from tempfile import SpooledTemporaryFile
from typing import IO
from urllib.parse import unquote
from wsgiref.types import WSGIApplication, WSGIEnvironment

from aiohttp import HttpVersion11, web
from aiohttp.http import HttpProcessingError

from producers import limits
from producers.errors import FatalError
from worker.archive.urgency import SlowError, is_urgent
from worker.server.access import Endpoint
from worker.server.api import SLOW_AT_ONCE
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

_Headers = list[tuple[str, str]]
_Reply = tuple[int, _Headers, bytes]  # a status, headers and a body
_Write = Callable[[bytes], None]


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
    def __init__(self, application: WSGIApplication, takes_writes: bool) -> None:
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
        self._jobs = SimpleQueue[tuple[WSGIEnvironment, asyncio.Future[_Reply]]]()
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
        status, headers, body = await self._reply(request)
        response = web.Response(status=status, headers=headers, body=body)
        response.headers["Server"] = "newsalign"
        return response

    async def _reply(self, request: web.BaseRequest) -> _Reply:
        is_urgent.set(True)  # for this request's task alone
        with SpooledTemporaryFile(_BYTES_IN_MEMORY) if request.body_exists else BytesIO() as body:
            if request.body_exists:
                await self._receive(request, body)
            environ = _environ(request, body)
            try:
                return _call(self._application, environ)
            except SlowError as slow:
                awaited = slow.awaited
            self._busy.add(request.protocol)
            try:
                if awaited:
                    with suppress(Exception):  # The application meets it again.
                        await asyncio.wrap_future(awaited)
                    return _call(self._application, environ)
                reply: asyncio.Future[_Reply] = asyncio.get_running_loop().create_future()
                self._jobs.put((environ, reply))
                return await reply
            finally:
                self._busy.remove(request.protocol)
                self._note_activity(request)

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
            environ, reply = self._jobs.get()
            settle = reply.get_loop().call_soon_threadsafe
            try:
                settle(reply.set_result, _call(self._application, environ))
            except Exception as error:
                settle(reply.set_exception, error)


def _environ(request: web.BaseRequest, body: IO[bytes]) -> WSGIEnvironment:
    """The file's position is taken for the body's length."""
    # A proxy that adds a slash of its own is forgiven.
    path = "/" + unquote(request.rel_url.raw_path, "latin-1").lstrip("/")
    query = request.rel_url.raw_query_string.encode(errors="surrogateescape").decode("latin-1")
    environ: WSGIEnvironment = {
        "REQUEST_METHOD": request.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": path,
        "QUERY_STRING": query,
        "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        "CONTENT_LENGTH": str(body.tell()),
        "wsgi.url_scheme": "http",
        "wsgi.input": body,
        "wsgi.input_terminated": True,
    }
    body.seek(0)
    for name, value in request.raw_headers:
        if b"_" in name:  # It would pass for a header that a proxy has checked.
            continue
        key, text = f"HTTP_{name.decode().upper().replace('-', '_')}", value.decode("latin-1")
        environ[key] = f"{environ[key]}, {text}" if key in environ else text
    return environ


def _call(application: WSGIApplication, environ: WSGIEnvironment) -> _Reply:
    heads, body = [], bytearray()

    def start(status: str, headers: _Headers, *_: object) -> _Write:
        heads.append((int(status[:3]), headers))
        return body.extend

    parts = application(environ, start)
    try:
        for part in parts:
            body += part
    finally:
        if hasattr(parts, "close"):
            parts.close()
    return *heads[-1], bytes(body)
