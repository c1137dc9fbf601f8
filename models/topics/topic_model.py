"""An article's DCTM and per-topic classifiers: fitting them, and scoring a comment with them."""

import math
from typing import NamedTuple, Self

import numpy as np

from models.arrays import Floats, Keys, SparseRows, subroutine
from models.interface import ArticleText, Fitted
from models.text.hash_table import ABSENT, HashTable, find
from models.text.tokens import KEY, WORD, kind
from models.text.vocabulary import Corpus
from models.topics import dctm

# A fit reads about 200 words of each comment, so that one essay neither slows nor dominates it.
FIT_ROWS = 400


def fit_topic_model(
    article: ArticleText,
    sentences: Corpus,
    comments: Corpus,
    vocabulary: HashTable,
    sweeps: int = dctm.SWEEPS,
) -> tuple[Fitted, SparseRows]:
    """Run both phases of DCTM. The caller adds `weights`, the classifiers that it fits to the rows.

    The rows are the `features` of the sentences, and then of the comments that have a known word.
    """
    if not comments.lengths.all():
        comments = Corpus(comments.words, np.unique(comments.starts), comments.vocabulary_size)
    topics = np.array(article.topics, np.int32)

    news = dctm.news_chain(sentences, topics, int(topics.max()) + 1, article.seed)
    sentence_counts, news_counts = news.mean_counts(sweeps)
    prior, sentence_theta = dctm.comment_prior(news_counts), sentence_counts + dctm.ALPHA
    sentence_theta /= sentence_theta.sum(axis=1, keepdims=True)
    if len(comments):
        _, word_counts = dctm.comment_chain(comments, news_counts, article.seed).mean_counts(sweeps)
        phi = dctm.word_distributions(word_counts)
        comment_theta = dctm.infer_all(comments.words, comments.starts, phi, prior)
        texts, theta = sentences + comments, np.concatenate([sentence_theta, comment_theta])
    else:
        phi = dctm.word_distributions(dctm.with_own_topics(news_counts))
        texts, theta = sentences, sentence_theta

    idf = 1 + np.log((1 + len(texts)) / (1 + texts.document_frequency()))
    learnt = {"log_phi": np.log(phi), "prior": prior, "idf": idf, "sentence_theta": sentence_theta}
    arrays = {name: array.astype(np.float16) for name, array in learnt.items()}
    return {"words": vocabulary.keys} | arrays, features(texts, idf, theta)


def features(corpus: Corpus, idf: Floats, theta: Floats) -> SparseRows:
    """Return d of equation 5: TF-IDF beside θ, the whole scaled to unit length.

    The paper normalises TF-IDF without saying how. It sums to one here, as θ does. At unit length
    it drowns θ, and next to no comment falls inside any hypersphere.
    """
    size, topics = theta.shape
    texts, words, counts = corpus.cells
    values = counts * idf[words]
    values /= np.bincount(texts, values)[texts]
    theta_texts, theta_columns = np.divmod(np.arange(theta.size), topics)
    texts = np.concatenate([texts, theta_texts])
    columns = np.concatenate([words, len(idf) + theta_columns], dtype=np.int32)
    values = np.concatenate([values, theta.ravel()])
    values /= np.sqrt(np.bincount(texts, values**2))[texts]
    order = texts.argsort(kind="stable")
    starts = texts[order].searchsorted(np.arange(size + 1)).astype(np.int32)
    return SparseRows(values[order], columns[order], starts, (size, len(idf) + topics))


class TopicModel(NamedTuple):
    vocabulary: HashTable
    phi: Floats
    prior: Floats
    idf: Floats
    weights: Floats
    sentence_theta: Floats

    @classmethod
    def load(cls, arrays: Fitted) -> Self:
        rest = (arrays[name].astype(float) for name in cls._fields[2:])
        return cls(
            HashTable.of(arrays["words"].copy()), np.exp(arrays["log_phi"], dtype=float), *rest
        )


class TopicScores(NamedTuple):
    theta: Floats  # by topic
    margins: Floats  # by topic: positive where its classifier takes the comment
    affinities: Floats  # by sentence: the chance that it and the comment draw the same topic
    known: int  # how many of the comment's words the model knows


@subroutine
def score_topics(rows: Keys, model: TopicModel) -> TopicScores:
    """Compute one comment's `features`, and score them against the classifiers and sentences."""
    words, known = np.empty(len(rows), np.int32), 0
    for row in range(len(rows)):
        if kind(rows[row, KEY]) == WORD:
            words[known] = find(model.vocabulary, rows[row, KEY])
            known += words[known] != ABSENT
    words = words[:known]

    theta = dctm.infer(words, model.phi, model.prior)
    size = len(theta)
    margins = np.zeros(size)
    total = squares = 0.0
    counts = np.zeros(len(model.idf), np.int32)
    for word in words:
        counts[word] += 1
    for word in words:
        value, counts[word] = counts[word] * model.idf[word], 0  # a word counts once
        total += value
        squares += value * value
        for topic in range(size):
            margins[topic] += value * model.weights[word, topic]
    total = max(total, 1e-12)

    length = squares / total**2
    for topic in range(size):
        length += theta[topic] ** 2
    for topic in range(size):
        margin = margins[topic] / total
        for other in range(size):
            margin += theta[other] * model.weights[len(model.idf) + other, topic]
        margins[topic] = margin / math.sqrt(length) + model.weights[-1, topic]

    affinities = np.zeros(len(model.sentence_theta))
    for sentence in range(len(affinities)):
        for topic in range(size):
            affinities[sentence] += theta[topic] * model.sentence_theta[sentence, topic]
    return TopicScores(theta, margins, affinities, known)
