"""Words and stems, for any language."""

import functools
import re
import string

import regex
import Stemmer
import stopwordsiso

from models.text.words.identification import base_language, word_frequencies
from models.text.words.plurals import singular
from models.text.words.prose import prose
from models.text.words.segmentation import LONGEST_WORD, Span, split_words
from models.text.words.spelling import DECIMAL_POINT, SERBO_CROATIAN, fold, without_accents
from models.text.words.vietnamese import join_syllables, with_accents
from models.text.words.word_parts import (
    LINKS,
    UNLISTED,
    split_compound,
    split_hashtag,
    split_numbered_name,
    without_affixes,
)

# The stop lists hold words such as "fire", "million" and "home". Only common ones are dropped.
COMMON = 3e-4
PREFIX = 4  # letters of a stem that make its piece
# Frequencies that stand in for those that wordfreq does not list.
_NUMBER, _UNKNOWN_LANGUAGE = 3e-5, 3e-5
# Codes that the libraries know under another name.
_ALIASES = {"nb": "no", "nn": "no", "iw": "he", "in": "id", "cmn": "zh", "yue": "zh", "fil": "tl"}

_PUNCTUATION = re.sub("[#+]", "", string.punctuation) + "“”‘’…"  # those two end "C#" and "C++"
_THOUSANDS_SPACE = re.compile(r" (?<=\d )(?<![\d.,:]\d{3} )(?<![.,:]\d )(?<![.,:]\d\d )(?=\d{3}\b)")
# Case is not read, so the country needs a name that is not the pronoun's. Shouting is left alone.
_UNITED_STATES = re.compile(r"U(?<![\w.]U)(?:\.S\b(?!\.\w)|(?<![A-Z]{2} U)S\b(?! [A-Z]{2}))")
_HASHTAG = regex.compile(rf"(?<![\w&])#([\p{{L}}\p{{M}}\d]{{4,{LONGEST_WORD}}}+)(?!\w)")
_JAPANESE_ENDING = regex.compile(r"\p{Hiragana}{1,3}")  # a particle, or part of a verb
_HAN = regex.compile(r"\p{Han}")


