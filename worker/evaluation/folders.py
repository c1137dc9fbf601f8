"""A labelled folder: articles and comments, with links, judgements or outlines of them."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Self, TypeVar

import msgspec

from models.interface import Scope
from models.judgements import Judgement, Subject
from models.text.words.identification import base_language
from producers import limits
from producers.errors import FatalError
from producers.events import Article, Comment, Event, Kind, Origin
from producers.files.inputs import InputFile, open_inputs
from producers.files.source import read_lines
from producers.outcomes import DeadLetter
from producers.parsing.mapping import InputFormat

LABEL_FILES = ("links.jsonl", "judgements.jsonl", "outlines.jsonl")

_Change = TypeVar("_Change", Article, Comment)
_Found = TypeVar("_Found")
_Line = TypeVar("_Line", bound=msgspec.Struct)


@dataclass
class LabelledArticle:
    """An article, its comments in order, and the labels of both. Comments' labels are by id."""

    folder: Path
    article: Article
    is_made_up: bool = False
    comments: list[Comment] = field(default_factory=list)
    links: dict[str, frozenset[int]] = field(default_factory=dict)
    judgements: dict[str, Judgement] = field(default_factory=dict)
    subjects: list[Subject] = field(default_factory=list)
    kinds: dict[str, list[Kind]] = field(default_factory=dict)
    examples: dict[str, Judgement] = field(default_factory=dict)  # judged, but not to be scored

    @cached_property
    def key(self) -> str:
        """The key is the same in every folder that has the article, so all copies share a fold."""
        return f"{self.article.id} {zlib.crc32(' '.join(self.article.sentences).encode()):x}"

    @property
    def group(self) -> str:
        return f"{self.folder} {base_language(self.article.language)}"

    def by_paragraph(self) -> Self:
        """Return a copy whose sentences are the paragraphs, with the labels moved to match."""
        old = self.article
        runs = [
            list(run) for _, run in groupby(range(len(old.sentences)), old.paragraphs.__getitem__)
        ]
        owners = [number for number, run in enumerate(runs) for _ in run]

        def moved(sentences: Iterable[int]) -> list[int]:
            return list(dict.fromkeys(owners[index] for index in sentences))

        texts = [" ".join(old.sentences[index] for index in run) for run in runs]
        return replace(
            self,
            article=msgspec.structs.replace(
                old, sentences=texts, paragraphs=list(range(len(runs)))
            ),
            links={id: frozenset(moved(linked)) for id, linked in self.links.items()},
            judgements={
                id: Judgement(s, moved(right)) for id, (s, right) in self.judgements.items()
            },
            subjects=[Subject(sorted(moved(own)), phrases) for own, phrases in self.subjects],
        )

    def checked(self, sentences: list[int], origin: str) -> list[int]:
        size = len(self.article.sentences)
        if not all(0 <= index < size for index in sentences):
            raise FatalError(f"{origin}: the article's sentences are numbered 0 to {size - 1}.")
        return list(dict.fromkeys(sentences))


class _LinkLine(msgspec.Struct):
    comment_id: str | int
    sentences: list[int]


class _JudgementLine(msgspec.Struct):
    comment_id: str | int
    scope: Scope
    sentences: list[int] = []

    def __post_init__(self) -> None:
        if self.scope != "story" and bool(self.sentences) != (self.scope == "passage"):
            raise ValueError("a `passage` needs `sentences`, and `none` can have none")


class _KindsLine(msgspec.Struct):
    comment_id: str | int
    kinds: list[Kind]


class _SubjectEntry(msgspec.Struct):
    sentences: list[int]
    heading: str = ""
    phrases: list[str] = []


class _OutlineLine(msgspec.Struct):
    article_id: str | int
    subjects: list[_SubjectEntry]


class _Concept(msgspec.Struct):
    text: str
    title: str | None = None


def read_folders(folders: Sequence[Path], *, related: bool = False) -> list[LabelledArticle]:
    """Read the folders. Each is called by its name, or by its path if two names are the same."""
    names = [Path(folder.resolve().name) for folder in folders]
    groups = names if len(set(names)) == len(names) else folders
    return [
        each for pair in zip(folders, groups, strict=True) for each in _read_folder(*pair, related)
    ]


