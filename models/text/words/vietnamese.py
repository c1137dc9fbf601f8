"""Vietnamese, in which spaces part syllables, and only accents tell most syllables apart."""

import functools
import math
import unicodedata
from collections.abc import Iterator
from importlib import resources

import regex

from models.text.words.identification import word_frequencies
from models.text.words.segmentation import Span
from models.text.words.spelling import without_accents

_MOST_SYLLABLES = 4  # in a word
_TONE = regex.compile(r"([\u0300\u0301\u0303\u0309\u0323])(\w*+)")
_ACCENTED = regex.compile(r"[\p{Latin}--\p{ASCII}]", regex.V1)
_GAP = regex.compile(r"(\W+)")


def join_syllables(text: str, syllables: list[Span]) -> Iterator[Span]:
    """Yield whole words. Each is the longest run that is in the word list, or is a name."""
    first = 0
    while first < len(syllables):
        start = syllables[first][0]
        for last in reversed(range(first, min(first + _MOST_SYLLABLES, len(syllables)))):
            word = text[start : syllables[last][1]]
            is_name = word.istitle() and word.replace(" ", "").isalpha()
            if is_name or _tone_last(word.lower()) in _known_words():
                break
        yield start, syllables[last][1]
        first = last + 1


def with_accents(text: str) -> str:
    """Restore the accents of two-syllable words in a text that was typed with none."""
    if _ACCENTED.search(text):
        return text
    parts, pairs, at = _GAP.split(text.lower()), _accented_pairs(), 0
    while at < len(parts):
        pair = pairs.get("".join(parts[at : at + 3]))
        if pair:
            parts[at : at + 3] = pair.partition(" ")
        at += 4 if pair else 2
    return "".join(parts)


def _tone_last(words: str) -> str:
    """Give one form to the two customs of placing a tone mark, as in "hòa" and "hoà"."""
    return _TONE.sub(r"\2\1", unicodedata.normalize("NFD", words))


def _word_list() -> str:
    """Read pyvi's word list. Its segmenter is a pickle, so that is not loaded."""
    return (resources.files("pyvi") / "models" / "words.txt").read_text("utf-8").lower()


@functools.cache
def _known_words() -> frozenset[str]:
    return frozenset(_tone_last(_word_list()).splitlines())


@functools.cache
def _accented_pairs() -> dict[str, str]:
    """Map each spelling without accents to the word with the commonest syllables."""
    frequencies = word_frequencies("vi")
    pairs = [word for word in _word_list().splitlines() if word.count(" ") == 1]
    pairs.sort(key=lambda word: math.prod(frequencies.get(part, 0) for part in word.split()))
    return {without_accents(word, "vi"): word for word in pairs}
