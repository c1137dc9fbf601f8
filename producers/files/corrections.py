"""A file of corrections, such as `export` writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.progress import Progress

from producers.errors import FatalError, RejectedError
from producers.events import Origin
from producers.files import json_files
from producers.files.source import Source, damage_explained, open_source
from producers.outcomes import DeadLetter, Parsed
from producers.parsing.corrections import read_correction


@contextmanager
def open_corrections(path: Path | None, progress: Progress) -> Iterator[Iterator[Parsed]]:
    """Open the file at once, so that one of the wrong kind is refused before any work is done."""
    if path is None:
        yield iter(())
        return
    with open_source(path, progress) as source:
        if source.format not in ("lines", "values"):
            raise FatalError(f"{source.name} is not JSON. Give the corrections as JSON Lines.")
        yield _events(source)


def _events(source: Source) -> Iterator[Parsed]:
    if source.format == "lines":
        rows = json_files.read_json_lines(source.text())
    else:
        rows = json_files.read_values(source.chunks())
    with damage_explained(source.name):
        for number, data in rows:
            origin = Origin(source.name, None, number)
            if isinstance(data, RejectedError):
                yield DeadLetter(origin, data.reason, data.detail)
            else:
                assert isinstance(data, str)
                yield read_correction(data, origin)[0]
