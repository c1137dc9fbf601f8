"""Calls between two of the server's processes, over sockets that nothing else can reach."""

import gc
import multiprocessing
import os
import pickle
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from multiprocessing.process import BaseProcess
from queue import SimpleQueue
from typing import Any

from producers.errors import FatalError

# A call has a function's name and its arguments. Its outcome has no name, and a result or an error.
_Message = tuple[int, str | None, Any]


class Link:
    """One end. The other end's calls are run in turn, so a slow function should return a future."""

    def __init__(self, end: socket.socket) -> None:
        self.functions: dict[str, Callable[..., object]] = {}  # which the other end may call
        self._end = end
        self._outbox = SimpleQueue[_Message | None]()
        self._numbers = count()
        self._pending: dict[int, Future[Any]] = {}
        self._is_closed = False

    def call(self, name: str, *arguments: object) -> Future[Any]:
        """Any thread may call it, and it never waits."""
        (future := Future[Any]()).set_running_or_notify_cancel()  # Nobody can cancel it now.
        self._pending[number := next(self._numbers)] = future
        self._outbox.put((number, name, arguments))
        if self._is_closed:
            self._give_up()
        return future

    def run(self) -> None:
        """Pass calls and their outcomes both ways, until either end is closed."""
        threading.Thread(target=self._send, daemon=True).start()
        ended = suppress(EOFError, OSError, pickle.UnpicklingError)
        try:
            with ended, self._end.makefile("rb") as file:
                while True:
                    for message in pickle.load(file):
                        self._receive(*message)
        finally:
            self.close()

    def close(self) -> None:
        self._is_closed = True
        self._outbox.put(None)
        with suppress(OSError):
            self._end.shutdown(socket.SHUT_RDWR)
        self._give_up()

    def _give_up(self) -> None:
        with suppress(KeyError):
            while True:
                error = FatalError("One of the server's processes has ended.")
                self._pending.popitem()[1].set_exception(error)

    def _send(self) -> None:
        try:
            with suppress(OSError):
                while not self._is_closed:
                    waiting = [self._outbox.get() for _ in range(self._outbox.qsize() or 1)]
                    self._end.sendall(pickle.dumps([*filter(None, waiting)]))
        finally:
            self.close()

    def _receive(self, number: int, name: str | None, content: Any) -> None:
        if name:
            try:
                self._reply(number, self.functions[name](*content))
            except Exception as error:
                self._reply(number, error)
        elif future := self._pending.pop(number, None):
            (future.set_exception if isinstance(content, Exception) else future.set_result)(content)

    def _reply(self, number: int, outcome: object) -> None:
        if isinstance(outcome, Future):
            outcome.add_done_callback(lambda f: self._reply(number, f.exception() or f.result()))
        else:
            self._outbox.put((number, None, outcome))


@contextmanager
def linked(prepare: Callable[[Link], None], *, forked: bool) -> Iterator[Link]:
    """Give a new process, or else a thread, the other end of a link. It ends with the block."""
    ours, theirs = socket.socketpair()
    other: BaseProcess | threading.Thread
    if forked:
        gc.freeze()  # The collector writes to each object, and the pages would not stay shared.
        apart = partial(_run_apart, prepare, theirs, ours)
        (other := multiprocessing.get_context("fork").Process(target=apart)).start()
        theirs.close()
    else:
        (other := threading.Thread(target=_run, args=(prepare, theirs), daemon=True)).start()
    with ours:
        threading.Thread(target=(link := Link(ours)).run, daemon=True).start()
        try:
            yield link
        finally:
            link.close()
            other.join()


def _run_apart(prepare: Callable[[Link], None], end: socket.socket, parents: socket.socket) -> None:
    """A signal may reach both processes, and the parent would take this one's end for a fault."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)
    parents.close()
    _run(prepare, end)
    os._exit(0)  # It frees the port at once, whatever its threads are doing.


def _run(prepare: Callable[[Link], None], end: socket.socket) -> None:
    with end:
        prepare(link := Link(end))
        link.run()
