"""Separates what a writer says from the links, @names and emoji codes among it."""

import re

import regex

_LINK = re.compile(r"(?:[Hh][Tt][Tt][Pp][Ss]?://|www\.|WWW\.)[!-~]+")
_BRACKETED = re.compile(
    r"""\]\((?>(?:[^\s()]|\([^\s()]*+\)){1,2000})(?:[ ]"[^"\n]{0,200}+")?\)  # a Markdown target
    | \]\[[\w -]{1,60}+\](?!\()  # the label of a reference link
    | \[(?<!\S\[)[^\[\]\n]{1,60}+\]:[ ]<?(?=[^\s/\#]*+[/\#]\S|[\w-]++\.[a-z]{2,4}\b)\S++
      (?:[ ]"[^"\n]{0,200}+")?  # and its definition
    | \[/?(?i:[bius]|url|img|color|size|font)(?:=[^\[\]\n]*+)?\]  # BBCode""",
    re.VERBOSE,
)
# In a script without spaces, a name is taken only if a mark or a space soon ends it.
_MENTION = regex.compile(
    r"""[@＠](?<![\p{Latin}\d].)(?:
        "[^"\n]{1,60}+" | [\w-]{1,12}+(?!\w)(?![.@:][A-Za-z])
        | (?:(?![\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}])[\w-])++(?:[.@][a-z\d_-]++|:disqus)*+
    )""",
    regex.VERBOSE,
)
_REDDIT_MENTION = re.compile(r"u/(?<!\wu/)(?<![\w/]/u/)[\w-]++")
_EMOJI_CODES = re.compile(
    r":(?>(?:(?:[a-z][a-z\d_+-]{0,60}+|[+-]1|100)::?){1,20})(?:\d++>|(?![A-Za-z\d]))"
)
_READABLE = regex.compile(r"[\p{L}\p{N}]")


def prose(text: str) -> str:
    """Replace whatever is not words with spaces, so that positions in the text stay the same."""
    if "]" in text:
        text = _BRACKETED.sub(blank, text)
    if "://" in text or "www." in text or "WWW." in text:
        text = _LINK.sub(blank, text)
    if "@" in text or "＠" in text:
        text = _MENTION.sub(blank, text)
    if "/" in text:
        text = _REDDIT_MENTION.sub(blank, text)
    return _EMOJI_CODES.sub(blank, text) if ":" in text else text


def blank(match: re.Match[str] | regex.Match[str]) -> str:
    return " " * len(match[0])


def has_words(text: str) -> bool:
    """Tell if there is anything to read besides links, @names, emoji and punctuation."""
    if text[:2].isalnum() and not text[:4].lower().startswith(("http", "www.")):  # the usual case
        return True
    return _READABLE.search(prose(text)) is not None
