"""What the processor gives for an event, and how stored values become published records."""

from operator import attrgetter
from typing import NamedTuple, get_args

from msgspec import UNSET

from models.topics.labels import TopicDescription, describe_topics
from producers import limits
from producers.errors import RejectedError
from producers.events import Corrector, Kind
from producers.outcomes import DeadLetter, Skipped
from worker import results
from worker.engine import alignment
from worker.engine.model_cache import LoadedArticle, ModelCache
from worker.results import AlignmentRecord, Removal, Result, TopicsRecord, to_json
from worker.state.values import StoredArticle, StoredComment, prevailing


class CommentOutput(NamedTuple):
    comment: StoredComment
    record: AlignmentRecord | None  # None retracts the comment's result
    is_relearnt: bool = False  # Only a change to the article's examples has caused it.

    @property
    def outcome(self) -> str:
        if self.is_relearnt:
            return "relearnt"
        return self.comment.status if self.record else "removed"

    @property
    def result(self) -> Result:
        """As a file holds it. A file has no tombstones, so a retraction is a record too."""
        return self.record or Removal.of(self.comment.article_id, self.comment.id)


class ArticleOutput(NamedTuple):
    article_id: str
    record: TopicsRecord | None  # None retracts the article's topics

    @property
    def outcome(self) -> str:
        return "article" if self.record else "article_removed"

    @property
    def result(self) -> Result:
        return self.record or Removal.of(self.article_id)


Output = CommentOutput | ArticleOutput | DeadLetter | Skipped

WITHHELD = Skipped("withheld")  # stored, and not published while its article is withdrawn

# A field of the record that the stored comment has too is published without further code.
_COPIED = [name for name in AlignmentRecord.__struct_fields__ if hasattr(StoredComment, name)]
_read_copied = attrgetter(*_COPIED)


def comment_output(
    comment: StoredComment, loaded: LoadedArticle | None, models: ModelCache
) -> CommentOutput:
    sentences, is_moved = [], alignment.is_moved(comment)
    if loaded:
        comment = alignment.as_published(comment, loaded)
        for rank, (sentence_id, score) in enumerate(comment.sentences):
            topic = loaded.article.sentences[index := loaded.indexes[sentence_id]].topic
            if comment.article_version:
                index = comment.indexes[rank]
            sentences.append(results.ScoredSentence(sentence_id, index, topic, score))
    fields = dict(zip(_COPIED, _read_copied(comment), strict=True))
    fields.update(
        comment_id=comment.id,
        article_version=(comment.article_version or loaded.article.version) if loaded else None,
        topics=[results.ScoredTopic(*topic) for topic in comment.topics],
        sentences=sentences,
        model=(loaded or models).method.name,
        extra=comment.extra or UNSET,
        moved=is_moved or UNSET,
        set_aside=any(each.by == "editor" for each in comment.set_aside) or UNSET,
        resolved=comment.resolved or UNSET,
    )
    record = AlignmentRecord(**fields)
    if comment.given_kinds:
        record.kinds_by, kinds = prevailing(comment.given_kinds)
        record.kinds = list(kinds)
        record.kind_scores = {kind: float(kind in kinds) for kind in get_args(Kind)}
    else:  # They are not stored, so that new weights apply whenever it is published again.
        record.kind_scores = comment.learnt_kinds or models.kind_scores(comment.text)
        record.kinds = models.kinds.kinds(record.kind_scores)
    if comment.given_points:
        record.point_by, point = prevailing(comment.given_points)
        record.point = point or UNSET
    return CommentOutput(comment, record)


def article_output(
    article: StoredArticle, described: list[TopicDescription] | None = None
) -> ArticleOutput:
    described = described or describe_topics(article.for_model())
    record = TopicsRecord(
        article_id=article.id,
        article_version=article.version,
        title=article.title,
        url=article.url,
        language=article.language,
        topics=[
            results.Topic(id, topic.label, topic.keywords, article.sentences[topic.headline].id)
            for id, topic in zip(article.topic_ids(), described, strict=True)
        ],
        sentences=[
            results.Sentence(s.id, index, s.topic, s.paragraph, s.text)
            for index, s in enumerate(article.sentences)
        ],
    )
    for topic in record.topics:
        for by in reversed(get_args(Corrector)):
            if label := article.labels_of(by).get(topic.id):
                topic.label, topic.via = label, by
    if len(to_json(record)) > limits.STORED_BYTES:
        raise RejectedError("too_large", "the article's topics do not fit a Kafka record")
    return ArticleOutput(article.id, record)
