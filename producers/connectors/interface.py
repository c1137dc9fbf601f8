"""What `sync` asks of a comment system. Records are in our format, with ids as strings."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from producers.events import Record

Query = dict[str, Any]  # Names one page of a listing. It is stored as JSON.


class Page(NamedTuple):
    """Part of a listing, newest first. What it lacks may still exist."""

    articles: Sequence[Record] = ()
    comments: Sequence[Record] = ()
    further: Sequence[Query] = ()


class Reference(NamedTuple):
    """An article or a comment that is to be looked up."""

    id: str
    article_id: str
    url: str | None = None  # the article's, if a comment has given it as `article_url`
    was_read: bool = False  # If not, we know it only from the server, and it may be another's.


class Connector(Protocol):
    """Each method raises ServiceError if it cannot tell, so that a failure removes nothing."""

    name: str  # tells this source from any other, and holds no secret

    @property
    def latest(self) -> Sequence[Query]:
        """The listings in which new things appear."""

    @property
    def history(self) -> Sequence[Query]:
        """The listings that hold everything."""

    def read(self, query: Query) -> Page: ...

    def article(self, wanted: Reference) -> Record | None:
        """The article or its removal, or None if ours should stay as it is."""

    def comment(self, wanted: Reference) -> Record | None:
        """The comment or its removal, or None if ours should stay as it is."""

    def close(self) -> None: ...


def hide(comment: Reference) -> Record:
    """A hide erases the text as a deletion does, but the source can undo it."""
    return {"id": comment.id, "article_id": comment.article_id, "hidden": True}


def is_number(id: str) -> bool:
    return id.isascii() and id.isdecimal()
