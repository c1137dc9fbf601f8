"""An article and its fitted model, as the arrays that the ranker's kernels take."""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints
from models.interface import ArticleText, Fitted
from models.ranking.audience import Audience
from models.ranking.cues import CueTable, cue_table
from models.text.hash_table import HashTable
from models.text.index import Index
from models.text.ngrams import NgramIndex
from models.text.tokenizer import tokenizer_for
from models.text.tokens import KEY
from models.topics.analysis import analyse
from models.topics.topic_model import TopicModel

LEAD_SENTENCES = 2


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
    tokenizer, analysis = tokenizer_for(article.language), analyse(article)
    index, furniture = analysis.lexicon, analysis.furniture
    specificities = index.specificities
    size, spread = len(furniture), index.starts[1:] - index.starts[:-1]
    opening = [article.sentences[n] for n in (~furniture).nonzero()[0][:LEAD_SENTENCES]]
    lead = tokenizer.rows(" ".join([article.title, *opening]))[:, KEY]

    recurrence = np.bincount(index.sentences, (specificities * np.log(spread)).repeat(spread), size)
    words = np.bincount(index.sentences, (specificities > 0).repeat(spread), size)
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
        ngrams=analysis.ngrams,
        topic_model=TopicModel.load(fitted),
        audience=Audience.load(fitted),
        cues=cue_table(tokenizer),
        lead=HashTable.of(lead.copy()),
        topics=np.array(article.topics, np.int32),
        facts=facts,
    )
