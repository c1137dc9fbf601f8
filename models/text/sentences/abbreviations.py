"""Tells the full stops that end no sentence, by yasbd's lists for the languages that it has."""

import functools
from dataclasses import dataclass

import regex

# yasbd's lists lack these titles.
_MORE_TITLES = {
    "bs": "проф др", "cs": "JUDr MUDr PhDr RNDr", "es": "avda", "sk": "JUDr MUDr PhDr RNDr",
    "hi": "ए बी सी डी ई एफ जी एच आई जे के एल एम एन ओ पी आर एस टी यू वी",
    "hr": "sv", "hu": "id ifj özv", "sr": "проф др ул св sv", "vi": "tp tx tt",
}  # fmt: skip
_LOWER_CASE_TITLES = {"dr", "ing", "mgr", "mr", "prof"}
_AFTER_NAMES = {"jr", "sr", "st"}  # these may end a sentence
# The languages that write "the 89th" as "89.".
_ORDINAL_STOP = frozenset("bs cs da de et fi hr hu is lv nb nn no pl sk sl sr tr".split())  # noqa: SIM905
_ORDINAL = regex.compile(r"\d{1,3}|[IVX]{1,5}")
_INITIALS = regex.compile(
    r"(?:\p{L}{1,2}\.-?)*[\p{Lu}\p{Arabic}\p{Hebrew}]|(?:\p{L}{1,2}\.)+\p{L}{1,2}"
)
_NO_VOWEL = regex.compile(r"[B-DF-HJ-NP-TV-XZ][b-df-hj-np-tv-xz]{1,3}|EE")  # and "EE. UU."
DAYS_AND_MONTHS = frozenset(
    """Monday Tuesday Wednesday Thursday Friday Saturday Sunday January February March April May
    June July August September October November December""".split()  # noqa: SIM905
)
# These English abbreviations follow what they qualify, so no name need come after them.
_TRAILING = {"a.m", "p.m", "corp", "etc", "inc", "llc", "ltd", "plc"}
_TIME_ZONES = {"Atlantic", "Central", "Eastern", "Mountain", "Pacific"}
# One word with a capital, then a plain one: not "Chief Executive", nor "Moscow time".
_PLAIN_START = regex.compile(r"(\p{Lu}\p{Ll}++) (?!time\b|of\b)\p{Ll}")
# What has under five words, or is only a phrase such as "On Monday at 9 p.m.", is not yet a clause.
_CLAUSE = regex.compile(
    r"(?!(?:About|After|Around|At|Before|By|From|Just|On|Shortly) [^,]*+$)(?:\S++ ){4}\S++ "
)


@dataclass(frozen=True)
class Abbreviations:
    titles: frozenset[str]  # these stand before a name, and their case matters
    others: frozenset[str]
    before_numbers: frozenset[str]
    starters: frozenset[str]  # words that, with a capital, nearly always start a sentence
    has_ordinals: bool

    def continues(self, word: str, following: str, *, after_number: bool) -> bool:
        """Tell if the sentence goes on past the full stop between `word` and `following`."""
        lower = word.lower()
        if following[:1].isdigit() and lower in self.before_numbers:
            return True
        is_unit = after_number and word.isalpha() and word.islower()  # as in "5 min."
        if word in self.titles and not is_unit:
            return True
        if is_unit or following in self.starters:
            return False
        if self.has_ordinals and _ORDINAL.fullmatch(word):
            return True
        return (
            lower in self.others
            or (len(word) == 1 and word.islower())
            or bool(_INITIALS.fullmatch(word) or _NO_VOWEL.fullmatch(word))
        )


def ends_clause(word: str, before: str, after: str) -> bool:
    """Tell if an abbreviation ends its sentence, as in "It ended at 9 p.m. Police came"."""
    if word.lower() not in _TRAILING or not (start := _PLAIN_START.match(after)):
        return False
    return start[1] not in DAYS_AND_MONTHS | _TIME_ZONES and bool(_CLAUSE.match(before))


@functools.lru_cache(maxsize=256)
def abbreviations(code: str) -> Abbreviations:
    from yasbd.rules import get_supported_langs, load_rule
    from yasbd.rules.base import Rules

    listed = {"nb": "da", "nn": "da", "no": "da", "und": "en"}.get(code, code)
    known = listed in get_supported_langs() and listed != "auto"
    rules = load_rule(listed, ext_registry={}) if known else Rules
    # In lower case, many of the English titles are words: "det" in Danish, "dir" in German.
    native = set() if listed == "en" else rules.TITLE_ABBRVS - Rules.TITLE_ABBRVS
    native |= {*_LOWER_CASE_TITLES, *_MORE_TITLES.get(code, "").split()}
    titles = (rules.TITLE_ABBRVS | native) - _AFTER_NAMES
    others = rules.INLINE_ONLY_ABBRVS | rules.CORP_ENTITY_ABBRVS | _AFTER_NAMES
    return Abbreviations(
        titles=frozenset([*native, *map(str.capitalize, titles), *map(str.upper, native)]),
        others=frozenset(map(str.lower, others)),
        before_numbers=frozenset(map(str.lower, rules.REFERENCE_ABBRVS | rules.DATE_ABBRVS)),
        starters=frozenset(rules.COMMON_SENT_STARTERS),
        has_ordinals=code in _ORDINAL_STOP,
    )
