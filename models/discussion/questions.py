"""The questions that readers ask, with similar ones grouped."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from models.discussion.themes import Group
from models.text.sentences.own_sentences import SeenSentences, own_sentences
from models.text.words.language import Language
from models.text.words.phrases import specificity

MOST_COMPARED = 2000  # questions
MIN_COSINE = 0.55  # similar questions have at least this cosine, and share two words
LONGEST = 240  # characters
FEWEST_WORDS = 2  # stop words do not count, since "Why?" means nothing out of context

_MARK = re.compile("[?？؟]|(?<=[\u0370-\u03ff]);")  # Greek asks with a semicolon
_ASKS = re.compile(f"(?:{_MARK.pattern})[!！]*$")


class _Question(NamedTuple):
    comment: int
    text: str
    words: dict[str, float]  # the specificity of each stem


def find_questions(
    article: Sequence[str], comments: Sequence[str], language: Language
) -> list[Group]:
    """Group similar questions. The largest group is first, and ties keep the comments' order."""
    questions = list(islice(_questions(set(article), comments, language), MOST_COMPARED))
    if not questions:
        return []
    cosines = _similar_pairs(questions)
    groups, is_free = [], np.ones(len(questions), bool)
    # Each group forms around one central question, so that no chain joins two dissimilar ones.
    for centre in np.argsort(-cosines.sum(axis=1).round(6), kind="stable").tolist():
        if is_free[centre]:
            like = cosines.indices[cosines.indptr[centre] : cosines.indptr[centre + 1]]
            members: dict[int, str] = {}
            for number in [centre, *sorted(like[is_free[like]])]:
                members.setdefault(questions[number].comment, questions[number].text)
            is_free[like] = False
            groups.append(Group(questions[centre].text, members))
    return sorted(groups, key=lambda group: (-len(group.members), min(group.members)))


def _questions(
    article: set[str], comments: Sequence[str], language: Language
) -> Iterator[_Question]:
    """Yield the questions. One that a reader repeats and then goes on from is being answered."""
    asked = SeenSentences(article)
    for index, comment in enumerate(comments):
        sentences = own_sentences(comment, language.code) if _MARK.search(comment) else []
        for text in filter(_ASKS.search, sentences):
            if (
                len(text) > LONGEST
                or text in article
                or not (asked.add(text) or text == sentences[-1])
            ):
                continue
            words = {
                language.stem(word): specificity(language.frequency(word))
                for word in language.words(text)
                if not language.is_stop_word(word)
            }
            if len(words) >= FEWEST_WORDS:
                yield _Question(index, text, words)


def _similar_pairs(questions: list[_Question]) -> csr_array:
    """The cosine of each two questions that are alike, and 0 for the others."""
    counts = Counter(stem for question in questions for stem in question.words)
    columns = {stem: column for column, stem in enumerate(counts)}
    weights: list[float] = []
    for _, _, words in questions:
        own = [rare * math.log(1 + len(questions) / counts[stem]) for stem, rare in words.items()]
        weights += [weight / math.hypot(*own) for weight in own]
    indexes = [columns[stem] for question in questions for stem in question.words]
    starts = np.cumsum([0, *(len(question.words) for question in questions)])
    vectors = csr_array((np.array(weights, np.float32), indexes, starts))
    cosines, has = vectors @ vectors.T, vectors.sign()
    return cosines * (cosines >= MIN_COSINE) * (has @ has.T >= FEWEST_WORDS)
