"""What `check` finds in the input: counts, causes of failure and an example."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import ftfy
import orjson

from producers.events import (
    Article,
    ArticleDeletion,
    ArticleWithdrawal,
    Comment,
    CommentRemoval,
    Event,
    Origin,
    Record,
)
from producers.files.inputs import InputFile, Inputs
from producers.outcomes import DeadLetter, Parsed, Skipped
from producers.parsing.mapping import Mapping
from producers.parsing.urls import normalise_url

_CAUSES_SHOWN = 5
_EXAMPLE_CHARACTERS = 200
_EXAMPLE_SENTENCES = 3
_CHARACTERS_SEARCHED = 5000  # for damage, which shows throughout a text if at all
# Code and Windows paths have backslashes too, but code comes with real line breaks.
_ESCAPE = re.compile(r"""\\(?:[nrt'"]|u[0-9a-fA-F]{4})""")
_WINDOWS_PATH = re.compile(r"\b[A-Z]:\\\S*")


class RecordCounts:
    """The records of one file or topic."""

    def __init__(self, name: str, mapping: Mapping) -> None:
        self._name = ("Articles in " if mapping.of_articles else "Comments in ") + name
        self.outcomes: Counter[str] = Counter()
        self.article_ids: Counter[str] = Counter()  # the articles' own ids, or those in comments
        self._mapping = mapping
        self._causes: Counter[str] = Counter()
        self._first_of_cause: dict[str, DeadLetter] = {}
        self._damage: Counter[str] = Counter()
        self._first_damaged: dict[str, Origin] = {}
        self.unfound = {path.field for path in mapping.own_paths}  # the fields never seen
        self._example: Article | Comment | None = None

    def add(self, parsed: Parsed, fields: Record) -> None:
        if self.unfound:
            self.unfound -= {field for field, value in fields.items() if value is not None}
        if isinstance(parsed, DeadLetter):
            cause = re.sub(r"\d+", "", parsed.reason + parsed.detail)  # without positions or sizes
            self._causes[cause] += 1
            self._first_of_cause.setdefault(cause, parsed)
            self.outcomes["rejected"] += 1
            return
        if isinstance(parsed, Event):
            for damage in _likely_damage(fields):
                self._damage[damage] += 1
                self._first_damaged.setdefault(damage, parsed.origin)
        change = parsed.change if isinstance(parsed, Event) else parsed
        match change:
            case Article() | Comment():
                self._example = self._example or change
                name = change.id if isinstance(change, Article) else change.article_id
                self.article_ids[name] += 1
                self.outcomes["usable"] += 1
            case ArticleDeletion() | CommentRemoval(final=True):
                self.outcomes["deleted"] += 1
            case ArticleWithdrawal(unhidden=unhidden):
                self.outcomes["restored" if unhidden else "unpublished"] += 1
            case CommentRemoval():
                self.outcomes["hidden"] += 1
            case Skipped(outcome):
                self.outcomes[outcome] += 1

    def lines(self) -> Iterator[str]:
        total, rejected = self.outcomes.total(), self.outcomes["rejected"]
        yield f"{self._name}: {total - rejected:,} of {total:,} records parse"
        if total:
            yield "  " + ", ".join(f"{name}: {n:,}" for name, n in self.outcomes.most_common())
        for cause, count in self._causes.most_common(_CAUSES_SHOWN):
            first = self._first_of_cause[cause]
            yield f"  {count:,} x {first.detail} ({first.reason}), first at {first.origin}"
        for damage, count in self._damage.most_common():
            yield f"  {count:,} x {damage}, first at {self._first_damaged[damage]}"
        if self._example:
            for field in sorted(self.unfound):
                path = self._mapping.paths[field].expression
                yield f"  No record has anything at {path}, the path of `{field}`."
            yield "  One record, as understood:"
            for field, value in _example_fields(self._example).items():
                yield f"    {field}: {_printable(value)}"


class CheckReport(NamedTuple):
    articles: RecordCounts
    comments: RecordCounts

    @property
    def missing(self) -> Counter[str]:
        """How many comments name each article that is not there."""
        named, known = self.comments.article_ids, self.articles.article_ids
        return Counter({name: count for name, count in named.items() if name not in known})

    @property
    def is_sound(self) -> bool:
        rejected = self.articles.outcomes["rejected"] + self.comments.outcomes["rejected"]
        return not rejected and self.missing.total() < self.comments.article_ids.total()

    def lines(self) -> Iterator[str]:
        for counts in (self.articles, self.comments):
            yield from counts.lines()
            yield ""
        total, missing = self.comments.article_ids.total(), self.missing
        yield f"{total - missing.total():,} of {total:,} comments find their article"
        for name, count in missing.most_common(_CAUSES_SHOWN):
            yield f"  {count:,} x no article {_printable(name)}"
        if missing and (known := next(iter(self.articles.article_ids), None)):
            yield f"  An article's id looks like {_printable(known)}."
            with suppress(ValueError):
                normalise_url(next(iter(missing)))
                yield "  If comments name articles by address, give --join-by-url."


def check_files(inputs: Inputs) -> CheckReport:
    def count(file: InputFile) -> RecordCounts:
        result = RecordCounts(file.name, file.mapping)
        for number, data in file.rows():
            result.add(*file.read(number, data))
        return result

    return CheckReport(count(inputs.articles), count(inputs.comments))


def _likely_damage(fields: Record) -> Iterator[str]:
    """What an earlier tool seems to have done to the text. A guess is never acted on."""
    sentences = fields.get("sentences")
    parts = [
        fields.get("title"),
        fields.get("text"),
        *(sentences if isinstance(sentences, list) else []),
    ]
    text = " ".join(part for part in parts if isinstance(part, str))[:_CHARACTERS_SEARCHED]
    if "\\" in text and "\n" not in text and _ESCAPE.search(_WINDOWS_PATH.sub("", text)):
        yield (
            "the text has backslash escapes such as \\n, which are read as they stand. "
            "Export it as CSV or JSON, not with `mysql --batch` or as COPY's text"
        )
    if not text.isascii() and ftfy.fix_encoding(text) != text:
        yield (
            "the text looks like mojibake, such as Ã© for é: UTF-8 that was read in another "
            "encoding, such as Windows-1252. Check --encoding, or export it again as UTF-8"
        )


def _example_fields(change: Article | Comment) -> dict[str, Any]:
    if isinstance(change, Comment):
        fields = {name: getattr(change, name) for name in ("article_id", "parent_id", "text")}
        fields |= {f"extra.{name}": value for name, value in change.extra.items()}
    else:
        fields = {"title": change.title, "language": change.language}
        for number, sentence in enumerate(change.sentences[:_EXAMPLE_SENTENCES], 1):
            fields[f"sentence {number} of {len(change.sentences)}"] = sentence
    times = {"created_at": change.created_at, "updated_at": change.revision}
    return {"id": change.id, **times, **fields}


def _printable(value: Any) -> str:
    """Write the value as JSON, so that none of its characters can control a terminal."""
    if isinstance(value, str) and len(value) > _EXAMPLE_CHARACTERS:
        value = value[:_EXAMPLE_CHARACTERS] + "…"
    text = orjson.dumps(value, option=orjson.OPT_UTC_Z).decode()
    return re.sub("[\x7f-\x9f]", lambda control: f"\\u{ord(control[0]):04x}", text)
