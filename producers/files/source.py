"""Opening an input file: from disk or a pipe, compressed or not, and telling its format."""

import codecs
import gzip
import io
import json
import re
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, Literal, NamedTuple, TextIO

import zstandard
from rich.progress import Progress

from producers import limits
from producers.errors import FatalError, RejectedError

STANDARD_INPUT = Path("-")

Format = Literal["lines", "values", "table", "workbook", "wordpress", "disqus", "feed", "page"]
RowData = str | dict[str, Any] | RejectedError  # a record as JSON, parsed, or why it cannot be read
Row = tuple[int, RowData]  # with the number of the line where it starts

_BUFFER = 2**16
_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # a frame, or one to skip
_JSON_NAME = re.compile(r"\.(jsonl?|ndjson)(\.gz|\.zstd?)?$", re.IGNORECASE)
_ROOT = r"<(rss|feed|rdf:RDF|disqus|html|!doctype html)\b"
_ZIP = b"PK\x03\x04"
# The format can be told from a line of JSON or of a table, or from the start of an array.
_ENOUGH_HEAD = re.compile(r"\s*+(?:\[\s*+\S|[^<\[].*[\r\n])")
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "is an old or encrypted Excel workbook: save it as .xlsx or CSV",
    b"PAR1": "is Parquet: save it as JSON Lines or CSV",
    b"BZh9": "is compressed with bzip2: pipe it through bzcat, and give - as the file",
    b"\xfd7zX": "is compressed with xz: pipe it through xzcat, and give - as the file",
}


class Source(NamedTuple):
    name: str
    format: Format
    stream: io.BufferedReader  # decompressed
    encoding: str  # utf-8, unless its first bytes say otherwise
    head: str  # how it begins
    path: Path | None  # None for a pipe

    def again(self, progress: Progress | None = None) -> AbstractContextManager["Source"]:
        """Open the same content again from its start. The source must be `on_disk`."""
        assert self.path
        return open_source(self.path, progress, self.name)

    def text(self, unmarked: str = "utf-8") -> TextIO:
        """Bytes that are not of the encoding become lone surrogates, and spoil only their row."""
        return io.TextIOWrapper(self.stream, self._encoding(unmarked), "surrogateescape")

    def chunks(self, unmarked: str = "utf-8") -> Iterator[str]:
        """Yield the text as it arrives, without waiting for the end of a line."""
        decoder = codecs.getincrementaldecoder(self._encoding(unmarked))("surrogateescape")
        newlines = io.IncrementalNewlineDecoder(decoder, translate=True)
        while data := self.stream.read1(_BUFFER):
            if text := newlines.decode(data):
                yield text
        if text := newlines.decode(b"", final=True):
            yield text

    def _encoding(self, unmarked: str) -> str:
        return unmarked if self.encoding == "utf-8" else self.encoding


@contextmanager
def open_source(path: Path, progress: Progress | None, name: str | None = None) -> Iterator[Source]:
    name, progress = name or name_of(path), progress or Progress(disable=True)
    is_file = path != STANDARD_INPUT and path.is_file()
    with ExitStack() as stack:
        file: Any = (
            sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(path.open("rb"))
        )
        task = progress.add_task(Path(name).name, total=path.stat().st_size if is_file else None)
        with damage_explained(name):
            raw = _Peekable(file, lambda size: progress.advance(task, size))
            unpacked = _decompressed(raw)
            start, head, encoding = _start(unpacked)
        if cause := _UNSUPPORTED.get(start[:4]):
            raise FatalError(f"{name} {cause}.")
        kind = "workbook" if start.startswith(_ZIP) else _format(name, head)
        stream: io.BufferedReader = io.BufferedReader(unpacked, _BUFFER)
        source = Source(name, kind, stream, encoding, head, path if is_file else None)
        if kind == "workbook":  # a zip archive is read from its end
            if not (is_file and unpacked is raw):
                path = stack.enter_context(_copied(source))
            source = source._replace(stream=stack.enter_context(path.open("rb")), path=path)
        yield source


@contextmanager
def on_disk(source: Source) -> Iterator[Source]:
    """The source, in a temporary file if it comes from a pipe, so that it can be read again."""
    if source.path:
        yield source
        return
    with _copied(source) as path, open_source(path, None, source.name) as copy:
        yield copy


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


@contextmanager
def damage_explained(name: str) -> Iterator[None]:
    try:
        yield
    except (EOFError, gzip.BadGzipFile, zlib.error, zstandard.ZstdError, UnicodeError) as error:
        raise FatalError(f"{name} is damaged or cut short: {error}") from error


