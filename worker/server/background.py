"""A process for the server's long jobs. In a thread, they would keep Python's global lock."""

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

_NICENESS = 10  # It gets a tenth of a busy core. With more, posts queue behind a long brief.


class Background:
    """Make it on Linux, before any thread starts. If either process ends, the other does too."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pipe, theirs = Pipe()
        gc.freeze()  # The collector writes to each object, and the pages would not stay shared.
        if not (pid := os.fork()):
            self._pipe.close()
            _work(theirs)
        theirs.close()
        threading.Thread(target=_end_with, args=[pid], daemon=True).start()

    def run(self, job: Callable[[], Any]) -> Any:
        """The job must be one that can be pickled. Jobs take turns."""
        with self._lock:
            self._pipe.send(job)
            outcome = self._pipe.recv()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


def _end_with(pid: int) -> NoReturn:
    os.waitpid(pid, 0)
    log.critical("The server's background process has ended.")
    os._exit(1)


def _work(pipe: Connection) -> NoReturn:
    try:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, signal.SIG_IGN)
        os.nice(_NICENESS)
        while True:
            pipe.send(_outcome(pipe.recv()))
    finally:
        os._exit(0)


def _outcome(job: Callable[[], object]) -> object:
    try:
        return job()
    except Exception as error:
        return error
