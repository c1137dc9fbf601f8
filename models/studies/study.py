"""One fit of `--method paper`, whose topics and features its variants share."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from models.arrays import Floats, Mask, Sparse
from models.interface import MAX_NAMED, Options
from models.measures import Answer, Confidences, Scored
from models.methods.paper import TOPICS, Paper
from models.studies.case import Case
from models.text.tokenizer import tokenizer_for
from models.text.vocabulary import Corpus
from models.topics import dctm, extension
from models.topics.topic_model import FIT_ROWS, TopicModel, features

EXTENSIONS = ("hypersphere", "density", "chain")


class Study:
    def __init__(self, case: Case, topics: int = TOPICS) -> None:
        method = Paper(Options(), topics)
        article = replace(case.article, topics=method.divide(case.article))
        model = TopicModel.load(method.fit(article, case.comments))
        texts = tokenizer_for(article.language).texts
        sentences = Corpus.known(texts(article.sentences), model.vocabulary)
        comments = Corpus.known(texts(case.comments, FIT_ROWS), model.vocabulary)

        self.case, self.model, self.seed = case, model, article.seed
        self.topics = np.array(article.topics, np.int32)  # of each sentence
        self.members: Mask = np.arange(self.topics.max() + 1)[:, None] == self.topics
        self.words = sentences, comments
        self.theta = dctm.infer_all(comments.words, comments.starts, model.phi, model.prior)
        self.sentences: Sparse = features(sentences, model.idf, model.sentence_theta).for_scipy()
        self.comments: Sparse = features(comments, model.idf, self.theta).for_scipy()
        self.worded: Mask = comments.lengths > 0  # the other comments are about nothing
        self.unlabelled: Sparse = self.comments[self.worded]  # U of equation 4
        self.positives: list[Sparse] = [self.sentences[members] for members in self.members]

    @cached_property
    def extensions(self) -> dict[str, Mask]:
        """Return each extension's choices, as a mask of unlabelled rows by topics."""
        if not self.worded.any():
            return dict.fromkeys(EXTENSIONS, np.zeros((0, len(self.members)), bool))
        clusters = extension.Clusters.of(self.unlabelled, self.seed)
        taken = (
            [extension.hypersphere(positives, self.unlabelled) for positives in self.positives],
            [self.density(positives, extension.DENSITY_RADIUS) for positives in self.positives],
            [extension.cluster_chain(positives, clusters) for positives in self.positives],
        )
        return dict(zip(EXTENSIONS, map(np.column_stack, taken), strict=True))

    def votes(self, **others: Mask) -> Floats:
        """w(e), unlabelled rows by topics. `others` take the place of extensions of their name."""
        votes: Floats = np.sum(list((self.extensions | others).values()), axis=0, dtype=float)
        return votes

    def density(self, positives: Sparse, share: float) -> Mask:
        """Run the density extension, with ε a `share` of the hypersphere's radius."""
        return extension.density(positives, self.unlabelled, share * extension.radius(positives))

    def name(self, margins: Floats) -> Mask:
        """Mark, for each comment, the sentences of its best topics that have a margin above 0."""
        named: Mask = best_above_zero(margins * self.worded[:, None]) @ self.members
        return named

    def score(self, named: Mask) -> Scored:
        answers = [
            Answer(links, frozenset(np.flatnonzero(named[n]).tolist()), 0, (), frozenset())
            for n, links in self.case.links.items()
        ]
        return Scored.of(len(self.topics), answers, Confidences([], [], []))


def best_above_zero(margins: Floats, most: int = MAX_NAMED) -> Mask:
    ranks = np.argsort(-margins, axis=1, kind="stable").argsort(axis=1)
    best: Mask = (margins > 0) & (ranks < most)
    return best
