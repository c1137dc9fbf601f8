"""The document-comment topic model (DCTM) of Hou et al., section 4.1.

docs/appendix/paper-method.md writes down the joint distribution. Of a comment's 2K topics, the
first K are inherited from the news (x = 1) and the rest are the comments' own (x = 0), so one
number holds both the coin x and the topic z.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Ints, compiled, inlined, subroutine
from models.text.vocabulary import Corpus

ALPHA = 0.5
BETA = 0.01
# The inherited side comes first. Section 5.4 has the reverse, against its own stated preference.
GAMMA = (5.0, 0.2)

SWEEPS = 200
SAMPLES = 5
INFERENCE_ROUNDS = 4


@dataclass(frozen=True)
class Chain:
    """A collapsed Gibbs sampler: a topic for each token, and the counts that follow from them."""

    corpus: Corpus
    prior: Floats  # texts by topics: the Dirichlet parameters of each side of the coin in turn
    gamma: Floats  # the coin's Beta parameters, or one number where there is no coin
    beta: float
    topics: Ints
    text_counts: Floats
    word_counts: Floats  # words by topics, fixed counts included
    state: NDArray[np.uint64]  # the random number generator's state

    @classmethod
    def start(
        cls, corpus: Corpus, prior: Floats, gamma: Floats, fixed: Floats, beta: float, seed: int
    ) -> Self:
        """Draw each token's first topic given the tokens before it."""
        topics = np.full(len(corpus.words), -1, np.int32)
        state = np.array([seed % 2**64], np.uint64)
        chain = cls(corpus, prior, gamma, beta, topics, np.zeros(prior.shape), fixed.copy(), state)
        chain.sweep(1)
        return chain

    def sweep(self, times: int) -> None:
        _sweep(
            self.corpus.words, self.corpus.starts, self.topics, self.text_counts, self.word_counts,
            self.prior, self.gamma, self.beta, self.state, times,
        )  # fmt: skip

    def mean_counts(self, sweeps: int = SWEEPS) -> tuple[Floats, Floats]:
        """Text and word counts, averaged over a few samples from the last quarter of the sweeps.

        A chain that is too short for that gives its last sample.
        """
        gap = sweeps // (4 * SAMPLES)
        self.sweep(sweeps - gap * SAMPLES)
        if not gap:
            return self.text_counts, self.word_counts
        texts, words = np.zeros_like(self.text_counts), np.zeros_like(self.word_counts)
        for _ in range(SAMPLES):
            self.sweep(gap)
            texts += self.text_counts
            words += self.word_counts
        return texts / SAMPLES, words / SAMPLES


def news_chain(sentences: Corpus, anchors: Ints, size: int, seed: int, beta: float = BETA) -> Chain:
    """The news phase: LDA over the sentences with `size` topics (equation 1).

    A sentence's published topic must outlive refits and edits. So where `anchors` names one (-1
    names none), the sentence's prior holds as many extra counts of it as the sentence has words.
    """
    prior = np.full((len(sentences), size), ALPHA)
    anchored = (anchors >= 0).nonzero()[0]
    prior[anchored, anchors[anchored]] += sentences.lengths[anchored]
    nothing = np.zeros((sentences.vocabulary_size, size))
    return Chain.start(sentences, prior, np.ones(1), nothing, beta, seed)


def comment_prior(news_counts: Floats) -> Floats:
    """Return α, plus the article's topic shares on the inherited side (m_cz of equation 3)."""
    shares: Floats = news_counts.sum(axis=0) / max(news_counts.sum(), 1)
    return ALPHA + with_own_topics(shares)


def comment_chain(comments: Corpus, news_counts: Floats, seed: int, beta: float = BETA) -> Chain:
    """The comment phase (equations 2 and 3), with the news phase's word counts held fixed."""
    prior = np.tile(comment_prior(news_counts), (len(comments), 1))
    return Chain.start(comments, prior, np.array(GAMMA), with_own_topics(news_counts), beta, seed)


def with_own_topics(by_topic: Floats) -> Floats:
    """Follow the K news topics' values with zeros for the comments' own."""
    return np.concatenate([by_topic, np.zeros(by_topic.shape)], axis=-1)


def word_distributions(word_counts: Floats, beta: float = BETA) -> Floats:
    """φ, words by topics."""
    smoothed = word_counts + beta
    phi: Floats = smoothed / smoothed.sum(axis=0)
    return phi


