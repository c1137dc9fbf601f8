"""The pages, from the one set of templates that the report and the server share."""

import math
import re
import sqlite3
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple

import jinja2

from models.text.words.identification import base_language
from producers.limits import LABEL_CHARACTERS
from worker.archive.brief.records import Brief
from worker.archive.brief.writing import write_brief
from worker.archive.discussion import SORTS, Discussion, discussions, totals
from worker.archive.search import MOST_CHARACTERS
from worker.page.brief import BriefInPage, with_links
from worker.page.timeline import DAY, Series, timeline
from worker.results import Sentence, TopicsRecord

ASSETS = Path(__file__).with_name("assets")
ARTICLES_PER_PAGE = 30
COLOURS = 8  # the style sheet's t0 to t7
SHADES = 4  # and its heat1 to heat4

_WORDING = tomllib.loads(Path(__file__).with_name("wording.toml").read_text("utf-8"))
_EPOCH = datetime.fromtimestamp(0, UTC)


Liveness = Literal["live", "behind", "paused"]


class IndexPage(NamedTuple):
    number: int = 1
    search: str = ""
    sort: str = "latest"

    def turned(self, by: int) -> "IndexPage":
        return self._replace(number=self.number + by)


@dataclass(frozen=True)
class Pages:
    """Where the pages are, relative to one another, and what their server offers, if any."""

    article_url: Callable[[str], str]
    index_url: Callable[[IndexPage], str]
    brief_urls: Mapping[str, str]  # by span, of which the index links to the first
    live: bool
    editable: bool = False

    def index(self, db: sqlite3.Connection, page: IndexPage, liveness: Liveness = "live") -> str:
        offset = (page.number - 1) * ARTICLES_PER_PAGE
        listed = list(discussions(db, offset, ARTICLES_PER_PAGE, page.search, page.sort))
        articles, comments = totals(db, page.search)
        return self._render(
            "index.html",
            index_language(db),
            listed=listed,
            articles=articles,
            comments=comments,
            page=page,
            last_page=count_pages(db, page.search),
            liveness=liveness,
        )

    def story(self, discussion: Discussion, language: str) -> str:
        """An article's entry in the index."""
        return self._render("story.html", language, discussion=discussion)

    def article(
        self, discussion: Discussion, liveness: Liveness = "live", embedded: object = None
    ) -> str:
        """Without `embedded` comments, the page asks the API for them."""
        article = discussion.article
        by_topic, by_sentence = discussion.pinned("topic"), discussion.pinned("sentence")
        return self._render(
            "article.html",
            base_language(article.language),
            discussion=discussion,
            article=article,
            paragraphs=_paragraphs(article),
            labels={topic.id: topic.label for topic in article.topics},
            sentences={sentence.id: sentence for sentence in article.sentences},
            scopes=discussion.counts("scope"),
            placed_by=discussion.counts("placed_by"),
            kinds=discussion.counts("kind"),
            topics=sorted(article.topics, key=lambda topic: -by_topic[topic.id]),
            by_topic=by_topic,
            by_sentence=by_sentence,
            heat=_heat(by_sentence, article.sentences),
            found=discussion.found,
            timeline=timeline(discussion.times()),
            embedded=embedded,
            liveness=liveness,
        )

    def brief(self, brief: Brief) -> str:
        """It takes too long to make for a page to follow it, so it has no liveness."""
        body = write_brief(with_links(brief, self.article_url), BriefInPage())
        return self._render("brief.html", "en", body=body, liveness=None)

    def notice(self, key: str, liveness: Liveness) -> str:
        return self._render("notice.html", "en", key=key, liveness=liveness)

    def _render(self, template: str, language: str, **values: Any) -> str:
        words = _WORDING.get(language, _WORDING["en"])
        home = self.index_url(IndexPage())
        return _templates.get_template(template).render(values, pages=self, words=words, home=home)


def count_pages(db: sqlite3.Connection, search: str = "") -> int:
    return max(math.ceil(totals(db, search)[0] / ARTICLES_PER_PAGE), 1)


def index_language(db: sqlite3.Connection) -> str:
    """That of the latest articles if they agree, so that it does not change with a search."""
    query = f"SELECT language FROM articles ORDER BY {SORTS['latest']} LIMIT ?"
    languages = {base_language(tag) for (tag,) in db.execute(query, [ARTICLES_PER_PAGE])}
    return languages.pop() if len(languages) == 1 else "en"


def _colour(series: Series) -> str:
    return f"t{series % COLOURS}" if isinstance(series, int) else f"on-{series}"


def _paragraphs(article: TopicsRecord) -> list[list[Sentence]]:
    """An article that came with no breaks gets them at each change of topic, and now and then."""
    if len({sentence.paragraph for sentence in article.sentences}) > 1:
        return [list(run) for _, run in groupby(article.sentences, lambda s: s.paragraph)]
    runs = [list(run) for _, run in groupby(article.sentences, lambda s: s.topic)]
    return [run[start : start + 3] for run in runs for start in range(0, len(run), 3)]


def _heat(counts: Counter[int], sentences: Iterable[Sentence]) -> dict[int, int]:
    """Each sentence's shade, in proportion to the most discussed one. 0 is for no comments."""
    own = {sentence.id: counts[sentence.id] for sentence in sentences}
    most = max(*own.values(), SHADES)
    return {id: math.ceil(SHADES * count / most) for id, count in own.items()}


def _moment(seconds: int) -> datetime:
    """A chart's edge may lie past the years that a datetime holds."""
    try:
        return _EPOCH + timedelta(seconds=seconds)
    except OverflowError:
        return (datetime.max if seconds > 0 else datetime.min).replace(tzinfo=UTC)


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("worker.page"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
_templates.globals.update(
    DAY=DAY,
    SORTS=SORTS,
    MOST_CHARACTERS=MOST_CHARACTERS,
    LABEL_CHARACTERS=LABEL_CHARACTERS,
    ARTICLES_PER_PAGE=ARTICLES_PER_PAGE,
)
_templates.tests["web_address"] = lambda url: bool(re.match("(?i)https?://", url or ""))
_templates.filters.update(
    number="{:,}".format,
    counted=lambda count, forms: forms[count != 1].format(f"{count:,}"),
    colour=_colour,
    moment=_moment,
    is_unspaced=lambda tag: base_language(tag) in ("zh", "ja"),
)
