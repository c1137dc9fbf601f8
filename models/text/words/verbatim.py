"""Words for telling whether two texts are worded alike, in any language and with no dictionary."""

import unicodedata

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# Joiners, soft hyphens, direction marks and the like, and the stroke that stretches Arabic.
_UNREAD = r"\p{Default_Ignorable_Code_Point}ـ"
_LETTER = rf"[\p{{L}}\p{{N}}--[{_UNSPACED}{_UNREAD}]]"
_MARKS = rf"[\p{{M}}{_UNREAD}]*+"
_ANY_UNREAD = regex.compile(f"[{_UNREAD}]")

# In a script that has no spaces, each letter counts as a word.
WORD = regex.compile(rf"(?V1)[[{_UNSPACED}]&&[\p{{L}}\p{{N}}]]{_MARKS}|(?:{_LETTER}++{_MARKS})++")


def folded(word: str) -> str:
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFKC", _ANY_UNREAD.sub("", word)).casefold()


def words(text: str) -> list[str]:
    return [folded(word) for word in WORD.findall(text)]
