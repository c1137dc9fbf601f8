"""Finding articles and comments. newsalign.js searches a static report in the same way."""

import re
import unicodedata

from producers.parsing.urls import normalise_url, page_of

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


def address_key(address: str) -> str | None:
    """Return one key for every spelling of a page's address, or None if it is not an address."""
    try:
        return "".join(page_of(normalise_url(address)))
    except ValueError:
        return None
