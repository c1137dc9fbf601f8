"""One form for the many ways in which readers write the same word."""

import functools
import re
import unicodedata

import regex

# Joiners, direction marks, variation selectors and the like, and the stroke that stretches Arabic.
_IGNORED = regex.compile(r"[\p{Default_Ignorable_Code_Point}ـ]")
_ACCENT = re.compile("(?<!и)[\u0300-\u036f]")  # every Cyrillic keyboard has й
# Letters whose accent Unicode does not take for one.
_BARE_LETTERS = str.maketrans(
    {"đ": "d", "ħ": "h", "ı": "i", "ł": "l", "ø": "o", "æ": "ae", "œ": "oe"}
)
# Letters that one keyboard has in place of another's.
_KEYBOARDS = {
    "ar": str.maketrans("یک", "يك"),
    "fa": str.maketrans("يىك", "ییک"),
    "ur": str.maketrans("يىك", "ییک"),
}
SERBO_CROATIAN = ("bs", "hr", "sh", "sr")
_HAN = range(0x3400, 0xA000)
# The languages that write 1,000.5. Most others write 1.000,5 or 1 000,5.
DECIMAL_POINT = ("bn", "en", "he", "hi", "ja", "ko", "ms", "ta", "th", "tl", "ur", "zh")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])(?:\d{2,3}\1)*\d{3}(?!\d|\1)")  # or India's lakhs
_WITHOUT_MARKS = str.maketrans("♯", "#", ".-‐‑")


@functools.lru_cache(maxsize=64)  # a new word is folded for its stem, its frequency and so on
def fold(word: str, code: str) -> str:
    """The word as wordfreq lists it: in lower case, unmarked, and in the language's main script."""
    if word.isascii():
        return without_marks(word.lower(), code)
    from wordfreq.preprocess import preprocess_text

    word = without_marks(unicodedata.normalize("NFKC", _IGNORED.sub("", word)).lower(), code)
    word = word.replace("’", "'").replace("i\u0307", "i")  # the second is left by Turkish İ
    # wordfreq accepts a language tag here, although its annotation says otherwise.
    word = preprocess_text(word, "sr" if code in SERBO_CROATIAN else code)  # type: ignore[arg-type]
    return simplified(word) if code in ("zh", "und") else word.translate(_KEYBOARDS.get(code, {}))


def without_marks(word: str, code: str) -> str:
    """An acronym, a model's name or a number, without the marks that a writer may leave out."""
    if word.isalnum():
        return word
    if not word[:1].isdigit():
        return word.translate(_WITHOUT_MARKS)
    if (number := _THOUSANDS.match(word)) and (number[1] == "," or code not in DECIMAL_POINT):
        word = word.replace(number[1], "")
    return word.replace(",", ".")


def without_accents(word: str, code: str) -> str:
    """A folded word as it is typed on a keyboard that has no accents."""
    if word.isascii():
        return word
    if code in SERBO_CROATIAN:
        word = word.replace("đ", "dj")
    bare = _ACCENT.sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", bare).translate(_BARE_LETTERS)


def simplified(text: str) -> str:
    """Chinese in Simplified characters, each in the place of the one that it stands for."""
    return text.translate(_simplifications())


@functools.cache
def _simplifications() -> dict[int, str]:
    import opencc

    # One character at a time, so that a word's form does not depend on its neighbours.
    simple = opencc.OpenCC("t2s").convert(" ".join(map(chr, _HAN))).split()
    return {old: new for old, new in zip(_HAN, simple, strict=True) if new != chr(old)}
