"""Making the brief from the archive."""

import sqlite3

import msgspec
from scipy.special import bdtrc

from models.discussion.points import FEWEST_COMMENTS
from models.discussion.vectors import cosine
from worker.archive.archive import ArchiveReader
from worker.archive.brief.records import (
    Across,
    ArticleBrief,
    Brief,
    Entry,
    ErrorReport,
    Experience,
    OnArticle,
    Passage,
    PointBrief,
    QuestionBrief,
    Quote,
    RecurringPoint,
    ThemeBrief,
)
from worker.archive.discussion import Discussion, find
from worker.archive.findings import MOST_ERRORS, Findings, Group, Point
from worker.archive.findings_cache import FindingsCache
from worker.archive.span import ALWAYS, Span

DEFAULT_ARTICLES, MOST_ARTICLES = 10, 100
_PASSAGES, _THEMES, _RECURRING = 3, 5, 5
_REPORTED_ARTICLES = 50  # of those with reports of errors, the latest to have had a comment
_SAME_POINT = 0.6  # the cosine of two points' keywords: the main one is shared, and more
_UNUSUAL = 0.01  # Chance would give an article so busy a sentence less often than this.


def make_brief(
    archive: ArchiveReader,
    article_id: str | None,
    span: Span,
    limit: int,
    cache: FindingsCache | None = None,
) -> Brief | None:
    """That article, or else the most discussed. None if there is no such article."""
    cache = cache or FindingsCache(archive)
    with archive.reading() as db:
        ids = _most_discussed(db, span) if article_id is None else [article_id]
    read = []
    for id in ids[:limit]:
        found = cache.refresh(id, span)
        with archive.reading() as db:
            if found and (discussion := find(db, id)):
                read.append((_Article(discussion, span), found))
            elif article_id is not None:
                return None
    articles = [article.brief(found) for article, found in read]
    across = None
    if article_id is None:
        errors = _errors(archive, span, cache)
        across = Across(errors, _recurring(read), _unusual([article for article, _ in read]))
    return Brief(*span, len(ids), articles, across)


class _Article:
    def __init__(self, discussion: Discussion, span: Span) -> None:
        self.record, self._title = discussion.article, discussion.headline
        self._comments, pins = discussion.count(span), discussion.pinned("sentence", span)
        self.passages: dict[int | None, Passage] = {
            s.id: Passage(s.id, s.text, pins[s.id]) for s in self.record.sentences
        }

    def brief(self, found: Findings) -> ArticleBrief:
        busiest = sorted(self.passages.values(), key=lambda passage: -passage.comments)
        points = [*map(self.point, found.points)]
        return ArticleBrief(
            article_id=self.record.article_id,
            title=self._title,
            url=self.record.url,
            comments=self._comments,
            passages=[passage for passage in busiest[:_PASSAGES] if passage.comments > 1],
            themes=[ThemeBrief(p.name, p.comments, p.typical) for p in points if p.new][:_THEMES],
            questions=[
                QuestionBrief(g.excerpts[0], g.comment_ids[0], len(g.comment_ids), self._at(g))
                for g in found.questions
            ],
            points=points,
            errors=[*map(self.error, found.errors)],
            experiences=[
                Experience(g.comment_ids[0], g.excerpts[0], self._at(g)) for g in found.experiences
            ],
        )

    def point(self, point: Point) -> PointBrief:
        ids, typical = point.comment_ids, [Quote(*each) for each in point.typical.items()]
        return PointBrief(point.name, len(ids), ids, point.is_new, typical, self._at(point))

    def error(self, group: Group) -> ErrorReport:
        first, *others = map(Quote, group.comment_ids, group.excerpts)
        return ErrorReport(first.comment_id, first.excerpt, self._at(group), others)

    def with_heading(self, entry: Entry) -> OnArticle[Entry]:
        return OnArticle(self.record.article_id, self._title, self.record.url, entry)

    def _at(self, found: Point | Group) -> Passage | None:
        return self.passages.get(found.sentence)


def _most_discussed(db: sqlite3.Connection, span: Span) -> list[str]:
    counting = f"SELECT count(*) FROM comments WHERE article = articles.id AND {span.condition()}"
    query = f"""SELECT json_group_array(id) FROM (
                SELECT id, ({"comments" if span == ALWAYS else counting}) AS n FROM articles
                WHERE latest >= ? AND n ORDER BY n DESC, id)"""
    return msgspec.json.decode(db.execute(query, [span.start]).fetchone()[0], type=list[str])


def _errors(
    archive: ArchiveReader, span: Span, cache: FindingsCache
) -> list[OnArticle[ErrorReport]]:
    """From every article, however few its comments. The surest come first."""
    query = f"""SELECT id FROM articles WHERE latest >= ? AND EXISTS (
                SELECT 1 FROM links JOIN comments ON number = comment WHERE {span.condition()}
                AND (links.article, kind, target) = (articles.id, 'kind', 'error'))
                ORDER BY latest DESC, comments DESC, id LIMIT {_REPORTED_ARTICLES}"""
    with archive.reading() as db:
        ids = db.execute(query, [span.start]).fetchall()
    scored = []
    for (id,) in ids:
        groups = cache.errors(id, span)
        with archive.reading() as db:
            if groups and (discussion := find(db, id)):
                article = _Article(discussion, span)
                scored += [(g.sureness, article.with_heading(article.error(g))) for g in groups]
    return [error for _, error in sorted(scored, key=lambda pair: -pair[0])[:MOST_ERRORS]]


def _recurring(read: list[tuple[_Article, Findings]]) -> list[RecurringPoint]:
    """Points with like keywords on several articles, each under the name of its largest."""
    points = [(article, point) for article, found in read for point in found.points]
    groups: list[dict[_Article, Point]] = []
    for article, point in sorted(points, key=lambda pair: -len(pair[1].comment_ids)):
        for group in groups:
            largest = next(iter(group.values()))
            if article not in group and cosine(largest.keywords, point.keywords) >= _SAME_POINT:
                group[article] = point
                break
        else:
            groups.append({article: point})
    recurring = []
    for group in (group for group in groups if len(group) > 1):
        each = [article.with_heading(article.point(point)) for article, point in group.items()]
        total = sum(on.entry.comments for on in each)
        recurring.append(RecurringPoint(each[0].entry.name, total, each))
    return sorted(recurring, key=lambda point: -point.comments)[:_RECURRING]


def _unusual(articles: list[_Article]) -> list[OnArticle[Passage]]:
    """Each article's busiest sentence, if it has far more than an even share of the pins."""
    scored = []
    for article in articles:
        counts = [passage.comments for passage in article.passages.values()]
        busiest = max(article.passages.values(), key=lambda passage: passage.comments)
        chance = len(counts) * bdtrc(busiest.comments - 1, sum(counts), 1 / len(counts))
        if chance < _UNUSUAL and busiest.comments >= FEWEST_COMMENTS:
            scored.append((chance, article.with_heading(busiest)))
    return [passage for _, passage in sorted(scored, key=lambda pair: pair[0])[:_PASSAGES]]
