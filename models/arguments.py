"""Checks of what a Python caller passes. Each error names the argument."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from models.methods import METHODS


def wrong_type(name: str, wanted: str, value: object) -> TypeError:
    return TypeError(f"`{name}` must be {wanted}, not {type(value).__name__}")


def as_list(name: str, value: object, kind: type | tuple[type, ...], wanted: str) -> list[Any]:
    """Return the items as a list. A string or a table is refused, though it can be iterated."""
    if hasattr(value, "columns"):
        raise TypeError(f"`{name}` must be a list, not a table: pass its rows or one column")
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise wrong_type(name, "a list", value)
    items = list(value)
    for position, item in enumerate(items):
        if not isinstance(item, kind):
            raise wrong_type(f"{name}[{position}]", wanted, item)
    return items


def check_threshold(name: str, value: object) -> None:
    if value is None:
        return
    if isinstance(value, bool) or not isinstance(value, Real):
        raise wrong_type(name, "a number from 0 to 1", value)
    if not 0 <= float(value) <= 1:
        raise ValueError(f"`{name}` must be a number from 0 to 1, not {value}")


def check_method(method: object) -> None:
    if not (isinstance(method, str) and method in METHODS):
        raise ValueError(f"`method` must be one of {', '.join(METHODS)}, not {method!r}")


def check_language(language: object) -> None:
    if not isinstance(language, str | None):
        raise wrong_type("language", "a tag such as en or pt-BR", language)
