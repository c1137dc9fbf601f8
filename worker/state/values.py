"""What is remembered between events.

These are stored in APP.state and SQLite, field by field in order. Add fields last, with defaults.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import ClassVar, Literal, Self, TypeVar

import msgspec
import numpy as np

from models.interface import ArticleText, Fitted
from producers.events import (
    ArticleDeletion,
    Correction,
    Corrector,
    EditorChange,
    Event,
    Expiry,
    Kind,
    Origin,
)

Status = Literal["aligned", "off_topic", "empty", "article_missing", "hidden", "deleted"]
Task = Literal["update", "retract", "republish"]
_Given = TypeVar("_Given")


class Provenance(msgspec.Struct, array_like=True, frozen=True):
    """Where a record was read, and the time that it gives for itself."""

    origin: Origin
    revision: datetime | None

    @classmethod
    def of(cls, event: Event) -> Self:
        change = event.change
        if isinstance(change, ArticleDeletion | EditorChange):
            return cls(event.origin, None)
        return cls(event.origin, change.revision)

    def follows(self, other: Self) -> bool:
        """Whether this record is certainly the later. Between partitions, only times can tell."""
        if self.revision and other.revision and self.revision != other.revision:
            return self.revision > other.revision
        own, others = self.origin, other.origin
        in_one_log = (own.source, own.partition) == (others.source, others.partition)
        return in_one_log and own.position > others.position


class Stored(msgspec.Struct, array_like=True):
    """A value of the store, which files it under PREFIX + id."""

    PREFIX: ClassVar[bytes]
    id: str


class StoredSentence(msgspec.Struct, array_like=True):
    id: int
    topic: int
    paragraph: int
    text: str


class FormerWording(msgspec.Struct, array_like=True):
    """What is kept of a sentence that an edit has cut or changed."""

    checksum: bytes
    id: int
    heir: int  # The id under which the sentence last came back, or else its own.
    topic: int


class StoredArticle(Stored):
    PREFIX = b"article/"
    version: int
    title: str
    language: str
    revision: datetime | None
    sentences: list[StoredSentence]
    next_sentence_id: int
    next_topic_id: int
    related: list[str] = []
    splitter: int = 0  # the oldest that cut any of the sentences, as in `Article`
    url: str | None = None
    labels: dict[int, str] = {}  # an editor's, by the topic's id
    former: list[FormerWording] = []  # the oldest first
    former_labels: dict[int, str] = {}  # of topics that an edit has cut
    reviewer_labels: dict[int, str] = {}

    def labels_of(self, by: Corrector) -> dict[int, str]:
        return self.labels if by == "editor" else self.reviewer_labels

    @property
    def heirs(self) -> dict[int, int]:
        """The latest id of each sentence that was cut and came back, by its earlier ids."""
        return {each.id: each.heir for each in self.former if each.heir != each.id}

    def topic_ids(self) -> list[int]:
        """The topics' lasting ids, in the order in which a model numbers them."""
        return sorted({sentence.topic for sentence in self.sentences})

    def for_model(self) -> ArticleText:
        numbers = {topic: number for number, topic in enumerate(self.topic_ids())}
        texts = [sentence.text for sentence in self.sentences]
        topics = [numbers[sentence.topic] for sentence in self.sentences]
        paragraphs = [sentence.paragraph for sentence in self.sentences]
        return ArticleText(
            self.id, self.language, self.title, texts, topics, paragraphs, self.related
        )


class Thread(Stored):
    """The counts of one article's comments. It may exist before the article, and outlives it."""

    PREFIX = b"thread/"
    arrived: int = 0
    read: int = 0  # comments that have met the article's model: refits go by this
    deleted: bool = False
    active: int | None = None  # when an edit or new comment was logged, if it has an article
    used: tuple[int, int, int] = (0, 0, 0)  # an expired article's version and next two ids
    withdrawn: Provenance | None = None  # the record that withdrew the article, while that holds
    has_early: bool = False  # whether any of its comments is `early`


class Result(msgspec.Struct, array_like=True):
    """Where a model has placed a comment. `StoredComment` has the same fields."""

    status: Status
    scope: Literal["passage", "story"] | None
    confidence: float
    topics: list[tuple[int, float]]
    sentences: list[tuple[int, float]]
    via: str
    passage_confidence: float
    # With these, a result that comes back is published as the very record that it was before.
    article_version: int
    indexes: list[int]  # of its sentences in that version


