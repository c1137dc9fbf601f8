"""New articles divided, labelled and fitted ahead of their events. It only saves time.

Each step is taken for several articles in a row, which keeps its code in the CPU's caches.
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
    """An article's first version, with a model that has read no comments."""

    source: Article
    article: StoredArticle
    described: list[TopicDescription]
    fitted: Fitted


def draft_all(sources: Sequence[Article], method: Method) -> dict[str, Draft]:
    _held = [  # While an analysis is held, no step makes it again.
        analyse(ArticleText(s.id, s.language, s.title, s.sentences, (), s.paragraphs))
        for s in sources
    ]
    blanks = [StoredArticle(source.id, 0, "", "", None, [], 0, 0) for source in sources]
    articles = [edits.next_version(*pair, method) for pair in zip(blanks, sources, strict=True)]
    texts = [article.for_model() for article in articles]
    described = [describe_topics(text) for text in texts]
    fitted = [method.for_language(text.language).fit(text, []) for text in texts]
    return {d.source.id: d for d in map(Draft, sources, articles, described, fitted)}
