"""Asking an article's model about one comment, in terms of lasting ids."""

from msgspec.structs import replace

from models.interface import Match
from models.placement import place
from worker.engine.model_cache import LoadedArticle, model_errors
from worker.state.values import StoredComment


def with_result(
    comment: StoredComment, parent: StoredComment | None, loaded: LoadedArticle
) -> StoredComment:
    with model_errors:
        answered = _as_match(parent, loaded)
        status, scope, match = place(loaded.model, comment.text, answered, loaded.thresholds)
    fields = match._asdict()
    fields.update(
        topics=[(loaded.topic_ids[number], score) for number, score in match.topics],
        sentences=[(loaded.article.sentences[i].id, score) for i, score in match.sentences],
        correction=comment.correction if _correction_fits(comment, loaded) else None,
    )
    return replace(comment, status=status, scope=scope, **fields)


def as_corrected(comment: StoredComment, loaded: LoadedArticle) -> StoredComment:
    """The comment as it is published: with the editor's word, if there is one, for the model's."""
    if (correction := comment.correction) is None:
        return comment
    certain = replace(comment, status="aligned", via="editor", confidence=1.0)
    if correction.scope == "none":
        return replace(
            certain, status="off_topic", scope=None, confidence=0.0, passage_confidence=0.0,
            topics=[], sentences=[],
        )  # fmt: skip
    if correction.sentence is not None:
        sentence, score = loaded.article.sentences[loaded.indexes[correction.sentence]], 1.0
    elif not comment.sentences:  # an aligned comment names a sentence, even if the model had none
        sentence, score = loaded.article.sentences[0], 0.0
    else:
        return replace(certain, scope="story", passage_confidence=0.0)
    return replace(
        certain, scope=correction.scope, passage_confidence=score,
        topics=[(sentence.topic, score)], sentences=[(sentence.id, score)],
    )  # fmt: skip


def result_is_current(comment: StoredComment, loaded: LoadedArticle) -> bool:
    """Whether the comment has a result, and all that it names is still in the article."""
    return (
        comment.status != "article_missing"
        and all(sentence in loaded.indexes for sentence, _ in comment.sentences)
        and all(topic in loaded.topic_ids for topic, _ in comment.topics)
        and _correction_fits(comment, loaded)
    )


def _correction_fits(comment: StoredComment, loaded: LoadedArticle) -> bool:
    return comment.correction is None or comment.correction.fits(loaded.indexes)


def _as_match(parent: StoredComment | None, loaded: LoadedArticle) -> Match | None:
    if not (parent and parent.visible and parent.article_id == loaded.article.id):
        return None
    if not result_is_current(parent, loaded):
        return None
    if (parent := as_corrected(parent, loaded)).status != "aligned":
        return None
    topics = [(loaded.topic_ids.index(topic), score) for topic, score in parent.topics]
    sentences = [(loaded.indexes[sentence], score) for sentence, score in parent.sentences]
    return Match(parent.confidence, topics, sentences, parent.via, parent.passage_confidence)
