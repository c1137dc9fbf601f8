"""Reading a data folder's results in the order in which they last changed."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

from producers import limits
from producers.errors import RejectedError

# The published JSON of a row of `results`.
RECORD = """coalesce(record, iif(is_article,
    (SELECT record FROM articles WHERE id = results.id),
    (SELECT record FROM comments WHERE id = results.id)))"""


def read_changes(path: Path, cursor: str) -> tuple[list[bytes], str]:
    """The next records after the cursor, and the cursor after those. Any thread may call it."""
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
        db.execute("BEGIN")  # A run may end between two queries.
        place = _place(db, cursor) if cursor else 0
        records, size = [], 0
        query = f"SELECT place, {RECORD} FROM results WHERE place > ? ORDER BY place LIMIT ?"
        for row in db.execute(query, [place, limits.REQUEST_RECORDS]):
            if (size := size + len(row[1])) > limits.REQUEST_BYTES:
                break
            place = row[0]
            records.append(row[1])
        (run,) = db.execute("SELECT id FROM runs WHERE last_place IS NULL").fetchone()
    return records, f"{run}-{place}"


def _place(db: sqlite3.Connection, cursor: str) -> int:
    if parts := re.fullmatch("([0-9a-f]+)-([0-9]{1,16})", cursor):
        last = "coalesce(last_place, (SELECT max(place) FROM results), 0)"
        query = f"SELECT 1 FROM runs WHERE id = ? AND ? <= {last}"
        if db.execute(query, [parts[1], int(parts[2])]).fetchone():
            return int(parts[2])
    raise RejectedError("invalid_field", "`after` is not a cursor of this data folder")