@compiled
def _sweep(
    words: Ints,
    starts: Ints,
    topics: Ints,
    text_counts: Floats,
    word_counts: Floats,
    prior: Floats,
    gamma: Floats,
    beta: float,
    state: NDArray[np.uint64],
    times: int,
) -> None:
    """Draw each token's coin and topic together: the product of equations 2 and 3."""
    total, sides = word_counts.shape[1], len(gamma)
    size = total // sides
    totals = np.full(total, len(word_counts) * beta)
    for word in range(len(word_counts)):
        for topic in range(total):
            totals[topic] += word_counts[word, topic]
    # `factors` holds all of a topic's weight that does not depend on the word.
    factors, cumulative = np.empty(total), np.empty(total)
    tosses, mass = np.empty(sides), np.empty(sides)

    for _ in range(times):
        for text in range(len(starts) - 1):
            for side in range(sides):
                tosses[side] = mass[side] = 0.0
                for topic in range(side * size, (side + 1) * size):
                    tosses[side] += text_counts[text, topic]
                    mass[side] += prior[text, topic]
                    factors[topic] = (text_counts[text, topic] + prior[text, topic]) / totals[topic]

            for token in range(starts[text], starts[text + 1]):
                word, topic = words[token], topics[token]
                if topic >= 0:
                    tosses[int(topic >= size)] -= 1
                    text_counts[text, topic] -= 1
                    word_counts[word, topic] -= 1
                    totals[topic] -= 1
                    factors[topic] = (text_counts[text, topic] + prior[text, topic]) / totals[topic]

                running = 0.0
                for side in range(sides):
                    coin = (tosses[side] + gamma[side]) / (tosses[side] + mass[side])
                    for k in _span(side * size, size):
                        running += coin * factors[k] * (word_counts[np.uint32(word), k] + beta)
                        cumulative[k] = running
                draw, topic = _uniform(state) * running, 0
                for below in _span(0, total - 1):
                    topic += cumulative[below] < draw

                topics[token] = topic
                tosses[int(topic >= size)] += 1
                text_counts[text, topic] += 1
                word_counts[word, topic] += 1
                totals[topic] += 1
                factors[topic] = (text_counts[text, topic] + prior[text, topic]) / totals[topic]


@inlined
def _span(start: int, size: int) -> range:
    """Return an unsigned range, which spares each access numba's test for a negative index."""
    return range(np.uint64(start), np.uint64(start + size))


@inlined
def _uniform(state: NDArray[np.uint64]) -> float:
    """Draw by SplitMix64, since passing in a numpy generator takes longer than a short chain."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ state[0] >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return float(np.int64(bits >> np.uint64(11))) / 2.0**53


@subroutine
def expected_counts(words: Ints, phi: Floats, prior: Floats) -> Floats:
    """How many of a new comment's words each of the 2K topics is expected to have made.

    This iterates the sampler's conditional with expected counts in place of draws (CVB0), so the
    same text always gets the same answer.
    """
    total = len(prior)
    size = total // 2
    shares, counts, tosses = np.zeros((len(words), total)), np.zeros(total), np.zeros(2)
    mass = (prior[:size].sum(), prior[size:].sum())
    for _ in range(INFERENCE_ROUNDS):
        for token in _span(0, len(words)):
            word, whole = np.uint32(words[token]), 0.0
            for side in range(2):
                tossed = tosses[side]
                for topic in _span(side * size, size):
                    counts[topic] -= shares[token, topic]
                    tossed -= shares[token, topic]
                tosses[side], coin = tossed, (tossed + GAMMA[side]) / (tossed + mass[side])
                for topic in _span(side * size, size):
                    shares[token, topic] = coin * (counts[topic] + prior[topic]) * phi[word, topic]
                    whole += shares[token, topic]
            scale = 1 / whole
            for side in range(2):
                tossed = tosses[side]
                for topic in _span(side * size, size):
                    shares[token, topic] *= scale
                    counts[topic] += shares[token, topic]
                    tossed += shares[token, topic]
                tosses[side] = tossed
    return counts


@subroutine
def infer(words: Ints, phi: Floats, prior: Floats) -> Floats:
    """Return a new comment's θ over the K news topics. Its own topics hold the rest of the mass."""
    size = len(prior) // 2
    theta = expected_counts(words, phi, prior)[:size]
    whole = len(words) + prior[:size].sum()
    for topic in range(size):
        theta[topic] = (theta[topic] + prior[topic]) / whole
    return theta


@compiled
def infer_all(words: Ints, starts: Ints, phi: Floats, prior: Floats) -> Floats:
    theta = np.empty((len(starts) - 1, len(prior) // 2))
    for text in range(len(theta)):
        for topic, share in enumerate(infer(words[starts[text] : starts[text + 1]], phi, prior)):
            theta[text, topic] = share
    return theta
