"""Corrections. They are always in our format, so no mapping applies to them."""

from typing import Annotated, get_args

import msgspec

from models.text.markup.plain import tidy
from producers import limits
from producers.errors import RejectedError
from producers.events import (
    Aspect,
    CommentCorrection,
    Correction,
    Corrector,
    EditorScope,
    Event,
    Kind,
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
_Checksum = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{16}\Z")]
_Name = Annotated[str, msgspec.Meta(max_length=limits.LABEL_CHARACTERS)]
# The library's own message would quote the wrong value, which might be anyone's text.
_CHOICES = {
    "scope": "passage, story, none or null",
    "kinds": f"null or a list of any of {', '.join(get_args(Kind))}",
    "by": "editor or reviewer",
}


class _OfComment(msgspec.Struct):
    scope: EditorScope | None = None
    sentence: _Number | None = None
    kinds: list[Kind] | None = None
    point: _Name | None = None
    resolved: bool | None = None
    by: Corrector | None = None
    checksum: _Checksum | None = None
    cut_sentence: _Checksum | None = None


class _OfTopic(msgspec.Struct):
    topic: _Number
    label: _Name | None
    by: Corrector | None = None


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
        field = str(error).rpartition("`$.")[2].rstrip("`[0123456789]")
        detail = f"`{field}` must be {_CHOICES[field]}" if field in _CHOICES else str(error)
        raise RejectedError(reason, detail) from None


def _of_comment(record: Record) -> CommentCorrection:
    ids = required_id(record, "comment_id"), required_id(record, "article_id")
    given = msgspec.convert(record, _OfComment)
    by, aspects = given.by or "editor", tuple(name for name in get_args(Aspect) if name in record)
    if not aspects:
        raise RejectedError("missing_field", "it needs `scope`, `kinds`, `point` or `resolved`")
    if given.sentence is not None and "scope" not in aspects:
        raise RejectedError("missing_field", "`scope` is missing, and a `sentence` needs it")
    lacks_sentence = given.scope == "passage" and given.sentence is None
    if lacks_sentence and given.cut_sentence is None:
        raise RejectedError("missing_field", "`sentence` is missing, and a passage needs it")
    if "resolved" in aspects and by != "editor":
        raise RejectedError("invalid_field", "only an editor can give `resolved`")
    sentence = given.sentence if given.scope == "passage" else None
    return CommentCorrection(
        *ids,
        Correction(given.scope, sentence, by) if given.scope else None,
        by,
        aspects,
        given.kinds and [kind for kind in get_args(Kind) if kind in given.kinds],
        given.point and one_line(given.point),
        bool(given.resolved),
        given.checksum,
        given.cut_sentence if lacks_sentence else None,
    )


def _of_topic(record: Record) -> TopicCorrection:
    given = msgspec.convert(record, _OfTopic)
    label = given.label and one_line(given.label)
    if label == "":
        raise RejectedError("invalid_field", "`label` is blank; null restores the topic's own")
    article_id = required_id(record, "article_id")
    return TopicCorrection(article_id, given.topic, label, given.by or "editor")


def one_line(name: str) -> str:
    return " ".join(tidy(name).split())
