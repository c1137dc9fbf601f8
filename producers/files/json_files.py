"""JSON Lines, and JSON that is laid out freely: arrays, or objects over several lines."""

import json
import re
from collections.abc import Iterator
from typing import TextIO

from producers import limits
from producers.errors import RejectedError
from producers.files.source import Row, lines

_BETWEEN_VALUES = re.compile(r"[\s,\[\]\ufeff]*")
_OPENING = re.compile(r'\{\s{0,200}"[^"\n]{0,200}"')  # of an object, with its first name
_BEFORE_RECORD = r"(?<=[,\n}]) {0,200}+"
_LONGEST_OPENING = 1000
_LONGEST_WORD = 12  # a token this long, such as an escape, may be cut by the end of a chunk
# This only finds where each value ends. Its content is judged later, as a line's is.
_DECODER = json.JSONDecoder(strict=False, parse_int=str)


def read_json_lines(text: TextIO) -> Iterator[Row]:
    for number, line in lines(text, limits.RECORD_BYTES):
        if len(line) <= limits.RECORD_BYTES:
            line = line.lstrip("\ufeff").strip()  # joined files keep their byte-order marks
        if line:
            yield number, line


def read_values(chunks: Iterator[str]) -> Iterator[Row]:
    """The items of any number of arrays, as pages of an API are when saved to one file."""
    text, depth, opening = _Window(chunks), 0, None
    while True:
        gap = text.take_match(_BETWEEN_VALUES)
        depth += gap.count("[") - gap.count("]")
        if not len(text):
            if text.extend():
                continue
            if depth > 0:
                yield (
                    text.line,
                    RejectedError("invalid_json", "the file ends before its array does"),
                )
            return
        line = text.line
        try:
            value = text.take_value()
        except _UnreadableError as error:
            # A broken value has no clear end, so skip to the next one that opens as the records do.
            head = text.peek(limits.RECORD_BYTES + 1)
            opening = opening or _OPENING.match(head)
            found = opening and text.skip_to(re.compile(_BEFORE_RECORD + re.escape(opening[0])))
            rest = f"reading goes on at line {text.line}" if found else "no record follows it"
            # The parser refuses one that is too large, and says if it may be a wrapper.
            yield (
                line,
                head if error.is_too_large else RejectedError("invalid_json", f"{error}; {rest}"),
            )
            if not found:
                return
        else:
            opening = _OPENING.match(value) or opening
            yield line, value


class _UnreadableError(Exception):
    def __init__(self, cause: str, *, is_too_large: bool = False) -> None:
        super().__init__(cause)
        self.is_too_large = is_too_large


class _Window:
    """The unread text that has arrived."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks = chunks
        self._buffer, self._start, self.line = "", 0, 1

    def __len__(self) -> int:
        return len(self._buffer) - self._start

    def extend(self) -> bool:
        if more := next(self._chunks, ""):
            self._buffer, self._start = self._buffer[self._start :] + more, 0
        return bool(more)

    def peek(self, size: int) -> str:
        return self._buffer[self._start : self._start + size]

    def take(self, size: int) -> str:
        taken = self.peek(size)
        self._start, self.line = self._start + len(taken), self.line + taken.count("\n")
        return taken

    def take_match(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self._buffer, self._start)
        return self.take(len(found[0]) if found else 0)

    def skip_to(self, pattern: re.Pattern[str]) -> bool:
        while not (found := pattern.search(self._buffer, self._start + 1)):
            self.take(max(len(self) - _LONGEST_OPENING, 0))
            if not self.extend():
                return False
        self.take(found.start() - self._start)
        return True

    def take_value(self) -> str:
        while True:
            try:
                return self.take(_DECODER.raw_decode(self._buffer, self._start)[1] - self._start)
            except RecursionError:
                raise _UnreadableError("the record is nested too deep") from None
            except json.JSONDecodeError as error:
                is_at_end = error.pos > len(self._buffer) - _LONGEST_WORD
                may_go_on = is_at_end or error.msg.startswith("Unterminated")
                is_too_large = may_go_on and len(self) > limits.RECORD_BYTES
                if is_too_large or not (may_go_on and self.extend()):
                    cause = error.msg.removesuffix(" at")
                    raise _UnreadableError(cause, is_too_large=is_too_large) from None
