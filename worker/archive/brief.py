"""The brief: what readers react to, raise and ask, for one article or for a span of days."""

import math
from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple, Self

import msgspec

from worker.archive.archive import Archive
from worker.archive.discussion import Discussion, find
from worker.archive.themes import find_themes_and_questions
from worker.results import AlignmentRecord

DEFAULT_ARTICLES, MOST_ARTICLES = 10, 100
_PASSAGES = 3


class Span(NamedTuple):
    """When the comments were written: from `since`, and before `until`. None is no bound."""

    since: datetime | None = None
    until: datetime | None = None

    @classmethod
    def parse(cls, since: str | None, until: str | None, days: int | None) -> Self:
        """A date as `until` includes that day. `days` count back from `until`, or from now."""
        start, end = _moment("since", since, 0), _moment("until", until, 1)
        if days is not None:
            if start:
                raise ValueError("give `since` or `days`, not both")
            end = end or datetime.now(UTC).replace(microsecond=0)
            if not 0 < days < end.toordinal():
                raise ValueError("`days` must be at least 1, and not reach before the year 1")
            start = end - timedelta(days=days)
        if start and end and start >= end:
            raise ValueError("`since` must come before `until`")
        return cls(start, end)

    def seconds(self) -> list[float]:
        """As the archive keeps times. Any bound leaves out the comments that have no time."""
        earliest = -1e18 if self.until else -math.inf
        return [
            self.since.timestamp() if self.since else earliest,
            self.until.timestamp() if self.until else math.inf,
        ]


def _moment(name: str, text: str | None, days_on: int) -> datetime | None:
    if text is None:
        return None
    try:
        if len(text) <= len("2025-03-04"):
            return datetime.combine(date.fromisoformat(text) + timedelta(days_on), time(), UTC)
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError(
            f"`{name}` must be a date such as 2025-03-04, or a time such as 2025-03-04T06:00+01:00"
        ) from None


class Passage(msgspec.Struct):
    id: int  # of the sentence
    text: str
    comments: int  # pinned to it


class TypicalComment(msgspec.Struct):
    comment_id: str
    excerpt: str


class ThemeBrief(msgspec.Struct):
    phrase: str
    comments: int
    typical: list[TypicalComment]


class QuestionBrief(msgspec.Struct):
    text: str
    comment_id: str
    comments: int
    passage: Passage | None


class ArticleBrief(msgspec.Struct):
    article_id: str
    title: str
    url: str | None
    comments: int
    passages: list[Passage]
    themes: list[ThemeBrief]
    questions: list[QuestionBrief]


class Brief(msgspec.Struct):
    since: datetime | None
    until: datetime | None
    total: int  # of articles, of which `articles` may be only the first
    articles: list[ArticleBrief]


def make_brief(archive: Archive, article_id: str | None, span: Span, limit: int) -> Brief | None:
    """That article, or else the most discussed. None if there is no such article.

    The archive is held only while an article's records are fetched, so results keep coming.
    """
    ids = _most_discussed(archive, span) if article_id is None else [article_id]
    articles = []
    for id in ids[:limit]:
        with archive.reading() as db:
            discussion = find(db, id)
            query = "SELECT record FROM comments WHERE article = ? AND time >= ? AND time < ?"
            rows = db.execute(query, [id, *span.seconds()]).fetchall()
        if discussion:
            decode = msgspec.msgpack.Decoder(AlignmentRecord).decode
            articles.append(_article_brief(discussion, [decode(record) for (record,) in rows]))
        elif article_id is not None:
            return None
    return Brief(*span, len(ids), articles)


def _most_discussed(archive: Archive, span: Span) -> list[str]:
    query = """SELECT article FROM articles JOIN comments ON article = articles.id
               WHERE time >= ? AND time < ? GROUP BY article ORDER BY count(*) DESC, article"""
    with archive.reading() as db:
        return [id for (id,) in db.execute(query, span.seconds())]


def _article_brief(discussion: Discussion, comments: list[AlignmentRecord]) -> ArticleBrief:
    article = discussion.article
    pins = Counter(c.sentences[0].id for c in comments if c.scope == "passage" and c.sentences)
    passages: dict[int | None, Passage] = {
        s.id: Passage(s.id, s.text, pins[s.id]) for s in article.sentences
    }
    busiest = sorted(passages.values(), key=lambda passage: -passage.comments)[:_PASSAGES]
    found = find_themes_and_questions(article, comments)
    themes = [
        ThemeBrief(t.phrase, len(t.comment_ids), [*map(TypicalComment, t.comment_ids, t.excerpts)])
        for t in found.themes
    ]
    questions = [
        QuestionBrief(q.text, q.comment_ids[0], len(q.comment_ids), passages.get(q.sentence))
        for q in found.questions
    ]
    return ArticleBrief(
        article_id=article.article_id,
        title=discussion.headline,
        url=article.url,
        comments=len(comments),
        passages=[passage for passage in busiest if passage.comments],
        themes=themes,
        questions=questions,
    )
