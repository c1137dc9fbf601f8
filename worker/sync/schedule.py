"""When `sync` polls, and when it takes the steps of a comparison."""

import logging
from time import monotonic, sleep

from producers.connectors.service import ServiceError
from worker.sync.syncer import Syncer

log = logging.getLogger(__name__)


def once(syncer: Syncer) -> None:
    """The poll finds what has come since the comparison began, which may be long ago."""
    for _ in syncer.comparison():
        pass
    syncer.poll()
    syncer.report()


def follow(syncer: Syncer, poll_seconds: float, compare_seconds: float) -> None:
    """Run until the process is stopped. After a failure, a comparison goes on from where it was."""
    steps, next_step, next_poll = syncer.comparison(), monotonic(), monotonic()
    has_worked = False
    while True:
        sleep(max(min(next_step, next_poll) - monotonic(), 0))
        try:
            if is_poll := monotonic() >= next_poll:
                syncer.poll()
                has_worked, next_poll = True, monotonic() + poll_seconds
            elif next(steps, "done") == "done":
                syncer.report()
                steps, next_step = syncer.comparison(), monotonic() + compare_seconds
        except ServiceError as error:
            if not (has_worked or error.is_passing):  # The settings are wrong.
                raise
            log.error("%s", error)
            if is_poll:
                next_poll = monotonic() + poll_seconds
            else:
                steps, next_step = syncer.comparison(), monotonic() + poll_seconds
