"""The specific correspondence topic model (SCTM), in which a comment selects sentences.

docs/appendix/papers.md writes down the joint distribution. A comment's token has one of the
article's K topics or else topic K, the irrelevant one, so one number holds both the switch t and
the topic y.
"""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints, Mask, compiled
from models.interface import NO_TOPIC
from models.studies.correspondence import (
    draw_article_topics,
    first_topics,
    mean_sample,
    owners,
    tally,
)
from models.text.vocabulary import Corpus

SWEEPS = 500
# A word that a topic has dropped hardly ever returns, so none is dropped until the topics settle.
DENSE_SWEEPS = 100


class Priors(NamedTuple):
    """The defaults are those of the authors' program. Each pair is of a Beta distribution."""

    alpha: float = 0.01  # of a topic vector
    stick: tuple[float, float] = (0.01, 0.1)  # that a sentence's token stops at a topic vector
    selection: float = 0.2  # the chance that a comment selects a sentence
    relevance: tuple[float, float] = (10.0, 1.0)  # that a comment's token is about the article
    sparsity: tuple[float, float] = (10.0, 1e4)  # that a topic has a word; the first is over V


class SctmChain:
    """A collapsed Gibbs sampler. The article must have a word."""

    def __init__(
        self, sentences: Corpus, comments: Corpus, size: int, seed: int, priors: Priors
    ) -> None:
        self._sentences, self._comments, self._size = sentences, comments, size
        self._priors, self._rng = priors, np.random.default_rng(seed)
        self._owners, self._writers = owners(sentences), owners(comments)
        self.vectors = self._owners.copy()  # b, by token. There are as many as sentences
        self.article_topics = first_topics(sentences, size, seed)  # z, by token
        self.selected = np.ones((len(comments), len(sentences)), bool)  # ξ
        self.comment_topics = np.full(len(comments.words), NO_TOPIC, np.int32)  # t and y, by token
        # Words by topics: 1 where the topic has the word, which is also its Dirichlet parameter.
        self.has_word = np.ones((sentences.vocabulary_size, size + 1))

    def sweep(self, *, sparse: bool = True) -> None:
        sentences, comments, size = self._sentences, self._comments, self._size
        priors, gumbel, logistic = self._priors, self._rng.gumbel, self._rng.logistic
        tokens, height = len(self._owners), len(sentences)
        word_counts = tally(
            np.append(sentences.words, comments.words),
            np.append(self.article_topics, self.comment_topics),
            self.has_word.shape,
        )
        sentence_counts = tally(self._owners, self.article_topics, (height, size))
        vector_counts = tally(self.vectors, self.article_topics, (height, size))
        offered, taken = self.selected @ sentence_counts, self.counts()

        _draw_comment_topics(
            (comments.words, self._writers, self.comment_topics), word_counts, self.has_word,
            offered, taken, priors.relevance, gumbel(size=(len(comments.words), size + 1)),
        )  # fmt: skip
        _draw_selections(
            self.selected, sentence_counts, offered, taken, priors.selection,
            logistic(size=self.selected.shape),
        )  # fmt: skip
        _draw_vectors(
            (self._owners, self.vectors, self.article_topics), vector_counts,
            tally(self._owners, self.vectors, (height, height)), priors.alpha, priors.stick,
            gumbel(size=(tokens, height)),
        )  # fmt: skip
        draw_article_topics(
            (sentences.words, self._owners, self.vectors, self.article_topics), vector_counts,
            word_counts, self.has_word, priors.alpha, self.selected, offered, taken,
            gumbel(size=(tokens, size)),
        )  # fmt: skip
        if sparse:
            noise = logistic(size=(len(word_counts), size))
            _draw_topics_words(self.has_word, word_counts, priors.sparsity, noise)

    def counts(self) -> Floats:
        """Comments by topics, the irrelevant one last."""
        return tally(self._writers, self.comment_topics, (len(self._comments), self._size + 1))


def sctm_counts(sentences: Corpus, comments: Corpus, size: int, seed: int) -> Floats:
    """The mean counts of the article's topics in the sentences, and then in the comments.

    As Hou et al. do, this reads each sentence as one more comment to find its topics.
    """
    chain = SctmChain(sentences, sentences + comments, size, seed, Priors())
    for _ in range(DENSE_SWEEPS):
        chain.sweep(sparse=False)
    return mean_sample(chain.sweep, chain.counts, SWEEPS - DENSE_SWEEPS)[:, :size]


