"""`brief`, which aligns comments and sums them up as the command does."""

from collections.abc import Iterable
from contextlib import closing
from datetime import date
from typing import Any

import msgspec

from models.arguments import wrong_type
from worker.archive.archive import Archive
from worker.archive.brief.making import DEFAULT_ARTICLES, MOST_ARTICLES, make_brief
from worker.archive.brief.styles import STYLES
from worker.archive.brief.writing import write_brief
from worker.archive.span import Span
from worker.engine.offline import align_live
from worker.engine.outputs import ArticleOutput, CommentOutput
from worker.library import inputs
from worker.library.alignment import checked, load_models
from worker.library.inputs import GivenArticle, GivenComments, GivenRecord


def brief(
    articles: GivenArticle | Iterable[GivenRecord],
    comments: GivenComments,
    *,
    examples: Iterable[GivenRecord] = (),
    language: str | None = None,
    since: date | str | None = None,
    until: date | str | None = None,
    limit: int = DEFAULT_ARTICLES,
    format: str = "text",
) -> str | dict[str, Any]:
    """Sum up the comments: readers' reports of errors, main points, questions and experiences.

    The first four arguments are those of `align`. `since` and `until` are days or times that bound
    the comments, and `limit` is the most articles. `format` is text, markdown or html for a
    document, or json for a dictionary such as `/api/brief` gives.
    """
    if format not in ("json", *STYLES):
        raise ValueError("`format` must be text, markdown, html or json")
    if not isinstance(limit, int):
        raise wrong_type("limit", "a whole number", limit)
    if not 1 <= limit <= MOST_ARTICLES:
        raise ValueError(f"`limit` must be from 1 to {MOST_ARTICLES}")
    span = Span.parse(str(since) if since else None, str(until) if until else None, None)
    stories, replies = inputs.read_discussions("articles", articles, comments, language)
    corrections = inputs.read_examples(examples, replies)
    outputs = checked(align_live(stories, replies, load_models(), corrections))
    with closing(Archive(links=False)) as archive:
        archive.apply(o.result for o in outputs if isinstance(o, ArticleOutput | CommentOutput))
        made = make_brief(archive, None, span, limit)
    assert made
    return msgspec.to_builtins(made) if format == "json" else write_brief(made, format)
