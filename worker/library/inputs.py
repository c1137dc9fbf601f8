"""From a Python caller's strings and dictionaries to events, by way of the one parser."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, TypeAlias, get_args

import numpy as np

from models.arguments import as_list, check_language, wrong_type
from producers.errors import RejectedError
from producers.events import Aspect, Comment, Event, Origin, Record
from producers.outcomes import DeadLetter
from producers.parsing import mapping
from producers.parsing.corrections import parse_correction
from producers.parsing.parser import required_id

GivenRecord: TypeAlias = Mapping[str, Any]
GivenArticle: TypeAlias = str | Iterable[str] | GivenRecord
GivenComments: TypeAlias = Iterable[str | GivenRecord]

_FORMAT = mapping.InputFormat()
_WANTED = "a string or a dictionary"


def read_discussions(
    name: str, articles: object, comments: object, language: str | None
) -> tuple[list[Event], list[Event]]:
    """The events of the articles, whose argument is called `name`, and those of the comments."""
    check_language(language)
    records = [{"language": language} | record for record in _article_records(name, articles)]
    replies = _comment_records(comments)
    if len(records) == 1 and not records[0].keys() & {"id", "url"}:
        records[0]["id"] = next((r["article_id"] for r in replies if "article_id" in r), "article")
    events = _parse(name, records, _FORMAT.articles)
    only = events[0].article_id if len(events) == len(records) == 1 else None
    return events, read_comments(replies, only)


def read_comments(comments: object, article_id: str | None) -> list[Event]:
    """A comment that names no article is about `article_id`."""
    records = [
        record if "article_url" in record else {"article_id": article_id} | record
        for record in _comment_records(comments)
    ]
    return _parse("comments", records, _FORMAT.comments)


def read_examples(examples: object, comments: list[Event]) -> list[Event]:
    """An example that names no article is about its comment's."""
    articles = {e.change.id: e.article_id for e in comments if isinstance(e.change, Comment)}
    events = []
    for position, given in enumerate(as_list("examples", examples, Mapping, "a dictionary")):
        origin = Origin("examples", None, position)
        # A null undoes a correction, so it is not the same as no value at all.
        record = dict.fromkeys(given.keys() & set(get_args(Aspect))) | _record(given)
        try:
            if (id := required_id(record, "comment_id")) not in articles:
                raise RejectedError("invalid_field", "`comment_id` names none of the comments")
            events.append(Event(parse_correction({"article_id": articles[id]} | record), origin))
        except RejectedError as error:
            raise rejection(DeadLetter(origin, error.reason, error.detail)) from None
    return events


def rejection(letter: DeadLetter) -> ValueError:
    return ValueError(f"`{letter.origin.source}`, item {letter.origin.position}: {letter.detail}")


def _article_records(name: str, articles: object) -> list[Record]:
    if isinstance(articles, str | Mapping):
        return [_record(articles)]
    if isinstance(articles, bytes) or not isinstance(articles, Iterable):
        raise wrong_type(name, "text, a list or a dictionary", articles)
    items = as_list(name, articles, (str, Mapping), _WANTED)
    if all(isinstance(item, str) for item in items):
        return [{"text": "", "sentences": list(map(str, items))}]
    if any(isinstance(item, str) for item in items):
        raise TypeError(f"`{name}` must hold only sentences or only dictionaries, not both")
    return list(map(_record, items))


def _comment_records(comments: object) -> list[Record]:
    """Unless they have ids, their positions serve."""
    records = list(map(_record, as_list("comments", comments, (str, Mapping), _WANTED)))
    if any("id" in record for record in records):
        return records
    return [record | {"id": position} for position, record in enumerate(records)]


def _record(given: str | GivenRecord) -> Record:
    if isinstance(given, str):
        return {"text": str(given)}
    record = {field: _as_json(value) for field, value in given.items()}
    return {field: value for field, value in record.items() if value is not None}


def _as_json(value: object) -> object:
    """A table's row has numpy's types and times in it, and NaN or NaT in its gaps."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float | date) and value != value:
        return None
    if isinstance(value, date):
        return value.isoformat()
    return list(value) if isinstance(value, tuple) else value


def _parse(name: str, records: list[Record], reader: mapping.Mapping) -> list[Event]:
    events = []
    for position, record in enumerate(records):
        parsed, _ = reader.read(record, Origin(name, None, position))
        if isinstance(parsed, DeadLetter):
            raise rejection(parsed)
        if isinstance(parsed, Event):
            events.append(parsed)
    return events
