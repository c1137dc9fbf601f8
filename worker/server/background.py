"""A process for the server's long sums. In a thread, they would keep Python's global lock."""

import gc
import logging
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, NoReturn

log = logging.getLogger(__name__)


class Background:
    """Make it on Linux, before any thread starts. It gives way to other work, and ends with us."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pipe, theirs = Pipe()
        gc.freeze()  # The collector writes to each object, and the pages would not stay shared.
        if not os.fork():
            self._pipe.close()
            _work(theirs)
        theirs.close()

    def run(self, job: Callable[[], Any]) -> Any:
        """The job must be one that can be pickled. Jobs take turns."""
        with self._lock:
            try:
                self._pipe.send(job)
                outcome = self._pipe.recv()
            except (EOFError, OSError):
                log.critical("The server's background process has ended.")
                os._exit(1)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


def _work(pipe: Connection) -> NoReturn:
    try:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, signal.SIG_IGN)
        os.nice(10)
        while True:
            pipe.send(_outcome(pipe.recv()))
    finally:
        os._exit(0)


def _outcome(job: Callable[[], object]) -> object:
    try:
        return job()
    except Exception as error:
        return error
