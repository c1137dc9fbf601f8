"""Excel workbooks (.xlsx), read as tables."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any, BinaryIO

from producers import limits
from producers.errors import FatalError, RejectedError, Rejecting
from producers.files.source import Row
from producers.files.tables import HEADER_WITHIN, Columns, Header, find_header, read_rows

if TYPE_CHECKING:
    from openpyxl import Workbook

_ROWS = 2**20  # the most that a sheet can have
_EXACT = 10**15  # a spreadsheet keeps 15 digits

_Row = tuple[int, list[str]]  # with its number


def read_workbook(name: str, file: BinaryIO, columns: Columns, kind: str) -> Iterator[Row]:
    """The rows of the sheet that has the columns or, if several have, of the one named `kind`."""
    with _damage_explained(name):
        sheets = _open(name, file).worksheets
    found: dict[str, tuple[Header, Iterator[_Row]]] = {}
    failures = [FatalError(f"{name} has no sheets.")]
    for sheet in reversed(sheets):
        try:
            found[sheet.title] = _table(name, sheet, columns)
        except FatalError as error:
            failures.append(error)
    if not found:
        raise failures[-1]
    named = [title for title in found if title.strip().casefold() == kind] or list(found)
    if len(named) > 1:
        raise FatalError(
            f"{name} has {len(named)} sheets that may hold the {kind}: {', '.join(sorted(named))}. "
            f"Name the right one {kind}, or save it alone."
        )
    header, rows = found[named[0]]
    return read_rows(_without_errors(rows, header), header, columns, "utf-8")


def _open(name: str, file: BinaryIO) -> "Workbook":
    import openpyxl

    parts = zipfile.ZipFile(file).infolist()
    if "[Content_Types].xml" not in (part.filename for part in parts):
        raise FatalError(f"{name} is a zip archive, but not .xlsx: unpack it, or save it as CSV.")
    if sum(part.file_size for part in parts) > limits.WORKBOOK_BYTES:
        raise FatalError(f"{name} unpacks to over {limits.WORKBOOK_BYTES:,} bytes: save it as CSV.")
    # openpyxl's warnings are about styles and the like, which are not read.
    warnings.filterwarnings("ignore", module="openpyxl")
    return openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)


class _Error(str):
    """What a cell shows in place of a formula's result, such as #NAME?."""


def _table(name: str, sheet: Any, columns: Columns) -> tuple[Header, Iterator[_Row]]:
    """Return the header, and the rows below it."""
    header_row = 0

    def candidates() -> Iterator[tuple[str, list[str]]]:
        nonlocal header_row
        for number, cells in islice(_rows(name, sheet), HEADER_WITHIN):
            header_row = number
            while cells and not cells[-1]:
                cells.pop()
            yield "", cells

    header = find_header(name, candidates(), columns)
    return header, _rows(name, sheet, header_row + 1, header.width)


def _rows(name: str, sheet: Any, first: int = 1, width: int | None = None) -> Iterator[_Row]:
    """Without a `width`, a row reaches to its last styled cell, which may be the 16,384th."""
    sheet.reset_dimensions()  # some programs write wrong ones
    with _damage_explained(name):
        for number, row in enumerate(sheet.iter_rows(first, max_col=width), first):
            if number > _ROWS:
                raise ValueError
            yield number, ["" if cell.value is None else _text(cell) for cell in row]


def _text(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    match cell.value:
        case str(text):
            return _Error(text) if cell.data_type == "e" else unescape(text)
        case float(number) if abs(number) >= _EXACT:
            return f"{number:.14E}"
        case int(number) if abs(number) >= _EXACT and not number % 10 ** (
            len(str(abs(number))) - 15
        ):
            return f"{number:.14E}"
    return str(cell.value)


def _without_errors(
    rows: Iterator[_Row], header: Header
) -> Iterator[tuple[int, list[str] | RejectedError]]:
    for number, cells in rows:
        if bad := [column for column, n in header.places.items() if isinstance(cells[n], _Error)]:
            yield number, RejectedError("invalid_row", f"{bad[0]} is a formula that failed")
        else:
            yield number, cells


@contextmanager
def _damage_explained(name: str) -> Iterator[None]:
    """openpyxl has no error type of its own for a damaged file, so any error may be one."""
    try:
        with Rejecting("invalid_row", "reading it"):
            yield
    except RejectedError as error:
        raise FatalError(f"{name} is a damaged workbook: {error.detail}.") from None
