"""Explicit Semantic Analysis (Sil et al., section 3.1): a text as the concepts with its words."""

import functools
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from models.arrays import Floats, Sparse
from models.studies import wordnet
from models.studies.case import Case, Sources, every_word
from models.studies.similarities import cosines
from models.text.hash_table import HashTable
from models.text.tokenizer import tokenizer_for
from models.text.tokens import Texts
from models.text.vocabulary import Corpus
from models.text.words.identification import base_language

_BLOCK = 128  # comments are scored in blocks, since each touches a great many concepts


class Concepts(NamedTuple):
    vocabulary: HashTable
    idf: Floats
    affinities: Sparse  # k_ta, words by concepts

    def of(self, texts: Texts) -> Sparse:
        """φ(d), with TF-IDF as w_td."""
        counts = Corpus.known(texts, self.vocabulary).counts()
        return counts @ sparse.diags_array(self.idf) @ self.affinities


def explicit_semantics(case: Case, sources: Sources) -> Floats | None:
    if (concepts := _concepts(sources, base_language(case.article.language))) is None:
        return None
    segments = concepts.of(case.texts(case.article.sentences))
    blocks = (case.comments[n : n + _BLOCK] for n in range(0, len(case.comments), _BLOCK))
    return np.vstack([cosines(concepts.of(case.texts(block)), segments) for block in blocks])


@functools.lru_cache(maxsize=8)
def _concepts(sources: Sources, language: str) -> Concepts | None:
    """The user's corpus, or else WordNet's glosses. k is TF-IDF, of unit length in each concept."""
    corpus = sources.concepts
    if not corpus and sources.wordnet and language == "en":
        corpus = wordnet.glosses(sources.wordnet)
    if not corpus:
        return None
    texts = tokenizer_for(language).texts(corpus)
    vocabulary = every_word(texts)
    weights = Corpus.known(texts, vocabulary).counts()
    idf = np.log(len(corpus) / np.bincount(weights.indices))
    weights.data = (1 + np.log(weights.data)) * idf[weights.indices]
    return Concepts(vocabulary, idf, normalize(weights).T.tocsr())
