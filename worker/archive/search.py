"""Finding articles and comments. newsalign.js searches a static report in the same way."""

import re
import unicodedata

from producers.parsing.urls import normalise_url, page_of

MOST_CHARACTERS = 200

# A keyboard has the first of each, and a publishing system or a careful writer uses the others.
_ALIKE = [
    "'‘’‚‛ʻʼ′´`", '"“”„‟«»″', "-‐‑‒–—―−", "dđ", "lł", "oø", "iı", "σς", "اٱ", "يىی", "كک",
]  # fmt: skip
_PLAIN = {other: alike[0] for alike in _ALIKE for other in alike[1:]}
_VARIANTS = re.compile(f"[{''.join(_PLAIN)}]")
# These are accents, Hebrew points, and Arabic vowels, hamza and tatweel, and the soft hyphen.
_MARKS = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670\u0640\xad]"
)


def fold(text: str) -> str:
    """The text without the case, accents and kinds of punctuation that a search ignores."""
    text = _VARIANTS.sub(lambda found: _PLAIN[found[0]], text.lower())
    return text if text.isascii() else _MARKS.sub("", unicodedata.normalize("NFKD", text)).lower()


def containing(search: str) -> tuple[str, list[str]]:
    """An SQL condition, and its values, for rows whose `folded` text has every word searched for.

    A part of a word matches too, so Chinese needs no segmenter. SQLite's full-text index is of no
    use here: before SQLite 3.42, a deleted text stays in it until the whole index is rewritten.
    """
    words = set(fold(search).split()[:MOST_CHARACTERS])
    # The longest is the likeliest to rule a text out, and a word within another adds nothing.
    needed = [w for w in words if not any(w in other for other in words - {w})]
    needed.sort(key=len, reverse=True)
    return " AND ".join(["instr(folded, ?)"] * len(needed)) or "TRUE", needed


def address_key(address: str) -> str | None:
    """Return one key for every spelling of a page's address, or None if it is not an address."""
    try:
        return "".join(page_of(normalise_url(address)))
    except ValueError:
        return None