def lines(text: TextIO, limit: int) -> Iterator[tuple[int, str]]:
    """Each line with its number. One of over `limit` characters is cut just past that."""
    number = 0
    while rest := text.readline(limit + 1):
        number, line = number + 1, rest
        while rest and rest[-1] != "\n":
            rest = text.readline(limit)
        yield number, line


def read_lines(path: Path, progress: Progress | None = None) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, in UTF-8, of a file that is known to be JSON Lines."""
    with open_source(path, progress) as source, damage_explained(source.name):
        for number, line in lines(source.text(), limits.RECORD_BYTES):
            if not line.isspace():
                yield number, line.rstrip("\n").encode(errors="surrogateescape")


@contextmanager
def _copied(source: Source) -> Iterator[Path]:
    with NamedTemporaryFile() as copy:
        with damage_explained(source.name):
            shutil.copyfileobj(source.stream, copy)
        copy.flush()
        yield Path(copy.name)


class _Peekable(io.RawIOBase):
    """Gives what has arrived without waiting for more, and lets its start be looked at first."""

    def __init__(self, stream: Any, count: Callable[[int], None] = lambda size: None) -> None:
        self._stream = stream
        self._count = count
        self.start = b""

    def readable(self) -> bool:
        return True

    def look_further(self) -> bool:
        self.start += (more := self._next(_BUFFER))
        return bool(more)

    def readinto(self, buffer: Any) -> int:
        size = len(buffer)
        data, self.start = self.start[:size] or self._next(size), self.start[size:]
        buffer[: len(data)] = data
        return len(data)

    def _next(self, size: int) -> bytes:
        data: bytes = self._stream.read1(size)
        self._count(len(data))
        return data


def _start(stream: _Peekable) -> tuple[bytes, str, str]:
    """Read enough to tell the format. Return that as bytes and as text, with the encoding."""
    while True:
        encoding = json.detect_encoding(stream.start)
        head = stream.start.decode(encoding, "ignore")
        if _ENOUGH_HEAD.match(head) or len(stream.start) >= _BUFFER or not stream.look_further():
            return stream.start, head, encoding


def _decompressed(raw: _Peekable) -> _Peekable:
    while len(raw.start) < 4 and raw.look_further():
        pass
    if raw.start.startswith(b"\x1f\x8b"):
        return _Peekable(gzip.GzipFile(fileobj=io.BufferedReader(raw)))
    if _ZSTD.match(raw.start):
        return _Peekable(io.BufferedReader(_Zstandard(raw), _BUFFER))
    return raw


class _Zstandard(io.RawIOBase):
    """The library's own stream reader takes a download that was cut short for a whole one."""

    def __init__(self, stream: _Peekable) -> None:
        self._stream = stream
        # Reddit's dumps are compressed with a window this large.
        self._decompressor = zstandard.ZstdDecompressor(max_window_size=2**31)
        self._frame: Any = None
        self._unused = b""
        self._ready = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._ready.readinto(buffer)):
            # The reads are small, since a few bytes can expand to 128 KiB.
            data, self._unused = self._unused or self._stream.read(1024), b""
            if not data:
                if self._frame:
                    raise EOFError("it ends in the middle of a zstd frame")
                return 0
            self._frame = self._frame or self._decompressor.decompressobj()
            self._ready = io.BytesIO(self._frame.decompress(data))
            if self._frame.eof:
                self._frame, self._unused = None, self._frame.unused_data
        return count


def _format(name: str, head: str) -> Format:
    """Tell the format by the content, and by the name only where a first line could mislead."""
    head = head.lstrip()
    if re.match(r"\{[ \t]*[\r\n]|\[\s*(\{|\]|$)", head):
        return "values"
    if re.match(rf"<[?!]|{_ROOT}", head, re.IGNORECASE):
        return _markup_format(name, head)
    if re.match(r'\{\s*"|null\s|$', head) or _JSON_NAME.search(name):
        return "lines"
    return "table"


def _markup_format(name: str, head: str) -> Format:
    if not (root := re.search(_ROOT, head, re.IGNORECASE)):
        raise FatalError(f"{name} is XML, but not a feed, nor an export of WordPress or Disqus.")
    match root[1].lower():
        case "disqus":
            return "disqus"
        case "html" | "!doctype html":
            return "page"
        case "rss" if re.search("<wp:|xmlns:wp=", head):
            return "wordpress"
    return "feed"
