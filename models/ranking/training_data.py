"""A labelled comment, as training reads it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from models.arrays import Floats, Ints
from models.judgements import Judgement
from models.ranking.ranker import Description


class Peers(NamedTuple):
    """What an article's judged comments need in order to serve as one another's examples."""

    cosines: Floats  # between those comments, in their order
    topics: Ints  # by sentence


@dataclass(frozen=True)
class TrainingExample:
    group: str  # its folder and language
    articles: tuple[str, ...]  # its article, and for a stray the one that it was written about
    description: Description
    links: Collection[int] | None = None
    judgement: Judgement | None = None
    peers: Peers | None = None

    @property
    def right(self) -> Collection[int]:
        """The sentences that its labels accept."""
        return self.judgement.sentences if self.judgement else self.links or ()
