"""The brief as one of the editors' pages, which leads to the others."""

import html
from collections.abc import Callable, Iterable
from copy import deepcopy
from urllib.parse import urlencode

from worker.archive.brief.records import Brief
from worker.archive.brief.styles import Html, Item


def with_links(brief: Brief, article_url: Callable[[str], str]) -> Brief:
    """Each `url` becomes that of our page for the article, opened at the comments in question."""

    def url(article_id: str, **choice: object) -> str:
        return f"{article_url(article_id)}#{urlencode(choice)}"

    brief = deepcopy(brief)
    for article in brief.articles:
        article.url = article_url(article.article_id)
    if across := brief.across:
        for error in across.errors:
            error.url = url(error.article_id, error=error.entry.comment_id)
        for point in (each for recurring in across.points for each in recurring.articles):
            point.url = url(point.article_id, point=point.entry.comment_ids[0])
        for passage in across.passages:
            passage.url = url(passage.article_id, sentence=passage.entry.id)
    return brief


class BriefInPage(Html):
    """The page's policy allows none of the inline styles that a mail needs."""

    def link(self, url: str | None) -> str:
        return f'<a class="link" href="{html.escape(url or "")}">Read along</a>'

    def items(self, items: Iterable[Item]) -> str:
        return "<ul>{}</ul>".format(
            "".join(f"<li>{''.join(map(self.paragraph, lines))}</li>" for lines in items)
        )

    def document(self, blocks: Iterable[str]) -> str:
        return "\n".join(blocks)
