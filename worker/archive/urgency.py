"""A request on the server's event loop is urgent: if it waited, it would hold up every other."""

from concurrent.futures import Future
from contextvars import ContextVar
from typing import Any, TypeVar

_Result = TypeVar("_Result")

is_urgent = ContextVar("is_urgent", default=False)


class SlowError(Exception):
    """An urgent request would take long. It may begin again on a thread, or after `awaited`."""

    def __init__(self, awaited: Future[Any] | None = None) -> None:
        self.awaited = awaited


def refuse_if_urgent() -> None:
    if is_urgent.get():
        raise SlowError


def result_of(future: Future[_Result]) -> _Result:
    if is_urgent.get() and not future.done():
        raise SlowError(future)
    return future.result()
