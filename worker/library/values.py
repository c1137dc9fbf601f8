"""What the Python interface returns. They are dataclasses, of which pandas can make a table."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path


@dataclass(frozen=True)
class ArticleSentence:
    """A sentence of a fitted article. `topic` is its topic's id."""

    id: int
    topic: int
    paragraph: int
    text: str


@dataclass(frozen=True)
class ArticleTopic:
    """A topic of a fitted article. `headline` is the id of the sentence that best stands for it."""

    id: int
    label: str
    keywords: tuple[str, ...]
    headline: int | None
    sentence_ids: tuple[int, ...]


@dataclass(frozen=True)
class TopicMatch:
    """A topic that a comment is about."""

    id: int
    label: str
    score: float


@dataclass(frozen=True)
class SentenceMatch:
    """A sentence that a comment is about. `topic` is its topic's id."""

    id: int
    topic: int
    text: str
    score: float


@dataclass(frozen=True)
class AlignedComment:
    """A comment's result. `topic` and `sentence` are the text of the first of each, for tables."""

    comment_id: str
    article_id: str
    text: str
    status: str
    scope: str | None
    confidence: float
    passage_confidence: float
    topic: str | None
    sentence: str | None
    topics: tuple[TopicMatch, ...]
    sentences: tuple[SentenceMatch, ...]
    via: str
    model: str
    moved: bool = False
    kinds: tuple[str, ...] = ()
    point: str | None = None
    parent_id: str | None = None
    created_at: datetime | None = None


@dataclass(frozen=True)
class FeatureShare:
    """How much of a sentence's score is due to one feature. It is negative if it counts against."""

    name: str
    share: float


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why `sentence` ranks first for a comment. The shares of `features` add up to its score."""

    result: AlignedComment
    sentence: SentenceMatch
    words: tuple[str, ...]
    features: tuple[FeatureShare, ...]

    def __repr__(self) -> str:
        result, sentence = self.result, self.sentence
        lines = [
            f"Comment: {result.text}",
            f"Result: {result.scope or result.status}, with confidence {result.confidence:.2f}",
            f"Sentence {sentence.id}: {sentence.text}",
            f"Words in common: {', '.join(self.words) or 'none'}",
            f"Score: {sentence.score:.2f}",
        ]
        shown = (each for each in self.features if round(each.share, 2))
        return "\n".join([*lines, *(f"  {each.share:+.2f} {each.name}" for each in shown)])


@dataclass(frozen=True)
class Figure:
    """One measure of one method on one group of articles, in percent, with its 95% interval."""

    method: str
    group: str
    name: str
    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class TrainingReport:
    """Where the new weights are, and how they did on articles left out of their training.

    `shipped` and `trained` are the percentages of `comments` for which each set of weights put a
    right sentence first. They are None if only one article has labels.
    """

    weights: Path
    comments: int
    shipped: float | None
    trained: float | None
    verdict: str
