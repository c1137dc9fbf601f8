"""Choosing an article's comments for the model to read."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, count, islice
from typing import NamedTuple, TypedDict

import msgspec

from producers.events import text_checksum
from worker.client import Client
from worker.review.ledger import Ledger
from worker.review.prompts import Comment

LABELS = ""  # In the ledger, this stands for the article's topics. No comment has an empty id.
_MOST_POINTS = 40  # Five times as many as a brief shows leaves room for small ones to grow.
_ERRORS_SHARE = 3  # Reports of errors go first, for one place in so many.
_PAGE = 100


class Choice(NamedTuple):
    comments: list[Comment]
    points: list[str]  # the names in use, the commonest first


class _Page(TypedDict):
    comments: list[Comment]


def choose(client: Client, ledger: Ledger, article_id: str, most: int, *, is_live: bool) -> Choice:
    """Choose so that no more than `most` are ever read, though an edited one is read again.

    While comments still come, as `is_live` says, the share for reports of errors is kept for them.
    """

    def listed(**choice: str) -> Iterator[Comment]:
        return (msgspec.convert(each, Comment) for each in client.comments(article_id, **choice))

    reviewed, edited = list(listed(placed_by="reviewer")), list(listed(placed_by="editor"))
    read, again = {comment.comment_id for comment in reviewed}, []
    for id, asked in ledger.asked(article_id).items():
        if id == LABELS or id in read:
            continue
        if comment := next((each for each in listed(comment=id) if each.comment_id == id), None):
            read.add(id)
            is_held = asked.is_held and asked.checksum == text_checksum(comment.text)
            again += [] if is_held or comment.kinds_by else [comment]
        else:
            ledger.forget(article_id, id)

    def unread(comments: Iterator[Comment]) -> Iterator[Comment]:
        for comment in comments:
            if comment.text and not comment.kinds_by and comment.comment_id not in read:
                read.add(comment.comment_id)
                yield comment

    errors, share = unread(listed(kind="error")), most // _ERRORS_SHARE
    others = unread(chain(_most_instructive(client, article_id), edited))
    chosen = again + list(islice(errors, max(min(share, most - len(read)), 0)))
    chosen += islice(others, max(most - len(read) - share * is_live, 0))
    chosen += islice(errors, max(most - len(read), 0))
    points = Counter(comment.point for comment in edited + reviewed if comment.point)
    return Choice(chosen, [name for name, _ in points.most_common(_MOST_POINTS)])


def _most_instructive(client: Client, article_id: str) -> Iterator[Comment]:
    for offset in count(0, _PAGE):
        page = client.get(_Page, "/api/review", article_id=article_id, offset=offset, limit=_PAGE)
        if not page["comments"]:
            return
        yield from page["comments"]
