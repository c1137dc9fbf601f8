"""Replies that came before the comment that they answer, as in an export with the newest first.

Such a reply is answered at once. When its parent gets a result, it is aligned again, and if that
changes its result, so are its own replies.
"""

from worker.engine import alignment
from worker.engine.model_cache import LoadedArticle
from worker.state.store import Store
from worker.state.values import ReplyWalk, StoredComment

# Without a bound, a long chain of replies could be walked from end to end for each new link.
MAX_DEPTH = 50


def is_early(reply: StoredComment, parent: StoredComment | None) -> bool:
    if reply.parent_id is None:
        return False
    if parent is None or parent.arrival is None or parent.article_id != reply.article_id:
        return True
    assert reply.arrival is not None
    return parent.early or parent.arrival > reply.arrival


def advance(store: Store, walk: ReplyWalk) -> StoredComment | None:
    """The next reply, depth first. None when the walk is over."""
    while walk.path:
        parent_id, after = walk.path.pop()
        if reply := store.early_reply(walk.article_id, parent_id, after, walk.before):
            assert reply.arrival is not None
            walk.path.append((parent_id, reply.arrival))
            return reply
    return None


def revised(
    reply: StoredComment, parent: StoredComment | None, loaded: LoadedArticle
) -> StoredComment | None:
    """The reply with a new result, if its parent makes a difference. A refit alone makes none."""
    with_parent = alignment.with_result(reply, parent, loaded)
    if with_parent == reply:
        return None
    if reply.via != "reply" and with_parent == alignment.with_result(reply, None, loaded):
        return None
    return with_parent
