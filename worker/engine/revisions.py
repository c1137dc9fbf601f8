"""The rules that decide which of two records about one article or comment wins."""

from datetime import datetime
from typing import get_args

from producers.errors import RejectedError
from producers.events import (
    Article,
    ArticleDeletion,
    ArticleWithdrawal,
    Comment,
    CommentRemoval,
    Corrector,
    EditorChange,
    Event,
    Origin,
)
from producers.outcomes import Skipped
from worker.state.store import Store
from worker.state.values import Provenance, StoredArticle, StoredComment


def is_stale(new: datetime | None, old: datetime | None) -> bool:
    return new is not None and old is not None and new < old


def latest(*revisions: datetime | None) -> datetime | None:
    return max(filter(None, revisions), default=None)


def note(store: Store, old: StoredArticle | StoredComment, revision: datetime | None) -> None:
    """Keep the time of a record that changes no text, so that an edit from before it is stale."""
    if (newest := latest(revision, old.revision)) != old.revision:
        old.revision = newest
        store.put(old)


def undoes(event: Event, takedown: Provenance | None) -> bool:
    """Whether a record that asks to be shown is late enough to undo a hide or a withdrawal.

    A retried record comes out of turn, so its arrival proves nothing.
    """
    own = Provenance.of(event)
    if takedown is None:  # The first release did not store which record hid a comment.
        return not event.retried
    if event.retried:
        return own.follows(takedown)
    return not is_stale(own.revision, takedown.revision)


def refusal(old: StoredComment, new: Comment, event: Event) -> Skipped | None:
    """Return the reason why `new` may not replace `old`, or None if it may."""
    if old.status == "deleted" or (old.status == "hidden" and not new.unhidden):
        return Skipped("ignored")
    if old.article_id not in (None, new.article_id):
        raise RejectedError("article_changed", "the comment already belongs to another article")
    if is_stale(new.revision, old.revision) or not (old.visible or undoes(event, old.hidden_by)):
        return Skipped("stale")
    return None


def is_repeat(old: StoredComment, new: Comment) -> bool:
    return (
        old.visible
        and new.text == old.text
        and new.parent_id in (None, old.parent_id)
        and new.created_at in (None, old.created_at)
    )


def is_overtaken(event: Event, revision: datetime | None, takedown: Provenance | None) -> bool:
    """Whether a hide or a withdrawal is older than what is stored, and so changes nothing.

    A retried one would have applied in its turn, so the edits made since do not count against it.
    """
    own = Provenance.of(event)
    if event.retried:
        return takedown is not None and takedown.follows(own)
    return is_stale(own.revision, latest(revision, takedown.revision if takedown else None))


def supersedes(other: Event, retried: Event) -> bool:
    """Whether another record with the same id forbids the retry of a dead letter.

    If their order is in doubt, the one that removes text wins. The processor applies `undoes`
    again to the removals that it has stored, which covers those that Kafka no longer holds.
    """
    own, others = Provenance.of(retried), Provenance.of(other)
    if _deletes(retried) or _deletes(other):
        return not _deletes(retried)
    if _removes(retried):
        return _unhides(other) and others.follows(own)
    if _removes(other):
        return not (_unhides(retried) and undoes(retried, others))
    if not (_has_content(retried) and _has_content(other)) or own.follows(others):
        return False
    return others.follows(own) or other.time > retried.time


def may_remove(unreadable: Origin, retried: Event) -> bool:
    """Whether a removal that cannot be parsed might apply to the retried record."""
    return not (_removes(retried) or undoes(retried, Provenance(unreadable, None)))


def _has_content(event: Event) -> bool:
    return isinstance(event.change, Article | Comment | EditorChange)


def _unhides(event: Event) -> bool:
    return isinstance(event.change, Article | ArticleWithdrawal | Comment) and event.change.unhidden


def _removes(event: Event) -> bool:
    return not (_has_content(event) or _unhides(event))


def _deletes(event: Event) -> bool:
    change = event.change
    return change.final if isinstance(change, CommentRemoval) else type(change) is ArticleDeletion


def marker(old: StoredComment | None, removal: CommentRemoval, event: Event) -> StoredComment:
    """Build what is stored in place of a removed comment, which holds none of its text."""
    kept = StoredComment(removal.id, "deleted" if removal.final else "hidden", removal.revision)
    if old:
        kept.revision = latest(removal.revision, old.revision)
        kept.article_id, kept.arrival = old.article_id, old.arrival
        kept.time, kept.sent = old.time, old.sent
    if not removal.final:
        kept.hidden_by = Provenance.of(event)
        if old:
            kept.parent_id, kept.created_at, kept.early = old.parent_id, old.created_at, old.early
            carry_corrections(old, kept)
            kept.given_points = {}  # A point's name may repeat the comment's words.
    return kept


def carry_corrections(old: StoredComment, new: StoredComment) -> None:
    """An editor's word is about the comment, but the reviewer's is only about the text it read."""
    lasting = get_args(Corrector) if new.visible and new.text == old.text else ("editor",)
    new.correction = old.correction if old.correction and old.correction.by in lasting else None
    new.set_aside = tuple(each for each in old.set_aside if each.by in lasting)
    new.given_kinds = {by: kinds for by, kinds in old.given_kinds.items() if by in lasting}
    new.given_points = {by: point for by, point in old.given_points.items() if by in lasting}
    new.resolved = old.resolved