class StoredComment(Stored):
    """A comment and its last result. A hidden or deleted one is a marker, with no text."""

    PREFIX = b"comment/"
    status: Status
    revision: datetime | None = None
    article_id: str | None = None
    arrival: int | None = None  # its place in the thread
    time: int = 0  # when the event that first brought it was logged
    text: str = ""
    parent_id: str | None = None
    created_at: datetime | None = None
    via: str = "text"
    confidence: float = 0.0
    topics: list[tuple[int, float]] = []
    sentences: list[tuple[int, float]] = []
    scope: Literal["passage", "story"] | None = None
    passage_confidence: float = 0.0
    sent: int | None = None  # the timestamp of the input record that first brought it
    early: bool = False  # it came before its parent, or answers a comment that is early
    hidden_by: Provenance | None = None
    extra: dict[str, str] = {}
    correction: Correction | None = None  # the one in force. The fields above stay the model's
    learnt: Result | None = None  # its result, if the article's examples make that different
    article_version: int = 0  # It is 0 in a result from a release that did not store it.
    indexes: list[int] = []
    set_aside: tuple[Correction, ...] = ()  # those that are overruled, or whose sentence is cut
    given_kinds: dict[Corrector, list[Kind]] = {}
    given_points: dict[Corrector, str] = {}
    resolved: bool = False
    learnt_kinds: dict[str, float] = {}  # their scores, if the examples make those different

    @property
    def visible(self) -> bool:
        return self.status not in ("hidden", "deleted")

    @property
    def placements(self) -> dict[Corrector, Correction]:
        """Every placement that has been given and not undone, whether or not it is in force."""
        return {each.by: each for each in (self.correction, *self.set_aside) if each}

    @property
    def is_example(self) -> bool:
        return bool(self.correction or self.given_kinds)


def prevailing(given: Mapping[Corrector, _Given]) -> tuple[Corrector, _Given]:
    """An editor's word stands over the reviewer's. One of them must have given theirs."""
    by: Corrector = "editor" if "editor" in given else "reviewer"
    return by, given[by]


class Examples(Stored):
    """An article's corrected comments, hidden ones included, with the latest correction last."""

    PREFIX = b"examples/"

    comment_ids: list[str]


class StoredModel(Stored):
    PREFIX = b"model/"
    method: str
    arrays: dict[str, tuple[str, tuple[int, ...], bytes]]  # numpy's name of the type, shape, data

    @classmethod
    def of(cls, article_id: str, method: str, fitted: Fitted) -> Self:
        arrays = {name: (a.dtype.str, a.shape, a.tobytes()) for name, a in fitted.items()}
        return cls(article_id, method, arrays)

    def fitted(self) -> Fitted:
        return {
            name: np.frombuffer(data, kind).reshape(shape)
            for name, (kind, shape, data) in self.arrays.items()
        }


class Backlog(Stored):
    """A walk over an article's comments, too long for one transaction.

    An article has one at most, under its own id. Format 1 had one in all, under the empty id.
    """

    PREFIX = b"backlog/"
    article_id: str
    origin: Origin  # of the event that began it
    after: int = -1  # the arrival of the last comment done
    task: Task = "update"


class Relearning(Stored):
    """A walk that applies an article's present examples to its comments. It has one at most."""

    PREFIX = b"relearning/"

    article_id: str
    origin: Origin  # of the event that began it
    until: int  # Comments that arrived after this one have met the present examples already.
    after: int = -1  # the arrival of the last comment done
    again: int = -1  # The comments up to this arrival were done before the examples last changed.


class ReplyWalk(Stored):
    """A walk over the early replies below one comment. An article has one at most, under its id."""

    PREFIX = b"replies/"
    article_id: str
    origin: Origin  # of the event that began it
    before: int  # that comment's arrival
    path: list[tuple[str, int]]  # from it downwards: an id, and the arrival of its last reply done
    after_edit: bool = False  # An edit of the article began it, so pinned replies stay.


class PendingExpiry(Stored):
    """An expiry that is under way. There is one at most."""

    PREFIX = b"sweep/"
    expiry: Expiry


class DeferredEvent(Stored):
    """An event that waits for its article's unfinished work. Its id is its place in the order."""

    PREFIX = b"deferred/"
    article_id: str
    event: Event


class Checkpoint(Stored):
    """How much of which changelog a copy holds, and as of when. It is in SQLite only."""

    PREFIX = b"checkpoint/"
    topic_id: str
    next_offset: int
    time: float
