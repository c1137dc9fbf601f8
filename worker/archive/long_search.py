"""Searching very many comments in short reads: those of every article, or of a busy one."""

import os
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from worker.archive.archive import ArchiveReader
from worker.archive.discussion import find
from worker.archive.listing import Place, read_cursor, write_cursor
from worker.archive.search import containing
from worker.archive.tables import NO_TIME

_CHUNK = 2000  # comments to a read, which is all that an erasure may have to wait for
_KEY = "-time, length(id), id"  # the order of an article's own lists


def searcher() -> ThreadPoolExecutor:
    """One thread, so that searches take turns. On Linux, it gives way to all other work."""
    return ThreadPoolExecutor(1, initializer=lambda: sys.platform == "linux" and os.nice(10))


def search_comments(archive: ArchiveReader, search: str, cursor: str, limit: int) -> dict[str, Any]:
    """A page of them, newest first. Raises ValueError if the cursor is not one."""
    places = _newest(archive, search, read_cursor(cursor), limit + 1)
    with archive.reading() as db:
        hits = [hit for _, id in places[:limit] if (hit := _hit(db, search, id))]
    has_more = 0 < limit < len(places)
    return {"comments": hits, "next": write_cursor(places[limit - 1]) if has_more else None}


def matches(archive: ArchiveReader, article_id: str, search: str) -> str:
    """The numbers of the article's comments that have the words, as JSON."""

    def numbers(rows: str, *values: str) -> str:
        (found,) = archive.row(f"SELECT group_concat(number) FROM {rows}", *values) or [None]
        return found or ""

    condition, words = containing(search)
    rows = f"json_each(?) CROSS JOIN comments ON number = value WHERE {condition}"
    every = np.sort(np.fromstring(numbers("comments WHERE article = ?", article_id), int, sep=","))
    chunks = (str(every[at : at + _CHUNK].tolist()) for at in range(0, len(every), _CHUNK))
    return f"[{','.join(filter(None, (numbers(rows, chunk, *words) for chunk in chunks)))}]"


def _newest(archive: ArchiveReader, search: str, after: Place, most: int) -> list[Place]:
    """Comments may have arrived in any order, so every chunk is read.

    The last to arrive are read first, and the texts of those too old for the page are skipped.
    """
    condition, words = containing(search)
    query = f"""SELECT {_KEY} FROM comments WHERE number > ? AND number <= ? AND time >= ?
                AND ({_KEY}) > (-?, length(?), ?) AND {condition}
                AND EXISTS (SELECT 1 FROM articles WHERE articles.id = article)
                ORDER BY {_KEY} LIMIT {most}"""
    (last,) = archive.row("SELECT number FROM comments ORDER BY number DESC LIMIT 1") or [0]
    keys: list[tuple[float, int, str]] = []
    for end in range(last, 0, -_CHUNK):
        oldest = -keys[-1][0] if len(keys) == most else NO_TIME
        with archive.reading() as db:
            found = db.execute(query, [end - _CHUNK, end, oldest, *after, after[1], *words])
            keys = sorted({*keys, *found})[:most]
    return [(-age, id) for age, _, id in keys]


def _hit(db: sqlite3.Connection, search: str, comment_id: str) -> dict[str, Any] | None:
    """None if the comment or its article has gone since it was found, or it no longer matches."""
    condition, words = containing(search)
    query = f"SELECT article, number FROM comments WHERE id = ? AND {condition}"
    row = db.execute(query, [comment_id, *words]).fetchone()
    if not (row and (discussion := find(db, row[0]))):
        return None
    return discussion.comment(row[1]) | {"title": discussion.headline}
