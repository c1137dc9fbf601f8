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


def log_of(database: Path) -> Path:
    return database.with_name(f"{database.name}-wal")


def logged_traces(database: Path) -> set[int]:
    """The numbers of the pages in the write-ahead log that need zeroing."""
    frame, pages = _FRAME_HEADER_BYTES + PAGE_BYTES, set[int]()
    with log_of(database).open("rb") as file:
        file.seek(_WAL_HEADER_BYTES)
        while frames := file.read(frame * _FRAMES_AT_ONCE):
            for at in range(0, len(frames) - frame + 1, frame):
                if _traces(frames, at + _FRAME_HEADER_BYTES):
                    pages.add(int.from_bytes(frames[at : at + 4]))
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
        # A page that is not in a tree starts with the highest byte of a page's number.
        if page[0] > len(every) >> 24 and (gap := _traces(page, 0)):
            file.seek(start + gap.start)
            file.write(bytes(len(gap)))


def _traces(data: bytes, start: int) -> range | None:
    """The unallocated space of the page that starts there, unless it is all zeros."""
    kind, cells, content = _HEADER.unpack_from(data, start)
    if kind not in _HEADER_BYTES:
        return None
    gap = range(_HEADER_BYTES[kind] + 2 * cells, min(content, PAGE_BYTES))
    return None if data.startswith(bytes(len(gap)), start + gap.start) else gap
