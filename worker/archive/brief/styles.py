"""How the brief's headings, lists and users' words are written in Markdown, HTML and plain text."""

import html
from collections.abc import Iterable, Sequence

import regex

Item = Sequence[str]  # a line, and then the lines below it

# Chat services share no way of escaping, and most make links of bare addresses. So a character
# that could mean something to one of them gives way to another that looks like it.
_LOOKALIKES = str.maketrans("\\`*_~|[]<@#&$.:/", "＼‵∗＿∼∣［］‹＠＃＆＄․∶∕")
_ACTIVE = regex.compile(
    r"""` | \\(?![\p{L}\p{N} ]) | \|(?=\|) | \[(?=[\[^]) | \](?=[(\[]) | <(?![ =\d][^>]*$)
    | (?<!\ )[*~] | [*~](?!\ ) | (?<![\p{L}\p{N}])_ | _(?![\p{L}\p{N}])  # emphasis
    | @(?=\w) | (?<!\w)\#(?=\w)  # a mention or a channel
    | &(?=\#?\w+;)  # an entity
    | \$(?=\S[^$]*(?<=\S)\$|\$)  # a formula
    | (?<=\S)\.(?=\p{L}{2})|(?<=www|\d\.\d{1,3})\.(?=\w)  # a host
    | :(?=[\w+-]+:)(?<!\d:(?=\d\d:\d))  # an emoji, but no time of day
    | :(?=//)|(?<=\b(?:mailto|tel)):|/(?=/)|(?<=\b[ru])/  # a scheme or a forum
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_UNSEEN = regex.compile(r"[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+")  # the last change the direction
_PLAIN_URL = regex.compile(r"https?://[\w.:/?#%&=+~,;@!-]+")


class Text:
    def words(self, text: str) -> str:
        """Someone's text, on one line. It must not begin a line of the document."""
        return _UNSEEN.sub(" ", text).strip()

    def strong(self, line: str) -> str:
        return line

    def link(self, url: str | None) -> str:
        return self._link(url) if url and _PLAIN_URL.fullmatch(url) else ""

    def heading(self, level: int, line: str) -> str:
        return f"{line}:" if level > 2 else f"{line}\n{'=-'[level - 1] * min(len(line), 72)}"

    def paragraph(self, line: str) -> str:
        return line

    def items(self, items: Iterable[Item]) -> str:
        return "\n".join("- " + "\n  - ".join(lines) for lines in items)

    def document(self, blocks: Iterable[str]) -> str:
        return "\n\n".join(blocks) + "\n"

    def _link(self, url: str) -> str:
        return url


class Markdown(Text):
    def words(self, text: str) -> str:
        return _ACTIVE.sub(lambda match: match[0].translate(_LOOKALIKES), super().words(text))

    def strong(self, line: str) -> str:
        return f"**{line}**"

    def heading(self, level: int, line: str) -> str:
        # Hashes after a space would close the heading, and vanish.
        return f"{'#' * level} {line}{' #' * bool(regex.search(r'(^| )#+$', line))}"

    def _link(self, url: str) -> str:
        return f"<{url}>"


class Html(Text):
    def words(self, text: str) -> str:
        return f"<bdi>{html.escape(super().words(text))}</bdi>"

    def strong(self, line: str) -> str:
        return f"<strong>{line}</strong>"

    def heading(self, level: int, line: str) -> str:
        return f"<h{level}>{line}</h{level}>"

    def paragraph(self, line: str) -> str:
        return f"<p>{line}</p>"

    def items(self, items: Iterable[Item]) -> str:
        # A mail program keeps only the styles that are on the elements.
        item = '<li style="margin: 0.6em 0">{}{}</li>'.format
        below = '<div style="color: #555; font-size: 0.93em">{}</div>'.format
        lines = (item(first, "".join(map(below, others))) for first, *others in items)
        return "\n".join(["<ul>", *lines, "</ul>"])

    def document(self, blocks: Iterable[str]) -> str:
        return "\n".join([_HEAD, *blocks, "</body></html>\n"])

    def _link(self, url: str) -> str:
        return f'<a href="{html.escape(url)}">{html.escape(url)}</a>'


_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>What readers are saying</title></head>
<body style="font: 16px/1.45 system-ui, sans-serif; max-width: 44em; margin: auto; padding: 1em">"""

STYLES = {"markdown": Markdown(), "text": Text(), "html": Html()}
