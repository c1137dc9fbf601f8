"""What every alignment method takes and gives."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeAlias

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAX_NAMED = 3  # the most topics, and the most sentences, that are named for one comment
MAX_TOPICS = 12  # an article never has more, however it is edited
NO_TOPIC = -1
DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"

# This holds all that a fit learnt, in the form in which it is stored.
Fitted: TypeAlias = "dict[str, NDArray[Any]]"
Scope = Literal["passage", "story", "none"]
Step = Callable[[], object]


class SetupError(ValueError):
    """A method cannot start, or be trained, with what it was given."""


@dataclass(frozen=True)
class Options:
    """What a user can set about a method. Each method reads those that concern it."""

    weights: Path | None = None
    encoder: str = DEFAULT_ENCODER
    encoder_languages: Sequence[str] = ()  # If none are given, they are the encoder's own.


@dataclass(frozen=True)
class ArticleText:
    id: str
    language: str
    title: str
    sentences: Sequence[str]
    topics: Sequence[int]
    """Each sentence's topic, numbered from 0 without gaps, or NO_TOPIC before it has one."""
    paragraphs: Sequence[int] = ()
    """Each sentence's paragraph, where that is known."""
    related: Sequence[str] = ()
    """The sentences of other articles on the same event, for a method that learns from them."""

    @property
    def seed(self) -> int:
        return int.from_bytes(hashlib.blake2b(self.id.encode(), digest_size=8).digest())


class Match(NamedTuple):
    """What a comment is about, if it is about the article at all."""

    confidence: float
    topics: Sequence[tuple[int, float]]
    """One to three topics with their scores, best first."""
    sentences: Sequence[tuple[int, float]]
    """One to three sentence indexes with their scores, best first."""
    via: str = "text"
    passage_confidence: float = 0.0
    """The chance that an editor would accept the comment beside its first sentence."""


class Example(NamedTuple):
    """A comment whose true placement is known."""

    text: str
    scope: Scope
    sentence: int | None  # its index, for a passage


class Thresholds(NamedTuple):
    """The least `confidence` for a comment to be aligned, and `passage_confidence` to be pinned."""

    min_confidence: float
    min_passage_confidence: float


class UserThresholds(NamedTuple):
    """The thresholds that a user has set. None leaves the method's own."""

    min_confidence: float | None = None
    min_passage_confidence: float | None = None

    def over(self, own: Thresholds) -> Thresholds:
        pairs = zip(self, own, strict=True)
        return Thresholds(*(default if given is None else given for given, default in pairs))


class Model(Protocol):
    """One article's fitted model, ready for comments. It never changes."""

    @property
    def nbytes(self) -> int:
        """About how much memory it holds."""

    def match(self, comment: str, parent: Match | None = None) -> Match:
        """Place a comment in plain text, given the result of the comment that it answers."""

    def learn(self, examples: Sequence[Example]) -> "Model":
        """Return a model that also goes by these examples, in place of any others."""


class Method(Protocol):
    @property
    def name(self) -> str:
        """What results give as their `model`, such as "paper/1"."""

    @property
    def fit_name(self) -> str:
        """The name stored with its models. A stored model of another name is refitted."""

    @property
    def thresholds(self) -> Thresholds:
        """The thresholds that apply unless the user sets others."""

    @property
    def is_slow(self) -> bool:
        """Whether `prepare` may give any steps."""

    def for_language(self, language: str) -> "Method":
        """This method, or the one that stands in for it in a language that it cannot read."""

    def prepare(self, sentences: Sequence[str], comments: Sequence[str]) -> list[Step]:
        """Short steps after which it is quick to fit on these texts, or to learn from the comments.

        They only fill a cache, so a caller may leave them out.
        """

    def divide(self, article: ArticleText) -> list[int]:
        """Give every sentence a topic. Those that have one keep it, and new topics come last."""

    def fit(self, article: ArticleText, comments: Sequence[str]) -> Fitted: ...

    def load(self, article: ArticleText, fitted: Fitted) -> Model: ...
