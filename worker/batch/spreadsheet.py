"""Results as tables for spreadsheets: a row for each comment, or for each sentence."""

import csv
import re
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any, TextIO, TypeVar

import msgspec

from producers.parsing.times import format_time
from worker.engine.outputs import ArticleOutput, CommentOutput
from worker.results import AlignmentRecord, ScoredSentence, ScoredTopic, TopicsRecord, to_json

_Record = TypeVar("_Record", AlignmentRecord, TopicsRecord)

_COMMENT = ["comment_id", "article_id", "parent_id", "created_at", "status", "via", "confidence"]
_NO_COLUMN = [
    "schema", "article_version", "topics", "sentences", "model", "text", "extra", "kind_scores",
]  # fmt: skip
# Every other field of the record comes last, so that no released column moves.
_OTHERS = [name for name in AlignmentRecord.__struct_fields__ if name not in _COMMENT + _NO_COLUMN]
_COMMENT_COLUMNS = [
    *_COMMENT,
    "article_title",
    "text",
    *(
        f"{part}_{n}{end}"
        for part in ("topic", "sentence")
        for n in (1, 2, 3)
        for end in ("", "_id", "_score")
    ),
    *_OTHERS,
]
_SENTENCE_COLUMNS = [
    "article_id", "article_title", "sentence_id", "index", "paragraph", "topic_id", "topic", "text",
]  # fmt: skip

_CELL_UNITS = 32_767  # of UTF-16. Excel spills a longer cell into the rows below
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠']")
_NUMBER_OR_DATE = re.compile(r"(?=.*\d)[\d\s.,:/%$€£()eE+-]+|(?i:true|false)", re.DOTALL)
_PLAIN_INTEGER = re.compile(r"0|[1-9][0-9]{0,10}")  # which a spreadsheet shows as it is


def as_text(value: str) -> str:
    """A cell that a spreadsheet will neither run nor take for a number or a date."""
    encoded = value.encode("utf-16-le")
    if len(encoded) > 2 * (_CELL_UNITS - 1):
        value = encoded[: 2 * (_CELL_UNITS - 2)].decode("utf-16-le", "ignore") + "…"
    is_changed = _NUMBER_OR_DATE.fullmatch(value[:100]) and not _PLAIN_INTEGER.fullmatch(value)
    return f"'{value}" if is_changed or _FORMULA.match(value) else value


class Spreadsheet:
    """Each comment's and article's last result, kept on disk. A table has no retractions."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._extra_columns: set[str] = set()
        for table in ("comments", "articles"):
            self._db.execute(f"CREATE TABLE {table} (id TEXT UNIQUE, record BLOB)")

    def add(self, output: CommentOutput | ArticleOutput) -> None:
        if isinstance(output, ArticleOutput):
            table, key = "articles", output.article_id
        else:
            table, key = "comments", output.comment.id
            self._extra_columns.update(_extra(output.comment.extra))
        query = f"INSERT INTO {table} VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET record = ?2"
        self._db.execute(query, (key, output.record and to_json(output.record)))

    def write_comments(self, file: TextIO) -> None:
        _write(file, [*_COMMENT_COLUMNS, *sorted(self._extra_columns)], self._comment_rows())

    def write_sentences(self, file: TextIO) -> None:
        _write(file, _SENTENCE_COLUMNS, self._sentence_rows())

    def close(self) -> None:
        self._db.close()

    def _records(self, kind: type[_Record], table: str) -> Iterator[_Record]:
        query = f"SELECT record FROM {table} WHERE record IS NOT NULL ORDER BY rowid"
        return (msgspec.json.decode(record, type=kind) for (record,) in self._db.execute(query))

    def _comment_rows(self) -> Iterator[dict[str, Any]]:
        for comment in self._records(AlignmentRecord, "comments"):
            row = {column: getattr(comment, column) for column in [*_COMMENT, "text", *_OTHERS]}
            row = {column: value for column, value in row.items() if value is not msgspec.UNSET}
            row["created_at"] = comment.created_at and format_time(comment.created_at)
            row["kinds"] = ", ".join(comment.kinds)
            row |= _extra(comment.extra or {})
            query = "SELECT record FROM articles WHERE id = ? AND record IS NOT NULL"
            if found := self._db.execute(query, (comment.article_id,)).fetchone():
                article = msgspec.json.decode(found[0], type=TopicsRecord)
                row["article_title"] = article.title
                row |= _ranked("topic", comment.topics, {t.id: t.label for t in article.topics})
                row |= _ranked(
                    "sentence", comment.sentences, {s.id: s.text for s in article.sentences}
                )
            yield row

    def _sentence_rows(self) -> Iterator[dict[str, Any]]:
        for article in self._records(TopicsRecord, "articles"):
            labels = {topic.id: topic.label for topic in article.topics}
            for s in article.sentences:
                cells = (s.id, s.index, s.paragraph, s.topic, labels[s.topic], s.text)
                yield dict(
                    zip(_SENTENCE_COLUMNS, (article.article_id, article.title, *cells), strict=True)
                )


def _extra(kept: dict[str, str]) -> dict[str, str]:
    return {f"extra.{name}": value for name, value in kept.items()}


def _ranked(
    part: str, named: Sequence[ScoredTopic | ScoredSentence], texts: dict[int, str]
) -> Iterator[tuple[str, object]]:
    for n, entry in enumerate(named, 1):
        yield f"{part}_{n}", texts.get(entry.id)
        yield f"{part}_{n}_id", entry.id
        yield f"{part}_{n}_score", entry.score


def _write(file: TextIO, columns: list[str], rows: Iterator[dict[str, Any]]) -> None:
    writer = csv.DictWriter(file, columns, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for row in rows:
        writer.writerow({k: as_text(v) if isinstance(v, str) else v for k, v in row.items()})
