"""MSTM's and SCTM's samplers against the exact distributions of docs/appendix/papers.md."""

from collections import Counter, defaultdict
from itertools import combinations, product
from math import exp, log

import numpy as np
from scipy.special import betaln

from models.studies.mstm import MstmChain
from models.studies.sctm import Priors, SctmChain
from tests.models.topics.test_dctm import corpus, log_polya, tally

DRAWS = 20_000


def assert_samples(exact, chain, state):
    """Every pair of variables is seen as often as it should be, and no impossible state ever."""
    seen = Counter()
    for _ in range(DRAWS):
        chain.sweep()
        seen[tuple(np.concatenate(state(), axis=None).astype(int).tolist())] += 1
    assert seen.keys() <= exact.keys()
    total = sum(exact.values())
    for first, second in combinations(range(len(next(iter(exact)))), 2):
        gaps = defaultdict(float)
        for each, weight in exact.items():
            gaps[each[first], each[second]] += weight / total - seen[each] / DRAWS
        assert max(map(abs, gaps.values())) < 0.025, (first, second)


def test_mstm_samples_its_posterior():
    sentences, comments, beta = [[0, 1], [1, 2]], [[0, 0], [2], [1, 2]], 0.6
    exact = {}
    for z, y in product(product(range(2), repeat=4), product(range(2), repeat=3)):
        by_sentence, by_word = tally(sentences, z, 2, 3)
        by_word += tally(comments, np.repeat(y, [2, 1, 2]), 2, 3)[1]
        logs = [log_polya(m, 0.5) for m in by_sentence] + [log_polya(n, beta) for n in by_word.T]
        if chance := np.prod([z.count(topic) / len(z) for topic in y]):
            exact[*z, *y] = chance * exp(sum(logs))
    chain = MstmChain(corpus(sentences, 3), corpus(comments, 3), 2, 1, beta)
    assert_samples(exact, chain, lambda: (chain.article_topics, chain.comment_topics))


def log_beta_binomial(yes, no, prior):
    return betaln(prior[0] + yes, prior[1] + no) - betaln(*prior)


def sctm_posterior(sentences, comment, priors):
    """For two topics, two words and one comment. A state is b, z, ξ, y and the topics' words."""
    homes = [number for number, sentence in enumerate(sentences) for _ in sentence]
    size, exact = len(sentences), {}
    masks = [np.reshape(bits, (2, 2)) for bits in product(range(2), repeat=4)]
    sparsity = priors.sparsity[0] / 2, priors.sparsity[1]
    for z in product(range(2), repeat=len(homes)):
        by_sentence, in_article = tally(sentences, z, 3, 2)
        vectors, selections = {}, {}
        for b in product(range(size), repeat=len(homes)):
            by_vector, stops = np.zeros((size, 2)), tally(sentences, b, size, 2)[0]
            np.add.at(by_vector, (b, z), 1)
            vectors[b] = sum(log_polya(m, priors.alpha) for m in by_vector) + sum(
                log_beta_binomial(own[j], own[j + 1 :].sum(), priors.stick)
                for own, j in product(stops, range(size - 1))
            )
        for xi in product(range(2), repeat=size):
            if (offered := xi @ by_sentence).any():
                chances = np.where(xi, priors.selection, 1 - priors.selection)
                selections[xi] = chances.prod(), offered / offered.sum()
        for y, mask in product(product(range(3), repeat=len(comment)), masks):
            by_word = in_article + tally([comment], y, 3, 2)[1]
            if by_word[:, :2][mask == 0].any():
                continue
            words = log_polya(by_word[:, 2], 1.0)
            words += sum(log_polya(by_word[m > 0, k], 1.0) for k, m in enumerate(mask.T) if m.any())
            words += sum(log_beta_binomial(m.sum(), 2 - m.sum(), sparsity) for m in mask)
            words += log_beta_binomial(len(y) - y.count(2), y.count(2), priors.relevance)
            for (b, article), (xi, (prior, shares)) in product(vectors.items(), selections.items()):
                if chance := prior * np.prod([shares[topic] for topic in y if topic < 2]):
                    exact[*b, *z, *xi, *y, *mask.flat] = exp(article + words + log(chance))
    return exact


def test_sctm_samples_its_posterior():
    sentences = [[0, 1], [], [0]]
    priors = Priors(0.4, (0.5, 0.8), 0.3, (2.0, 1.0), (3.0, 1.0))  # under which it mixes quickly
    chain = SctmChain(corpus(sentences, 2), corpus([[0, 1]], 2), 2, 1, priors)

    def state():
        comment = chain.selected, chain.comment_topics
        return chain.vectors, chain.article_topics, *comment, chain.has_word[:, :2]

    assert_samples(sctm_posterior(sentences, [0, 1], priors), chain, state)
