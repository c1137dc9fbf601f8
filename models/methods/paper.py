"""`--method paper`: T-PU⁺ of Hou et al., "Learning to Align Comments to News Topics" (2017)."""

import copy
import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from models.arrays import Floats, Keys, compiled, count_bytes
from models.interface import (
    MAX_NAMED,
    NO_TOPIC,
    ArticleText,
    Example,
    Fitted,
    Match,
    Options,
    SetupError,
    Step,
    Thresholds,
)
from models.text.index import Index, build_index, overlap
from models.text.tokenizer import tokenizer_for
from models.text.vocabulary import Corpus, choose_words
from models.topics import similar_news
from models.topics.assignment import divide_by_lda
from models.topics.positives import TextVectors, train_further
from models.topics.topic_model import (
    FIT_ROWS,
    TopicModel,
    TopicScores,
    fit_topic_model,
    score_topics,
)

TOPICS = 5  # section 5.4.1
# The paper has no pins. This is a logistic regression of model-labelled judgements on the cosine.
PIN_INTERCEPT, PIN_SLOPE = -2.2, 9.7


class Paper:
    name, fit_name = "paper/1", "paper/3"
    thresholds = Thresholds(0.5, 0.5)  # a confidence of 0.5 is a classifier's margin of zero
    is_slow = False

    def __init__(self, options: Options, topics: int = TOPICS) -> None:
        if options.weights:
            raise SetupError("--method paper takes no weights")
        self._topics = topics

    def for_language(self, language: str) -> Self:
        return self

    def prepare(self, sentences: Sequence[str], comments: Sequence[str]) -> list[Step]:
        return []

    def divide(self, article: ArticleText) -> list[int]:
        return divide_by_lda(article, self._topics)

    def fit(self, article: ArticleText, comments: Sequence[str]) -> Fitted:
        from models.topics.classifiers import fit_classifiers  # scikit-learn is slow to import

        texts = tokenizer_for(article.language).texts
        news = similar_news.enrich(article) if article.related else article
        both = texts(news.sentences), texts(comments, FIT_ROWS)
        vocabulary = choose_words(*both)
        sentences, known = (Corpus.known(each, vocabulary) for each in both)
        arrays, rows = fit_topic_model(news, sentences, known, vocabulary)
        weights = fit_classifiers(rows, np.array(news.topics, np.int32), news.seed)
        arrays["sentence_theta"] = arrays["sentence_theta"][: len(article.sentences)]
        return arrays | {"weights": weights.astype(np.float16)}

    def load(self, article: ArticleText, fitted: Fitted) -> "PaperModel":
        return PaperModel(article, fitted)


class PaperModel:
    def __init__(self, article: ArticleText, fitted: Fitted) -> None:
        self._tokenizer = tokenizer_for(article.language)
        self._model = TopicModel.load(fitted)
        self._index = build_index(self._tokenizer.texts(article.sentences))
        self._topics = article.topics
        self._examples: tuple[TextVectors, Floats] | None = None
        self.nbytes = count_bytes((self._model, self._index))

    def learn(self, examples: Sequence[Example]) -> Self:
        """The examples are true positives and negatives for the classifiers."""
        taught = copy.copy(self)
        taught._examples = None
        if examples:
            texts = [self._tokenizer.rows(example.text) for example in examples]
            margins = np.array([_score(rows, self._model, self._index)[0][1] for rows in texts])
            topics = [
                NO_TOPIC if e.sentence is None else self._topics[e.sentence] for e in examples
            ]
            is_labelled = np.array([example.scope != "story" for example in examples])
            vectors = TextVectors(texts)
            coefficients = train_further(vectors.gram(), margins, np.array(topics), is_labelled)
            taught._examples = vectors, coefficients
        return taught

    def match(self, comment: str, parent: Match | None = None) -> Match:
        """Name the topics whose classifiers accept the comment, or else the closest one."""
        rows = self._tokenizer.rows(comment)
        (_, margins, affinities, known), cosines = _score(rows, self._model, self._index)
        if self._examples:
            vectors, coefficients = self._examples
            margins = margins + (vectors.cosines(rows)[:, None] * coefficients).sum(axis=0)
        best = np.argsort(-margins, kind="stable")[:MAX_NAMED].tolist()
        named = [topic for topic in best if margins[topic] > 0] or best[:1]
        topics = [(topic, 1 / (1 + math.exp(-margins[topic]))) for topic in named]
        order = np.lexsort((-affinities, -cosines)).tolist()
        within = [index for index in order if self._topics[index] in named][:MAX_NAMED]
        sentences = [(index, float(cosines[index])) for index in within]
        right = 1 / (1 + math.exp(-PIN_INTERCEPT - PIN_SLOPE * sentences[0][1]))
        return Match(topics[0][1] if known else 0.0, topics, sentences, "text", right)


@compiled
def _score(rows: Keys, model: TopicModel, index: Index) -> tuple[TopicScores, Floats]:
    return score_topics(rows, model), overlap(rows, index).cosine
