"""Running a method over a labelled article, to score it or to gather examples for it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from models.interface import Method, UserThresholds
from models.judgements import Verdict, is_placed_rightly, outline_figures
from models.measures import Answer, Confidences, Scored
from models.methods.default import Default, DefaultModel
from models.ranking.training_data import Peers, TrainingExample
from models.text.markup.mail import without_mail_parts
from models.text.words.prose import has_words
from models.topics.positives import TextVectors
from producers.errors import FatalError
from producers.events import Change, CommentCorrection, Correction, Event, Origin
from producers.outcomes import DeadLetter
from worker.engine import offline
from worker.engine.model_cache import LoadedArticle, ModelCache
from worker.engine.outputs import ArticleOutput, CommentOutput, Output
from worker.engine.processor import Processor
from worker.evaluation.corrections import Editor
from worker.evaluation.folders import LabelledArticle
from worker.evaluation.strays import StraySampler
from worker.results import AlignmentRecord, TopicsRecord
from worker.state.store import Store

STRAY_DRAWS = 3  # a few hundred strays alone give a figure that is some points off
_ALWAYS_ANSWER = UserThresholds(min_confidence=0)


class Published(NamedTuple):
    topics: TopicsRecord
    results: dict[str, AlignmentRecord]

    def ranked(self, comment_id: str) -> list[int]:
        return [sentence.index for sentence in self.results[comment_id].sentences]

    def sentences_by_topic(self, comment_id: str) -> list[frozenset[int]]:
        """The sentences of each topic that is named for the comment."""
        return [
            frozenset(s.index for s in self.topics.sentences if s.topic == topic.id)
            for topic in self.results[comment_id].topics
        ]

    def covered(self, comment_id: str) -> frozenset[int]:
        return frozenset().union(*self.sentences_by_topic(comment_id))


class ArticleScores(NamedTuple):
    """How one article did against each kind of label that it has."""

    links: Scored | None
    verdicts: list[Verdict]
    outline: dict[str, float]


class Trial(NamedTuple):
    method: Method
    thresholds: UserThresholds = UserThresholds()
    hindsight: bool = False
    editor: Editor = Editor()

    def score(self, labelled: LabelledArticle, strays: StraySampler) -> ArticleScores:
        published = self._run(labelled, [*labelled.comments, *self._corrections(labelled)])
        verdicts = [
            Verdict(
                judged=scope,
                given=published.results[id].scope or "none",
                passage_confidence=published.results[id].passage_confidence,
                is_right=any(first in accepted for first in published.ranked(id)[:1]),
                topics=[not own.isdisjoint(accepted) for own in published.sentences_by_topic(id)],
            )
            for id, (scope, accepted) in labelled.judgements.items()
        ]
        topics = [sentence.topic for sentence in published.topics.sentences]
        labels = {topic.id: topic.label for topic in published.topics.topics}
        return ArticleScores(
            self._score_links(labelled, published, strays) if labelled.links else None,
            verdicts,
            outline_figures(topics, labels, labelled.subjects) if labelled.subjects else {},
        )

    def _corrections(self, labelled: LabelledArticle) -> Iterator[CommentCorrection]:
        before = self._run(labelled, labelled.comments) if self.editor.mistakes else None
        for id, judgement in labelled.examples.items():
            if before:
                scope, first = before.results[id].scope, next(iter(before.ranked(id)), None)
                if is_placed_rightly(judgement, scope or "none", first):
                    continue
            # In an article's first version, a sentence's id is its index.
            correction = Correction(judgement.scope, judgement.pin)
            yield CommentCorrection(id, labelled.article.id, correction)

    def _score_links(
        self, labelled: LabelledArticle, plain: Published, strays: StraySampler
    ) -> Scored:
        forcing = self._replace(thresholds=_ALWAYS_ANSWER)
        forced = forcing._run(labelled, labelled.comments)
        answers = [
            Answer(
                links=links,
                named=plain.covered(id),
                confidence=forced.results[id].confidence,
                ranked=forced.ranked(id),
                forced=forced.covered(id),
            )
            for id, links in labelled.links.items()
        ]

        confidences = Confidences([], [], [])
        for draw in range(STRAY_DRAWS):
            comments, sources = strays.mix(labelled, f"scoring {draw}")
            mixed = forcing._run(labelled, comments).results
            confidences.strays.extend(mixed[id].confidence for id in sources)
            for id, links in labelled.links.items():
                (confidences.linked if links else confidences.unlinked).append(mixed[id].confidence)
        return Scored.of(len(labelled.article.sentences), answers, confidences)

    def _run(self, labelled: LabelledArticle, comments: Sequence[Change]) -> Published:
        align = offline.align_with_hindsight if self.hindsight else offline.align_live
        models = ModelCache(self.method, 1, self.thresholds)  # the model in use is never evicted
        events = _events([labelled.article]), _events(comments)
        outputs = _checked(labelled, align(*events, models))
        (topics,) = (o.record for o in outputs if isinstance(o, ArticleOutput) and o.record)
        records = (o.record for o in outputs if isinstance(o, CommentOutput) and o.record)
        return Published(topics, {record.comment_id: record for record in records})


def gather_examples(
    method: Default, labelled: LabelledArticle, strays: StraySampler
) -> Iterator[TrainingExample]:
    """Describe each labelled comment and stray with the model that it would meet in the stream."""
    if method.for_language(labelled.article.language) is not method:
        return
    comments, sources = strays.mix(labelled, "training")
    # Strays come in proportion to the labels, which may be of few of the comments.
    wanted = labelled.links.keys() | labelled.judgements.keys()
    wanted |= {
        now.id for last, now in pairwise(comments) if now.id in sources and last.id in wanted
    }
    models = ModelCache(method, 1, _ALWAYS_ANSWER)
    with closing(Store()) as store:
        processor = Processor(store, models)
        _checked(labelled, offline.process_all(processor, _events([labelled.article])))
        peers = _peers(labelled, models.get(store, labelled.article.id))
        for comment in comments:
            if comment.id in wanted and has_words(comment.text):
                loaded, source = models.get(store, comment.article_id), sources.get(comment.id)
                assert loaded
                assert isinstance(loaded.model, DefaultModel)
                yield TrainingExample(
                    labelled.group,
                    (labelled.key, source) if source else (labelled.key,),
                    loaded.model.describe(without_mail_parts(comment.text)),
                    labelled.links.get(comment.id),
                    labelled.judgements.get(comment.id),
                    peers,
                    labelled.is_made_up,
                )
            _checked(labelled, offline.process_all(processor, _events([comment])))


def _peers(labelled: LabelledArticle, loaded: LoadedArticle | None) -> Peers | None:
    assert loaded
    assert isinstance(loaded.model, DefaultModel)
    texts = [c.text for c in labelled.comments if c.id in labelled.judgements and has_words(c.text)]
    # Invented comments do not crowd on a few sentences, so they would understate the examples.
    if labelled.is_made_up or not texts:
        return None
    cosines = TextVectors([*map(loaded.model.own_rows, texts)]).gram()
    return Peers(cosines, np.array(loaded.article.for_model().topics, np.int32))


def _events(changes: Iterable[Change]) -> list[Event]:
    return [Event(change, Origin("a labelled folder", None, 0)) for change in changes]


def _checked(labelled: LabelledArticle, outputs: Iterable[Output]) -> list[Output]:
    for output in (outputs := list(outputs)):
        if isinstance(output, DeadLetter):
            raise FatalError(f"{labelled.folder}/{labelled.article.id}: {output.detail}.")
    return outputs
