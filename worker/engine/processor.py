"""Events in, outputs out. The processor has no clock, and does no I/O but through its store."""

from collections.abc import Callable, Iterable
from typing import ParamSpec, TypeVar

from producers.errors import RejectedError, Rejecting
from producers.events import (
    Article,
    ArticleDeletion,
    ArticleWithdrawal,
    Comment,
    CommentCorrection,
    CommentRemoval,
    Event,
    Expiry,
    TopicCorrection,
)
from producers.outcomes import DeadLetter
from worker.engine import alignment, expiry, replies
from worker.engine.articles import Articles
from worker.engine.comments import Comments, is_refit_next
from worker.engine.corrections import Corrections
from worker.engine.learning import Learning
from worker.engine.model_cache import ModelCache
from worker.engine.outputs import Output
from worker.engine.preparation import Preparation
from worker.engine.unfinished import Unfinished
from worker.state.store import Store
from worker.state.values import Backlog, PendingExpiry, Relearning, ReplyWalk, StoredComment

PREFETCH = 200  # events that are read and looked up together
_STRIDE = 256  # comments that one step of a backlog may pass over
_INTERNAL_ERRORS = Rejecting("internal_error", "the processor")

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class Processor:
    """Owns the articles of one store.

    An event that may touch any number of comments leaves the processor `busy`. The caller then
    calls `resume` until it is not, committing wherever it likes. It may give the processor another
    event sooner, unless that event `must_wait`.
    """

    def __init__(self, store: Store, models: ModelCache, *, hindsight: bool = False) -> None:
        """With `hindsight`, an article is fitted once, on all the comments that wait for it."""
        self._store = store
        self._models = models
        self._unfinished = Unfinished(store)
        self._articles = Articles(store, models, self._unfinished, hindsight)
        self._learning = Learning(store, models, self._unfinished)
        self._comments = Comments(store, models, self._unfinished, self._learning, hindsight)
        self._corrections = Corrections(store, models, self._learning)

    @property
    def busy(self) -> bool:
        return bool(self._unfinished.stacks or self._unfinished.relearning)

    @property
    def is_expiring(self) -> bool:
        return None in self._unfinished.stacks

    @property
    def is_only_relearning(self) -> bool:
        """Whether all the unfinished work, if any, is of the kind that most events may pass."""
        return not self._unfinished.stacks

    def is_blocked(self, article_id: str | None) -> bool:
        """Tell whether the article has unfinished work that none of its events may pass."""
        return article_id is not None and article_id in self._unfinished.stacks

    def must_wait(self, event: Event, article_id: str | None) -> bool:
        """Tell whether the event's results would depend on how far the article's work has come.

        Relearning gives the same results whenever it is done, as long as the model stays the same.
        So an event waits for it only if it may cause a fit, or publishes the whole thread again.
        """
        if self.is_blocked(article_id):
            return True
        if article_id not in self._unfinished.relearning:
            return False
        match change := event.change:
            case Comment():
                return is_refit_next(self._store, change.article_id)
            case ArticleWithdrawal():
                return change.unhidden
        return isinstance(change, Article)

    def prefetch(self, events: Iterable[object]) -> None:
        """Look up and score the comments of up to `PREFETCH` coming events. It only saves time."""
        changes = (event.change for event in events if isinstance(event, Event))
        comments = [change for change in changes if isinstance(change, Comment)]
        self._store.prefetch(StoredComment, (comment.id for comment in comments))
        if not self.busy:  # Otherwise they may have to wait, and be offered many times.
            self._models.score_ahead(comment.text for comment in comments)

    def process(self, event: Event | Expiry) -> list[Output]:
        """An event that fails becomes a dead letter, and leaves the state as it was."""
        if isinstance(event, Expiry):
            self._unfinished.begin(PendingExpiry("", event))
            return []
        try:
            return self._atomically(event.article_id, self._apply, event)
        except RejectedError as error:
            return [DeadLetter(event.origin, error.reason, error.detail)]

    def resume(
        self, awaited: str | None = None, preparation: Preparation | None = None
    ) -> list[Output]:
        """Take one more step of the work, unless that must wait for its `preparation`.

        `awaited` is an article whose event is waiting.
        """
        work = self._unfinished.next(awaited)
        if not isinstance(work, PendingExpiry):
            is_ready = preparation is None or preparation.is_ready(work.article_id, work)
            return self._walk(work) if is_ready else []
        if output := expiry.forget_one(self._store, self._models, work.expiry):
            return [output]
        self._unfinished.end(None)
        return []

    def _apply(self, event: Event) -> list[Output]:
        match change := event.change:
            case Comment():
                return self._comments.put(change, event)
            case CommentRemoval():
                return [self._comments.remove(change, event)]
            case Article():
                return [self._articles.put(change, event)]
            case ArticleWithdrawal() if change.unhidden:
                return [self._articles.show(change, event)]
            case ArticleWithdrawal():
                return [self._articles.withdraw(change, event)]
            case ArticleDeletion():
                return [self._articles.delete(change, event.origin)]
            case CommentCorrection():
                return [self._corrections.correct(change, event.origin)]
            case TopicCorrection():
                return [self._corrections.rename(change)]

    def _walk(self, walk: Backlog | Relearning | ReplyWalk) -> list[Output]:
        """Move on to the next comment first, so that one that fails is not met again."""
        try:
            comment = self._atomically(walk.article_id, self._advance, walk)
        except RejectedError as error:
            self._unfinished.end(walk.article_id)
            return [DeadLetter(walk.origin, error.reason, error.detail)]
        if comment is None:
            return []
        try:
            if isinstance(walk, Backlog):
                return self._atomically(walk.article_id, self._comments.catch_up, comment, walk)
            if isinstance(walk, Relearning):
                return self._atomically(walk.article_id, self._comments.relearn, comment, walk)
            return self._atomically(walk.article_id, self._comments.follow_parent, comment, walk)
        except RejectedError as error:
            letter = DeadLetter(walk.origin, error.reason, f"comment {comment.id}: {error.detail}")
            if not isinstance(walk, Backlog):
                return [letter]
            # After a change to its article, its result is untrue. Dropped, it can be sent again.
            return [self._comments.drop(comment, walk.origin), letter]

    def _advance(self, walk: Backlog | Relearning | ReplyWalk) -> StoredComment | None:
        """The next comment that needs work, if this step comes to one."""
        if isinstance(walk, ReplyWalk):
            comment, is_due = replies.advance(self._store, walk), True
        elif isinstance(walk, Relearning):
            comment, is_due = self._learning.advance(walk), True
        else:
            comment, is_due = self._advance_backlog(walk)
        if comment:
            self._store.put(walk)
        else:
            self._unfinished.end(walk.article_id)
        return comment if is_due else None

    def _advance_backlog(self, backlog: Backlog) -> tuple[StoredComment | None, bool]:
        """The last comment reached, and whether it needs work."""
        loaded = backlog.task == "update" and self._models.get(self._store, backlog.article_id)
        comment = None
        for comment in self._store.comments(backlog.article_id, backlog.after, _STRIDE):
            assert comment.arrival is not None
            backlog.after = comment.arrival
            if not (
                loaded
                and alignment.result_is_current(comment, loaded)
                and alignment.learnt_is_current(comment, loaded)
            ):
                return comment, True
        return comment, False

    def _atomically(
        self,
        article_id: str | None,
        step: Callable[_Arguments, _Result],
        *arguments: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> _Result:
        """Take a step whole, or else raise RejectedError with the state as it was."""
        self._store.set_savepoint()
        try:
            with _INTERNAL_ERRORS:
                return step(*arguments, **keywords)
        except RejectedError:
            self._store.roll_back_to_savepoint()
            if article_id:
                self._models.evict(article_id)
            self._unfinished.reload()
            raise
        finally:
            self._store.release_savepoint()