def read_kinds(folder: Path) -> Iterator[tuple[Comment, list[Kind]]]:
    """Each comment that the folder's kinds.jsonl labels, with its kinds."""
    files = [folder / f"{name}.jsonl" for name in ("articles", "comments", "kinds")]
    if missing := [file.name for file in files if not file.is_file()]:
        raise FatalError(f"{folder} cannot teach kinds: it has no {', '.join(missing)}.")
    with open_inputs(files[0], files[1], InputFormat()) as inputs:
        comments = {comment.id: comment for comment, _ in _read(inputs.comments, Comment)}
    for line, origin in _read_lines(files[2], _KindsLine):
        yield _find(comments, str(line.comment_id), "comment", origin), line.kinds


def read_concepts(path: Path) -> list[str]:
    """A corpus for Explicit Semantic Analysis: JSON Lines, each with a `text`."""
    concepts = [f"{c.title or ''} {c.text}" for c, _ in _read_lines(path, _Concept) if c.text]
    if len(concepts) < 2:
        raise FatalError(f"{path} needs two concepts or more, each a line with a `text`.")
    return concepts


def _read_folder(folder: Path, name: Path, related: bool) -> list[LabelledArticle]:
    missing = [n for n in ("articles.jsonl", "comments.jsonl") if not (folder / n).is_file()]
    links, judgements, outlines = (folder / file for file in LABEL_FILES)
    if not (links.is_file() or judgements.is_file() or outlines.is_file()):
        missing.append(" or ".join(LABEL_FILES))
    if missing:
        raise FatalError(f"{folder} is not a labelled folder: it has no {', '.join(missing)}.")

    owners: dict[str, LabelledArticle] = {}
    files = folder / "articles.jsonl", folder / "comments.jsonl"
    with open_inputs(*files, InputFormat(related=related)) as inputs:
        made_up = (folder / "made-up").exists()
        articles = {
            a.id: LabelledArticle(name, a, made_up) for a, _ in _read(inputs.articles, Article)
        }
        for comment, place in _read(inputs.comments, Comment):
            owners[comment.id] = _find(articles, comment.article_id, "article", place)
            owners[comment.id].comments.append(comment)

    for link, origin in _read_lines(links, _LinkLine) if links.is_file() else ():
        owner = _find(owners, id := str(link.comment_id), "comment", origin)
        owner.links[id] = owner.links.get(id, frozenset()).union(
            owner.checked(link.sentences, origin)
        )
    for line, origin in _read_lines(judgements, _JudgementLine) if judgements.is_file() else ():
        owner = _find(owners, id := str(line.comment_id), "comment", origin)
        owner.judgements[id] = Judgement(line.scope, owner.checked(line.sentences, origin))
    kinds = folder / "kinds.jsonl"
    for given, origin in _read_lines(kinds, _KindsLine) if kinds.is_file() else ():
        _find(owners, id := str(given.comment_id), "comment", origin).kinds[id] = given.kinds
    for outline, origin in _read_lines(outlines, _OutlineLine) if outlines.is_file() else ():
        owner = _find(articles, str(outline.article_id), "article", origin)
        owner.subjects = [
            Subject(sorted(owner.checked(s.sentences, origin)), [s.heading, *s.phrases])
            for s in outline.subjects
        ]
    if not any(any(a.links.values()) or a.judgements or a.subjects for a in articles.values()):
        raise FatalError(f"{folder} has no judgements, and links no comment to a sentence.")
    return list(articles.values())


def _find(by_id: dict[str, _Found], id: str, kind: str, origin: object) -> _Found:
    if id not in by_id:
        raise FatalError(f"{origin}: {kind}s.jsonl has no {kind} {id}.")
    return by_id[id]


def _read(file: InputFile, kind: type[_Change]) -> Iterator[tuple[_Change, Origin]]:
    """A bad record stops the command, since figures without it would mislead."""
    for event in file.events():
        if isinstance(event, DeadLetter):
            raise FatalError(str(event))
        if isinstance(event, Event) and isinstance(event.change, kind):
            yield event.change, event.origin


def _read_lines(path: Path, kind: type[_Line]) -> Iterator[tuple[_Line, str]]:
    for number, line in read_lines(path):
        origin = f"{path}, line {number}"
        if len(line) > limits.RECORD_BYTES:
            raise FatalError(f"{origin}: it is over the limit of {limits.RECORD_BYTES:,} bytes.")
        try:
            yield msgspec.json.decode(line, type=kind), origin
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise FatalError(f"{origin}: {error}.") from error
