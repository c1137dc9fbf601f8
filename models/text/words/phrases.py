"""The names and phrases in a sentence that could stand in a label."""

import functools
import math
import re

import msgspec
import regex
import stopwordsiso

from models.text.words.language import Language
from models.text.words.segmentation import LONGEST_WORD, Span
from models.text.words.spelling import simplified
from models.text.words.word_parts import UNLISTED

MOST_WORDS = 3
MOST_WORDS_IN_NAME = 4

_WITHIN_WORD = ("-", "‐", "_", ".", "&")  # as in "F-16", "ASP.NET" and "AT&T"
_PARTING = re.compile(f"[{re.escape(''.join(_WITHIN_WORD))}]")
_JOINING = re.compile(f"{_PARTING.pattern}[^ ]")
_WITHIN_PHRASE = ("", " ", "·")
_POSSESSIVE = ("'s", "’s")
_TITLE = regex.compile(r"\p{Lu}\p{Ll}{0,3}\. \p{Lu}")  # as in "Sen. Ruiz"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# Without a tagger, a word's ending and the word before it are the best signs of a noun.
_NOT_A_NOUN = {
    "en": re.compile(r"(?<=[^\W\d]{2})(?:(?<!e)ed|(?<![ibp])(?<!ta|al)ly|ally|ous|ful|less)$|['’]")
}
_BEFORE_A_NOUN = {
    "en": "a an the his her its their our my your this these those of for in on about from",
    "vi": "các những một của về tại ở cho từ trên trong",
}
# Parts of speech, as jieba's dictionary has them.
_CHINESE_NAMES = ("nr", "nrt", "ns", "nt", "nz")
_CHINESE_NOUNS = (*_CHINESE_NAMES, "n", "j", "l", "vn", "an", "eng", "x")
_AFTER_A_NAME = "的了说是在和与及也就被等称对把向为从给让将已还又则曾于都却便因"
_CHINESE_MODIFIERS = ("v", "a", "b")
# ICU cuts a Japanese verb into scraps, so only what follows a word shows that it is not one.
_AFTER_A_JAPANESE_NOUN = regex.compile(
    r"""(?<=[\p{Katakana}ー\p{Latin}]) | (?<!\p{Hiragana})(?!\p{Hiragana})
    | (?<![うくぐすつぬぶむるたてっ])  # These end verbs. A particle follows, or else "to do".
      (?:[はがをにのでともへや](?![っんらりるれろ])|から|まで|より|など|たち|だ[。がとっ]|$
        |(?P<does>さ[れせ]|し[たてな、]|しま[しす]|する))""",
    regex.VERBOSE,
)


class Word(msgspec.Struct, frozen=True, gc=False):
    length: int  # without a possessive ending
    stems: tuple[str, ...]  # it has several if it has parts
    specificity: float
    is_filler: bool  # it is a stop word, or says as little as one
    is_noun: bool  # this is a guess, since there is no tagger
    is_name: bool
    precedes_noun: bool


class Phrase(msgspec.Struct, frozen=True, gc=False):
    """One use of a phrase. `stems` is the same for all its uses."""

    stems: tuple[str, ...]
    text: str
    specificity: float  # of its rarest word
    is_whole: bool  # no neighbouring word continues it
    is_name: bool
    is_introduced: bool  # it follows a word that precedes nouns
    opens_sentence: bool


def find_phrases(sentence: str, language: Language) -> list[Phrase]:
    """Runs of a few words with no filler or punctuation among them, each ending in a noun."""
    phrases: list[Phrase] = []
    run: list[tuple[int, Word]] = []  # with each word's start
    introduced, last_end = False, 0  # whether the word before the run is one that precedes nouns
    spans = _whole_words(sentence, language)
    # A capital says nothing at the start of a sentence, unless the next word has one too.
    is_plain_start = not (len(spans) > 1 and sentence[spans[1][0]].isupper())
    for start, end in spans:
        word, is_plain_start = _read_word(sentence[start:end], language, is_plain_start), False
        if is_part_of_verb(sentence, start, end, language):
            word = msgspec.structs.replace(word, is_noun=False)
        if run and sentence[last_end:start] not in _WITHIN_PHRASE:
            phrases += _phrases_of(run, sentence, introduced)
            run, introduced = [], False
        if word.is_filler or (sentence[end : end + 2] == ". " and _TITLE.match(sentence, start)):
            if run:
                phrases += _phrases_of(run, sentence, introduced)
                run = []
            introduced = word.precedes_noun
        else:
            run.append((start, word))
            last_end = start + word.length
    return phrases + _phrases_of(run, sentence, introduced)


