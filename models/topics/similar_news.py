"""Similar news (Hou et al., section 5.3): related articles join the topic model and positives."""

from dataclasses import replace

import numpy as np

from models.arrays import Floats
from models.interface import NO_TOPIC, ArticleText
from models.text.tokenizer import tokenizer_for
from models.text.vocabulary import Corpus, choose_words
from models.topics import dctm
from models.topics.assignment import assign, topic_count


def divide(article: ArticleText, most: int) -> list[int]:
    """Apply equation 4 to the article, with topics that the related sentences help to find."""
    counts = _news_phase(article, topic_count(article.topics, most))
    return assign(article.topics, counts[: len(article.sentences)])


def enrich(article: ArticleText) -> ArticleText:
    """Append each related sentence to a divided article, under its likeliest topic."""
    counts = _news_phase(article, max(article.topics) + 1)[len(article.sentences) :]
    worded = np.flatnonzero(counts.any(axis=1)).tolist()
    return replace(
        article,
        sentences=[*article.sentences, *(article.related[index] for index in worded)],
        topics=[*article.topics, *counts[worded].argmax(axis=1).tolist()],
        paragraphs=(),
        related=(),
    )


def _news_phase(article: ArticleText, size: int) -> Floats:
    """The topic counts of the article's sentences, then of the related ones."""
    texts = tokenizer_for(article.language).texts([*article.sentences, *article.related])
    anchors = np.array([*article.topics, *[NO_TOPIC] * len(article.related)], np.int32)
    corpus = Corpus.known(texts, choose_words(texts))
    return dctm.news_chain(corpus, anchors, size, article.seed).mean_counts()[0]
