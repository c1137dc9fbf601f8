"""`--method default`: trained rankers over lexical scores, DCTM and the per-topic classifiers."""

import copy
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from models.arrays import Floats, Ints, Keys, count_bytes
from models.interface import (
    NO_TOPIC,
    ArticleText,
    Example,
    Fitted,
    Match,
    Options,
    Step,
    Thresholds,
)
from models.ranking.article import article_arrays
from models.ranking.audience import fit_audience
from models.ranking.examples import Evidence, ExampleFeatures, ExampleSignals
from models.ranking.features import Features, Signals, vagueness
from models.ranking.matching import Ranking, make_handle, match_comment, rank_description
from models.ranking.quotes import own_words, split_quotes
from models.ranking.ranker import Description, WeightArrays
from models.ranking.training_data import Recipe
from models.ranking.weights import Inputs, Weights, read_weights, stored_checksum
from models.text.hash_table import ABSENT
from models.text.index import specificity
from models.text.ngrams import letters_of
from models.text.tokenizer import tokenizer_for
from models.text.tokens import KEY, RARITY, WORD, kind
from models.text.vocabulary import Corpus, choose_words
from models.topics.analysis import analyse
from models.topics.positives import TextVectors
from models.topics.sections import divide_into_sections
from models.topics.svm import one_vs_rest, weighted_svms
from models.topics.topic_model import FIT_ROWS, fit_topic_model

SWEEPS = 3  # the sentences' topics are given, so the chains settle quickly
SEED_COSINE = 0.2  # a comment this close to a sentence is a positive example of its topic
# A reply takes its parent's place if it has at most this many words, stop words apart, and is
# either vaguer than this or shares only one everyday word with the article.
REPLY_WORDS = 6
REPLY_VAGUENESS = 0.4
EVERYDAY = 1.0  # A word's specificity is below this if it is commoner than one in 100,000.

_NO_QUOTES = np.empty(0, np.int32)
_COSINE = Signals._fields.index("cosine")


class Default:
    family: ClassVar[str] = "default"
    inputs: ClassVar[Inputs] = Inputs.declared(
        [Features, ExampleFeatures], [Signals, ExampleSignals]
    )
    recipe: ClassVar[Recipe] = Recipe()
    fit_name = "default/3"
    is_slow = False
    _encoder_name = ""

    def __init__(self, options: Options, shipped: str = "default") -> None:
        self._shipped = Weights.shipped(shipped)
        if path := options.weights:
            self._use(read_weights(path), stored_checksum(path))
        else:
            self._use(self._shipped, "")

    @property
    def name(self) -> str:
        return f"{self.family}/3{self._encoder_name}{self._weights_name}"

    def with_weights(self, weights: Weights) -> Self:
        other = copy.copy(self)
        other._use(weights, weights.checksum)
        return other

    def for_language(self, language: str) -> "Default":
        return self

    def prepare(self, sentences: Sequence[str], comments: Sequence[str]) -> list[Step]:
        return []

    def divide(self, article: ArticleText) -> list[int]:
        return divide_into_sections(article)

    def fit(self, article: ArticleText, comments: Sequence[str]) -> Fitted:
        tokenizer = tokenizer_for(article.language)
        analysis = analyse(article)
        sentences, index = analysis.texts, analysis.lexicon
        texts = tokenizer.texts(dict.fromkeys(comments), FIT_ROWS)
        vocabulary = choose_words(sentences, texts)
        news, known = Corpus.known(sentences, vocabulary), Corpus.known(texts, vocabulary)
        audience, closest = fit_audience(news, known, texts, index, vocabulary)
        arrays, rows = fit_topic_model(article, news, known, vocabulary, SWEEPS)
        # These seeds take the place of the paper's three extensions and Rocchio's classifier.
        topics = np.array(article.topics, np.int32)
        seeds = np.where(closest.cosines > SEED_COSINE, topics[closest.sentences], NO_TOPIC)
        weights = weighted_svms(*one_vs_rest(rows, np.append(topics, seeds[known.lengths > 0])))
        return audience | arrays | {"weights": weights.astype(np.float16)}

    def load(self, article: ArticleText, fitted: Fitted) -> "DefaultModel":
        return DefaultModel(article, fitted, self._arrays)

    def _use(self, weights: Weights, checksum: str) -> None:
        self.weights, self._arrays = weights, weights.arrays(self.family, self.inputs)
        self.thresholds = Thresholds(weights.min_confidence, weights.min_passage_confidence)
        self._weights_name = "" if weights == self._shipped else f"+weights-{checksum}"