def is_part_of_verb(text: str, start: int, end: int, language: Language) -> bool:
    """Tell if the word may be a Japanese verb or adjective, or a scrap of one."""
    if language.code != "ja":
        return False
    following = _AFTER_A_JAPANESE_NOUN.match(text, end)
    if following and following["does"]:  # the forms of a verb that ends in す look the same
        return end - start == 1 or language.frequency(text[start:end] + "す") != UNLISTED
    return not following


def specificity(frequency: float) -> float:
    """The same measure as `index.specificity`, for code that must not load numba."""
    return max(-math.log10(frequency) - 2, 0.1) / 3


def _phrases_of(run: list[tuple[int, Word]], sentence: str, introduced: bool) -> list[Phrase]:
    phrases = []
    for first, (start, opening) in enumerate(run):
        stems: tuple[str, ...] = ()
        rarest, is_name, last = 0.0, True, first
        opens = not (first and _continues(opening, run[first - 1][1]))
        for word_start, word in run[first : first + MOST_WORDS_IN_NAME]:
            end, last = word_start + word.length, last + 1
            stems, is_name = stems + word.stems, is_name and word.is_name
            if word.specificity > rarest:
                rarest = word.specificity
            if word.is_noun and end - start > 1 and (is_name or last - first <= MOST_WORDS):
                is_whole = opens and not (last < len(run) and _continues(word, run[last][1]))
                text = sentence[start:end]
                phrases.append(
                    Phrase(stems, text, rarest, is_whole, is_name, introduced, start < 2)
                )
        introduced = False
    return phrases


def _continues(edge: Word, neighbour: Word) -> bool:
    """A name is continued only by a name, and any other word by any noun."""
    return neighbour.is_name if edge.is_name else neighbour.is_noun


def _whole_words(sentence: str, language: Language) -> list[Span]:
    if language.code != "zh" and not _JOINING.search(sentence):  # the usual case
        return language.spans(sentence)
    spans: list[Span] = []
    first, last_end, is_chinese = 0, -2, language.code == "zh"
    for span in language.spans(sentence):
        start, end = span
        is_part = start - last_end == 1 and sentence[last_end] in _WITHIN_WORD
        if is_chinese and start == last_end:
            is_part = _completes_name(sentence[first:start], sentence[start:end])
        if is_part and end - first < LONGEST_WORD:
            spans[-1] = first, end
        else:
            first = start
            spans.append(span)
        last_end = end
    return spans


def _completes_name(name: str, word: str) -> bool:
    """jieba often cuts the last character off a Chinese name of three that it does not know."""
    is_shaped_so = len(name) == 2 and len(word) == 1 and simplified(word) not in _AFTER_A_NAME
    return is_shaped_so and _chinese_tag(name) == "nr"


def _chinese_tag(word: str) -> str:
    import rjieba

    return str(rjieba.tag(simplified(word))[-1][1])


@functools.lru_cache(maxsize=2**16)
def _read_word(text: str, language: Language, opens_sentence: bool) -> Word:
    text = text[:-2] if text.endswith(_POSSESSIVE) else text
    code, lower = language.code, text.lower()
    parts = [part for part in _PARTING.split(lower) if part]
    is_stop_word = all(map(language.is_stop_word, parts))
    # In German every noun has a capital.
    is_name = text[:1].isupper() and not ((opens_sentence or code == "de") and text.istitle())
    is_filler = is_stop_word or lower in _WEEKDAYS or (lower in _fillers(code) and not is_name)
    is_noun = any(map(str.isalpha, text)) and "," not in text
    if code in _NOT_A_NOUN and not is_name:
        is_noun &= not _NOT_A_NOUN[code].search(lower)
    if code == "zh" and is_noun:
        tag = "nr" if _completes_name(text[:2], text[2:]) else _chinese_tag(text)
        is_noun, is_name = tag in _CHINESE_NOUNS, tag in _CHINESE_NAMES
        is_filler |= not is_noun and (tag not in _CHINESE_MODIFIERS or len(text) == 1)
    return Word(
        length=len(text),
        stems=tuple(map(language.stem, parts)),
        specificity=specificity(min(map(language.frequency, parts), default=1)),
        is_filler=is_filler or "," in text,
        is_noun=is_noun,
        is_name=is_name,
        precedes_noun=lower in _BEFORE_A_NOUN.get(code, "").split(),
    )


@functools.lru_cache(maxsize=64)
def _fillers(code: str) -> frozenset[str]:
    """Return the whole stop list, with the rarer words such as "maybe" that the models keep."""
    return frozenset(stopwordsiso.stopwords(code))
