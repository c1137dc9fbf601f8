"""Removing the last traces of deleted rows from a SQLite file.

`secure_delete` zeroes a row where it is. But when SQLite rebalances a table it can leave an older
copy of the row in a page's unallocated space: about one deleted comment in 500 survived that way.
VACUUM would rewrite the whole file for each deletion, so those spaces are zeroed here instead.
The layouts are those of https://www.sqlite.org/fileformat2.html, sections 1.6 and 4.1.
"""

import struct
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

PAGE_BYTES = 4096

_WAL_HEADER_BYTES = 32
_FRAME_HEADER_BYTES = 24
_FRAMES_AT_ONCE = 256
# The size of a page's header, by its first byte: an index's inner page, its leaf, a table's leaf.
_HEADER_BYTES = {2: 12, 10: 8, 13: 8}
_HEADER = struct.Struct(">B2xHH")  # kind, number of cells, start of their content


def all_pages(database: Path) -> range:
    return range(1, database.stat().st_size // PAGE_BYTES + 1)


def logged_pages(database: Path) -> set[int]:
    """The numbers of the pages in the write-ahead log."""
    log = database.with_name(f"{database.name}-wal")
    frame, pages = _FRAME_HEADER_BYTES + PAGE_BYTES, set[int]()
    with log.open("rb") as file:
        file.seek(_WAL_HEADER_BYTES)
        while frames := file.read(frame * _FRAMES_AT_ONCE):
            pages.update(int.from_bytes(frames[i : i + 4]) for i in range(0, len(frames), frame))
    return pages


def open_database(database: Path) -> BinaryIO:
    """Close the result only when this process has no connection to the database.

    Closing any descriptor of a file drops all the process's locks on it. Another process that read
    the database would then take itself for its last user, and delete the write-ahead log.
    """
    return database.open("r+b", buffering=0)


def zero_unallocated(file: BinaryIO, pages: Iterable[int]) -> None:
    """No other process may write to the file meanwhile."""
    every = all_pages(Path(file.name))
    for number in filter(every.__contains__, pages):
        file.seek(start := (number - 1) * PAGE_BYTES)
        page = file.read(PAGE_BYTES)
        kind, cells, content = _HEADER.unpack_from(page)
        # A page that is not in a tree starts with the highest byte of a page's number.
        if kind not in _HEADER_BYTES or kind <= len(every) >> 24:
            continue
        first = _HEADER_BYTES[kind] + 2 * cells
        if (gap := page[first:content]) != bytes(len(gap)):
            file.seek(start + first)
            file.write(bytes(len(gap)))
