"""Plain text from what people and their tools write: HTML, Markdown, BBCode, shortcodes or none."""

import functools
import html
import re
import unicodedata
from typing import TYPE_CHECKING

import regex

from models.text.markup.html_text import DEEPEST_QUOTE, visible_text
from models.text.markup.tags import as_html, tag_names

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_ENTITY = re.compile(r"&#?\w{1,32};")
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\ufeff]")
# One space is a slip. A quotation's mark must begin its line.
_INDENT = re.compile(r"(?:\t|  )[ \t]*+(?=[^\s>])")
_BLANK_LINES = re.compile(r"\n{3,}")
# Normalising takes quadratic time in a run of marks. Unicode's stream-safe format allows 30.
_SPARE_MARKS = regex.compile(r"(\p{M}{30})\p{M}*+")
_SHORT = 1000  # a text with fewer characters than this is always quick to normalise
_BBCODE_QUOTE = re.compile(r"\[(/?)quote(?:[= ][^\[\]\n]{0,200}+)?\]", re.IGNORECASE)

_MARKDOWN = re.compile(
    r"^(?:#{1,6} |[-*+>] |```|~~~|[=-]{3,}$|\|)|\]\(|\]: |(?<![\w*])([*_`~])\1?[^\W_][^*_`~\n]*+\1",
    re.MULTILINE,
)
_MARKDOWN_CHARACTERS = 100_000  # rendering is slow, so a longer text keeps its marks
_SHORTCODE = re.compile(r"\[(/?)([a-z][\w-]*+)((?:[\s=/][^\[\]]*+)?)\](?!\()", re.IGNORECASE)
_WORDPRESS_CODES = frozenset(["audio", "caption", "embed", "gallery", "playlist", "toc", "video"])
_FOOTNOTE_MARK = re.compile(
    r"\[\^\w{1,20}\]:?|(?<=[.,;!?”\"。])(?:(?>(?:\[\d{1,3}\])+)(?![(:])|[⁰¹²³⁴-⁹]++)| ?↩\ufe0e?"
)
_EMBED = re.compile(r"\[embed\b[^\[\]]*+\][^\[\]]*+\[/embed\]")
# A line with only an embed's address, a list's letter, or a shortcode of Hugo's or Jekyll's.
_NOT_STORY = re.compile(
    r"^(?:(?:https?://|www\.)[!-~]++|\(?(?:[a-z]|[ivx]{1,4})[.)]|\{(?:\{[<%]|%).*\})$",
    re.MULTILINE | re.IGNORECASE,
)
# One that is never closed runs to the end, which also keeps the search linear.
_LISTING = re.compile(
    r"<pre\b.*?(?:</pre>|\Z)|^(```|~~~).*?(?:^\1|\Z)", re.DOTALL | re.IGNORECASE | re.MULTILINE
)


def plain_text(source: str, *, mark_quotes: bool = False) -> str:
    """The text that a reader would see, in NFC, with a blank line between paragraphs.

    With `mark_quotes`, it is as a commenter would have typed it. The lines of a <blockquote> or a
    [quote] start with "> ", once for each level. A link is followed by its address, and lines
    keep their indentation.
    """
    if "<" in source and (tags := tag_names(source)):
        source = _read_html(source, tags, mark_quotes=mark_quotes)
    elif "&" in source:
        source = _ENTITY.sub(lambda entity: html.unescape(entity[0]), source)
    if mark_quotes and "[/" in source and "[/quote]" in source.lower():
        source = _mark_bbcode_quotes(source)
    return _composed(tidy(source, keep_indents=mark_quotes))


def article_text(source: str) -> str:
    """An article's plain text, without what lies in its body and is not the story."""
    tags = tag_names(source) if "<" in source else set()
    text = _story(source, tags) if tags else plain_text(source)
    if "[" in text:
        text = _without_shortcodes(text)
    text = tidy(_FOOTNOTE_MARK.sub("", text))
    if "p" not in tags and len(text) <= _MARKDOWN_CHARACTERS and _MARKDOWN.search(text):
        text = tidy(_story(_markdown().render(text), {"p"}))
    return _composed(tidy(_NOT_STORY.sub("", text)))


def without_listings(source: str) -> str:
    """An article's HTML or Markdown without its blocks of code."""
    return _LISTING.sub("\n\n", source)


def tidy(text: str, *, keep_indents: bool = False) -> str:
    """Drop invisible characters and spare white space."""
    spaced = text.replace("\n", " ")
    if spaced.isprintable() and "  " not in spaced:
        return text.strip()
    visible = text if spaced.isprintable() else _INVISIBLE.sub("", text)
    lines = [
        (indent[0] if keep_indents and (indent := _INDENT.match(line)) else "")
        + " ".join(line.split())
        for line in visible.splitlines()
    ]
    text = "\n".join(lines).strip()
    return _BLANK_LINES.sub("\n\n", text) if "\n\n\n" in text else text


def _composed(text: str) -> str:
    if text.isascii():
        return text
    if len(text) > _SHORT:
        text = _SPARE_MARKS.sub(r"\1", text)
    return unicodedata.normalize("NFC", text)


def _read_html(
    source: str, tags: set[str], *, mark_quotes: bool = False, only_story: bool = False
) -> str:
    # Comment forms allow a few inline tags and keep line breaks; full HTML does not keep them.
    keep_breaks = tags.isdisjoint({"p", "br", "div"})
    return "\n".join(
        visible_text(part, keep_breaks=keep_breaks, mark_quotes=mark_quotes, only_story=only_story)
        for part in as_html(source)
    )


def _story(source: str, tags: set[str]) -> str:
    """Return the story's text. A post that is nothing but links keeps them."""
    return _read_html(source, tags, only_story=True).strip() or _read_html(source, tags)


def _mark_bbcode_quotes(text: str) -> str:
    first, *rest = _BBCODE_QUOTE.split(text)
    lines, depth = [first], 0
    for slash, passage in zip(rest[::2], rest[1::2], strict=True):
        depth = max(depth - 1, 0) if slash else depth + 1
        marks = "> " * min(depth, DEEPEST_QUOTE)
        lines += [marks + line if line.strip() else "" for line in passage.strip().split("\n")]
    return "\n".join(lines)


def _without_shortcodes(text: str) -> str:
    """Words in brackets, such as "[sic]" and "[the mayor]", are kept."""
    text = _EMBED.sub("\n\n", text)
    names = _WORDPRESS_CODES | {name for slash, name, _ in _SHORTCODE.findall(text) if slash}

    def gap(code: re.Match[str]) -> str:
        slash, name, rest = code.groups()
        has_settings = "=" in rest or "://" in rest or rest.endswith("/")
        if not (has_settings or "_" in name or (name in names and not rest)):
            return code[0]
        before, after = text[code.start() - 1 : code.start()], text[code.end() : code.end() + 1]
        if "caption" in name or (slash and after == "["):
            return "\n\n"
        return " " if after.isalnum() and before in (".", "!", "?") else ""

    return _SHORTCODE.sub(gap, text)


@functools.cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # HTML and entities have been read already. Nesting is limited because it makes rendering slow.
    return MarkdownIt("js-default", {"maxNesting": 8, "breaks": True}).disable("entity")
