"""What an article's earlier comments tell about the next one."""

import math
from typing import NamedTuple, Self

import numpy as np

from models.arrays import Floats, Ints, Keys, compiled
from models.interface import Fitted
from models.text.hash_table import ABSENT, HashTable, find
from models.text.index import Index, overlap
from models.text.tokens import KEY, RARITY, Texts
from models.text.vocabulary import MIN_COMMENTS, Corpus

SHARPNESS = 12  # turns a comment's cosines into shares of its attention
FULL_COSINE = 0.25  # a comment with this cosine or more gives its full attention
FULL_SALIENCE = 60  # a comment with this salience or more is fully relevant
PRIOR_COMMENTS = 8  # the prior is this many comments, spread evenly over the sentences
PRIOR_USES = 3  # the prior is this many uses of each word, in comments of average relevance
MOST_TIES = 8000  # this keeps a model inside one Kafka record


class Audience(NamedTuple):
    """A word is tied to a sentence if the comments that use it match that one more than others do.

    Word w's ties are those from `tie_starts[w]` up to `tie_starts[w + 1]`.
    """

    popularity: Floats  # by sentence: log of its share of the attention, 0 being an even share
    usage: Floats  # by word: log frequency in the article and the comments that are about it
    association: Floats  # by word: how much more than others its comments are about the article
    tie_strengths: Floats
    tie_sentences: Ints
    tie_starts: Ints

    @classmethod
    def load(cls, arrays: Fitted) -> Self:
        starts = np.searchsorted(arrays["tie_words"], np.arange(len(arrays["usage"]) + 1))
        popularity, usage, association, strengths = (
            arrays[n].astype(float) for n in cls._fields[:4]
        )
        sentences = arrays["tie_sentences"].astype(np.int32)
        return cls(popularity, usage, association, strengths, sentences, starts.astype(np.int32))


class Closest(NamedTuple):
    """For each comment: its closest sentence, their cosine, and that sentence's share of it."""

    sentences: Ints
    cosines: Floats
    shares: Floats


def fit_audience(
    sentences: Corpus, comments: Corpus, texts: Texts, index: Index, vocabulary: HashTable
) -> tuple[Fitted, Closest]:
    """`texts` are the comments with all their words, known or not."""
    own = np.bincount(sentences.words, minlength=len(vocabulary.keys))
    size = max(int(index.lengths.sum()), 1)
    closest, attention, relevance, lengths = _read_comments(
        texts.rows, texts.starts, index, vocabulary, own / size
    )
    owners, words, _ = comments.cells
    uses = np.bincount(words, minlength=len(own))
    relevant_uses = np.bincount(words, relevance[owners], len(own))
    attention += PRIOR_COMMENTS / len(attention)
    average = relevance.sum() / max(len(comments), 1)
    learnt = {
        "popularity": np.log(attention / attention.mean()),
        "usage": np.log((own + relevant_uses + 1e-3) / (size + (relevance * lengths).sum())),
        "association": (relevant_uses - average * uses) / (uses + PRIOR_USES),
    }
    arrays: Fitted = {name: array.astype(np.float16) for name, array in learnt.items()}
    return arrays | _ties(owners, words, uses, closest, len(sentences)), closest


def _ties(owners: Keys, words: Keys, uses: Keys, closest: Closest, size: int) -> Fitted:
    """A tie's strength is the log of how much likelier the word makes the sentence."""
    if not (is_shared := uses[words] >= MIN_COMMENTS).any():  # as in every article's first fit
        return _stored_ties(words[:0], words[:0], np.empty(0))
    owners, words = owners[is_shared], words[is_shared]
    cells, numbers = np.unique(words * size + closest.sentences[owners], return_inverse=True)
    word, sentence = np.divmod(cells, size)
    expected = np.bincount(closest.sentences, closest.shares, size) + PRIOR_COMMENTS / size
    expected = expected[sentence] / (len(closest.shares) + PRIOR_COMMENTS)
    found = np.bincount(numbers, closest.shares[owners], len(cells))
    strengths = np.log((found / expected + PRIOR_USES) / (uses[word] + PRIOR_USES))
    count = min(np.count_nonzero(strengths > 0), MOST_TIES)
    kept = np.sort(np.argsort(-strengths, kind="stable")[:count])
    return _stored_ties(word[kept], sentence[kept], strengths[kept])


def _stored_ties(words: Keys, sentences: Keys, strengths: Floats) -> Fitted:
    return {
        "tie_words": words.astype(np.int16),
        "tie_sentences": sentences.astype(np.int16),
        "tie_strengths": strengths.astype(np.float16),
    }


@compiled
def _read_comments(
    rows: Keys, starts: Ints, index: Index, vocabulary: HashTable, frequency: Floats
) -> tuple[Closest, Floats, Floats, Floats]:
    """Return `Closest`, each sentence's attention, and each comment's relevance and length.

    A comment is relevant as far as it has words that mark the article.
    """
    size = len(starts) - 1
    closest = Closest(np.zeros(size, np.int32), np.zeros(size), np.zeros(size))
    attention, relevance, lengths = np.zeros(len(index.lengths)), np.zeros(size), np.zeros(size)
    last_owner, shares = np.full(len(frequency), -1), np.zeros(len(attention))
    for text in range(size):
        comment = rows[starts[text] : starts[text + 1]]
        shared = overlap(comment, index)
        best, total = shared.cosine.max(), 0.0
        for sentence, cosine in enumerate(shared.cosine):
            shares[sentence] = math.exp(SHARPNESS * cosine) if cosine else 1.0
            total += shares[sentence]
        for sentence, share in enumerate(shares):
            attention[sentence] += min(best / FULL_COSINE, 1) * share / total
        closest.sentences[text], closest.cosines[text] = shared.cosine.argmax(), best
        closest.shares[text] = math.exp(SHARPNESS * best) / total if best else 0.0

        salience = 0.0
        for row in range(len(comment)):
            word = find(vocabulary, comment[row, KEY])
            if word != ABSENT and last_owner[word] != text:
                last_owner[word] = text
                salience += math.log1p(frequency[word] * 10 ** (comment[row, RARITY] / 100)) ** 2
        relevance[text], lengths[text] = min(salience / FULL_SALIENCE, 1), shared.length
    return closest, attention, relevance, lengths
