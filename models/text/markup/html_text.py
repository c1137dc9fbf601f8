"""The text that a browser would show for a piece of HTML."""

import re
import string
from typing import NamedTuple
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from models.text.markup.tags import BLOCKS, UNSEEN

DEEPEST_QUOTE = 3  # more marks add nothing, since two already show a quote of a quote

_NEVER_SHOWN = UNSEEN | {"head", "rp", "rt"}
_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_HIDING_CLASSES = frozenset(
    ["hidden", "screen-reader-text", "sr-only", "visually-hidden", "visuallyhidden"]
)
_BOX_CLASS = re.compile(
    r"related|recommend|read-?(?:more|also|next)|more-stories|see-?also|breadcrumb|share|promo",
    re.I,
)
_RELATED_CLASS = re.compile(r"(?<!\S)(?:jp-|yarpp-)?related", re.I)
_LARGEST_BOX = 2000  # characters
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6", "p")
_LINK_LABEL = re.compile(r"(?:[^:：]{1,30}[:：])?\W*")  # such as "Read more:"
_FOOTNOTE = re.compile(
    r"(?>(?:[\[(]?(?:\d{1,3}|[a-z]\b|[*†‡]{1,3})[\])]?[,–\s-]*+)+)|\[[\w ]{1,20}\]"
)
_SENTENCE_END = re.compile(r"[.!?。！？।؟]")
_LONGEST_LABEL = 30  # characters in a footnote mark, or in the heading of a box


def visible_text(html: str, *, keep_breaks: bool, mark_quotes: bool, only_story: bool) -> str:
    """With `only_story`, navigation, boxes of links and footnote marks are left out."""
    reader = (_StoryReader if only_story else _Reader)(keep_breaks, mark_quotes)
    # The tree may be too deep for recursion, so this keeps a stack. False marks an element's end.
    root = LexborHTMLParser(html).body
    waiting = [(root, True)] if root else []
    while waiting:
        node, entering = waiting.pop()
        if node.is_text_node:
            reader.read(node.text_content or "")
        elif not entering:
            reader.leave(node)
        elif node.is_element_node and not _is_hidden(node):
            reader.enter(node)
            waiting.append((node, False))
            waiting += [(child, True) for child in node.iter(include_text=True)][::-1]
    return "".join(reader.parts)


def _is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    if node.tag in _NEVER_SHOWN or (node.tag == "dialog" and "open" not in attributes):
        return True
    if not attributes or node.tag == "body":
        return False
    classes = attributes.get("class") or ""
    return (
        "hidden" in attributes
        or bool(_HIDING_STYLE.search(attributes.get("style") or ""))
        # "hidden md:block" is shown on all but the smallest screens.
        or (":" not in classes and not _HIDING_CLASSES.isdisjoint(classes.split()))
    )


class _Reader:
    def __init__(self, keep_breaks: bool, mark_quotes: bool) -> None:
        self.parts: list[str] = []
        self._keep_breaks = keep_breaks
        self._mark_quotes = mark_quotes
        self._open = {"blockquote": 0, "pre": 0}
        self._line_is_new = True
        self._addresses = {""}

    def enter(self, node: LexborNode) -> None:
        self._cross_tag(node.tag, 1)
        if node.tag == "br":
            self._break("\n")

    def leave(self, node: LexborNode) -> None:
        if self._mark_quotes and node.tag == "a":
            self._show_address(node)
        self._cross_tag(node.tag, -1)

    def read(self, text: str) -> None:
        if self._keep_breaks or self._open["pre"]:
            lines = text.split("\n")
        else:  # The source's own indentation is not shown.
            lines = [text.lstrip() if self._mark_quotes and self._line_is_new else text]
        for number, line in enumerate(lines):
            if number:
                self._break("\n")
            if self._mark_quotes and self._line_is_new and line.strip():
                self._line_is_new = False
                self.parts.append("> " * min(self._open["blockquote"], DEEPEST_QUOTE))
            self.parts.append(line.replace("\n", " "))

    def _show_address(self, link: LexborNode) -> None:
        """Show each address only once, since a parser repeats an unclosed link in every block."""
        address = (link.attributes.get("href") or "").strip()
        if address not in self._addresses and address.lower().startswith(("http://", "https://")):
            self._addresses.add(address)
            if address.rstrip("/") not in link.text():
                self.read(f" ({quote(address, string.punctuation, errors='replace')})")

    def _cross_tag(self, tag: str | None, step: int) -> None:
        if tag in self._open:
            self._open[tag] += step
        if tag in BLOCKS:
            self._break("\n\n")
        elif tag in ("td", "th", "img") and not (self._mark_quotes and self._line_is_new):
            self.parts.append(" ")

    def _break(self, gap: str) -> None:
        self.parts.append(gap)
        self._line_is_new = True


