"""Dividing an article's sentences among topics."""

import math
from collections.abc import Sequence

import numpy as np

from models.arrays import Floats
from models.interface import MAX_TOPICS, NO_TOPIC, ArticleText
from models.text.tokenizer import tokenizer_for
from models.text.vocabulary import Corpus, choose_words
from models.topics import dctm

SENTENCES_PER_TOPIC = 3  # the fewest that Hou et al. saw (section 4.2.2)
SECTION = 6  # an edit that adds this many sentences may bring a topic of its own


def topic_count(topics: Sequence[int], most: int) -> int:
    """Return how many topics to look for: `most`, or fewer in a short article."""
    wanted = min(most, math.ceil(len(topics) / SENTENCES_PER_TOPIC))
    known = max(topics) + 1
    grown = known + (known > 0 and topics.count(NO_TOPIC) >= SECTION)
    return min(max(wanted, grown), MAX_TOPICS)


def divide_by_lda(article: ArticleText, most: int) -> list[int]:
    """Equation 4: each sentence goes to its likeliest topic of DCTM's news phase."""
    counts = news_phase(article, topic_count(article.topics, most))
    return assign(article.topics, counts[: len(article.sentences)])


def news_phase(article: ArticleText, size: int) -> Floats:
    """Return the topic counts of the article's sentences, and then of any related ones."""
    texts = tokenizer_for(article.language).texts([*article.sentences, *article.related])
    anchors = np.array([*article.topics, *[NO_TOPIC] * len(article.related)], np.int32)
    corpus = Corpus.known(texts, choose_words(texts))
    return dctm.news_chain(corpus, anchors, size, article.seed).mean_counts()[0]


def assign(topics: Sequence[int], affinity: Floats) -> list[int]:
    """Give each sentence with no topic its best.

    A sentence with no affinity to any (it has only stop words) stays with its neighbour.
    """
    best = [
        topic if topic != NO_TOPIC or not row.any() else int(row.argmax())
        for topic, row in zip(topics, affinity, strict=True)
    ]
    current = next((topic for topic in best if topic != NO_TOPIC), 0)
    filled = [current := current if topic == NO_TOPIC else topic for topic in best]
    return renumber(filled, max(topics) + 1)


def renumber(topics: Sequence[int], known: int) -> list[int]:
    """Keep the first `known` numbers, and give the others theirs as they first appear."""
    numbers = {topic: topic for topic in range(known)}
    return [numbers.setdefault(topic, len(numbers)) for topic in topics]
