"""Themes: subjects that several comments raise and the article lacks.

Comments are grouped by the names and phrases that they use. docs/how-it-works/themes.md lists
the tests that a group must pass.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from models.discussion.article_wording import ArticleWording, acronym, are_related, initials
from models.text.sentences.own_sentences import LONGEST, SeenSentences, own_sentences
from models.text.words.language import Language
from models.text.words.phrases import Phrase, find_phrases

MOST_THEMES = 5
FEWEST_COMMENTS = 3
SAMPLE_CHARACTERS = 150_000  # other comments are only searched for the themes found in this

_Stems = tuple[str, ...]
_Vector = dict[str, float]


class Group(NamedTuple):
    """Comments that raise one thing."""

    text: str
    members: dict[int, str]  # each comment's index, and its sentence. The most typical comes first


class _Criteria(NamedTuple):
    """What a kind of phrase must reach to name a theme, and how much it is then favoured."""

    comments: int
    specificity: float
    cohesion: float
    weight: float


# A lone word is the likeliest to be empty, or to be another word for the article's own subject.
# The fewer the comments, the rarer the phrase must be.
_CRITERIA = {
    "name": [_Criteria(5, 0.55, 1.8, 1.5), _Criteria(FEWEST_COMMENTS, 0.95, 2.5, 1.5)],
    "phrase": [_Criteria(5, 0.55, 1.8, 2), _Criteria(FEWEST_COMMENTS, 0.85, 2.5, 2)],
    "word": [_Criteria(10, 0.7, 3, 1), _Criteria(5, 1, 3, 1)],
}


class _Use(NamedTuple):
    phrase: Phrase
    sentence: str


_Uses = dict[int, _Use]  # by comment


def find_themes(article: Sequence[str], comments: Sequence[str], language: Language) -> list[Group]:
    """Find themes, largest first. A repeated sentence counts only for its first comment."""
    if len(comments) < FEWEST_COMMENTS:
        return []
    seen = SeenSentences(article)
    step = math.ceil(sum(min(len(text), LONGEST) for text in comments) / SAMPLE_CHARACTERS) or 1
    sample = {i: _unseen(comments[i], language, seen) for i in range(0, len(comments), step)}
    uses, users = _index(sample, language)
    candidates = [(criteria, own) for own in uses if (criteria := _criteria(own, users, language))]
    if not candidates:
        return []

    wording = ArticleWording(article, language)
    vectors = _vectors({s: own for s, own in users.items() if not wording.has_stem(s)}, sample)
    chance = _mean_cosine(vectors.values())
    passed = []
    for criteria, own in candidates:
        phrase = _spelling(own)
        stems = {stem for use in own.values() for stem in use.phrase.stems}
        cohesion = _mean_cosine([vectors[index] for index in own], stems)
        if cohesion > criteria.cohesion * chance and not wording.has(phrase):
            passed.append((len(own) * criteria.weight * min(phrase.specificity, 1), own))

    themes = []
    for own in _distinct(own for _, own in sorted(passed, key=lambda pair: -pair[0])):
        members = _most_typical_first(own, vectors)
        if step > 1:
            members |= _other_users(own, comments, sample, language)
        themes.append(Group(_spelling(own).text, members))
    return sorted(themes, key=lambda theme: -len(theme.members))


def _unseen(comment: str, language: Language, seen: SeenSentences) -> list[str]:
    """A sentence that has come before is a quote or a copy, and raises nothing."""
    return list(filter(seen.add, own_sentences(comment, language.code)))


def _index(
    comments: dict[int, list[str]], language: Language
) -> tuple[list[_Uses], dict[str, set[int]]]:
    """The uses of each phrase that enough comments have, and the comments that use each stem."""
    uses: defaultdict[_Stems, _Uses] = defaultdict(dict)
    users: defaultdict[str, set[int]] = defaultdict(set)
    acronyms: defaultdict[str | None, _Uses] = defaultdict(dict)
    for index, sentences in comments.items():
        for sentence in sentences:
            for phrase in find_phrases(sentence, language):
                use = _Use(phrase, sentence)
                uses[phrase.stems].setdefault(index, use)
                if letters := acronym(phrase.text):
                    acronyms[letters].setdefault(index, use)
                for stem in phrase.stems:
                    users[stem].add(index)
    for own in uses.values():  # a name and its acronym are one phrase
        phrase = next(iter(own.values())).phrase
        if phrase.is_name and phrase.is_whole:
            own |= acronyms.get(initials(phrase.text), {}) | own
    return [own for own in uses.values() if len(own) >= FEWEST_COMMENTS], users


def _criteria(uses: _Uses, users: dict[str, set[int]], language: Language) -> _Criteria | None:
    """Return the criteria for the phrase's comments, or None if it cannot name a theme."""
    phrases, phrase = [use.phrase for use in uses.values()], _spelling(uses)
    if (
        fmean(use.is_whole for use in phrases) < 0.6  # a fragment of longer phrases
        or len(uses) < min(len(users[stem]) for stem in phrase.stems) / 3  # a chance pair of words
        or re.search(r"^\d|\w\.\w|^[!-~]{1,2}$", phrase.text)  # an amount, code or a symbol
    ):
        return None
    if phrase.text[0].isupper() and (
        fmean(map(_is_address, uses.values())) >= 0.5
        or fmean(use.opens_sentence for use in phrases) > 2 / 3  # as greetings and cries do
    ):
        return None
    if fmean(use.is_name for use in phrases) > 0.6:
        kind = "name"
    elif len(phrase.stems) > 1:
        kind = "phrase"
    elif language.code == "zh" or fmean(use.is_introduced for use in phrases) >= 0.5:
        kind = "word"  # Chinese nouns are known by their tags, and others by the word before
    else:
        return None
    met = (c for c in _CRITERIA[kind] if len(uses) >= c.comments)
    return next((c for c in met if phrase.specificity >= c.specificity), None)


