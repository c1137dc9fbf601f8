"""CSV and TSV, as databases and spreadsheets save them."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TextIO

from producers import limits
from producers.errors import FatalError, RejectedError
from producers.files.source import Row, lines

_SEPARATORS = ",;\t|"
HEADER_WITHIN = 30  # lines
_UNDECODED = re.compile("[\udc80-\udcff]")
_WHOLE_FLOAT = re.compile(r"([0-9]+)\.0")
_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]{2}|[0-9]E\+[0-9]{2}")


class Columns(NamedTuple):
    """What to look for in a header."""

    known: Collection[str]
    required: Collection[Sequence[str]]  # the header must have one name of each group
    ids: Collection[str]
    texts: Collection[str] = ()  # in these, "NULL" may be what a reader wrote


class Header(NamedTuple):
    separator: str
    width: int
    places: dict[str, int]  # of the known columns


def read_table(name: str, text: TextIO, columns: Columns) -> Iterator[Row]:
    """Each row's known columns, under the names that `columns` has for them."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_BYTES))
    numbered = lines(text, limits.RECORD_BYTES)
    candidates = (
        (separator, next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)))
        for _, line in islice(numbered, HEADER_WITHIN)
        for separator in _SEPARATORS
    )
    header = find_header(name, candidates, columns)  # eager, so that a bad header fails early
    return read_rows(_split(numbered, header), header, columns, text.encoding)


def read_rows(
    rows: Iterable[tuple[int, list[str] | RejectedError]],
    header: Header,
    columns: Columns,
    encoding: str,
) -> Iterator[Row]:
    for number, cells in rows:
        if isinstance(cells, RejectedError):
            yield number, cells
        elif any(map(str.strip, cells)) and not _is_header(header, cells):
            try:
                yield number, _record(cells, header, columns, encoding)
            except RejectedError as error:
                yield number, error


def _plain(name: str) -> str:
    """`Article ID`, `articleId` and `article_id` are one name."""
    return re.sub(r"[\W_]", "", name).casefold()


def find_header(name: str, candidates: Iterable[tuple[str, list[str]]], columns: Columns) -> Header:
    """Find the first row that has the required columns. Each row comes with its delimiter."""
    known = {_plain(column): column for column in columns.known}
    nearest: list[str] = []
    for separator, cells in candidates:
        found = [(known[key], n) for n, key in enumerate(map(_plain, cells)) if key in known]
        places = dict(found)
        if len(places) > 1 and all(places.keys() & group for group in columns.required):
            if twice := [column for column, n in found if places[column] != n]:
                raise FatalError(f"{name} has two columns named {twice[0]}. Rename one.")
            return Header(separator, len(cells), places)
        if len(places) > len(nearest):
            nearest = list(places)
    lacking = [group[0] for group in columns.required if set(nearest).isdisjoint(group)]
    raise FatalError(
        f"{name} was read as a table, but its first {HEADER_WITHIN} lines hold no header with "
        f"these columns: {', '.join(lacking)}. If they have other names, give those with "
        "--article-fields or --comment-fields. If the names are not in UTF-8, give --encoding."
    )


def _is_header(header: Header, cells: list[str]) -> bool:
    """A header recurs in files that were joined."""
    return len(cells) == header.width and all(
        _plain(cells[n][:200]) == _plain(column) for column, n in header.places.items()
    )


def _split(
    numbered: Iterator[tuple[int, str]], header: Header
) -> Iterator[tuple[int, list[str] | RejectedError]]:
    """Rows with their line numbers. The lines that a stray quote swallows are read again."""
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        size = 0
        while line := again.popleft() if again else next(numbered, None):
            size = len(line[1]) + (size if taken else 0)
            taken.append(line)
            if size > limits.RECORD_BYTES:
                raise csv.Error
            yield line[1]

    furthest = 0
    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=header.separator, skipinitialspace=True, strict=True
            ):
                yield taken[0][0], cells
                taken.clear()
            return
        except csv.Error:
            (number, line), last = taken[0], taken[-1][0]
            # No line is given a third reading, so no file can take quadratic time.
            lost = [n for n, _ in taken[1:-1] if n <= furthest]
            again.extendleft(reversed(taken[1 + len(lost) :]))
            furthest = max(furthest, last - 1)
            taken.clear()
            if header.separator == "\t" and line.count("\t") + 1 == header.width and not lost:
                yield number, line.split("\t")  # plain TSV, where a quote is only a character
            else:
                yield number, _row_error(line, lost)


def _row_error(line: str, lost: list[int]) -> RejectedError:
    if len(line) > limits.RECORD_BYTES:
        return RejectedError(
            "too_large", f"the row is over the limit of {limits.RECORD_BYTES:,} bytes"
        )
    reach = f", which spoils the lines up to {lost[-1]}" if lost else ""
    return RejectedError(
        "invalid_row", f"a quote is not closed, or not doubled inside a cell{reach}"
    )


def _record(cells: list[str], header: Header, columns: Columns, encoding: str) -> dict[str, str]:
    if not max(header.places.values()) < len(cells) <= header.width:
        raise RejectedError(
            "invalid_row",
            f"the header has {header.width} cells and the row has {len(cells)}; "
            "a cell with a separator or a line break in it needs quotes",
        )
    record = {column: cells[n].strip() for column, n in header.places.items()}
    for column, cell in record.items():
        if not cell.isascii() and _UNDECODED.search(cell):
            raise RejectedError(
                "invalid_row",
                f"{column} is not in {encoding}; save the file as CSV UTF-8, "
                "or give its --encoding, such as cp1252",
            )
        if cell == "\\N" or (cell == "NULL" and column not in columns.texts):  # a database's null
            record[column] = ""
        elif column in columns.ids:
            if _ROUNDED.fullmatch(cell):
                detail = f"a spreadsheet has rounded {column} to {cell}; export it again, as text"
                raise RejectedError("invalid_row", detail)
            if whole := _WHOLE_FLOAT.fullmatch(cell):  # data frames write ids so
                record[column] = whole[1]
    return record