class _Position(NamedTuple):
    parts: int
    unlinked_parts: int
    characters: int
    linked: int  # characters in links
    links: int
    sentence_ends: int  # outside links


class _StoryReader(_Reader):
    """Checks each element at its end, and removes its text if it is not part of the story."""

    def __init__(self, keep_breaks: bool, mark_quotes: bool) -> None:
        super().__init__(keep_breaks, mark_quotes)
        self._entered: list[_Position] = []
        self._unlinked: list[str] = []
        self._characters = self._linked = self._links = self._sentence_ends = self._in_links = 0
        self._heading: tuple[_Position, int] | None = None  # the last short one: its start and end

    def enter(self, node: LexborNode) -> None:
        self._entered.append(
            _Position(
                len(self.parts), len(self._unlinked), self._characters, self._linked, self._links,
                self._sentence_ends,
            )
        )  # fmt: skip
        if _is_link(node):
            self._links += 1
            self._in_links += 1
        super().enter(node)

    def read(self, text: str) -> None:
        super().read(text)
        self._characters += (size := len(text.strip()))
        if self._in_links:
            self._linked += size
        elif size:
            self._unlinked.append(text)
            self._sentence_ends += bool(_SENTENCE_END.search(text))

    def leave(self, node: LexborNode) -> None:
        start = self._entered.pop()
        self._in_links -= _is_link(node)
        is_short = 0 < self._characters - start.characters <= _LONGEST_LABEL
        if node.tag in ("a", "sup") and is_short and self._is_footnote_mark(node, start):
            del self.parts[start.parts :]
        elif node.tag in BLOCKS and self._is_box(node, start):
            if node.tag in ("ul", "ol") and self._heading and self._heading[1] == start.characters:
                start = self._heading[0]
            del self.parts[start.parts :]
            self._heading = None
        elif is_short and node.tag in _HEADINGS and self._sentence_ends == start.sentence_ends:
            self._heading = start, self._characters
        super().leave(node)

    def _is_footnote_mark(self, node: LexborNode, start: _Position) -> bool:
        mark = "".join(self.parts[start.parts :][:9]).strip()
        if not _FOOTNOTE.fullmatch(mark):
            return False
        if node.tag == "a":
            return (node.attributes.get("href") or "").startswith("#")
        # A number raised after a letter or a digit is a power, as in m².
        before = "".join(self.parts[max(start.parts - 3, 0) : start.parts])[-1:]
        is_linked = self._in_links or self._links > start.links
        return bool(is_linked) or not (before.isalnum() and mark.isalnum())

    def _is_box(self, node: LexborNode, start: _Position) -> bool:
        """Tell if the element is navigation, or links to other stories."""
        attributes = node.attributes
        if node.tag == "nav" or attributes.get("role") in ("navigation", "menu", "search"):
            return True
        size, linked = self._characters - start.characters, self._linked - start.linked
        names = f"{attributes.get('class')} {attributes.get('id')}"
        if size < _LARGEST_BOX and _RELATED_CLASS.search(names):  # its teasers may not be links
            return True
        if not linked or node.tag in ("body", "article", "main"):
            return False
        if node.tag in ("aside", "footer") or _BOX_CLASS.search(names):
            return linked > size / 4
        if self._sentence_ends > start.sentence_ends:
            return False
        if node.tag == "p" and size - linked <= _LONGEST_LABEL:
            label = "".join(self._unlinked[start.unlinked_parts :])
            is_sentence = not label and "".join(self.parts[-2:]).rstrip().endswith((".", "。"))
            return not is_sentence and bool(_LINK_LABEL.fullmatch(label))
        is_list = node.tag in ("ul", "ol", "menu")
        is_group = node.tag in ("div", "section", "header") and self._links > start.links + 1
        return (is_list or is_group) and linked > size * 2 / 3


def _is_link(node: LexborNode) -> bool:
    return node.tag == "a" and "href" in node.attributes
