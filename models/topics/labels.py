"""Each topic's label, keywords and headline, made of the article's own names and phrases."""

import math
from collections import defaultdict
from operator import attrgetter
from typing import NamedTuple

import msgspec

from models.interface import ArticleText
from models.text.words.language import language
from models.text.words.phrases import Phrase, find_phrases, is_part_of_verb
from models.topics.analysis import analyse

KEYWORDS = 8
RARE = 0.85  # Specificity above this adds little to a score, or labels would fill with odd words.


class TopicDescription(NamedTuple):
    label: str
    keywords: list[str]  # best first. The label is the first few
    headline: int  # the index of the sentence that best stands for the topic


class _Candidate(msgspec.Struct, gc=False):
    score: float
    topic: int
    uses: list[Phrase]  # in the whole article
    sentences: set[int]


def describe_topics(article: ArticleText) -> list[TopicDescription]:
    analysis = analyse(article)
    furniture, subheadings = analysis.furniture, set(analysis.subheadings.nonzero()[0].tolist())
    members: list[list[int]] = [[] for _ in range(max(article.topics) + 1)]
    for index, topic in enumerate(article.topics):
        members[topic].append(index)
    prose = [[index for index in own if not furniture[index]] for own in members]

    chosen: list[list[_Candidate]] = [[] for _ in members]
    used: list[set[str]] = [set() for _ in members]
    in_labels: set[tuple[str, ...]] = set()  # no two labels have the same term
    candidates = _candidates(article, prose, subheadings)
    for candidate in sorted(candidates, key=attrgetter("score"), reverse=True):
        topic, stems = candidate.topic, candidate.uses[0].stems
        if (
            len(chosen[topic]) < KEYWORDS
            and stems not in in_labels
            and used[topic].isdisjoint(stems)
        ):
            chosen[topic].append(candidate)
            used[topic].update(stems)
            if len(chosen[topic]) <= 3:
                in_labels.add(stems)

    descriptions = []
    for own, sentences, terms in zip(members, prose, chosen, strict=True):
        keywords = [_spelling(term.uses) for term in terms] or _first_words(article, sentences)
        # A label has two terms, and a third if the topic keeps returning to it.
        size = 3 if len(terms) > 2 and len(terms[2].sentences) > 1 else 2
        headline = _headline(article, sentences or own, terms, subheadings)
        descriptions.append(TopicDescription(", ".join(keywords[:size]), keywords, headline))
    return descriptions


def _candidates(
    article: ArticleText, prose: list[list[int]], subheadings: set[int]
) -> list[_Candidate]:
    rules = language(article.language)
    in_title = {phrase.stems for phrase in find_phrases(article.title, rules)}
    uses: defaultdict[tuple[str, ...], list[Phrase]] = defaultdict(list)
    places: list[defaultdict[tuple[str, ...], set[int]]] = [defaultdict(set) for _ in prose]
    for indexes, own in zip(prose, places, strict=True):
        for index in indexes:
            for phrase in find_phrases(article.sentences[index], rules):
                uses[phrase.stems].append(phrase)
                own[phrase.stems].add(index)

    scores = {stems: _phrase_score(own) for stems, own in uses.items() if not _is_fragment(own)}
    candidates = []
    for topic, own in enumerate(places):
        # Support comes from words that the topic uses often, and the rest of the article seldom.
        here = {stems[0]: len(own[stems]) for stems in own if len(stems) == 1}
        for stems, sentences in own.items():
            if (phrase_score := scores.get(stems)) is None:
                continue
            support = 0.0
            for stem in stems:
                if len(everywhere := uses.get((stem,), ())) > 1:
                    support += 0.65 * math.log(here.get(stem, 1))
                    support -= 0.4 * math.log(len(everywhere))
            score = (
                phrase_score
                + support / len(stems)
                + 0.6 * math.log(len(sentences))
                + 0.7 * (stems in in_title)
                + 1.3 * (not subheadings.isdisjoint(sentences))
                + 0.2 * (prose[topic][0] in sentences)
            )
            candidates.append(_Candidate(score, topic, uses[stems], sentences))
    return candidates


def _is_fragment(uses: list[Phrase]) -> bool:
    """Tell if the words stand only inside longer phrases, as "North" may in "North Korea"."""
    if len(uses) == 1:
        return not uses[0].is_whole
    return uses[0].is_name and not any(use.is_whole for use in uses)


def _phrase_score(uses: list[Phrase]) -> float:
    """How well a phrase suits any label of its article, in log odds.

    These weights and those above are rounded from logistic regressions on model-labelled outlines.
    """
    phrase, form = uses[0], 0.0
    for use in uses:
        form += 0.3 * use.is_whole + 0.4 * (use.is_introduced or use.is_name)
    return (
        1.5 * min(phrase.specificity, RARE)
        + 0.8 * phrase.specificity
        + 1.2 * (len(uses) > 1)
        + form / len(uses)
        + 0.4 * (len(phrase.stems) == 2)
        + 0.6 * (len(phrase.stems) > 1 or " " in phrase.text)
    )


def _spelling(uses: list[Phrase]) -> str:
    """Prefer a spelling in lower case, and then one from inside a sentence."""
    return max(uses, key=lambda use: (use.text.islower(), not use.opens_sentence)).text


def _first_words(article: ArticleText, sentences: list[int]) -> list[str]:
    """Take keywords from the first sentences of a topic that has no phrase of its own."""
    text = " ".join(article.sentences[index] for index in sentences[:KEYWORDS])
    rules = language(article.language)
    spans = rules.spans(text)
    spans = [(a, b) for a, b in spans if not is_part_of_verb(text, a, b, rules)] or spans
    words = dict.fromkeys(text[a:b] for a, b in spans if "," not in text[a:b])
    return sorted(words, key=rules.is_stop_word)[:KEYWORDS]


def _headline(
    article: ArticleText, sentences: list[int], terms: list[_Candidate], subheadings: set[int]
) -> int:
    """The topic's subheading, or else an early sentence that has its best terms and is not long."""
    if sentences[0] in subheadings:
        return sentences[0]

    def score(place: int) -> float:
        index = sentences[place]
        held = sum(1 / rank for rank, term in enumerate(terms, 1) if index in term.sentences)
        return held / (1 + len(article.sentences[index]) / 400) - 0.15 * math.log1p(place)

    return sentences[max(range(len(sentences)), key=score)]
