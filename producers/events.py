"""What the processor is told: valid records, with their text made plain.

Events are stored in APP.events, field by field in order. Add fields last, with defaults.
"""

from collections.abc import Container
from datetime import datetime
from hashlib import sha256
from typing import Any, Literal

import msgspec

Record = dict[str, Any]  # a user's JSON object, before it is validated

# Raise this whenever the same text may be cut into other sentences than before, so that an article
# that is already stored keeps its own.
SPLITTER = 2


class Origin(msgspec.Struct, array_like=True, frozen=True):
    """Where a record was read: a topic, partition and offset, or a file and line."""

    source: str
    partition: int | None
    position: int

    def __str__(self) -> str:
        if self.partition is None:
            return f"{self.source}, line {self.position}"
        return f"{self.source}, partition {self.partition}, offset {self.position}"


class Article(msgspec.Struct, array_like=True, tag="article"):
    id: str
    title: str
    language: str
    sentences: list[str]
    paragraphs: list[int]
    created_at: datetime | None
    revision: datetime | None
    related: list[str] = []  # sentences of other articles, with --related only
    unhidden: bool = False  # the record says `withdrawn: false`
    splitter: int = 0  # the SPLITTER that cut the sentences, or 0 if the record gave them
    url: str | None = None


class ArticleWithdrawal(msgspec.Struct, array_like=True, tag="article-withdrawal"):
    id: str
    revision: datetime | None  # from `updated_at` alone
    unhidden: bool = False  # the record says `withdrawn: false`, and has no text


class ArticleDeletion(msgspec.Struct, array_like=True, tag="article-deletion"):
    id: str


class Comment(msgspec.Struct, array_like=True, tag="comment"):
    id: str
    article_id: str
    text: str
    parent_id: str | None
    created_at: datetime | None
    revision: datetime | None
    unhidden: bool  # the record says `hidden: false`
    extra: dict[str, str] = {}  # the fields that --keep-fields names


class CommentRemoval(msgspec.Struct, array_like=True, tag="comment-removal"):
    id: str
    article_id: str | None
    final: bool  # true for a deletion, and false for a hiding
    revision: datetime | None  # from `updated_at` alone


EditorScope = Literal["passage", "story", "none"]
Kind = Literal["error", "question", "experience", "abusive"]
Corrector = Literal["editor", "reviewer"]  # in order of precedence
Aspect = Literal["scope", "kinds", "point", "resolved"]  # each named as its field in a record


class Correction(msgspec.Struct, array_like=True, frozen=True):
    """Where an editor or the reviewer has put a comment."""

    scope: EditorScope
    sentence: int | None  # its id, for a passage
    by: Corrector = "editor"

    def fits(self, sentence_ids: Container[int]) -> bool:
        return self.sentence is None or self.sentence in sentence_ids


class CommentCorrection(msgspec.Struct, array_like=True, tag="comment-correction"):
    """It changes only its `aspects`. For each of those, None undoes what `by` last gave."""

    id: str
    article_id: str
    correction: Correction | None
    by: Corrector = "editor"
    aspects: tuple[Aspect, ...] = ("scope",)
    kinds: list[Kind] | None = None
    point: str | None = None  # An empty one says that the comment makes no point.
    resolved: bool = False
    checksum: str | None = None  # of the only text to which it applies
    cut_sentence: str | None = None  # An export gives this checksum where a passage has no id.

    @property
    def subject(self) -> str:
        return f"comment/{self.id}"


class TopicCorrection(msgspec.Struct, array_like=True, tag="topic-correction"):
    id: str  # the article's
    topic: int
    label: str | None  # None undoes what `by` last gave
    by: Corrector = "editor"

    @property
    def subject(self) -> str:
        return f"topic/{self.topic}/{self.id}"

    @property
    def aspects(self) -> tuple[str, ...]:
        return ("label",)


def text_checksum(text: str) -> str:
    """What a correction gives as its `checksum`, for a comment's text as it is published."""
    return sha256(text.encode()).hexdigest()[:16]


EditorChange = CommentCorrection | TopicCorrection
Change = Article | ArticleWithdrawal | ArticleDeletion | Comment | CommentRemoval | EditorChange


class Event(msgspec.Struct, array_like=True, tag="event"):
    change: Change
    origin: Origin
    time: int = 0  # the source record's timestamp in milliseconds; files have none
    logged: int = 0  # its timestamp in APP.events, filled in on reading. Retention counts from this
    retried: bool = False  # it was a dead letter, so later records may have overtaken it

    @property
    def article_id(self) -> str | None:
        """This is None for a comment's removal by id alone."""
        change = self.change
        if isinstance(change, Comment | CommentRemoval | CommentCorrection):
            return change.article_id
        return change.id

    @property
    def shard_key(self) -> str | None:
        """The key that chooses the event's partition, or None if every partition must see it.

        That is so for every removal of a comment, which may have been sent under other articles
        than the one that the removal names.
        """
        return None if isinstance(self.change, CommentRemoval) else self.article_id


class Expiry(msgspec.Struct, array_like=True, tag="expiry"):
    """The worker's own event. Its times are in milliseconds, as `Event.logged` is."""

    idle_before: int
    waiting_before: int
