"""An editor's corrections.

A correction is stored beside the model's own result, and laid over it whenever that is published.
So no fit depends on a correction, and undoing one brings back the result exactly.
"""

from dataclasses import dataclass

from msgspec.structs import replace

from producers.errors import RejectedError
from producers.events import CommentCorrection, Origin, TopicCorrection
from producers.outcomes import Skipped
from worker.engine import outputs
from worker.engine.learning import Learning, with_examples
from worker.engine.model_cache import ModelCache
from worker.engine.outputs import Output
from worker.state.store import Store
from worker.state.values import StoredArticle, StoredComment


@dataclass
class Corrections:
    _store: Store
    _models: ModelCache
    _learning: Learning

    def move(self, change: CommentCorrection, origin: Origin) -> Output:
        comment = self._store.get(StoredComment, change.id)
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
        is_same = comment.correction == change.correction
        if is_same and not comment.set_aside:
            return Skipped("duplicate")
        self._store.put(comment := replace(comment, correction=change.correction, set_aside=None))
        if not is_same:
            self._learning.note_change(comment, origin, is_new=True)
        if not comment.visible:
            return outputs.WITHHELD
        self._store.put(comment := with_examples(comment, loaded))
        if self._store.thread(change.article_id).withdrawn:
            return outputs.WITHHELD
        return outputs.comment_output(comment, loaded, loaded.method.name)

    def rename(self, change: TopicCorrection) -> Output:
        if (article := self._store.get(StoredArticle, change.id)) is None:
            raise _unknown("`article_id` names no article")
        if change.topic not in article.topic_ids():
            raise _unknown("`topic` names no topic of that article")
        if article.labels.get(change.topic) == change.label:
            return Skipped("duplicate")
        if change.label is None:
            del article.labels[change.topic]
        else:
            article.labels[change.topic] = change.label
        self._store.put(article)
        topics = outputs.article_output(article)
        return outputs.WITHHELD if self._store.thread(change.id).withdrawn else topics


def _unknown(detail: str) -> RejectedError:
    return RejectedError("invalid_field", detail)
