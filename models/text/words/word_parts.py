"""The words inside a word: under its prefixes and particles, and in compounds and hashtags.

Which part is a word is judged by how often each is written, so no dictionary of ours is needed.
"""

import math
import re
from collections.abc import Mapping

import regex

Frequencies = Mapping[str, float]

UNLISTED = 5e-7  # stands in for the frequency of a word that wordfreq does not list

# "And", "the", "in" and the like, which are written as part of the next word.
_PREFIXES = {"he": re.compile("[והבכלמש](?=...)"), "ar": re.compile("[وفبكل](?=...)")}
_ARABIC_ARTICLE = re.compile("^[وف]?(?:[بك]?ال|لل)(?=..)")
_RARER = 10  # what is left after a prefix may be this much rarer than the whole
_KOREAN_PARTICLES = re.compile(
    "(?:들?(?:에서|에게서?|한테서?|께서|으?로[서써]?|까지|부터|보다|처럼|마다|조차|밖에|[에와과])"
    "[는은도만의]?|들?(?:이?(?:랑|라도|라고|라는|나)|입니다|이다|이에요|예요|[이가은는을를의도만])|들)$"
)
# The languages that write compounds as one word, with the letters that may link the parts.
LINKS = {
    **dict.fromkeys(["da", "de", "is", "nl", "no", "sv"], ("", "s", "e", "n", "en", "es")),
    **dict.fromkeys(["fi", "hu"], ("", "n")),
    **dict.fromkeys(["ja", "ko"], ("",)),
}
_SHORTEST_PART = 3  # letters of an alphabet
_COMMONEST_PART = 1e-3  # a commoner one is a prefix or an ending, such as "vor" or "ein"
_CAMEL_CASE = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})|(?<=\p{L})(?=\d)")
# A short name with no hyphen, such as "mp3", has no word in it.
_NUMBERED_NAME = re.compile(r"([a-z]++(?=[-‐‑])|[a-z]{4,}+)[-‐‑]?(\d++[a-z]?)")


def without_affixes(word: str, code: str, frequencies: Frequencies) -> str:
    """The word without the prefixes and particles that no stemmer takes off."""
    if code == "ko" and word not in frequencies:  # the list has no word with a particle
        bare = _KOREAN_PARTICLES.sub("", word)
        return bare if len(bare) > 1 or bare in frequencies else word
    if code == "ar":
        word = _ARABIC_ARTICLE.sub("", word)
    while code in _PREFIXES and _PREFIXES[code].match(word):
        if frequencies.get(word[1:], UNLISTED) * _RARER < frequencies.get(word, UNLISTED):
            break
        word = word[1:]
    return word


def split_compound(word: str, code: str, frequencies: Frequencies) -> tuple[str, ...]:
    """A compound's two parts, if they are commoner than the whole (Koehn and Knight, 2003)."""
    parts: tuple[str, ...] = ()
    shortest, shortest_whole = (2, 4) if code in ("ja", "ko") else (_SHORTEST_PART, 8)
    if len(word) < shortest_whole:
        return parts
    best = frequencies.get(word, 0)
    for cut in range(shortest, len(word) - shortest + 1):
        for link in LINKS[code]:
            first, last = word[:cut].removesuffix(link), word[cut:]
            shares = frequencies.get(first, 0), frequencies.get(last, 0)
            mean = math.sqrt(math.prod(shares))
            if mean > best and len(first) >= shortest and max(shares) < _COMMONEST_PART:
                best, parts = mean, (first, last)
    return parts


def split_numbered_name(word: str) -> tuple[str, ...]:
    """The name and the number in "covid-19", since a reader may write either alone."""
    found = None if word.isalpha() else _NUMBERED_NAME.fullmatch(word)
    return found.groups() if found else ()


def split_hashtag(tag: str, frequencies: Frequencies) -> list[str]:
    """Split a hashtag at its capitals, or else into the likeliest run of listed words, if any."""
    if len(parts := _CAMEL_CASE.split(tag)) > 1:
        return parts
    tag = tag.lower()
    best: list[tuple[float, list[str]]] = [(1, [])]  # for each length of the tag's beginning
    for end in range(1, len(tag) + 1):
        chance, start = max((best[s][0] * frequencies.get(tag[s:end], 0), s) for s in range(end))
        best.append((chance, [*best[start][1], tag[start:end]]))
    chance, parts = best[-1]
    # Any name can be spelt from single letters and scraps.
    return parts if chance and len(tag) >= _SHORTEST_PART * len(parts) else [tag]
