"""The brief: what readers react to, raise and ask, for one article or for a span of days."""

import sqlite3
from datetime import datetime

import msgspec

from worker.archive.archive import ArchiveReader
from worker.archive.discussion import Discussion, find
from worker.archive.span import ALWAYS, Span
from worker.archive.theme_cache import ThemeCache
from worker.archive.themes import ThemesAndQuestions

DEFAULT_ARTICLES, MOST_ARTICLES = 10, 100
_PASSAGES = 3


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


def make_brief(
    archive: ArchiveReader,
    article_id: str | None,
    span: Span,
    limit: int,
    themes: ThemeCache | None = None,
) -> Brief | None:
    """That article, or else the most discussed. None if there is no such article."""
    themes = themes or ThemeCache(archive)
    with archive.reading() as db:
        ids = _most_discussed(db, span) if article_id is None else [article_id]
    articles = []
    for id in ids[:limit]:
        found = themes.refresh(id, span)
        with archive.reading() as db:
            if found and (discussion := find(db, id)):
                articles.append(_article_brief(discussion, span, found))
            elif article_id is not None:
                return None
    return Brief(*span, len(ids), articles)


def _most_discussed(db: sqlite3.Connection, span: Span) -> list[str]:
    counting = f"SELECT count(*) FROM comments WHERE article = articles.id AND {span.condition()}"
    query = f"""SELECT json_group_array(id) FROM (
                SELECT id, ({"comments" if span == ALWAYS else counting}) AS n FROM articles
                WHERE latest >= ? AND n ORDER BY n DESC, id)"""
    since = span.since.timestamp() if span.since else float("-inf")
    return msgspec.json.decode(db.execute(query, [since]).fetchone()[0], type=list[str])


def _article_brief(discussion: Discussion, span: Span, found: ThemesAndQuestions) -> ArticleBrief:
    article = discussion.article
    pins = discussion.pinned("sentence", span)
    passages: dict[int | None, Passage] = {
        s.id: Passage(s.id, s.text, pins[s.id]) for s in article.sentences
    }
    busiest = sorted(passages.values(), key=lambda passage: -passage.comments)[:_PASSAGES]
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
        comments=discussion.count(span),
        passages=[passage for passage in busiest if passage.comments],
        themes=themes,
        questions=questions,
    )
