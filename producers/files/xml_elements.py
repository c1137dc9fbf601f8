"""XML as a stream of flat records. No tree is built, and no declared entity is expanded.

Exports are written by templates, and hold whatever people once pasted. So characters that XML
forbids are made harmless, and after any other fault the reading starts again at the next record.
"""

import codecs
import html
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NoReturn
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


def read_elements(
    source: Source, paths: Collection[str], restarts: Mapping[str, str]
) -> Iterator[Element]:
    """The elements at `paths`, each as it ends.

    `restarts` are patterns of the tags at which reading can go on, each with its parent's path.
    """
    reader, line = _Reader(source.name, paths), 1
    patterns = {re.compile(pattern): parent for pattern, parent in restarts.items()}
    for piece in _pieces(source, re.compile(f"(?={'|'.join(restarts)})")):
        if reader.is_sound:
            reader.feed(piece)
        # A tag that is left open fails only at the next, which may be a sound record's.
        if not reader.is_sound and not reader.has_progressed:
            for pattern, parent in patterns.items():
                if pattern.match(piece):
                    reader.restart(parent, line)
                    reader.feed(piece)
        reader.has_progressed = False
        line += piece.count("\n")
        yield from reader.take()
    if not reader.is_sound:
        reader.restart("", line)
        yield from reader.take()
    elif not reader.is_complete:
        raise FatalError(f"{source.name}, line {line}: the XML is broken, since it is cut short.")


def _pieces(source: Source, boundary: re.Pattern[str]) -> Iterator[str]:
    """Yield the escaped text, cut before each tag at which reading can start again."""
    rest, is_first = "", True
    for chunk in source.chunks(_declared_encoding(source)):
        text = rest + _UNDECODED.sub("\ufffd", _FORBIDDEN.sub("", chunk))
        if is_first:  # plugins often print blank lines before the declaration
            text, is_first = _DECLARATION.sub("", text, count=1), False
        last = text.rfind("<", max(len(text) - _LONGEST_TAG, 0))
        text, rest = (text[:last], text[last:]) if last >= 0 else (text, "")
        yield from boundary.split(_STRAY_LESS.sub(_LESS, text).replace("&", _AMPERSAND))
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
        self._size = 0
        self._in_cdata = False
        self._ended: list[Element] = []
        self._fault = ""
        self.has_progressed = False  # a tag has been read since this was last cleared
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

    def feed(self, text: str) -> None:
        try:
            self._parser.Parse(text)
        except (expat.ExpatError, RecursionError) as error:
            line = self._line()
            cause = expat.ErrorString(error.code) if isinstance(error, expat.ExpatError) else error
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
        self._first_line, self._in_cdata = line, False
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
        self.has_progressed = True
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
            element.fields[name] = _restored("".join(self._text)).strip()
            if self._size > limits.RECORD_BYTES:
                element.cut.add(name)

    def _refuse_entity(self, *declaration: object) -> NoReturn:
        raise FatalError(f"{self._name} declares XML entities, which no export does.")