class DefaultModel:
    def __init__(self, article: ArticleText, fitted: Fitted, weights: WeightArrays) -> None:
        self._tokenizer = tokenizer_for(article.language)
        self._analysis = analyse(article)  # While it is held, a refit need not make it again.
        self._arrays = article_arrays(article, fitted)
        self._handle = make_handle(self._arrays, weights)
        self._weights = weights
        self._examples: tuple[TextVectors, Evidence] | None = None
        self.nbytes = count_bytes((self._arrays, self._analysis.texts))

    def match(self, comment: str, parent: Match | None = None) -> Match:
        (confidence, right, topics, sentences), description = self._match(comment)
        if parent and self._says_little(comment, description):
            # A reply answers a reader, so it is pinned only if its own words support that too.
            agrees = sentences[0][0] == parent.sentences[0][0]
            right = min(right, parent.passage_confidence) * agrees
            return parent._replace(via="reply", passage_confidence=right)
        named = [t for t in topics if t[1]], [s for s in sentences if s[1]]
        return Match(confidence, *named, "quote" if len(description.quoted) else "text", right)

    def learn(self, examples: Sequence[Example]) -> Self:
        taught = copy.copy(self)
        taught._examples = None
        if examples:
            vectors = TextVectors([self.own_rows(example.text) for example in examples])
            described = [taught.describe(example.text) for example in examples]
            topics = self._arrays.topics
            evidence = Evidence(examples, described, vectors.gram(), topics, self._weights)
            taught._examples = vectors, evidence
        return taught

    def describe(self, comment: str) -> Description:
        """Return the inputs of the weights, for training and for explanations."""
        return self._match(comment)[1]

    def own_rows(self, comment: str) -> Keys:
        return self._tokenizer.rows(own_words(comment))

    def _match(self, comment: str) -> tuple[Ranking, Description]:
        ranking, inputs = self._match_by_text(comment)
        if not self._examples:
            return ranking, Description(*inputs)
        vectors, evidence = self._examples
        cosines = vectors.cosines(self.own_rows(comment))
        taught = evidence.added_to(Description(*inputs), cosines)
        confidence, right, topics, sentences = rank_description(self._handle, *taught)
        right = 0.0 if evidence.rules_out_pin(cosines) else right
        return (confidence, right, topics, sentences), taught

    def _match_by_text(self, comment: str) -> tuple[Ranking, tuple[Floats, Floats, Ints]]:
        is_marked = comment.startswith(">") or "\n>" in comment
        own = own_words(comment) if is_marked else comment
        letters = letters_of(own, self._tokenizer.language.code)
        marks = "://" in own or "www." in own, "?" in own or "？" in own
        if not is_marked:
            rows = self._tokenizer.rows(comment)
            named, description, has_quote = match_comment(
                self._handle, rows, letters, marks, _NO_QUOTES
            )
            if not has_quote:
                return named, description
        quoted, rows = split_quotes(comment, self._tokenizer, self._arrays.lexicon)
        return match_comment(self._handle, rows, letters, marks, quoted)[:2]

    def _says_little(self, reply: str, description: Description) -> bool:
        _, signals, quoted = description
        rows = self.own_rows(reply)
        words = rows[kind(rows[:, KEY]) == WORD]
        if len(quoted) or len(words) > REPLY_WORDS:
            return False
        shared = words[self._arrays.lexicon.terms.find_all(words[:, KEY]) != ABSENT]
        is_everyday = len(shared) == 1 and specificity(shared[0, RARITY]) < EVERYDAY
        return bool(is_everyday or vagueness(signals[_COSINE]) > REPLY_VAGUENESS)
