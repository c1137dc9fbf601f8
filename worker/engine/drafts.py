"""Dividing, labelling and fitting an article's next version, with nothing stored yet.

New articles are drafted ahead of their events, which only saves time. Each step is then taken for
several in a row, which keeps its code in the CPU's caches.
"""

from collections.abc import Sequence
from typing import NamedTuple

from models.interface import ArticleText, Fitted, Method
from models.topics.analysis import analyse
from models.topics.labels import TopicDescription, describe_topics
from producers.events import Article
from worker.engine import edits
from worker.state.values import StoredArticle


class Draft(NamedTuple):
    source: Article
    article: StoredArticle
    described: list[TopicDescription]
    fitted: Fitted


def blank(article_id: str, used: tuple[int, int, int] = (0, 0, 0)) -> StoredArticle:
    """What comes before a first version. `used` is that of the article's `Thread`."""
    version, sentence_id, topic_id = used
    return StoredArticle(article_id, version, "", "", None, [], sentence_id, topic_id)


def draft_all(sources: Sequence[Article], method: Method) -> dict[str, Draft]:
    """First versions, with models that have read no comments."""
    drafts = draft_edits([(blank(source.id), source) for source in sources], [], method)
    return {draft.source.id: draft for draft in drafts}


def draft_edits(
    pairs: Sequence[tuple[StoredArticle, Article]], comments: Sequence[str], method: Method
) -> list[Draft]:
    """Each pair has an article as it was and as it now is. Every model reads the `comments`."""
    sources = [new for _, new in pairs]
    _held = [  # While an analysis is held, no step makes it again.
        analyse(ArticleText(s.id, s.language, s.title, s.sentences, (), s.paragraphs))
        for s in sources
    ]
    articles = [edits.next_version(old, new, method) for old, new in pairs]
    texts = [article.for_model() for article in articles]
    described = [describe_topics(text) for text in texts]
    fitted = [method.for_language(text.language).fit(text, comments) for text in texts]
    return list(map(Draft, sources, articles, described, fitted))
