"""Searching titles and comments. newsalign.js does the same for a static report."""

import re
import unicodedata

MOST_CHARACTERS = 200

_ACCENTS = re.compile("[\u0300-\u036f]")


def fold(text: str) -> str:
    """The text without the case and accents that a search ignores."""
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).lower().replace("ς", "σ")


def containing(search: str) -> tuple[str, list[str]]:
    """An SQL condition, and its values, for rows whose `folded` text has every word searched for.

    A part of a word matches too, so Chinese needs no segmenter.
    """
    words = fold(search).split()[:MOST_CHARACTERS]
    return " AND ".join(["instr(folded, ?)"] * len(words)) or "TRUE", words
