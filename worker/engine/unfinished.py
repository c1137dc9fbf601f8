"""The work that events have begun, which is stored so that it can span transactions."""

from producers.events import Origin
from worker.state.store import Store
from worker.state.values import LAST_ARRIVAL, Backlog, PendingExpiry, Relearning, ReplyWalk, Task

Work = ReplyWalk | Backlog | Relearning | PendingExpiry


class Unfinished:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.reload()

    def reload(self) -> None:
        # By article, or under None for an expiry. The last of a stack is done first.
        self.stacks: dict[str | None, list[Work]] = {}
        # In this order, since a step of a backlog may begin a walk over replies.
        kinds: list[type[Work]] = [PendingExpiry, Relearning, Backlog, ReplyWalk]
        for kind in kinds:
            for work in self._store.every(kind):
                self._push(work)

    def next(self) -> Work:
        """The next piece of work. Articles take turns, so that none holds up the others."""
        article_id = next(iter(self.stacks))
        stack = self.stacks[article_id] = self.stacks.pop(article_id)
        return stack[-1]

    def begin(self, work: Work) -> None:
        self._store.put(work)
        self._push(work)

    def begin_backlog(self, article_id: str, origin: Origin, task: Task) -> None:
        """Begin a walk over the comments, in place of any that the same event has begun."""
        if self._store.first_comment(article_id):
            self.stacks.pop(article_id, None)
            self.begin(Backlog(article_id, article_id, origin, task=task))

    def begin_relearning(self, article_id: str, origin: Origin) -> None:
        """A walk that is under way goes on, and comes round again to the comments it has done."""
        stack = self.stacks.setdefault(article_id, [])
        if stack and isinstance(walk := stack[0], Relearning):
            walk.until, walk.again = LAST_ARRIVAL, walk.after
        else:
            stack.insert(0, walk := Relearning(article_id, article_id, origin))
        self._store.put(walk)

    def end(self, article_id: str | None) -> None:
        work = self.stacks[article_id].pop()
        self._store.delete(type(work), work.id)
        if not self.stacks[article_id]:
            del self.stacks[article_id]

    def _push(self, work: Work) -> None:
        article_id = None if isinstance(work, PendingExpiry) else work.article_id
        self.stacks.setdefault(article_id, []).append(work)
