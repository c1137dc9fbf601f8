"""Which language a text is in."""

import functools
import math
from typing import Any

import regex

from models.text.markup.plain import article_text, without_listings
from models.text.words.prose import prose

UNKNOWN = "und"

_SAMPLE = 2000  # more characters do not change the answer, and take longer
_SEARCHED = 10 * _SAMPLE  # for prose among code
_SHORT = 200  # with fewer letters, py3langid's first choice is checked against word lists
_SURE = 0.9  # a choice with this probability is not checked
_LIKELY = 0.3
_CANDIDATES = 4
_ODDS = 30  # a short text's words must favour one language over the next by this factor
_UNLISTED, _UNKNOWN_WORD = 1e-7, 1e-6  # a word's share if a list lacks it, and if there is no list
_WORDFREQ_CODES = {"no": "nb", "hr": "sh", "sr": "sh", "bs": "sh", "tl": "fil"}

_WORD = regex.compile(r"\b\p{L}[\p{L}\p{M}]*+\b")
_CODE_LINE = regex.compile(r"^(?://|/\*).*|^.*(?:[{}]|[)\]];|=.{0,200};)$", regex.MULTILINE)
# Scripts that tell the language, even among brand names in Latin letters.
_SCRIPTS = {
    "ko": regex.compile(r"\p{Hangul}"),
    "ja": regex.compile(r"[\p{Hiragana}\p{Katakana}]"),
    "zh": regex.compile(r"\p{Han}"),
    "th": regex.compile(r"\p{Thai}"),
    "el": regex.compile(r"\p{Greek}"),
}


def identify_language(text: str) -> str:
    """The ISO 639 code of the language of `text`, or "und" if there is too little to tell."""
    sample = prose((_CODE_LINE.sub("", text[:_SEARCHED]).strip() or text)[:_SAMPLE])
    words = _WORD.findall(sample.casefold())
    if not words:
        return UNKNOWN
    ranked = _identifier().rank(sample)
    code, probability = ranked[0]
    if probability < _SURE and sum(map(len, words)) < _SHORT:
        code = _by_script(sample, len(words)) or _by_words(words, ranked)
    return "zh" if code in ("wuu", "yue") else str(code)


def article_language(source: str, text: str) -> str:
    """The language of an article's prose, given its source and the text that was read from it."""
    rest = without_listings(source)
    return identify_language(text if rest == source else article_text(rest) or text)


def base_language(tag: str) -> str:
    """The language of a tag, without its region or script: pt for pt-BR."""
    return tag.lower().replace("_", "-").partition("-")[0]


def word_frequencies(code: str) -> dict[str, float]:
    """Each word's share of all that is written in the language, commonest first, if known."""
    import wordfreq  # imported late, since it takes a third of a second

    code = _WORDFREQ_CODES.get(code, code)
    known = code in wordfreq.available_languages("small")
    return wordfreq.get_frequency_dict(code, "small") if known else {}


def _by_script(sample: str, words: int) -> str | None:
    for code, script in _SCRIPTS.items():
        if len(script.findall(sample)) >= max(words / 2, 2):
            return _by_characters("".join(script.findall(sample))) if code == "zh" else code
    return None


def _by_characters(han: str) -> str:
    """A Japanese headline may have no kana, but often has a character that Chinese lacks."""
    fits = {
        code
        for encoding, code in {"gb2312": "zh", "big5": "zh", "shift_jis": "ja"}.items()
        if b"?" not in han.encode(encoding, "replace")
    }
    return fits.pop() if len(fits) == 1 else UNKNOWN


def _by_words(words: list[str], ranked: list[tuple[str, float]]) -> str:
    """Return the language in which these words are far likelier than in the other candidates."""
    if ranked[0][1] > _LIKELY and not word_frequencies(ranked[0][0]):
        return UNKNOWN  # a neighbour's list would win unopposed, as Dutch does for Afrikaans
    scores = {
        code: sum(math.log(frequencies.get(word, _UNLISTED)) for word in words)
        for code in dict.fromkeys([*dict(ranked[:_CANDIDATES]), "en"])
        if (frequencies := word_frequencies(code))
    }
    scores[UNKNOWN] = len(words) * math.log(_UNKNOWN_WORD)
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    return best if scores[best] - scores[second] > math.log(_ODDS) else UNKNOWN


@functools.cache
def _identifier() -> Any:
    # This takes a second and 100 MB, so it is loaded only for a record that names no language.
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
