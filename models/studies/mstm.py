"""The master-slave topic model (MSTM) of Ma et al., in which a whole comment has one topic.

docs/appendix/papers.md writes down the joint distribution.
"""

import numpy as np

from models.arrays import Floats, Ints, compiled
from models.interface import NO_TOPIC
from models.studies.correspondence import (
    draw_article_topics,
    first_topics,
    mean_sample,
    owners,
    tally,
)
from models.text.vocabulary import Corpus
from models.topics.dctm import ALPHA, BETA, SWEEPS


class MstmChain:
    """A collapsed Gibbs sampler. The article must have a word."""

    def __init__(
        self, sentences: Corpus, comments: Corpus, size: int, seed: int, beta: float = BETA
    ) -> None:
        self._sentences, self._comments, self._size = sentences, comments, size
        self._owners, self._rng = owners(sentences), np.random.default_rng(seed)
        self._prior = np.full((sentences.vocabulary_size, size), beta)
        self.article_topics = first_topics(sentences, size, seed)  # z, by token
        self.comment_topics = np.full(len(comments), NO_TOPIC, np.int32)  # y, by comment

    def sweep(self) -> None:
        sentences, comments, size = self._sentences, self._comments, self._size
        word_counts = tally(
            np.append(sentences.words, comments.words),
            np.append(self.article_topics, np.repeat(self.comment_topics, comments.lengths)),
            self._prior.shape,
        )
        offered = np.bincount(self.article_topics, minlength=size).astype(float)
        _draw_comment_topics(
            comments.words, comments.starts, self.comment_topics, word_counts, self._prior, offered,
            self._rng.gumbel(size=(len(comments), size)),
        )  # fmt: skip
        # Every comment draws from the whole article, so one row stands for them all.
        taken = np.bincount(self.comment_topics, minlength=size).astype(float)
        draw_article_topics(
            (sentences.words, self._owners, self._owners, self.article_topics),
            self._sentence_counts(), word_counts, self._prior, ALPHA,
            np.ones((1, len(sentences)), bool), offered[None], taken[None],
            self._rng.gumbel(size=(len(self._owners), size)),
        )  # fmt: skip

    def counts(self) -> Floats:
        """The sentences and then the comments, by topics."""
        return np.vstack([self._sentence_counts(), np.eye(self._size)[self.comment_topics]])

    def _sentence_counts(self) -> Floats:
        return tally(self._owners, self.article_topics, (len(self._sentences), self._size))


def mstm_counts(sentences: Corpus, comments: Corpus, size: int, seed: int) -> Floats:
    """The mean topic counts of the sentences, and then of the comments."""
    chain = MstmChain(sentences, comments, size, seed)
    return mean_sample(chain.sweep, chain.counts, SWEEPS)


@compiled
def _draw_comment_topics(
    words: Ints,
    starts: Ints,
    topics: Ints,
    word_counts: Floats,
    word_prior: Floats,
    offered: Floats,
    noise: Floats,
) -> None:
    """Draw y: the topic's share of the article, times the chance of the comment's words in turn."""
    totals = word_counts.sum(axis=0) + word_prior.sum(axis=0)
    for comment in range(len(topics)):
        own, logs = words[starts[comment] : starts[comment + 1]], noise[comment]
        if topics[comment] != NO_TOPIC:
            totals[topics[comment]] -= len(own)
            for word in own:
                word_counts[word, topics[comment]] -= 1
        for topic in range(len(logs)):
            logs[topic] += np.log(offered[topic])
            for before, word in enumerate(own):
                count = word_counts[word, topic] + word_prior[word, topic]
                logs[topic] += np.log(count / (totals[topic] + before))
                word_counts[word, topic] += 1
            for word in own:
                word_counts[word, topic] -= 1
        new = topics[comment] = logs.argmax()
        totals[new] += len(own)
        for word in own:
            word_counts[word, new] += 1