class Language:
    """How one language's text becomes words and stems."""

    def __init__(self, code: str) -> None:
        self.code = _ALIASES.get(code, code)
        is_serbo_croatian = self.code in SERBO_CROATIAN  # one has the list, another the stemmer
        self._frequencies = word_frequencies(self.code)
        self._accented: dict[str, str] = {}  # the word that is likeliest meant by a bare spelling
        self._totals: dict[str, float] = {}  # the frequency of all words with that bare spelling
        for word, frequency in self._frequencies.items():  # the commonest come first
            if not word.isascii() and (bare := without_accents(word, self.code)) != word:
                unaccented = self._frequencies.get(bare, 0)
                self._totals[bare] = self._totals.get(bare, unaccented) + frequency
                if frequency > unaccented:
                    self._accented.setdefault(bare, word)
        stop_list = stopwordsiso.stopwords("hr" if is_serbo_croatian else self.code)
        self._stop_words = frozenset(
            fold(word, self.code) for word in stop_list if self._says_little(word)
        )
        try:
            self._stemmer = Stemmer.Stemmer("sr" if is_serbo_croatian else self.code, 0)  # no cache
        except KeyError:
            self._stemmer = None

    def spans(self, text: str) -> list[Span]:
        """The start and end of each whole word, where a reader of the language would cut it."""
        spans = split_words(prose(text), self.code)
        return list(join_syllables(text, spans)) if self.code == "vi" else spans

    def words(self, text: str) -> list[str]:
        """Return the units that are matched: words as they are written, or Vietnamese syllables."""
        return [word for chunk in self.readable(text).split() for word in self.split(chunk)]

    def readable(self, text: str) -> str:
        """The text without what is not words, and with each hashtag followed by its words."""
        text = prose(text)
        if "#" in text:
            text = _HASHTAG.sub(self._expand_hashtag, text)
        if self.code not in DECIMAL_POINT:
            text = _THOUSANDS_SPACE.sub("", text)
        elif self.code == "en" and "U" in text:
            text = _UNITED_STATES.sub("USA", text)
        return with_accents(text) if self.code == "vi" else text

    def split(self, chunk: str) -> list[str]:
        """The words in a part of a readable text."""
        bare = chunk.strip(_PUNCTUATION)
        if bare.isascii() and bare.isalnum() and len(bare) <= LONGEST_WORD:  # the usual case
            return [bare]
        return [chunk[start:end] for start, end in split_words(chunk, self.code)]

    def is_stop_word(self, word: str) -> bool:
        if self.code == "ja" and _JAPANESE_ENDING.fullmatch(word):
            return True
        return self._with_accents(word) in self._stop_words

    def frequency(self, word: str) -> float:
        """The word's share of all the words written in the language, whatever its accents."""
        if word[:1].isdigit():
            return _NUMBER
        if not self._frequencies:
            return _UNKNOWN_LANGUAGE
        if " " in word.strip():  # Vietnamese is listed by syllable
            return min(map(self.frequency, word.split()))
        word = fold(word, self.code)
        return (
            self._totals.get(without_accents(word, self.code))
            or self._frequencies.get(word)
            or self._frequencies.get(self._root(word), UNLISTED)
        )

    def stem(self, word: str) -> str:
        """Return the stem that the word's forms share, whatever their case, accents or script."""
        # A stemmer needs the accents, so every spelling is given the same ones first.
        word = fold(word, self.code)
        bare = without_accents(word, self.code)
        word = self._root(self._accented.get(bare, bare if bare in self._frequencies else word))
        if self.code == "en":
            word = singular(word.removesuffix("'s") or word, self._frequencies)
        return without_accents(self._stemmer.stemWord(word) if self._stemmer else word, self.code)

    def pieces(self, word: str, stem: str) -> list[str]:
        """Return the pieces that the word may share with related words that have another stem."""
        if not stem.isascii() and _HAN.match(stem):
            return _HAN.findall(stem)
        if "가" <= stem[:1] <= "힣":
            return [stem[start : start + 2] for start in range(max(len(stem) - 1, 1))]
        if self.code == "vi":  # only accents tell its syllables apart, and a stem has none
            return [self._with_accents(word)]
        return [stem[:PREFIX]]

    def parts(self, word: str) -> tuple[str, ...]:
        """The words that make up a compound; none for any other word."""
        if (parts := split_numbered_name(word)) or self.code not in LINKS:
            return parts
        return split_compound(self._root(self._with_accents(word)), self.code, self._frequencies)

    def _says_little(self, word: str) -> bool:
        """Tell if a word of the stop list is common or short, and no acronym such as "UK"."""
        if not self._frequencies or " " in word or self._listed(word) > COMMON:
            return True
        # What mostly has its stops, as "e.g." does, is an abbreviation of common words.
        return len(word) < 3 and not (
            len(word) == 2 and 0 < self._frequencies.get(".".join(word), 0) < self._listed(word)
        )

    def _with_accents(self, word: str) -> str:
        word = fold(word, self.code)
        return self._accented.get(word, word)

    def _listed(self, word: str) -> float:
        return self._frequencies.get(fold(word, self.code), 0)

    def _root(self, word: str) -> str:
        return without_affixes(word, self.code, self._frequencies)

    def _expand_hashtag(self, hashtag: regex.Match[str]) -> str:
        words = split_hashtag(hashtag[1], self._frequencies)
        return " ".join([hashtag[1], *words]) if len(words) > 1 else hashtag[1]


def language(tag: str) -> Language:
    """The `Language` for a tag such as "en" or "zh-Hans". An unknown one gets plain words."""
    return _language(base_language(tag))


_language = functools.lru_cache(maxsize=256)(Language)
