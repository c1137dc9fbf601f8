"""XML as a stream of flat records. No tree is built, and no declared entity is expanded.

Exports are written by templates, and hold whatever people once pasted. So characters that XML
forbids are made harmless, and after any other fault the reading starts again at the next record.
"""

import codecs
import html
import re
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn
from xml.parsers import expat

from producers import limits
from producers.errors import FatalError
from producers.files.source import Source

_DEPTH = 100
_LONGEST_TAG = 2**16
_DECLARATION = re.compile(r"<\?xml\b[^>]*>")
_ENCODING = re.compile(r"""\s*<\?xml\b[^>]*encoding=["']([\w.-]+)""")
# Two noncharacters take the place of every & and each stray <, which the parser thus never sees.
_AMPERSAND, _LESS = "\ufdd0", "\ufdd1"
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff\ufdd0\ufdd1]")
_UNDECODED = re.compile("[\ud800-\udfff]")
_TAG = re.compile(r"</?[\w:]+>")
_STRAY_LESS = re.compile(r"<(?![A-Za-z_/!?])")
_REFERENCE = re.compile(rf"{_AMPERSAND}(#?\w{{1,32}};)")


@dataclass
class Element:
    path: str  # such as rss/channel/item. Empty for a fault between elements
    line: int
    parent: "Element | None"  # as far as it has been read
    # The text of each child, by its name. Attributes are under @name, a child's under child@name.
    fields: dict[str, str] = field(default_factory=dict)
    cut: set[str] = field(default_factory=set)  # the children whose text is over the limit
    fault: str | None = None  # why some of it could not be read


class _Piece(NamedTuple):
    text: str
    line: int
    start: int  # how many characters come before it


def read_elements(
    source: Source, paths: Collection[str], restarts: Mapping[str, str]
) -> Iterator[Element]:
    """The elements at `paths`, each as it ends.

    `restarts` are patterns of the tags at which reading can go on, each with its parent's path.
    """
    reader = _Reader(source.name, paths)
    patterns = {re.compile(pattern): parent for pattern, parent in restarts.items()}
    last_tag = f"</{min(restarts.values()).partition('/')[0]}>"
    pieces = _pieces(source, re.compile(f"(?={'|'.join(restarts)})"))
    # A tag, comment or CDATA section that is left open swallows later records before it fails.
    # So pieces are kept from the first such tag that the parser passes over, to be read again.
    swallowed: list[_Piece] = []
    again: deque[_Piece] = deque()
    has_last_tag = False
    while piece := again.popleft() if again else next(pieces, None):
        parent = next((path for tag, path in patterns.items() if tag.match(piece.text)), None)
        has_last_tag |= last_tag in piece.text
        if not reader.is_sound:
            if parent:
                reader.restart(parent, piece.line)
                reader.feed(piece.text)
        elif reader.feed(piece.text):
            swallowed.clear()
        elif swallowed or parent:
            swallowed.append(piece)
        is_over = not piece.text and has_last_tag and not reader.is_complete
        is_long = swallowed and piece.start - swallowed[0].start > limits.RECORD_BYTES
        if reader.is_sound and (is_over or is_long):
            reader.fail("a comment, CDATA section or tag is not closed")
        if not reader.is_sound:
            again.extendleft(reversed(swallowed))
            swallowed.clear()
        yield from reader.take()
        line = piece.line
    if not reader.is_sound:
        reader.restart("", line)
        yield from reader.take()
    elif not reader.is_complete:
        raise FatalError(f"{source.name}, line {line}: the XML is broken, since it is cut short.")


def _pieces(source: Source, boundary: re.Pattern[str]) -> Iterator[_Piece]:
    """Cut the text before each tag at which reading can start again. The last piece is empty."""
    line, start = 1, 0
    for chunk in _escaped(source):
        for text in filter(None, boundary.split(chunk)):
            yield _Piece(text, line, start)
            line, start = line + text.count("\n"), start + len(text)
    yield _Piece("", line, start)


def _escaped(source: Source) -> Iterator[str]:
    """Yield the text in chunks that end between tags."""
    rest, is_first = "", True
    for chunk in source.chunks(_declared_encoding(source)):
        text = rest + _UNDECODED.sub("\ufffd", _FORBIDDEN.sub("", chunk))
        if is_first:  # plugins often print blank lines before the declaration
            text, is_first = _DECLARATION.sub("", text, count=1), False
        last = text.rfind("<", max(len(text) - _LONGEST_TAG, 0))
        text, rest = (text[:last], text[last:]) if last >= 0 else (text, "")
        yield _STRAY_LESS.sub(_LESS, text).replace("&", _AMPERSAND)
    yield rest.replace("&", _AMPERSAND)


