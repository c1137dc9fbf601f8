"""Asking an article's model about one comment, in terms of lasting ids."""

from typing import TypeVar

from msgspec.structs import asdict, replace

from models.interface import Match
from models.placement import place
from worker.engine.model_cache import LoadedArticle, model_errors
from worker.state.values import Result, StoredComment, prevailing

_Placed = TypeVar("_Placed", Result, StoredComment)


def place_text(
    text: str, parent: Match | None, loaded: LoadedArticle, *, with_examples: bool = False
) -> Result:
    with model_errors:
        model = loaded.taught_model if with_examples else loaded.model
        status, scope, match = place(model, text, parent, loaded.thresholds)
    fields = match._asdict()
    fields.update(
        topics=[(loaded.topic_ids[number], score) for number, score in match.topics],
        sentences=[(loaded.article.sentences[i].id, score) for i, score in match.sentences],
    )
    indexes = [index for index, _ in match.sentences]
    return Result(status, scope, **fields, article_version=loaded.article.version, indexes=indexes)


def with_result(
    comment: StoredComment, parent: StoredComment | None, loaded: LoadedArticle
) -> StoredComment:
    """Return the comment with the model's own result, on which no example has any bearing."""
    is_usable = parent and parent.visible and parent.article_id == loaded.article.id
    answered = None
    if parent and is_usable and (parent := trimmed(parent, loaded)):
        parent = with_current_correction(parent, loaded)
        if parent.correction and parent.id not in loaded.examples:
            parent = as_published(parent, loaded)
        answered = as_match(parent, loaded)
    result = place_text(comment.text, answered, loaded)
    return replace(with_current_correction(comment, loaded), **asdict(result))


def with_current_correction(comment: StoredComment, loaded: LoadedArticle) -> StoredComment:
    """Put in force the placement that prevails among those whose sentence is in the article."""
    if not (comment.correction or comment.set_aside):
        return comment
    fitting, placements = {}, comment.placements
    for by, given in placements.items():
        id = given.sentence
        latest = given if id is None else replace(given, sentence=loaded.heirs.get(id, id))
        if latest.fits(loaded.indexes):
            fitting[by] = latest
    in_force, correction = prevailing(fitting) if fitting else (None, None)
    set_aside = tuple(placements[by] for by in sorted(placements) if by != in_force)
    return replace(comment, correction=correction, set_aside=set_aside)


def trimmed(result: _Placed, loaded: LoadedArticle) -> _Placed | None:
    """Leave out what an edit has cut. Return None if the comment must be aligned afresh.

    That is so only if its first sentence is gone, since the refitted model might move its pin.
    """
    if result.status == "article_missing":
        return None
    if _fits(result, loaded):
        return result
    first, score = result.sentences[0]
    if first not in loaded.indexes:
        return None
    sentences = [each for each in result.sentences if each[0] in loaded.indexes]
    indexes = [loaded.indexes[id] for id, _ in sentences]
    topics = [each for each in result.topics if each[0] in loaded.topic_ids]
    return replace(
        result, sentences=sentences, indexes=indexes, article_version=loaded.article.version,
        topics=topics or [(loaded.article.sentences[indexes[0]].topic, score)],
    )  # fmt: skip


def as_published(comment: StoredComment, loaded: LoadedArticle) -> StoredComment:
    """Lay the correction, or else what the examples have taught, over the model's own result."""
    if (correction := comment.correction) is None:
        return replace(comment, **asdict(comment.learnt)) if comment.learnt else comment
    certain = replace(
        comment, status="aligned", via=correction.by, confidence=1.0, article_version=0
    )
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


def is_moved(comment: StoredComment) -> bool:
    """Tell whether the examples have changed the comment's scope, or the sentence of its pin."""
    if (learnt := comment.learnt) is None:
        return False
    if learnt.scope == comment.scope == "passage":
        return learnt.sentences[0][0] != comment.sentences[0][0]
    return learnt.scope != comment.scope


def result_is_current(comment: StoredComment, loaded: LoadedArticle) -> bool:
    """Whether the comment has a result of its own, which edits have left as it should be."""
    return (
        comment.status != "article_missing"
        and _fits(comment, loaded)
        and with_current_correction(comment, loaded) == comment
    )


def learnt_is_current(comment: StoredComment, loaded: LoadedArticle) -> bool:
    return comment.learnt is None or _fits(comment.learnt, loaded)


def _fits(result: Result | StoredComment, loaded: LoadedArticle) -> bool:
    has_topics = all(topic in loaded.topic_ids for topic, _ in result.topics)
    return has_topics and all(sentence in loaded.indexes for sentence, _ in result.sentences)


def as_match(parent: StoredComment, loaded: LoadedArticle) -> Match | None:
    """Give a parent's result in the model's numbers, leaving out what an edit has cut."""
    topics = [(loaded.topic_ids.index(t), s) for t, s in parent.topics if t in loaded.topic_ids]
    sentences = [(loaded.indexes[id], s) for id, s in parent.sentences if id in loaded.indexes]
    if not (topics and sentences):
        return None
    return Match(parent.confidence, topics, sentences, parent.via, parent.passage_confidence)
