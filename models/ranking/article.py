"""An article and its fitted model, as the arrays that the ranker's kernels take."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from models.arrays import Floats, Ints
from models.interface import ArticleText, Fitted
from models.ranking.audience import Audience
from models.ranking.cues import CueTable, cue_table
from models.ranking.ngrams import NgramIndex, index_ngrams
from models.text.hash_table import HashTable
from models.text.index import Index
from models.text.tokenizer import tokenizer_for
from models.text.tokens import KEY
from models.topics.analysis import Analysis, analyse
from models.topics.topic_model import TopicModel

LEAD_SENTENCES = 2

_ngram_indexes = WeakKeyDictionary[Analysis, NgramIndex]()  # A refitted model finds its own here.


class SentenceFacts(NamedTuple):
    """The features of each sentence that do not depend on the comment."""

    title: Floats
    subheading: Floats
    furniture: Floats
    length: Floats
    generality: Floats
    novelty: Floats
    depth: Floats


class ArticleArrays(NamedTuple):
    lexicon: Index
    ngrams: NgramIndex
    topic_model: TopicModel
    audience: Audience
    cues: CueTable
    lead: HashTable  # the words of the title and the first sentences
    topics: Ints
    facts: SentenceFacts


def article_arrays(article: ArticleText, fitted: Fitted) -> ArticleArrays:
    tokenizer = tokenizer_for(article.language)
    if (analysis := analyse(article)) not in _ngram_indexes:
        _ngram_indexes[analysis] = index_ngrams(article.sentences, tokenizer.language.code)
    index, specificities, furniture = analysis.lexicon, analysis.specificities, analysis.furniture
    size, spread = len(furniture), index.starts[1:] - index.starts[:-1]
    opening = [article.sentences[n] for n in np.flatnonzero(~furniture)[:LEAD_SENTENCES]]
    lead = tokenizer.rows(" ".join([article.title, *opening]))[:, KEY]

    recurrence = np.bincount(
        index.sentences, np.repeat(specificities * np.log(spread), spread), size
    )
    words = np.bincount(index.sentences, np.repeat(specificities > 0, spread), size)
    facts = SentenceFacts(
        title=np.array([sentence == article.title for sentence in article.sentences], float),
        subheading=analysis.subheadings.astype(float),
        furniture=furniture.astype(float),
        length=np.log1p(index.lengths, dtype=float),
        generality=recurrence / (words + 2),
        novelty=np.log1p(np.bincount(index.sentences[index.starts[:-1]], specificities, size)),
        depth=np.log1p(np.arange(size), dtype=float),
    )
    return ArticleArrays(
        lexicon=index,
        ngrams=_ngram_indexes[analysis],
        topic_model=TopicModel.load(fitted),
        audience=Audience.load(fitted),
        cues=cue_table(tokenizer),
        lead=HashTable.of(np.unique(lead)),
        topics=np.array(article.topics, np.int32),
        facts=facts,
    )