def _is_address(use: _Use) -> bool:
    """Tell if the name addresses a reader, as in "Thanks, Ana!" and "Ana, you are wrong"."""
    after = use.sentence.partition(use.phrase.text)[2]
    return not use.phrase.is_introduced and not re.match(r"[ '’]?\w", after)


def _spelling(uses: _Uses) -> Phrase:
    """Choose the commonest spelling, but prefer a full name, and one from inside a sentence."""
    counts = Counter(use.phrase.text for use in uses.values())
    return max(
        (use.phrase for use in uses.values()),
        key=lambda p: (len(p.stems), counts[p.text], not p.opens_sentence, p.text),
    )


def _vectors(users: dict[str, set[int]], comments: Collection[int]) -> dict[int, _Vector]:
    """Each comment's stems, weighted by inverse document frequency, at unit length."""
    vectors: dict[int, _Vector] = {index: {} for index in comments}
    for stem, own in users.items():
        for index in own:
            vectors[index][stem] = math.log((len(comments) + 1) / len(own))
    for vector in vectors.values():
        length = math.hypot(*vector.values())
        vector.update({stem: weight / length for stem, weight in vector.items()})
    return vectors


def _total(vectors: Iterable[_Vector]) -> _Vector:
    total: defaultdict[str, float] = defaultdict(float)
    for vector in vectors:
        for stem, weight in vector.items():
            total[stem] += weight
    return total


def _mean_cosine(vectors: Collection[_Vector], ignored: Collection[str] = ()) -> float:
    """The mean cosine of two of the vectors, leaving out what the ignored stems add to it."""
    total = _total(vectors)
    products = sum(
        weight * (total[stem] - weight)
        for vector in vectors
        for stem, weight in vector.items()
        if stem not in ignored
    )
    return products / (len(vectors) * (len(vectors) - 1))


def _distinct(ranked: Iterable[_Uses]) -> list[_Uses]:
    """Keep the first few that share neither a word nor half their comments with a better one."""
    chosen: list[_Uses] = []
    taken: set[str] = set()
    for own in ranked:
        stems = {stem for use in own.values() for stem in use.phrase.stems}
        is_repeat = any(are_related(stem, other) for stem in stems for other in taken)
        if not is_repeat and all(2 * len(own.keys() & other) < len(own) for other in chosen):
            chosen.append(own)
            taken |= stems
        if len(chosen) == MOST_THEMES:
            break
    return chosen


def _most_typical_first(uses: _Uses, vectors: dict[int, _Vector]) -> dict[int, str]:
    """Typical comments are like the others, and say more than the phrase in its sentence."""
    total = _total(vectors[index] for index in uses)

    def typicality(index: int) -> float:
        shared = sum(weight * (total[stem] - weight) for stem, weight in vectors[index].items())
        return shared * min(len(uses[index].sentence.encode()), 100)

    return {index: uses[index].sentence for index in sorted(uses, key=typicality, reverse=True)}


def _other_users(
    uses: _Uses, comments: Sequence[str], sample: Collection[int], language: Language
) -> dict[int, str]:
    """The comments outside the sample that spell the phrase as one within it does."""
    spellings = sorted({use.phrase.text.lower() for use in uses.values()})
    pattern = re.compile("|".join(rf"{s}(?<![a-z]{s})(?![a-z])" for s in map(re.escape, spellings)))
    seen = SeenSentences(use.sentence for use in uses.values())
    found: dict[int, str] = {}
    for index, comment in enumerate(comments):
        if index not in sample and any(map(comment.lower().__contains__, spellings)):
            lines = [line for line in comment[:LONGEST].split("\n") if pattern.search(line.lower())]
            for sentence in _unseen("\n\n".join(lines), language, seen):
                if pattern.search(sentence.lower()):
                    found.setdefault(index, sentence)
    return found
