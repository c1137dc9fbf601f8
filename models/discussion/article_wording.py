"""Tells whether an article has a phrase, however a reader inflects, joins or shortens it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from models.text.words.language import Language
from models.text.words.phrases import Phrase, find_phrases
from models.text.words.spelling import fold

_RARE = 5e-5  # a word of a name that is rarer than this is enough to tell who is meant
_ROOT = 6  # letters that a word shares with one made from it, as Brazil does with Brazilian
_HAN = re.compile("[\u3400-\u9fff]{2}")
_SMALL = r" [a-z]{2,3}(?= )"  # a word of a name that its acronym leaves out, such as "of"
_NAME = re.compile(rf"\b[A-Z][a-z]+(?:(?:{_SMALL})? [A-Z][a-z]+)+")
_ACRONYM = re.compile("([A-Z]{3,6})s?")


class ArticleWording:
    def __init__(self, sentences: Sequence[str], language: Language) -> None:
        self._language = language
        self._text = fold("\n".join(sentences), language.code)
        words = [word for sentence in sentences for word in self._words(sentence)]
        self._stems = set(map(language.stem, set(words)))
        self._stems |= {stem[:end] for stem in self._stems for end in range(_ROOT, len(stem))}
        self._stems.update(map(language.stem, set(map("".join, pairwise(words)))))
        self._stems.update(filter(None, map(acronym, words)))  # no stemmer takes the s off "NGOs"
        phrases = [phrase.text for text in sentences for phrase in find_phrases(text, language)]
        names = [re.sub(_SMALL, "", name) for text in sentences for name in _NAME.findall(text)]
        names += [name.partition(" ")[2] for name in names]  # any word may open a sentence
        self._initials = set(map(initials, phrases + names)) - {None}

    def has_stem(self, stem: str) -> bool:
        if _HAN.match(stem):  # a segmenter may join the same word to different neighbours
            return any(first + second in self._text for first, second in pairwise(stem))
        return stem in self._stems

    def has(self, phrase: Phrase) -> bool:
        """A phrase counts if the article has its rarest word, and a name if it has any rare one."""
        language = self._language
        words = self._words(phrase.text)
        rarest, *others = sorted(words, key=language.frequency) or [phrase.text]
        rare = [word for word in others if phrase.is_name and language.frequency(word) < _RARE]
        return (
            any(self.has_stem(language.stem(word)) for word in [rarest, *rare])
            or language.stem("".join(words)) in self._stems
            or not self._stems.isdisjoint([initials(phrase.text), acronym(phrase.text)])
            or acronym(phrase.text) in self._initials
        )

    def _words(self, text: str) -> list[str]:
        return [text[start:end] for start, end in self._language.spans(text)]


def are_related(stem: str, other: str) -> bool:
    """Tell if the stems are equal, or one is a part of the other that could be a word."""
    short, long = sorted([stem, other], key=len)
    return short == long or (short in long and (len(short) >= _ROOT or bool(_HAN.match(short))))


def acronym(text: str) -> str | None:
    """The letters of a word such as "NGO" or "NGOs", in lower case."""
    return match[1].lower() if (match := _ACRONYM.fullmatch(text)) else None


def initials(text: str) -> str | None:
    """The acronym that a phrase would have. Two letters would match by chance."""
    words = text.replace("-", " ").lower().split()
    return "".join(word[0] for word in words) if len(words) > 2 else None
