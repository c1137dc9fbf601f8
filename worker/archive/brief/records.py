"""The brief as it is published. docs/reference/http.md explains each field."""

from datetime import datetime
from typing import Generic, TypeVar

from msgspec import Struct

Entry = TypeVar("Entry")


class Passage(Struct):
    id: int  # of the sentence
    text: str
    comments: int  # pinned to it


class Quote(Struct):
    comment_id: str
    excerpt: str


class Experience(Quote):
    passage: Passage | None


class ErrorReport(Quote):
    passage: Passage | None
    others: list[Quote]  # like reports


class PointBrief(Struct):
    name: str
    comments: int
    comment_ids: list[str]
    new: bool
    typical: list[Quote]
    passage: Passage | None


class ThemeBrief(Struct):
    phrase: str
    comments: int
    typical: list[Quote]


class QuestionBrief(Struct):
    text: str
    comment_id: str
    comments: int
    passage: Passage | None


class ArticleBrief(Struct):
    article_id: str
    title: str
    url: str | None
    comments: int
    passages: list[Passage]
    themes: list[ThemeBrief]
    questions: list[QuestionBrief]
    points: list[PointBrief] = []  # A server from an earlier release lacks these three.
    errors: list[ErrorReport] = []
    experiences: list[Experience] = []


class OnArticle(Struct, Generic[Entry]):
    article_id: str
    title: str
    url: str | None
    entry: Entry


class RecurringPoint(Struct):
    name: str
    comments: int
    articles: list[OnArticle[PointBrief]]


class Across(Struct):
    errors: list[OnArticle[ErrorReport]]
    points: list[RecurringPoint]
    passages: list[OnArticle[Passage]]


class Brief(Struct):
    since: datetime | None
    until: datetime | None
    total: int  # of articles, of which `articles` may be only the first
    articles: list[ArticleBrief]
    across: Across | None = None  # The brief of one article has none.
