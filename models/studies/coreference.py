"""The 16 coreference features (Sil et al., section 3.2), for English.

Patterns, capitals and the names that WordNet lists stand in for Stanford's named-entity tagger.
"""

import functools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from models.arrays import Floats
from models.studies.case import Case, Sources
from models.studies.similarities import cosines
from models.studies.wordnet import Nouns
from models.text.words.identification import base_language
from models.text.words.language import language

NUMBERS = ("singular", "plural")
GENDERS = ("male", "female", "neuter", "unknown")
CLASSES = ("person", "location", "organization", "date", "time", "money", "percent", "object")
ANIMACY = ("human", "animal")
TAGS = NUMBERS + GENDERS + CLASSES + ANIMACY

_PERSON = "person human"
# Pronouns, and the people whose gender WordNet does not tell.
_DICTIONARY = {
    word: frozenset(tags.split())
    for tags, words in {
        f"singular male {_PERSON}": "he him his himself mr sir father dad son brother uncle king "
        "husband grandfather nephew prince spokesman congressman chairman",
        f"singular female {_PERSON}": "she her hers herself mrs ms madam mother mom daughter aunt "
        "sister queen wife grandmother niece princess spokeswoman congresswoman chairwoman",
        f"singular unknown {_PERSON}": "i me my mine myself you your yours yourself",
        f"plural unknown {_PERSON}": "we us our ours ourselves yourselves people",
        f"plural male {_PERSON}": "men",
        "plural unknown": "they them their theirs themselves",
        "singular neuter object": "it its itself",
    }.items()
    for word in words.split()
}
# WordNet has these as nouns: Indiana, Oregon, helium and so on.
_FUNCTION_WORDS = """am an are as at be can do does has have hi in is may might must no oh ok or so
there was while who why will yes""".split()  # noqa: SIM905
# The synsets, as a lemma and its sense number, whose descendants have a tag. The first class wins.
_ROOTS = {
    "person": [("person", 1)],
    "location": [("location", 1), ("land", 4), ("body_of_water", 1)],
    "organization": [("organization", 1), ("assembly", 4)],
    "time": [("time_of_day", 1), ("clock_time", 1), ("hour", 1), ("minute", 1), ("morning", 1),
             ("afternoon", 1), ("evening", 1), ("night", 1)],
    "date": [("time_period", 1), ("time_unit", 1)],
    "money": [("medium_of_exchange", 1), ("monetary_unit", 1)],
    "percent": [("percentage", 1)],
    "male": [("male", 2)],
    "female": [("female", 2)],
    "animal": [("animal", 1)],
}  # fmt: skip
_NUMBER = r"\d(?:[\d,.]{0,20}\d)?"
_SCALED = rf"{_NUMBER}(?:\ (?:thousand|[mb]illion|trillion))?"
_TOKEN = re.compile(
    rf"""(?P<money>[$£€¥]\ ?{_SCALED} | {_SCALED}\ (?:dollars?|cents?|euros?)\b)
    | (?P<percent>{_NUMBER}\ ?(?:%|per\ ?cent\b))
    | (?P<time>\b\d\d?(?::\d\d)?\ ?[apAP]\.?[mM]\b | \b\d\d?:\d\d\b)
    | (?P<date>\b(?:19|20)\d\ds?\b | \b\d\d?/\d\d?/\d{{2,4}}\b)
    | (?P<name>\b(?:[A-Z]\.){{2,}} | \b[A-Z]\w+(?:\ [A-Z]\w+){{0,3}})
    | \w+""",
    re.VERBOSE,
)
_CONTRACTION = re.compile(r"\b[a-zA-Z]{1,6}n['’]t\b|['’](?:s|d|m|ll|re|ve)\b")


def coreference(case: Case, sources: Sources) -> Floats | None:
    if not sources.wordnet or base_language(case.article.language) != "en":
        return None
    tagger = _tagger(sources.wordnet)
    return cosines(tagger.vectors(case.comments), tagger.vectors(case.article.sentences))


class Tagger:
    def __init__(self, wordnet: Path) -> None:
        self._nouns, self._english = Nouns(wordnet), language("en")
        self._roots = {
            tag: {self._nouns.senses(lemma)[sense - 1] for lemma, sense in roots}
            for tag, roots in _ROOTS.items()
        }
        self._word = functools.cache(self._look_up)

    def vectors(self, texts: Sequence[str]) -> Floats:
        """Σ f_t, texts by TAGS."""
        found = ([tag for tags in self.mentions(text) for tag in tags] for text in texts)
        return np.array([[tags.count(tag) for tag in TAGS] for tags in found], float)

    def mentions(self, text: str) -> Iterator[frozenset[str]]:
        """The tags of each noun, pronoun, name and quantity."""
        text = _CONTRACTION.sub("", text)
        for token in _TOKEN.finditer(text):
            if token.lastgroup in CLASSES:
                yield frozenset({"singular", "neuter", token.lastgroup})
            elif token.lastgroup == "name":
                before = text[max(token.start() - 3, 0) : token.start()].rstrip(" \"“'(")
                yield from filter(None, self._name(token[0], opens=before[-1:] in ".!?:\n"))
            elif tags := self._word(token[0].lower(), False):
                yield tags

    def _name(self, name: str, *, opens: bool) -> Iterator[frozenset[str]]:
        """A run of capitalised words. One that `opens` a sentence may be an ordinary word."""
        lower = name.lower()
        if " " in name and self._nouns.lemma(joined := lower.replace(" ", "_")):
            yield self._word(joined, True)
            return
        first, _, rest = name.partition(" ")
        word = first.lower()
        ordinary = opens or (first.isupper() and len(first) > 4)  # a longer one is shouting
        tags = self._word("u.s." if first == "US" else word, not ordinary)
        if tags or ordinary or self._english.is_stop_word(word):
            yield tags
        else:  # a name that WordNet lacks is most often a person's
            yield frozenset({"singular", "unknown", *_PERSON.split()})
        if rest:
            yield from self._name(rest, opens=False)

    def _look_up(self, word: str, is_name: bool) -> frozenset[str]:
        """Tag a word by its commonest sense, and a name by its commonest one with a capital."""
        if word in _DICTIONARY:
            return _DICTIONARY[word]
        nouns, lemma = self._nouns, self._nouns.lemma(word)
        if lemma is None or word.isdigit() or len(word) == 1:
            return frozenset()
        if word in _FUNCTION_WORDS and not (is_name and word == "may"):
            return frozenset()
        senses = nouns.senses(lemma)
        proper = [s for s in senses if is_name and nouns.synset(s).words[0][0].isupper()]
        if not (proper or nouns.is_mostly_noun(lemma)):
            return frozenset()
        number = NUMBERS[lemma != word]
        if lemma in _DICTIONARY:
            return _DICTIONARY[lemma] - {*NUMBERS} | {number}
        ancestors = nouns.ancestors((proper or senses)[0])
        tags = [tag for tag, roots in self._roots.items() if roots & ancestors]
        kind = next((tag for tag in tags if tag in CLASSES), "object")
        animacy = ["human"] if kind == "person" else ["animal"] if "animal" in tags else []
        gender = next((tag for tag in tags if tag in GENDERS), "unknown" if animacy else "neuter")
        return frozenset({number, gender, kind, *animacy})


_tagger = functools.lru_cache(maxsize=1)(Tagger)
