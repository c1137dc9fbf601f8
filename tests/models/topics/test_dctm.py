"""The sampler against the exact joint distribution of docs/appendix/paper-method.md."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.special import gammaln

from models.text.vocabulary import Corpus
from models.topics import dctm

ALPHA, BETA, GAMMA = 0.5, 0.3, (5.0, 0.2)


def corpus(texts, size):
    words = np.array([word for text in texts for word in text], np.int32)
    return Corpus(words, np.cumsum([0, *map(len, texts)], dtype=np.int32), size)


def log_polya(counts, prior):
    """A sequence's probability under a multinomial with its Dirichlet prior integrated out."""
    counts, prior = np.asarray(counts, float), np.broadcast_to(prior, np.shape(counts))
    return (
        gammaln(prior.sum())
        - gammaln(prior.sum() + counts.sum())
        + (gammaln(prior + counts) - gammaln(prior)).sum()
    )


def tally(texts, state, topics, words):
    by_text, by_word = np.zeros((len(texts), topics)), np.zeros((words, topics))
    tokens = [(number, word) for number, text in enumerate(texts) for word in text]
    for (number, word), topic in zip(tokens, state, strict=True):
        by_text[number, topic] += 1
        by_word[word, topic] += 1
    return by_text, by_word


def posterior(log_joint, topics, tokens):
    states = list(itertools.product(range(topics), repeat=tokens))
    weights = np.exp([log_joint(state) for state in states])
    return dict(zip(states, weights / weights.sum(), strict=True))


def distance_from(chain, exact, draws=60_000):
    """Total variation between the states that the chain visits and `exact`."""
    seen = Counter()
    for _ in range(draws):
        chain.sweep(2)
        seen[tuple(chain.topics.tolist())] += 1
    return sum(abs(seen[state] / draws - p) for state, p in exact.items()) / 2


@pytest.mark.parametrize("anchors", [(-1, -1), (1, -1)])
def test_news_phase_samples_its_posterior(anchors):
    texts = [[0, 0, 1], [1, 2]]

    def log_joint(state):
        by_text, by_word = tally(texts, state, 2, 3)
        priors = [ALPHA + len(t) * (np.arange(2) == a) for t, a in zip(texts, anchors, strict=True)]
        return sum(map(log_polya, by_text, priors)) + sum(log_polya(n, BETA) for n in by_word.T)

    chain = dctm.news_chain(corpus(texts, 3), np.array(anchors, np.int32), 2, seed=1, beta=BETA)
    assert distance_from(chain, posterior(log_joint, 2, 5)) < 0.015


def comment_posterior(texts, news, gamma):
    shares = news.sum(axis=0) / news.sum()

    def log_joint(state):
        by_text, by_word = tally(texts, state, 4, 3)
        total = 0
        for counts in by_text:
            inherited, own = counts[:2], counts[2:]
            total += log_polya([inherited.sum(), own.sum()], gamma)
            total += log_polya(inherited, ALPHA + shares) + log_polya(own, ALPHA)
        for k in range(2):
            total += log_polya(by_word[:, k], BETA + news[:, k]) + log_polya(
                by_word[:, 2 + k], BETA
            )
        return total

    return posterior(log_joint, 4, sum(map(len, texts)))


def test_comment_phase_samples_its_posterior():
    texts, news = [[0, 2], [2, 1]], np.array([[9.0, 0], [1, 4], [0, 0]])
    chain = dctm.comment_chain(corpus(texts, 3), news, seed=2, beta=BETA)
    assert distance_from(chain, comment_posterior(texts, news, GAMMA)) < 0.025
    # The check has the power to see a slightly different coin.
    assert distance_from(chain, comment_posterior(texts, news, (5.0, 0.3)), 20_000) > 0.05


def test_inference_is_close_to_the_exact_posterior_mean():
    rng = np.random.default_rng(3)
    phi, prior = rng.dirichlet(np.full(6, 0.5), 4).T.copy(), np.array([1.2, 0.8, 0.5, 0.5])
    words = np.array([0, 3, 3, 5, 1], np.int32)

    def log_joint(state):
        n = np.bincount(state, minlength=4)
        coin = log_polya([n[:2].sum(), n[2:].sum()], GAMMA)
        mixtures = log_polya(n[:2], prior[:2]) + log_polya(n[2:], prior[2:])
        return coin + mixtures + np.log(phi[words, state]).sum()

    exact = sum(p * np.bincount(s, minlength=4) for s, p in posterior(log_joint, 4, 5).items())
    assert dctm.expected_counts(words, phi, prior) == pytest.approx(exact, abs=0.2)


def test_planted_topics_are_recovered():
    """Topic k has the words 10k to 10k + 9. Only comments use the last three words of each."""
    rng = np.random.default_rng(4)
    planted = np.arange(45) % 3
    sentences = [10 * k + rng.integers(7, size=8) for k in planted]
    comments = [10 * k + rng.integers(10, size=10) for k in np.arange(150) % 3]

    chain = dctm.news_chain(corpus(sentences, 30), np.full(45, -1, np.int32), 3, seed=5)
    by_sentence, news = chain.mean_counts()
    _, found = linear_sum_assignment(-news.reshape(3, 10, 3).sum(axis=1))
    assert (by_sentence.argmax(axis=1) == found[planted]).all()

    _, counts = dctm.comment_chain(corpus(comments, 30), news, seed=6).mean_counts()
    phi, prior = dctm.word_distributions(counts), dctm.comment_prior(news)
    for k in range(3):
        only_readers_words = np.arange(10 * k + 7, 10 * k + 10, dtype=np.int32)
        assert dctm.infer(only_readers_words, phi, prior).argmax() == found[k]


def test_words_of_the_comments_own_topics_lower_theta():
    phi = dctm.word_distributions(np.array([[50.0, 0], [0, 50]]))
    prior = np.array([1.5, 0.5])
    inherited, own = (dctm.infer(np.full(6, word, np.int32), phi, prior) for word in (0, 1))
    assert inherited == pytest.approx([1], abs=0.01)
    assert own == pytest.approx([1.5 / 7.5], abs=0.01)
