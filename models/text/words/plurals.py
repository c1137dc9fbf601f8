"""The English plurals that Snowball does not bring to the stem of their singular."""

import re

from models.text.words.word_parts import Frequencies

# A plural's ending, and its singular's. Those that start with ^ are whole words.
_ENDINGS = [
    (re.compile(f"{plural}$"), singular)
    for plural, singular in [
        ("(^|.{2})men", r"\1man"), ("children", "child"), ("^feet", "foot"), ("^teeth", "tooth"),
        ("^geese", "goose"), ("^([ml])ice", r"\1ouse"), ("^oxen", "ox"), ("^pence", "penny"),
        ("ves", "f"), ("ves", "fe"), ("(?<=..)ses", "s"), ("ses", "sis"), ("zzes", "z"),
        ("ices", "ex"), ("ices", "ix"), ("^(criteri|phenomen)a", r"\1on"),
        ("^(bacteri|curricul|memorand|millenni|referend|spectr|stadi)a", r"\1um"),
        ("^(alumn|cact|fung|nucle|radi|stimul)i", r"\1us"),
    ]
]  # fmt: skip
_ANY_ENDING = re.compile("|".join(ending.pattern for ending, _ in _ENDINGS))
_LAST_LETTERS = ("en", "et", "th", "se", "ce", "es", "a", "i")  # this spares most words the search
# "Lives" is as likely a form of "live" as of "life". "Analyses" is seldom one of "analyse".
_COMMONER = 10


def singular(word: str, frequencies: Frequencies) -> str:
    """The singular of an irregular plural, if it is a listed word. Any other word is unchanged."""
    if word[-2:-1].isdigit() and word[0].isalpha():  # as in "F-35s"
        return word.removesuffix("s")
    if word.endswith(_LAST_LETTERS) and _ANY_ENDING.search(word):
        regular = frequencies.get(word[:-1], 0) if word.endswith("s") else 0
        for ending, replacement in _ENDINGS:
            one, found = ending.subn(replacement, word)
            if found and frequencies.get(one, 0) > _COMMONER * regular:
                return one
    return word
