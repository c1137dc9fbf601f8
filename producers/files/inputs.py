"""Files as streams of events."""

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rich.progress import Progress

from producers.errors import RejectedError, UsageError
from producers.events import Event, Origin, Record
from producers.files import exports, json_files, web_files
from producers.files.directory import ArticleDirectory
from producers.files.source import (
    STANDARD_INPUT,
    Row,
    RowData,
    Source,
    damage_explained,
    on_disk,
    open_source,
)
from producers.files.tables import Columns, read_table
from producers.files.workbooks import read_workbook
from producers.outcomes import DeadLetter, Parsed
from producers.parsing.json_records import parse_json
from producers.parsing.mapping import InputFormat, Mapping, unforeseen

_EXPORTS = ("wordpress", "disqus", "feed", "page")  # Their readers give records in our format.


class InputFile:
    """The articles or the comments of one file. It can be read once."""

    def __init__(self, source: Source, mapping: Mapping, encoding: str) -> None:
        self.name = source.name
        self.is_export = source.format in _EXPORTS
        self.is_pipe = source.path is None
        self.mapping = mapping.unmapped if self.is_export else mapping
        self.join: Callable[[Record], Record] = self.mapping.joined
        with damage_explained(self.name):
            self._rows = _rows(source, mapping, encoding)

    def rows(self) -> Iterator[Row]:
        with damage_explained(self.name):
            yield from self._rows

    def read(self, number: int, data: RowData) -> tuple[Parsed, Record]:
        return self.mapping.read(data, Origin(self.name, None, number), join=self.join)

    def events(self) -> Iterator[Parsed]:
        return (self.read(*row)[0] for row in self.rows())


class _CommentsAlone(InputFile):
    """Refuses articles given by mistake, as a draft would hide the comment with the same id."""

    def read(self, number: int, data: RowData) -> tuple[Parsed, Record]:
        parsed, fields = super().read(number, data)
        names_no_article = isinstance(parsed, Event) and parsed.article_id is None
        if names_no_article and isinstance(data, str) and "title" in parse_json(data):
            detail = "the record has a title and names no article, so it is not a comment"
            return DeadLetter(Origin(self.name, None, number), "missing_field", detail), fields
        return parsed, fields


class Inputs(NamedTuple):
    articles: InputFile
    comments: InputFile


@contextmanager
def open_inputs(
    articles: Path,
    comments: Path | None,
    input_format: InputFormat,
    encoding: str = "utf-8",
    progress: Progress | None = None,
) -> Iterator[Inputs]:
    """With no `comments`, the first file is a WordPress export, which holds both."""
    with open_files(articles, comments, input_format, encoding, progress) as files:
        yield Inputs(*files)


@contextmanager
def open_files(
    path: Path,
    comments: Path | None,
    input_format: InputFormat,
    encoding: str = "utf-8",
    progress: Progress | None = None,
    *,
    may_be_comments: bool = False,
) -> Iterator[list[InputFile]]:
    """The articles and then the comments, or the comments alone if `path` holds only those."""
    if path == comments == STANDARD_INPUT:
        raise UsageError("Only one of the files can be standard input.")
    with ExitStack() as stack:
        first = stack.enter_context(open_source(path, progress))
        if comments is None and first.format != "wordpress" and may_be_comments:
            yield [_CommentsAlone(first, _suited_to(first, input_format).comments, encoding)]
            return
        if first.format == "disqus":
            raise UsageError(f"{first.name} is from Disqus, so it has no articles. Give it second.")
        if comments is None and first.format != "wordpress":
            raise UsageError("Give the comments too. Only a WordPress export holds both.")
        if comments is None:
            first = stack.enter_context(on_disk(first))
        second = stack.enter_context(
            open_source(comments, progress) if comments else first.again(progress)
        )
        input_format = _suited_to(second, input_format)
        if input_format.by_url:
            first = stack.enter_context(on_disk(first))
        files = [
            InputFile(first, input_format.articles, encoding),
            InputFile(second, input_format.comments, encoding),
        ]
        if input_format.by_url:
            listed = stack.enter_context(closing(_mapped(first, input_format.articles, encoding)))
            directory = ArticleDirectory(listed, files[0].mapping, files[1].mapping)
            stack.callback(directory.close)
            files[0].join, files[1].join = directory.join_article, directory.join_comment
            if second.format == "disqus":
                files[0].join = directory.join_article_of_threads
                files[1].join = directory.join_thread
        yield files


def _suited_to(comments: Source, input_format: InputFormat) -> InputFormat:
    return replace(input_format, join_by_url=True) if comments.format == "disqus" else input_format


def _mapped(source: Source, mapping: Mapping, encoding: str) -> Generator[Record, None, None]:
    """Open the file a second time, and yield its records under our names."""
    with source.again() as copy:
        file = InputFile(copy, mapping, encoding)
        for _, data in file.rows():
            record = None
            with suppress(RejectedError), unforeseen:
                record = None if isinstance(data, RejectedError) else file.mapping.convert(data)
            if isinstance(record, dict):
                yield record


def _rows(source: Source, mapping: Mapping, encoding: str) -> Iterator[Row]:
    match source.format:
        case "lines":
            return json_files.read_json_lines(source.text())
        case "values":
            return json_files.read_values(source.chunks())
        case "table":
            return read_table(source.name, source.text(encoding), _columns(mapping))
        case "workbook":
            kind = "articles" if mapping.of_articles else "comments"
            return read_workbook(source.name, source.stream, _columns(mapping), kind)
        case "wordpress" if mapping.of_articles:
            return exports.wordpress_articles(source)
        case "wordpress":
            return exports.wordpress_comments(source)
        case "disqus":
            return exports.disqus_comments(source)
        case "feed" | "page" if not mapping.of_articles:
            raise UsageError(
                f"{source.name} is a {source.format}, so only its articles can be read. Give it "
                "first, and then the comments. Only a WordPress export holds both."
            )
        case "feed":
            return web_files.feed_entries(source)
        case "page":
            return web_files.saved_pages(source)


def _columns(mapping: Mapping) -> Columns:
    def names(*fields: str) -> list[str]:
        return [name for f in fields if f in mapping.paths for name in mapping.paths[f].names]

    required = [names("id", "url"), names("text", "deleted", "hidden", "withdrawn")]
    required += [path.names for path in mapping.own_paths]
    groups = dict.fromkeys(tuple(group) for group in required if group)
    # The user's spelling of a name comes last, so that it wins over ours.
    known = names(*mapping.paths) + [name for path in mapping.own_paths for name in path.names]
    known += mapping.kept
    return Columns(known, groups, set(names("id", "article_id", "parent_id")), names("text"))
