"""The records that newsalign publishes, which the processor writes and the page reads back.

Fields are written in the order in which they are declared. docs/reference/records.md explains each.
"""

from datetime import datetime
from typing import Annotated

import msgspec

from producers.errors import RejectedError
from producers.outcomes import DeadLetter, Skipped

SCHEMA = 1

Number = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]  # exact in SQLite and in JavaScript

to_json = msgspec.json.Encoder().encode


class Topic(msgspec.Struct):
    id: Number
    label: str
    keywords: list[str]
    headline: Number | None = None  # a sentence's id. Records from before it existed have none
    via: str | msgspec.UnsetType = msgspec.UNSET  # `editor` or `reviewer`, if one gave the label


class Sentence(msgspec.Struct):
    id: Number
    index: Number
    topic: Number
    paragraph: Number
    text: str


class TopicsRecord(msgspec.Struct, kw_only=True):
    schema: int = SCHEMA
    article_id: str
    article_version: Number
    title: str
    url: str | None = None
    language: str
    topics: list[Topic]
    sentences: Annotated[list[Sentence], msgspec.Meta(min_length=1)]

    def __post_init__(self) -> None:
        if not {s.topic for s in self.sentences} <= {topic.id for topic in self.topics}:
            raise ValueError("a sentence names a topic that `topics` lacks")


class ScoredTopic(msgspec.Struct, gc=False):
    id: Number
    score: float


class ScoredSentence(msgspec.Struct, gc=False):
    id: Number
    index: Number
    topic: Number
    score: float


class AlignmentRecord(msgspec.Struct, kw_only=True):
    schema: int = SCHEMA
    comment_id: str
    article_id: str
    article_version: Number | None
    status: str
    via: str  # `editor` or `reviewer` if a correction decided the result
    confidence: float
    scope: str | None = None
    passage_confidence: float = 0.0
    topics: list[ScoredTopic]
    sentences: list[ScoredSentence]
    model: str
    text: str
    parent_id: str | None
    created_at: Annotated[datetime, msgspec.Meta(tz=True)] | None
    extra: dict[str, str] | msgspec.UnsetType = msgspec.UNSET  # the fields that --keep-fields names
    moved: bool | msgspec.UnsetType = msgspec.UNSET  # true if examples changed its scope or its pin
    set_aside: bool | msgspec.UnsetType = msgspec.UNSET  # true if an editor's sentence has been cut
    kinds: list[str] = []
    kind_scores: dict[str, float] = {}  # the probability of each kind
    kinds_by: str | msgspec.UnsetType = msgspec.UNSET  # `editor` or `reviewer`, if one gave them
    point: str | msgspec.UnsetType = msgspec.UNSET
    point_by: str | msgspec.UnsetType = msgspec.UNSET
    resolved: bool | msgspec.UnsetType = msgspec.UNSET  # true if its error has been dealt with

    def __post_init__(self) -> None:
        if self.scope is None and self.status == "aligned":  # a record from before `scope` existed
            self.scope = "passage"


class Removal(msgspec.Struct, omit_defaults=True, kw_only=True):
    """Retracts a comment's result if it names a comment, and otherwise the article's topics."""

    schema: int | None = None
    comment_id: str | None = None
    article_id: str | None = None
    status: str | None = None

    @classmethod
    def of(cls, article_id: str | None, comment_id: str | None = None) -> "Removal":
        return cls(schema=SCHEMA, comment_id=comment_id, article_id=article_id, status="removed")


class DeadLetterRecord(msgspec.Struct):
    schema: int
    topic: str
    partition: int | None
    offset: int
    reason: str
    detail: str

    @classmethod
    def of(cls, letter: DeadLetter) -> "DeadLetterRecord":
        origin, reason, detail = letter
        return cls(SCHEMA, origin.source, origin.partition, origin.position, reason, detail)


Result = TopicsRecord | AlignmentRecord | Removal
Answer = Result | DeadLetter | Skipped  # to a record that was posted


def parse_result(data: bytes, kind: type[TopicsRecord] | type[AlignmentRecord]) -> Result:
    try:
        head = msgspec.json.decode(data, type=Removal)  # its fields are those that all results have
        if head.schema != SCHEMA:
            raise RejectedError("invalid_field", f"not a result of newsalign with schema {SCHEMA}")
        if (head.comment_id is None) != (kind is TopicsRecord):
            wanted = "an article's topics" if kind is TopicsRecord else "a comment's alignment"
            raise RejectedError("invalid_field", f"not {wanted}")
        return head if head.status == "removed" else msgspec.json.decode(data, type=kind)
    except msgspec.ValidationError as error:
        raise RejectedError("invalid_field", str(error)) from error
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise RejectedError("invalid_json", "not JSON in UTF-8") from error
