"""Comments from other articles, which show whether a method refuses what does not belong."""

import random
from collections import defaultdict
from collections.abc import Sequence

from producers.events import Comment
from worker.evaluation.folders import LabelledArticle

STRAY_RATE = 0.2


class StraySampler:
    """Mixes among an article's comments some from the other articles of its group."""

    def __init__(self, articles: Sequence[LabelledArticle]) -> None:
        self._pools: defaultdict[str, list[tuple[str, Comment]]] = defaultdict(list)
        for each in articles:
            self._pools[each.group] += [(each.key, comment) for comment in each.comments]

    def mix(self, labelled: LabelledArticle, seed: str) -> tuple[list[Comment], dict[str, str]]:
        """Return the comments with strays among them, and the key of each stray's own article."""
        rng, article_id = random.Random(f"{seed} {labelled.article.id}"), labelled.article.id
        mixed, sources = [], {}
        for comment in labelled.comments:
            mixed.append(comment)
            source, other = rng.choice(self._pools[labelled.group])
            if rng.random() < STRAY_RATE and source != labelled.key:
                stray_id = f"{rng.getrandbits(128):x}"
                sources[stray_id] = source
                mixed.append(Comment(stray_id, article_id, other.text, None, None, None, False))
        return mixed, sources
