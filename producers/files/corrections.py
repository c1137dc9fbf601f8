"""A file of corrections, such as `export` writes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import orjson
from rich.progress import Progress

from producers.errors import FatalError, RejectedError
from producers.events import Origin, Record
from producers.files import json_files
from producers.files.source import Row, Source, damage_explained, open_source
from producers.files.tables import Columns, read_table
from producers.outcomes import DeadLetter, Parsed
from producers.parsing.corrections import read_correction

_IDS = ("comment_id", "article_id")
_GIVEN = ("scope", "kinds", "point", "resolved", "label")
_COLUMNS = Columns([*_IDS, *_GIVEN, "sentence", "topic", "by"], [["article_id"], _GIVEN], _IDS)


@contextmanager
def open_corrections(path: Path | None, progress: Progress) -> Iterator[Iterator[Parsed]]:
    """Open the file at once, so that one of the wrong kind is refused before any work is done."""
    if path is None:
        yield iter(())
        return
    with open_source(path, progress) as source:
        with damage_explained(source.name):
            rows = _rows(source)
        yield _events(source.name, rows)


def _rows(source: Source) -> Iterator[Row]:
    match source.format:
        case "lines":
            return json_files.read_json_lines(source.text())
        case "values":
            return json_files.read_values(source.chunks())
        case "table":
            return read_table(source.name, source.text(), _COLUMNS)
    raise FatalError(f"{source.name} is not JSON or CSV. Give the corrections as one of those.")


def _events(name: str, rows: Iterator[Row]) -> Iterator[Parsed]:
    with damage_explained(name):
        for number, data in rows:
            origin = Origin(name, None, number)
            if isinstance(data, RejectedError):
                yield DeadLetter(origin, data.reason, data.detail)
            else:
                yield read_correction(data if isinstance(data, str) else _as_json(data), origin)[0]


def _as_json(row: Record) -> bytes:
    """A blank cell leaves its aspect alone, so a comment of no kind needs the word `none`."""
    record = {column: cell for column, cell in row.items() if cell}
    for column in record.keys() & {"sentence", "topic", "resolved"}:
        with suppress(orjson.JSONDecodeError):  # The parser names the cell that is wrong.
            record[column] = orjson.loads(record[column].lower())
    if "kinds" in record:
        record["kinds"] = [k for k in record["kinds"].replace(",", " ").split() if k != "none"]
    return orjson.dumps(record)
