"""What each event about a comment does, and how a stored comment is brought up to date."""

from dataclasses import dataclass

from msgspec.structs import replace

from producers.errors import RejectedError
from producers.events import Comment, CommentRemoval, Event, Origin
from producers.outcomes import DeadLetter, Skipped
from worker.engine import alignment, outputs, replies, revisions
from worker.engine.learning import Learning, with_examples
from worker.engine.model_cache import LoadedArticle, ModelCache, sample
from worker.engine.outputs import CommentOutput, Output
from worker.engine.unfinished import Unfinished
from worker.state.store import Store
from worker.state.values import Backlog, Examples, Relearning, ReplyWalk, StoredComment, Thread

REFIT_AT = (16, 64, 256, 1024)


def is_refit_next(store: Store, article_id: str) -> bool:
    return store.thread(article_id).read + 1 in REFIT_AT


@dataclass
class Comments:
    _store: Store
    _models: ModelCache
    _unfinished: Unfinished
    _learning: Learning
    _hindsight: bool

    def put(self, new: Comment, event: Event) -> list[Output]:
        thread, old = self._store.thread(new.article_id), self._store.get(StoredComment, new.id)
        if old and (refusal := revisions.refusal(old, new, event)):
            return [refusal]
        if old and revisions.is_repeat(old, new):
            revisions.note(self._store, old, new.revision)
            return [self._renew_extra(old, new.extra, thread)]
        if thread.deleted:
            return [Skipped("ignored")]

        comment = StoredComment(
            new.id, "article_missing", new.revision, new.article_id, thread.arrived, event.logged,
            new.text, new.parent_id, new.created_at, sent=event.time, extra=new.extra,
        )  # fmt: skip
        if old:
            comment.revision = new.revision or old.revision
            comment.created_at = new.created_at or old.created_at
            revisions.carry_corrections(old, comment)
        first_reading = old is None or old.arrival is None
        if old and not first_reading:
            comment.arrival, comment.time, comment.sent = old.arrival, old.time, old.sent
            comment.parent_id = new.parent_id or old.parent_id
        parent = self._parent(comment)
        comment.early = replies.is_early(comment, parent)
        thread.has_early |= comment.early
        thread.arrived += first_reading

        if loaded := self._models.get(self._store, new.article_id):
            aligned = alignment.with_result(comment, parent, loaded)
            comment = self._with_examples(old or comment, aligned, loaded, event.origin)
        if loaded and first_reading:
            thread.active = event.logged
            self._begin_replies(comment, thread, event.origin)
            return [self._keep(comment, loaded, thread), *self._count(thread, loaded, event.origin)]
        self._store.put(thread)
        return [self._keep(comment, loaded, thread)]

    def remove(self, removal: CommentRemoval, event: Event) -> Output:
        old = self._store.get(StoredComment, removal.id)
        if old and old.status == "deleted":
            return Skipped("duplicate")
        if old and not removal.final and revisions.is_overtaken(event, old.revision, old.hidden_by):
            return Skipped("stale")
        self._store.put(marker := revisions.marker(old, removal, event))
        if old and old.visible and old.is_example:
            self._learning.note_change(marker, event.origin)
        return CommentOutput(old, None) if old and old.visible else Skipped("marked")

    def catch_up(self, comment: StoredComment, backlog: Backlog) -> list[Output]:
        """Bring a comment into line with what has happened to its article."""
        thread = self._store.thread(backlog.article_id)
        if thread.deleted:
            return [self.drop(comment, backlog.origin)]
        if backlog.task == "retract":
            return [CommentOutput(comment, None)]
        loaded = self._models.get(self._store, thread.id)
        if loaded is None:
            return [self._output(comment, loaded, thread)]
        origin = backlog.origin
        if comment.status == "article_missing":
            aligned = alignment.with_result(comment, self._parent(comment), loaded)
            comment = self._with_examples(comment, aligned, loaded, origin)
            self._begin_replies(comment, thread, origin)
            return [self._keep(comment, loaded, thread), *self._count(thread, loaded, origin)]
        if kept := alignment.trimmed(comment, loaded):
            revised = alignment.with_current_correction(kept, loaded)
        else:
            revised = alignment.with_result(comment, self._parent(comment), loaded)
            self._begin_replies(revised, thread, origin, after_edit=True)
        revised = self._with_examples_after_edit(comment, revised, loaded, origin, bool(kept))
        if revised != comment:
            self._store.put(revised)
        return [self._output(revised, loaded, thread)]

    def follow_parent(self, reply: StoredComment, walk: ReplyWalk) -> list[Output]:
        """Align an early reply again, now that its parent has a new result."""
        loaded = self._models.get(self._store, walk.article_id)
        assert loaded
        if walk.after_edit and reply.scope == "passage":
            return []
        if (revised := replies.revised(reply, self._parent(reply), loaded)) is None:
            return []
        if len(walk.path) < replies.MAX_DEPTH:
            walk.path.append((reply.id, -1))
            self._store.put(walk)
        if walk.after_edit:
            revised = self._with_examples_after_edit(reply, revised, loaded, walk.origin)
        else:
            revised = self._with_examples(reply, revised, loaded, walk.origin)
        return [self._keep(revised, loaded, self._store.thread(walk.article_id))]

    def relearn(self, comment: StoredComment, walk: Relearning) -> list[Output]:
        """Apply the present examples to a comment, and publish it if that changes its result."""
        loaded = self._models.get(self._store, walk.article_id)
        assert loaded
        if (revised := with_examples(comment, loaded)) == comment:
            return []
        output = self._keep(revised, loaded, self._store.thread(walk.article_id))
        return [output._replace(is_relearnt=True)] if isinstance(output, CommentOutput) else []

    def drop(self, comment: StoredComment, origin: Origin) -> CommentOutput:
        self._store.delete(StoredComment, comment.id)
        if comment.is_example and self._store.get(Examples, comment.article_id or ""):
            self._learning.note_change(replace(comment, correction=None, given_kinds={}), origin)
        return CommentOutput(comment, None)

    def _with_examples(
        self, before: StoredComment, after: StoredComment, loaded: LoadedArticle, origin: Origin
    ) -> StoredComment:
        """If the comment is an example, its new text or result changes what the others learn."""
        if before.is_example or after.is_example:
            self._store.put(after)
            self._learning.note_change(after, origin)
        return with_examples(after, loaded)

    def _with_examples_after_edit(
        self,
        before: StoredComment,
        after: StoredComment,
        loaded: LoadedArticle,
        origin: Origin,
        keeps_result: bool = False,
    ) -> StoredComment:
        """What was learnt stands where it can, unless the edit ends or restores an example."""
        if before.correction != after.correction:
            return self._with_examples(before, after, loaded, origin)
        if after.correction and after != before:  # Its replies follow the copy that is in memory.
            self._store.put(after)
            self._models.reload_examples(self._store, loaded.article.id)
        if after.learnt and (learnt := alignment.trimmed(after.learnt, loaded)):
            return replace(after, learnt=learnt)
        return after if keeps_result and not after.learnt else with_examples(after, loaded)

    def _renew_extra(self, comment: StoredComment, extra: dict[str, str], thread: Thread) -> Output:
        """A change to the kept fields alone leaves the result as it is."""
        if extra == comment.extra:
            return Skipped("duplicate")
        comment.extra = extra
        return self._keep(comment, self._models.get(self._store, thread.id), thread)

    def _parent(self, comment: StoredComment) -> StoredComment | None:
        return self._store.get(StoredComment, comment.parent_id) if comment.parent_id else None

    def _keep(self, comment: StoredComment, loaded: LoadedArticle | None, thread: Thread) -> Output:
        self._store.put(comment)
        return self._output(comment, loaded, thread)

    def _output(
        self, comment: StoredComment, loaded: LoadedArticle | None, thread: Thread
    ) -> Output:
        if thread.withdrawn:
            return outputs.WITHHELD
        return outputs.comment_output(comment, loaded, self._models)

    def _count(self, thread: Thread, loaded: LoadedArticle, origin: Origin) -> list[DeadLetter]:
        """Count a comment's first reading towards the refits, and refit if one is due."""
        thread.read += 1
        self._store.put(thread)
        if thread.read in REFIT_AT and not self._hindsight:
            try:
                self._models.fit(self._store, loaded.article, sample(self._store, thread.id))
            except RejectedError as error:  # the model from before goes on answering
                return [DeadLetter(origin, error.reason, f"refit: {error.detail}")]
        return []

    def _begin_replies(
        self, comment: StoredComment, thread: Thread, origin: Origin, *, after_edit: bool = False
    ) -> None:
        assert comment.arrival is not None
        if thread.has_early and self._store.early_reply(thread.id, comment.id, -1, comment.arrival):
            path = [(comment.id, -1)]
            walk = ReplyWalk(thread.id, thread.id, origin, comment.arrival, path, after_edit)
            self._unfinished.begin(walk)
