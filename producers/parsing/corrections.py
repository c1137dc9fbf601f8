"""An editor's corrections. They are always in our format, so no mapping applies to them."""

from typing import Annotated

import msgspec

from models.text.markup.plain import tidy
from producers import limits
from producers.errors import RejectedError
from producers.events import (
    CommentCorrection,
    Correction,
    EditorScope,
    Event,
    Origin,
    Record,
    TopicCorrection,
)
from producers.outcomes import DeadLetter, Parsed
from producers.parsing.json_records import parse_json
from producers.parsing.parser import required_id

# The Kafka header that marks a correction among the comments.
CORRECTION = ("newsalign-format", b"correction")

_Number = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]


class _OfComment(msgspec.Struct):
    scope: EditorScope | None
    sentence: _Number | None = None


class _OfTopic(msgspec.Struct):
    topic: _Number
    label: Annotated[str, msgspec.Meta(max_length=limits.LABEL_CHARACTERS)] | None


def read_correction(data: bytes | str, origin: Origin, time: int = 0) -> tuple[Parsed, Record]:
    """Return the parsed record and its fields, as `Mapping.read` does."""
    record: Record = {}
    try:
        return Event(parse_correction(record := parse_json(data)), origin, time), record
    except RejectedError as error:
        return DeadLetter(origin, error.reason, error.detail), record


def parse_correction(record: Record) -> CommentCorrection | TopicCorrection:
    # A data frame turns a column of integers into floats if it has a gap.
    record = record | {
        name: int(value)
        for name in ("sentence", "topic")
        if isinstance(value := record.get(name), float) and value.is_integer()
    }
    try:
        if "topic" in record and "comment_id" not in record:
            return _of_topic(record)
        return _of_comment(record)
    except msgspec.ValidationError as error:
        reason = "missing_field" if "missing required" in str(error) else "invalid_field"
        # The library quotes a wrong scope, which might be anyone's text.
        is_scope = str(error).endswith("`$.scope`")
        detail = "`scope` must be passage, story, none or null" if is_scope else str(error)
        raise RejectedError(reason, detail) from None


def _of_comment(record: Record) -> CommentCorrection:
    ids = required_id(record, "comment_id"), required_id(record, "article_id")
    given = msgspec.convert(record, _OfComment)
    if given.scope == "passage" and given.sentence is None:
        raise RejectedError("missing_field", "`sentence` is missing, and a passage needs it")
    sentence = given.sentence if given.scope == "passage" else None
    return CommentCorrection(*ids, Correction(given.scope, sentence) if given.scope else None)


def _of_topic(record: Record) -> TopicCorrection:
    given = msgspec.convert(record, _OfTopic)
    label = given.label and " ".join(tidy(given.label).split())
    if label == "":
        raise RejectedError("invalid_field", "`label` is blank; null restores the topic's own")
    return TopicCorrection(required_id(record, "article_id"), given.topic, label)
