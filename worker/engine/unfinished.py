"""The work that events have begun, which is stored so that it can span transactions."""

from producers.events import Origin
from worker.state.store import Store
from worker.state.values import Backlog, PendingExpiry, Relearning, ReplyWalk, Task

Work = ReplyWalk | Backlog | PendingExpiry

# Relearning stays with one article for this many steps. If very many articles took turns at every
# step, each step would have to load its model again.
_STEPS_IN_A_TURN = 64


class Unfinished:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._steps = 0
        self.reload()

    def reload(self) -> None:
        # By article, or under None for an expiry. The last of a stack is done first.
        self.stacks: dict[str | None, list[Work]] = {}
        # In this order, since a step of a backlog may begin a walk over replies.
        kinds: list[type[Work]] = [PendingExpiry, Backlog, ReplyWalk]
        for kind in kinds:
            for work in self._store.every(kind):
                self._push(work)
        self.relearning = {walk.id: walk for walk in self._store.every(Relearning)}

    def next(self, awaited: str | None) -> Work | Relearning:
        """The next piece of work. Articles take turns, so that none holds up the others.

        Relearning comes after all other work, unless its article is the `awaited` one.
        """
        if awaited in self.relearning and awaited not in self.stacks:
            return self.relearning[awaited]
        if self.stacks:
            article_id = next(iter(self.stacks))
            stack = self.stacks[article_id] = self.stacks.pop(article_id)
            return stack[-1]
        walk = next(iter(self.relearning.values()))
        self._steps += 1
        if self._steps % _STEPS_IN_A_TURN == 0:
            self.relearning[walk.id] = self.relearning.pop(walk.id)
        return walk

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
        last = self._store.thread(article_id).arrived - 1
        walk = self.relearning.setdefault(article_id, Relearning(article_id, article_id, origin, 0))
        walk.until, walk.again = last, walk.after
        self._store.put(walk)

    def end(self, article_id: str | None) -> None:
        """End the work that `next` gives for this article."""
        if article_id and article_id not in self.stacks:
            self._store.delete(Relearning, self.relearning.pop(article_id).id)
            return
        work = self.stacks[article_id].pop()
        self._store.delete(type(work), work.id)
        if not self.stacks[article_id]:
            del self.stacks[article_id]

    def _push(self, work: Work) -> None:
        article_id = None if isinstance(work, PendingExpiry) else work.article_id
        self.stacks.setdefault(article_id, []).append(work)
