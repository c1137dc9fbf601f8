"""From a Python caller's settings to ours, and from our errors to Python's."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from models.arguments import check_threshold, wrong_type
from models.interface import Options, SetupError, UserThresholds
from producers.errors import FatalError

FilePath: TypeAlias = str | PathLike[str]

_FLAG = re.compile(r"(?<!\S)--([a-z][a-z-]+)")


def as_path(name: str, value: object) -> Path:
    if not isinstance(value, str | PathLike):
        raise wrong_type(name, "a path", value)
    return Path(value).expanduser()


def as_options(weights: FilePath | None, encoder: FilePath) -> Options:
    path = None if weights is None else as_path("weights", weights)
    if path and not path.is_file():
        raise FileNotFoundError(f"`weights`: there is no file {path}")
    # A name is not read as a path, which would change its slash on Windows.
    return Options(path, encoder if isinstance(encoder, str) else str(as_path("encoder", encoder)))


def as_thresholds(
    min_confidence: float | None, min_passage_confidence: float | None
) -> UserThresholds:
    thresholds = UserThresholds(min_confidence, min_passage_confidence)
    for name, value in thresholds._asdict().items():
        check_threshold(name, value)
    return thresholds


def check_flags(**flags: object) -> None:
    for name, value in flags.items():
        if value not in (True, False):
            raise wrong_type(name, "True or False", value)


@contextmanager
def blaming(argument: str) -> Iterator[None]:
    """A command's error becomes a ValueError, with its flags spelt as arguments."""
    try:
        yield
    except (FatalError, SetupError) as error:
        message = _FLAG.sub(lambda flag: flag[1].replace("-", "_"), str(error))
        raise ValueError(f"`{argument}`: {message}") from None
