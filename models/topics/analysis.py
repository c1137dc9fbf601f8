"""What dividing, labelling, fitting and loading an article all need to know of its text."""

import functools
from collections.abc import Sequence
from weakref import WeakValueDictionary

from models.interface import ArticleText
from models.text.index import build_index
from models.text.ngrams import NgramIndex, index_ngrams
from models.text.tokenizer import tokenizer_for
from models.topics.structure import find_furniture, find_subheadings


class Analysis:
    def __init__(self, language: str, sentences: Sequence[str], paragraphs: Sequence[int]) -> None:
        self._tokenizer, self._sentences = tokenizer_for(language), sentences
        self.texts = self._tokenizer.texts(sentences)
        self.lexicon = build_index(self.texts)
        self.furniture = find_furniture(sentences)
        self.subheadings = find_subheadings(sentences, paragraphs, self.furniture)

    @functools.cached_property
    def ngrams(self) -> NgramIndex:
        """Only a loaded model needs these."""
        return index_ngrams(self._sentences, self._tokenizer.language.code)


# A loaded model holds on to its article's analysis, so that a refit finds it here.
_in_use = WeakValueDictionary[object, Analysis]()


def analyse(article: ArticleText) -> Analysis:
    return _find(article.language, tuple(article.sentences), tuple(article.paragraphs))


@functools.lru_cache(maxsize=1)  # An article is divided, labelled and fitted in a row.
def _find(language: str, sentences: tuple[str, ...], paragraphs: tuple[int, ...]) -> Analysis:
    key = language, sentences, paragraphs
    return _in_use.get(key) or _in_use.setdefault(key, Analysis(*key))
