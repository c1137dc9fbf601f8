"""Forgetting idle articles, and comments whose article never came.

An expiry retracts results as a deletion does, since no later deletion could find them. Unlike a
deletion it is not final: what is sent again is taken as new.
"""

from typing import NamedTuple

from producers.events import Expiry
from worker.engine.model_cache import ModelCache
from worker.engine.outputs import ArticleOutput, CommentOutput, Output
from worker.state.store import Store
from worker.state.values import StoredArticle, StoredComment, Thread

_DAY_MS = 86_400_000


class Retention(NamedTuple):
    """How long things are kept. None keeps them for ever."""

    article_days: float | None = None
    waiting_days: float | None = None

    def due(self, store: Store, now: int) -> Expiry | None:
        """The event that would forget what is past its time, if anything is."""
        articles, waiting = (max(now - int(days * _DAY_MS), 0) if days else 0 for days in self)
        if store.longest_idle(articles) or store.longest_waiting(waiting):
            return Expiry(articles, waiting)
        return None


def forget_one(store: Store, models: ModelCache, expiry: Expiry) -> Output | None:
    """Forget one comment, or an article that has none left. None when there is no more to do."""
    thread = store.longest_idle(expiry.idle_before)
    if thread and (comment := store.first_comment(thread.id)) is None:
        return _forget_article(store, models, thread)
    if not thread:
        comment = store.longest_waiting(expiry.waiting_before)
    if comment is None:
        return None
    store.delete(StoredComment, comment.id)
    return CommentOutput(comment, None)


def _forget_article(store: Store, models: ModelCache, thread: Thread) -> ArticleOutput:
    article = store.get(StoredArticle, thread.id)
    assert article
    thread.read, thread.active = 0, None
    thread.used = (article.version, article.next_sentence_id, article.next_topic_id)
    store.put(thread)
    models.delete(store, thread.id)
    return ArticleOutput(thread.id, None)
