"""The corrections of editors and of the reviewer.

A correction is stored beside the model's own result, and laid over it whenever that is published.
So no fit depends on a correction, and undoing one brings back the result exactly.
"""

from dataclasses import dataclass
from typing import TypeVar

from msgspec.structs import replace

from producers.errors import RejectedError
from producers.events import CommentCorrection, Corrector, Origin, TopicCorrection, text_checksum
from producers.outcomes import Skipped
from worker.engine import alignment, outputs
from worker.engine.edits import cut_sentences
from worker.engine.learning import Learning, with_examples
from worker.engine.model_cache import ModelCache
from worker.engine.outputs import Output
from worker.state.store import Store
from worker.state.values import StoredArticle, StoredComment

_Given = TypeVar("_Given")


@dataclass
class Corrections:
    _store: Store
    _models: ModelCache
    _learning: Learning

    def correct(self, change: CommentCorrection, origin: Origin) -> Output:
        comment = self._store.get(StoredComment, change.id)
        if _is_stale(change, comment):
            return Skipped("stale")
        if comment and comment.status == "hidden" and comment.arrival is None:
            # An export gives a hidden comment without its text, so it has never met its article.
            comment.article_id = comment.article_id or change.article_id
        elif comment and not comment.visible:
            comment = None
        if not (comment and comment.article_id == change.article_id):
            raise _unknown("`comment_id` names no comment of that article")
        if (loaded := self._models.get(self._store, change.article_id)) is None:
            raise _unknown("`article_id` names no article")
        if change.correction and not change.correction.fits(loaded.indexes):
            raise _unknown("`sentence` names no sentence of that article")
        if change.correction and change.cut_sentence:
            article = self._store.get(StoredArticle, change.article_id)
            assert article
            id = cut_sentences.id_for(article, bytes.fromhex(change.cut_sentence))
            self._store.put(article)
            change = replace(change, correction=replace(change.correction, sentence=id))
        corrected = alignment.with_current_correction(_applied(change, comment), loaded)
        if corrected == comment:
            return Skipped("duplicate")
        self._store.put(corrected)
        has_moved = corrected.correction != comment.correction
        if has_moved or corrected.given_kinds != comment.given_kinds:
            self._learning.note_change(corrected, origin, is_new=True)
            if corrected.visible:
                self._store.put(corrected := with_examples(corrected, loaded))
        if not corrected.visible or self._store.thread(change.article_id).withdrawn:
            return outputs.WITHHELD
        return outputs.comment_output(corrected, loaded, self._models)

    def rename(self, change: TopicCorrection) -> Output:
        if (article := self._store.get(StoredArticle, change.id)) is None:
            raise _unknown("`article_id` names no article")
        if change.topic not in article.topic_ids():
            raise _unknown("`topic` names no topic of that article")
        labels = article.labels_of(change.by)
        if labels.get(change.topic) == change.label:
            return Skipped("duplicate")
        if change.label is None:
            del labels[change.topic]
        else:
            labels[change.topic] = change.label
        self._store.put(article)
        topics = outputs.article_output(article)
        return outputs.WITHHELD if self._store.thread(change.id).withdrawn else topics


def _is_stale(change: CommentCorrection, comment: StoredComment | None) -> bool:
    """Tell whether the correction answers a text that has since been edited or removed."""
    if comment and comment.visible:
        return change.checksum not in (None, text_checksum(comment.text))
    return change.checksum is not None or (comment is not None and change.by == "reviewer")


def _applied(change: CommentCorrection, comment: StoredComment) -> StoredComment:
    """A new placement is set aside at first, since the article decides which is in force."""
    comment = replace(comment)
    if "scope" in change.aspects:
        placements = _with(comment.placements, change.by, change.correction)
        comment.correction, comment.set_aside = None, tuple(placements.values())
    if "kinds" in change.aspects:
        comment.given_kinds = _with(comment.given_kinds, change.by, change.kinds)
    if "point" in change.aspects and comment.visible:
        comment.given_points = _with(comment.given_points, change.by, change.point)
    if "resolved" in change.aspects:
        comment.resolved = change.resolved
    return comment


def _with(
    given: dict[Corrector, _Given], by: Corrector, value: _Given | None
) -> dict[Corrector, _Given]:
    return {key: each for key, each in (given | {by: value}).items() if each is not None}


def _unknown(detail: str) -> RejectedError:
    return RejectedError("invalid_field", detail)
