"""The brief as a document, for a mail or a chat."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from worker.archive.brief.records import (
    Across,
    ArticleBrief,
    Brief,
    ErrorReport,
    OnArticle,
    Passage,
    PointBrief,
)
from worker.archive.brief.styles import STYLES, Item, Text
from worker.archive.excerpts import excerpt

_CITED = 200  # characters of a sentence of the article


def write_brief(brief: Brief, style: str | Text) -> str:
    style = STYLES[style] if isinstance(style, str) else style
    return style.document(_Writer(style).blocks(brief))


@dataclass
class _Writer:
    style: Text

    def blocks(self, brief: Brief) -> Iterator[str]:
        yield self.style.heading(1, "What readers are saying")
        bounds = [("from", brief.since), ("before", brief.until)]
        if span := " and ".join(f"{word} {at:%Y-%m-%d %H:%M} UTC" for word, at in bounds if at):
            yield self.style.paragraph(f"This covers the comments written {span}.")
        if not brief.total:
            yield self.style.paragraph("There are no comments.")
        elif brief.total > len(brief.articles):
            shown = f"It has the {len(brief.articles)} most discussed of {brief.total:,} articles."
            yield self.style.paragraph(shown)
        if brief.across and brief.total > 1 and (across := [*self._across(brief.across)]):
            yield self.style.heading(2, "Across the site")
            yield from across
        told = {on.entry.comment_id for on in brief.across.errors} if brief.across else set()
        for article in brief.articles:
            yield from self._article(article, told if brief.total > 1 else set())

    def _across(self, across: Across) -> Iterator[str]:
        return self._sections({
            "Possible errors": [[*self._error(on.entry), self._under(on)] for on in across.errors],
            "Points that recur": [
                [self._named(point.name, point.comments), *map(self._under, point.articles)]
                for point in across.points
            ],
            "Passages that drew unusual attention": [
                [self._passage(on.entry), self._under(on)] for on in across.passages
            ],
        })  # fmt: skip

    def _article(self, article: ArticleBrief, told: set[str]) -> Iterator[str]:
        """It leaves out the errors that the brief has `told` already."""
        yield self.style.heading(2, self.style.words(article.title))
        link = self.style.link(article.url)
        yield self.style.paragraph(_comments(article.comments) + (link and f": {link}"))
        yield from self._sections({
            "Possible errors": [self._error(e) for e in article.errors if e.comment_id not in told],
            "Main points": [*map(self._point, article.points)],
            "Most discussed": [[self._passage(passage)] for passage in article.passages],
            "Questions": [
                [self._quoted(each.text, each.comments), *self._on(each.passage)]
                for each in article.questions
            ],
            "Readers’ experiences": [[self._quoted(each.excerpt)] for each in article.experiences],
        })  # fmt: skip

    def _sections(self, sections: Mapping[str, Sequence[Item]]) -> Iterator[str]:
        for heading, items in sections.items():
            if items:
                yield self.style.heading(3, heading)
                yield self.style.items(items)

    def _error(self, error: ErrorReport) -> Item:
        also = [f"Also: {self._quoted(other.excerpt)}" for other in error.others[:2]]
        return [self._quoted(error.excerpt, 1 + len(error.others)), *also, *self._on(error.passage)]

    def _point(self, point: PointBrief) -> Item:
        others = [self._quoted(c.excerpt) for c in point.typical if c.excerpt != point.name]
        named = self._named(point.name, point.comments, "; not in the article" * point.new)
        return [named, *others[:1], *self._on(point.passage)]

    def _named(self, name: str, comments: int, note: str = "") -> str:
        return f"{self.style.strong(f'“{self.style.words(name)}”')} ({_comments(comments)}{note})"

    def _passage(self, passage: Passage) -> str:
        return self._quoted(excerpt(passage.text, _CITED), passage.comments)

    def _on(self, passage: Passage | None) -> list[str]:
        return [f"On {self._quoted(excerpt(passage.text, _CITED))}"] if passage else []

    def _under(self, on: OnArticle[Any]) -> str:
        return f"In {self._quoted(on.title)} {self.style.link(on.url)}".rstrip()

    def _quoted(self, text: str, comments: int = 1) -> str:
        return f"“{self.style.words(text)}”" + f" ({_comments(comments)})" * (comments > 1)


def _comments(count: int) -> str:
    return f"{count:,} comment{'s' * (count != 1)}"