def _declared_encoding(source: Source) -> str:
    if declared := _ENCODING.match(source.head):
        with suppress(LookupError, ValueError):
            if b"<?xml".decode(declared[1]) == "<?xml":
                return codecs.lookup(declared[1]).name
    return "utf-8"


def _restored(text: str) -> str:
    text = _REFERENCE.sub(lambda reference: html.unescape(f"&{reference[1]}"), text)
    return text.replace(_AMPERSAND, "&").replace(_LESS, "<")


class _Reader:
    """Collects the elements from one parser after another."""

    def __init__(self, name: str, paths: Collection[str]) -> None:
        self._name = name
        self._wanted = paths
        self._paths = [""]
        self._open: Element | None = None
        self._text: list[str] = []
        self._unparsed: list[str] = []
        self._size = 0
        self._in_cdata = self._in_comment = False
        self._ended: list[Element] = []
        self._fault = ""
        self._has_progressed = False
        self.restart("", 1)

    @property
    def is_sound(self) -> bool:
        return not self._fault

    @property
    def is_complete(self) -> bool:
        return len(self._paths) == 1

    def take(self) -> list[Element]:
        ended, self._ended = self._ended, []
        return ended

    def feed(self, text: str) -> bool:
        """Return whether a record or one of its fields began in the text."""
        self._has_progressed = False
        self._unparsed.append(text)
        # Expat reads an open comment from its start at each call, so wait for what may end it.
        if self._in_comment and text.startswith("<") and "--" not in text and "?>" not in text:
            return False
        before, unparsed, self._unparsed = self._parser.CurrentByteIndex, self._unparsed, []
        try:
            self._parser.Parse("".join(unparsed))
        except expat.ExpatError as error:
            self.fail(expat.ErrorString(error.code))
        except RecursionError as error:
            self.fail(str(error))
        # Only a comment or a processing instruction can take in a whole tag without moving on.
        self._in_comment = bool(_TAG.match(text)) and self._parser.CurrentByteIndex == before
        return self._has_progressed

    def fail(self, cause: str) -> None:
        line = self._line()
        self._fault = f"the XML is broken at line {line} ({cause})"
        if self._open:
            self._open.fault = self._fault
        else:
            self._ended.append(Element("", line, None, fault=self._fault))

    def restart(self, parent: str, line: int) -> None:
        """Close what is open below `parent`, and go on inside it with a new parser."""
        names = parent.split("/") if parent else []
        while not f"{parent}/".startswith(f"{self._paths[-1]}/") and not self.is_complete:
            self._end("")
        self._parser = parser = expat.ParserCreate()
        parser.Parse("".join(f"<{name}>" for name in names))
        self._first_line, self._in_cdata, self._in_comment = line, False, False
        self._unparsed = []
        for name in names[len(self._paths) - 1 :]:
            self._start(name, {})
            if self._open:
                self._open.fault = self._fault
        self._fault = ""
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._characters
        parser.StartCdataSectionHandler = parser.EndCdataSectionHandler = self._cross_cdata
        parser.EntityDeclHandler = self._refuse_entity

    def _line(self) -> int:
        return self._first_line + self._parser.CurrentLineNumber - 1

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if len(self._paths) > _DEPTH:
            raise RecursionError(f"its elements are nested over {_DEPTH} deep")
        outer = self._paths[-1]
        self._paths.append(path := f"{outer}/{name}" if outer else name)
        if path in self._wanted:
            self._open, name = Element(path, self._line(), self._open), ""
        elif self._open and self._open.path == outer:
            self._text, self._size = [], 0
        else:
            return
        self._has_progressed = True
        self._open.fields |= {f"{name}@{key}": _restored(text) for key, text in attributes.items()}

    def _characters(self, text: str) -> None:
        self._size += len(text)
        if self._size <= limits.RECORD_BYTES:
            self._text.append(text.replace(_AMPERSAND, "&") if self._in_cdata else text)

    def _cross_cdata(self) -> None:
        self._in_cdata = not self._in_cdata

    def _end(self, name: str) -> None:
        path, element = self._paths.pop(), self._open
        if element and element.path == path:
            self._ended.append(element)
            self._open = element.parent
        elif name and element and element.path == self._paths[-1]:
            text = element.fields[name] = _restored("".join(self._text)).strip()
            # This is well-formed, so reading it again could take a reader's words for records.
            if f"</{name}>" in text and text.rfind("<![CDATA[") > text.rfind("]]>"):
                element.fault = (
                    f"its CDATA is not closed, and takes in all up to line {self._line()}"
                )
            if self._size > limits.RECORD_BYTES:
                element.cut.add(name)

    def _refuse_entity(self, *declaration: object) -> NoReturn:
        raise FatalError(f"{self._name} declares XML entities, which no export does.")
