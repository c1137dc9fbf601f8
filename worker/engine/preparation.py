"""A slow method's work on texts, done in small steps before the fit or the learning that needs it.

It only fills the method's cache. So nothing of it is stored, and no result depends on it.
"""

from collections import deque
from contextlib import suppress

from models.interface import Step
from producers.errors import RejectedError
from producers.events import Article, Change, Comment, CommentCorrection
from worker.engine import edits, sentence_boundaries
from worker.engine.comments import is_refit_next
from worker.engine.model_cache import ModelCache, example_texts, model_errors, sample
from worker.state.store import Store
from worker.state.values import Backlog, Relearning, ReplyWalk, StoredArticle, StoredModel

Job = Change | Backlog | Relearning | ReplyWalk


class Preparation:
    def __init__(self, store: Store, models: ModelCache) -> None:
        self._store, self._models = store, models
        self.pending: dict[str, deque[Step]] = {}  # by article
        # These are not checked again, or a cache that is too small would hold them up for ever.
        self._prepared: set[str] = set()

    def is_ready(self, article_id: str, job: Job) -> bool:
        """Tell whether the job can be done quickly now. If it cannot, begin to prepare for it."""
        if not (self._models.method.is_slow and self._uses_model(job)):
            return True
        if article_id in self._prepared:
            self._prepared.remove(article_id)
        elif article_id not in self.pending:
            # An error here or in a step will recur in the job itself, which reports it.
            with suppress(RejectedError), model_errors:
                if steps := self._steps(article_id, job):
                    self.pending[article_id] = deque(steps)
        return article_id not in self.pending

    def advance(self) -> None:
        """Take one step for the article with the fewest left, so that long ones hold up none."""
        article_id, steps = min(self.pending.items(), key=lambda item: len(item[1]))
        with suppress(RejectedError), model_errors:
            steps.popleft()()
        if not steps:
            del self.pending[article_id]
            self._prepared.add(article_id)

    def _uses_model(self, job: Job) -> bool:
        if isinstance(job, Backlog):
            return job.task != "retract" and not self._store.thread(job.article_id).deleted
        return isinstance(job, Article | Comment | CommentCorrection | Relearning | ReplyWalk)

    def _steps(self, article_id: str, job: Job) -> list[Step]:
        store, loaded = self._store, self._models.peek(article_id)
        if isinstance(job, Article):
            return self._steps_to_edit(job)
        if (article := loaded.article if loaded else store.get(StoredArticle, article_id)) is None:
            return []
        method, steps = self._models.method.for_language(article.language), []
        stored = None if loaded else store.get(StoredModel, article_id)
        is_outdated = not loaded and (stored is None or stored.method != method.fit_name)
        if is_outdated or (isinstance(job, Comment | Backlog) and is_refit_next(store, article_id)):
            steps += method.prepare(article.for_model().sentences, sample(store, article_id))
        if isinstance(job, CommentCorrection):  # Only an undo asks what the examples make of it.
            may_learn = job.correction is None
        else:
            may_learn = not (loaded and loaded.is_taught)
        if may_learn and self._models.learns:
            steps += method.prepare([], example_texts(store, article_id))
        return steps

    def _steps_to_edit(self, new: Article) -> list[Step]:
        old = self._store.get(StoredArticle, new.id)
        if old and edits.is_unchanged(old, new := sentence_boundaries.as_stored(old, new)):
            return []
        method = self._models.method.for_language(new.language)
        return method.prepare(new.sentences, sample(self._store, new.id))
