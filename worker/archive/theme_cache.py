"""Keeps each article's themes and questions in the archive, since finding them takes a while."""

import math
import sqlite3
import threading
import time

import msgspec

from worker.archive.archive import Archive
from worker.archive.discussion import Discussion, find
from worker.archive.themes import find_themes_and_questions
from worker.results import AlignmentRecord

# New comments are taken in once they have grown the thread by this much, or waited this long.
_GROWTH, _SECONDS = 1.02, 30


class ThemeCache:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._finding = threading.Lock()

    def refresh(self, article_id: str, most: float = math.inf, patience: float = -1) -> None:
        """Bring them up to date, without holding the archive meanwhile.

        It gives up on an article of over `most` comments, or after waiting `patience` seconds for
        its turn.
        """
        with self._archive.reading() as db:
            discussion = _outdated(db, article_id)
        if discussion and discussion.total <= most and self._finding.acquire(timeout=patience):
            try:
                self._find(article_id)
            finally:
                self._finding.release()

    def _find(self, article_id: str) -> None:
        with self._archive.reading() as db, db:
            if not (discussion := _outdated(db, article_id)):
                return
            # A removal in the meantime deletes this row, and the update below then keeps nothing.
            db.execute("INSERT OR IGNORE INTO themes (article) VALUES (?)", [article_id])
            rows = db.execute(
                "SELECT record FROM comments WHERE article = ?", [article_id]
            ).fetchall()
        comments = [msgspec.msgpack.decode(record, type=AlignmentRecord) for (record,) in rows]
        record = msgspec.msgpack.encode(find_themes_and_questions(discussion.article, comments))
        with self._archive.reading() as db, db:
            query = "UPDATE themes SET comments = ?, time = ?, record = ? WHERE article = ?"
            db.execute(query, [len(comments), time.monotonic(), record, article_id])


def found_at(db: sqlite3.Connection, article_id: str) -> float | None:
    row = db.execute("SELECT time FROM themes WHERE article = ?", [article_id]).fetchone()
    return row[0] if row else None


def _outdated(db: sqlite3.Connection, article_id: str) -> Discussion | None:
    query = """SELECT 1 FROM themes JOIN articles ON id = article WHERE id = ? AND (
               articles.comments = themes.comments
               OR articles.comments < themes.comments * ? AND time > ?)"""
    fresh = db.execute(query, [article_id, _GROWTH, time.monotonic() - _SECONDS]).fetchone()
    return None if fresh else find(db, article_id)
