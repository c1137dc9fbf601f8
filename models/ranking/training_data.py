"""What training is given: labelled comments, and how a method weighs them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from models.arrays import Floats, Ints
from models.judgements import Judgement
from models.ranking.ranker import Description


class Recipe(NamedTuple):
    """The choices in training that differ between methods."""

    passage_weight: float = 1  # of a comment on a passage, in the choice between the rankers
    made_up_weight: float = 1  # of an invented comment, in the model of pins
    sole_match_first: bool = True  # whether that rule may apply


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
    is_made_up: bool = False

    @property
    def right(self) -> Collection[int]:
        """The sentences that its labels accept."""
        return self.judgement.sentences if self.judgement else self.links or ()
