"""What dividing, labelling, fitting and loading an article all need to know of its text."""

import functools
from dataclasses import dataclass
from weakref import WeakValueDictionary

import numpy as np

from models.arrays import Floats, Mask
from models.interface import ArticleText
from models.text.index import Index, build_index, specificity
from models.text.tokenizer import tokenizer_for
from models.text.tokens import KEY, RARITY, WORD, Texts, kind
from models.topics.structure import find_furniture, find_subheadings


@dataclass(frozen=True, eq=False)
class Analysis:
    texts: Texts
    lexicon: Index
    specificities: Floats  # by term of the lexicon; 0 for a piece or a pair
    furniture: Mask
    subheadings: Mask


# A loaded model holds on to its article's analysis, so that a refit finds it here.
_in_use = WeakValueDictionary[object, Analysis]()


def analyse(article: ArticleText) -> Analysis:
    return _find(article.language, tuple(article.sentences), tuple(article.paragraphs))


@functools.lru_cache(maxsize=1)  # An article is divided, labelled and fitted in a row.
def _find(language: str, sentences: tuple[str, ...], paragraphs: tuple[int, ...]) -> Analysis:
    key = language, sentences, paragraphs
    return _in_use.get(key) or _in_use.setdefault(key, _analyse(*key))


def _analyse(language: str, sentences: tuple[str, ...], paragraphs: tuple[int, ...]) -> Analysis:
    texts = tokenizer_for(language).texts(sentences)
    index = build_index(texts)
    words = texts.rows[kind(texts.rows[:, KEY]) == WORD]
    specificities = np.zeros(len(index.idf))
    specificities[index.terms.find_all(words[:, KEY])] = specificity(words[:, RARITY])
    furniture = find_furniture(sentences)
    subheadings = find_subheadings(sentences, paragraphs, furniture)
    return Analysis(texts, index, specificities, furniture, subheadings)
