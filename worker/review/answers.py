"""From a model's answer to corrections. An entry that fails any check is left out."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, TypeVar

import msgspec

from producers.events import EditorScope, Kind
from producers.parsing.corrections import one_line
from worker.review.prompts import Json, Numbering

# This is room for twelve long words, and little for orders that a comment would pass on in a name.
_Name = Annotated[str, msgspec.Meta(max_length=120)]


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message


class _Usage(msgspec.Struct):
    total_tokens: Annotated[int, msgspec.Meta(ge=0, lt=2**53)] | None = None


class Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Usage | None = None

    @property
    def tokens(self) -> int | None:
        """Some servers give 0 when they have not counted."""
        return (self.usage.total_tokens or None) if self.usage else None


class _Entry(msgspec.Struct):
    n: int


class _OfComment(_Entry):
    scope: EditorScope
    kinds: list[Kind]
    sentence: int | None = None
    point: _Name | None = None


class _OfTopic(_Entry):
    label: _Name


class _Answer(msgspec.Struct):
    comments: list[msgspec.Raw] = []
    topics: list[msgspec.Raw] = []


_Kind = TypeVar("_Kind", bound=_Entry)


def corrections(completion: Completion, asked: Numbering, points: Iterable[str] = ()) -> list[Json]:
    """A point that differs from one of `points` only in case or a full stop gets that name."""
    answer, common = _answer(completion), {"article_id": asked.article_id, "by": "reviewer"}
    sentences, names = dict(enumerate(asked.sentences, 1)), {p.casefold(): p for p in points}
    found = [
        common | {"topic": asked.topics[entry.n - 1], "label": label}
        for entry in _entries(answer.topics, _OfTopic, len(asked.topics))
        if (label := one_line(entry.label))
    ]
    for entry in _entries(answer.comments, _OfComment, len(asked.comments)):
        if entry.scope == "passage" and entry.sentence not in sentences:
            continue
        id, checksum = asked.comments[entry.n - 1]
        point = one_line(entry.point or "").rstrip(".。")
        given: Json = {
            "scope": entry.scope,
            "sentence": sentences[entry.sentence or 0] if entry.scope == "passage" else None,
            "kinds": entry.kinds,
            "point": names.setdefault(point.casefold(), point),
        }
        found.append(common | {"comment_id": id, "checksum": checksum} | given)
    return found


def _answer(completion: Completion) -> _Answer:
    """Without a schema to hold it, a model may think aloud first, or put its JSON in a fence."""
    content = completion.choices[0].message.content if completion.choices else None
    text = (content or "").rpartition("</think>")[2]
    try:
        return msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=_Answer)
    except (msgspec.DecodeError, RecursionError):
        return _Answer()


def _entries(given: list[msgspec.Raw], kind: type[_Kind], count: int) -> list[_Kind]:
    """If a number comes twice, there is no telling which entry is meant."""
    entries = []
    for raw in given:
        with suppress(msgspec.DecodeError):
            entries.append(msgspec.json.decode(raw, type=kind))
    times = Counter(entry.n for entry in entries)
    return [entry for entry in entries if 1 <= entry.n <= count and times[entry.n] == 1]
