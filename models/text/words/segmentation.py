"""Where words begin and end."""

import re
from collections.abc import Iterable, Iterator

import regex

from models.text.words.prose import blank
from models.text.words.spelling import simplified

Span = tuple[int, int]

LONGEST_WORD = 40  # longer runs of characters are hashes and keys, which no reader repeats
_LONGEST_RUN = 1000  # characters that a segmenter reads at once

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
# Words with marks in them: "F.B.I", "AT&T", "C#", "C++" and "F-35".
_MARKED = r"""[A-Za-z](?:(?>(?:\.[A-Za-z](?![A-Za-z\d]))+)|[A-Za-z]?&[A-Za-z]{1,2}+(?![A-Za-z\d])
    |♯|(?:\#|\+\+)(?![A-Za-z\#+])|[A-Za-z]*+[-‐‑][0-9]++[A-Za-z]?+(?![A-Za-z]|[.,][0-9]))
    (?![À-ɏḀ-ỿ])"""
_WORD = regex.compile(
    rf"""(?P<run>[[{_UNSPACED}]&&[\p{{L}}\p{{N}}]]
        [[{_UNSPACED}\u3099\u309a]&&[\p{{L}}\p{{N}}\p{{M}}]]{{0,{_LONGEST_RUN}}}+)
    | {_MARKED}
    | {_LETTER}(?:{_LETTER}|\p{{M}}|[\xad\u200c\u200d\u2060\ufeff]++(?={_LETTER})
        |['’](?=\p{{L}})|(?<=\d)[.,](?=\d)|(?<=\p{{Hebrew}})[״׳](?=\p{{Hebrew}}))*+""",
    regex.VERBOSE | regex.V1,
)
# Latin text with no combining marks has its own pattern, since `re` reads it four times as fast.
_NOT_LATIN = re.compile("[^\0-\xab\xc0-\u024f\u2010-\u2027]")
_LATIN_WORD = re.compile(
    rf"""[A-Za-z]++(?=\ )  # This changes no word. It is there because it is quick to match.
    |{_MARKED}|[^\W_]++(?>(?:(?:['’](?=[^\W\d_])|(?<=\d)[.,](?=\d))[^\W_]++)*)""",
    re.VERBOSE,
)
_ELISION = regex.compile(
    r"\b(?:\p{L}|(?:jus|lors|puis)?qu|un|(?:de|a|da|ne|su|que)ll)['’](?=\p{L})", regex.IGNORECASE
)
_HAN = regex.compile(r"\p{Han}+")


def split_words(text: str, code: str) -> list[Span]:
    """Each word of the text, or each syllable in Vietnamese."""
    if code in ("ca", "fr", "it"):
        text = _ELISION.sub(blank, text)
    is_latin = text.isascii() or not _NOT_LATIN.search(text)
    spans = map(re.Match.span, _LATIN_WORD.finditer(text)) if is_latin else _spans(text, code)
    return [span for span in spans if span[1] - span[0] <= LONGEST_WORD]


def _spans(text: str, code: str) -> Iterator[Span]:
    for match in _WORD.finditer(text):
        start = match.start()
        for word in _segment(match[0], code) if match.lastgroup else [match[0]]:
            yield start, start + len(word)
            start += len(word)


def _segment(run: str, code: str) -> Iterable[str]:
    """Cut a script that has no spaces into parts as long as its words."""
    if len(run) == 1:  # starting a segmenter costs more than a short run does
        return [run]
    if code in ("zh", "und") and _HAN.fullmatch(run):
        import rjieba  # its dictionary takes 30 MB

        words: list[str] = rjieba.cut(simplified(run))
        return words
    from icu4py.breakers import WordBreaker

    return WordBreaker(run, "und")  # ICU chooses its dictionary by the script