@compiled
def _draw_comment_topics(
    tokens: tuple[Ints, Ints, Ints],
    word_counts: Floats,
    has_word: Floats,
    offered: Floats,
    taken: Floats,
    relevance: tuple[float, float],
    noise: Floats,
) -> None:
    """Draw t and y together for each token, given as words, comments and topics."""
    words, comments, topics = tokens
    irrelevant = offered.shape[1]
    totals = word_counts.sum(axis=0) + has_word.sum(axis=0)
    for token in range(len(words)):
        word, comment, old, logs = words[token], comments[token], topics[token], noise[token]
        if old != NO_TOPIC:
            taken[comment, old] -= 1
            word_counts[word, old] -= 1
            totals[old] -= 1
        per_offer = (taken[comment, :irrelevant].sum() + relevance[0]) / offered[comment].sum()
        for topic in range(irrelevant + 1):
            if topic == irrelevant:
                chance = taken[comment, topic] + relevance[1]
            else:
                chance = per_offer * offered[comment, topic]
            phi = (word_counts[word, topic] + has_word[word, topic]) / max(totals[topic], 1)
            logs[topic] += np.log(chance * phi)
        new = topics[token] = logs.argmax()
        taken[comment, new] += 1
        word_counts[word, new] += 1
        totals[new] += 1


@compiled
def _draw_selections(
    selected: Mask,
    sentence_counts: Floats,
    offered: Floats,
    taken: Floats,
    selection: float,
    noise: Floats,
) -> None:
    """Draw ξ, by how much likelier the comment's topics are with the sentence than without it."""
    size = offered.shape[1]
    for comment in range(len(selected)):
        others = offered[comment]
        for sentence, own in enumerate(sentence_counts):
            for topic in range(size):
                others[topic] -= selected[comment, sentence] * own[topic]
            odds, rest = np.log(selection / (1 - selection)), others.sum()
            dilution = np.log1p(own.sum() / rest)
            for topic in range(size):
                if taken[comment, topic]:
                    gain = np.log1p(own[topic] / others[topic])
                    odds += taken[comment, topic] * (gain - dilution)
            selected[comment, sentence] = rest == 0 or odds > noise[comment, sentence]
            for topic in range(size):
                others[topic] += selected[comment, sentence] * own[topic]


@compiled
def _draw_vectors(
    tokens: tuple[Ints, Ints, Ints],
    vector_counts: Floats,
    stops: Floats,
    alpha: float,
    stick: tuple[float, float],
    noise: Floats,
) -> None:
    """Draw b for each token, given as sentences, vectors and topics.

    A token passes the vectors in order until it stops at one. `stops` is sentences by vectors.
    """
    sentences, vectors, topics = tokens
    last, size = len(vector_counts) - 1, vector_counts.shape[1]
    for token in range(len(topics)):
        own, topic, logs = stops[sentences[token]], topics[token], noise[token]
        own[vectors[token]] -= 1
        vector_counts[vectors[token], topic] -= 1
        reach, reached = 1.0, own.sum()  # this token's chance to get so far, and the others that do
        for vector, counts in enumerate(vector_counts):
            stop = (
                (own[vector] + stick[0]) / (reached + stick[0] + stick[1]) if vector < last else 1
            )
            theta = (counts[topic] + alpha) / (counts.sum() + size * alpha)
            logs[vector] += np.log(reach * stop * theta)
            reach, reached = reach * (1 - stop), reached - own[vector]
        new = vectors[token] = logs.argmax()
        own[new] += 1
        vector_counts[new, topic] += 1


@compiled
def _draw_topics_words(
    has_word: Floats, word_counts: Floats, sparsity: tuple[float, float], noise: Floats
) -> None:
    """Draw whether each of the article's topics has each word that it does not use now."""
    words, size = noise.shape
    for topic in range(size):
        width, tokens = has_word[:, topic].sum(), word_counts[:, topic].sum()
        for word in range(words):
            if word_counts[word, topic]:
                continue
            width -= has_word[word, topic]
            others = has_word[word, :size].sum() - has_word[word, topic]
            odds = (others + sparsity[0] / words) / (size - 1 - others + sparsity[1])
            if tokens:
                odds *= width / (width + tokens)
            has_word[word, topic] = np.log(odds) > noise[word, topic]
            width += has_word[word, topic]
