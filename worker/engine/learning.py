"""Learning from an article's corrected comments, which are its examples.

What the examples make of a comment is stored beside the model's own result, and depends only on
the comment, the model and the present examples. So undoing an example restores the results
exactly, and a walk over the thread may serve any number of corrections, however they are timed.
"""

from dataclasses import dataclass

from msgspec.structs import replace

from producers.events import Origin
from worker.engine import alignment
from worker.engine.model_cache import MOST_EXAMPLES, LoadedArticle, ModelCache, model_errors
from worker.engine.unfinished import Unfinished
from worker.state.store import Store
from worker.state.values import Examples, Relearning, Result, StoredComment

# The earlier half stand in for examples that are undone. With the longest ids, a list of this many
# still fits a Kafka record.
_MOST_LISTED = 2 * MOST_EXAMPLES
# Any example shifts every score a little. A smaller shift than this is not worth publishing.
_NOTICEABLE = 0.1


@dataclass
class Learning:
    _store: Store
    _models: ModelCache
    _unfinished: Unfinished

    def note_change(self, comment: StoredComment, origin: Origin, *, is_new: bool = False) -> None:
        """Call this once a comment that is or was corrected has been stored or removed.

        Only a new correction makes it the latest example.
        """
        article_id = comment.article_id
        assert article_id
        listed = self._store.get(Examples, article_id)
        if self._models.learns:
            # Corrections that were made without learning, as in earlier releases, begin to teach.
            ids = listed.comment_ids if listed else self._store.corrected_ids(article_id)
            if is_new or not comment.is_example:
                ids = [id for id in ids if id != comment.id]
            if comment.is_example and comment.id not in ids:
                ids.append(comment.id)
            self._store.put(Examples(article_id, ids[-_MOST_LISTED:]))
            self._models.reload_examples(self._store, article_id)
        elif listed:  # Learning has been turned off, so the walk takes back what was learnt.
            self._store.delete(Examples, article_id)
        else:
            return
        self._unfinished.begin_relearning(article_id, origin)

    def advance(self, walk: Relearning) -> StoredComment | None:
        """Move the walk on to its next comment. Return None when it is over."""
        if (loaded := self._models.get(self._store, walk.article_id)) is None:
            return None
        with model_errors:  # A failure here ends the walk, so it is not reported for each comment.
            _ = loaded.taught_model
        comment = next(self._store.comments(walk.article_id, walk.after, 1), None)
        if comment and comment.arrival is not None and comment.arrival <= walk.until:
            walk.after = comment.arrival
            return comment
        if walk.again < 0:
            return None
        walk.after, walk.until, walk.again = -1, walk.again, -1
        return self.advance(walk)


def with_examples(comment: StoredComment, loaded: LoadedArticle) -> StoredComment:
    """Return the comment with the result that the examples give it, if they make a difference."""
    if not (loaded.examples or comment.learnt or loaded.kind_examples or comment.learnt_kinds):
        return comment
    return replace(
        comment, learnt=_learnt(comment, loaded), learnt_kinds=_learnt_kinds(comment, loaded)
    )


def _learnt_kinds(comment: StoredComment, loaded: LoadedArticle) -> dict[str, float]:
    if comment.given_kinds or not loaded.kind_examples:
        return {}
    own, taught = loaded.kinds.scores(comment.text), loaded.taught_kinds.scores(comment.text)
    is_shifted = any(abs(taught[kind] - own[kind]) >= _NOTICEABLE for kind in own)
    return taught if is_shifted or loaded.kinds.kinds(taught) != loaded.kinds.kinds(own) else {}


def _learnt(comment: StoredComment, loaded: LoadedArticle) -> Result | None:
    parent = loaded.examples.get(comment.parent_id or "")
    if not loaded.examples or comment.correction or (comment.via == "reply" and not parent):
        return None
    answered = (
        alignment.as_match(alignment.as_published(parent, loaded), loaded) if parent else None
    )
    learnt = alignment.place_text(comment.text, answered, loaded, with_examples=True)
    if _is_like(learnt, comment):
        return None
    # The model may have been refitted since the comment came, and that alone must change nothing.
    if not parent and _is_like(learnt, alignment.place_text(comment.text, None, loaded)):
        return None
    return learnt


def _is_like(one: Result, other: Result | StoredComment) -> bool:
    places = [
        (r.status, r.scope, r.topics and r.topics[0][0], r.sentences and r.sentences[0][0])
        for r in (one, other)
    ]
    shift = abs(one.passage_confidence - other.passage_confidence)
    return places[0] == places[1] and shift < _NOTICEABLE
