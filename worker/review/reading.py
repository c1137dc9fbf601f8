"""Getting an answer about each of some comments, from a model that may fail on some of them."""

import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from worker.review import answers, prompts
from worker.review.chat import Chat, TooMuchError
from worker.review.prompts import Article, Comment, Json, Numbering

log = logging.getLogger(__name__)


class Reading(NamedTuple):
    """A request's corrections. Without any, it is about one comment, on which the model failed."""

    asked: Numbering
    corrections: list[Json]
    was_refused: bool = False  # by the server, so that it cost nothing


def read(
    chat: Chat, article: Article, comments: Sequence[Comment], points: list[str]
) -> Iterator[Reading]:
    """Those that get no usable answer are asked again in halves, until each has failed alone.

    That fits a request into the context, and keeps one comment from spoiling the others' answers.
    New names are added to `points`.
    """
    request, found, was_refused = prompts.about_comments(article, comments, points), [], False
    try:
        found = answers.corrections(chat.ask(request), request.numbering, points)
    except TooMuchError as error:
        if len(comments) == 1 and error.status is None:  # The server is stuck, or far too slow.
            raise
        log.warning("Article %r, %d comments: %s", article.article_id, len(comments), error)
        was_refused = True
    points += dict.fromkeys(c["point"] for c in found if c["point"] not in ("", *points))
    if found or len(comments) == 1:
        yield Reading(request.numbering, found, was_refused)
    answered = {correction["comment_id"] for correction in found}
    left = [c for c in comments if c.comment_id not in answered and len(comments) > 1]
    for half in filter(None, (left[: len(left) // 2], left[len(left) // 2 :])):
        yield from read(chat, article, half, points)
