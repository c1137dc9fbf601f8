"""Where well-known systems keep each field, and what a path alone cannot say about them."""

import functools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from producers.errors import RejectedError
from producers.events import Record

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Paths = dict[str, str]  # by our name of the field, in JMESPath


class RecordShape(NamedTuple):
    """One system's articles, or its comments."""

    paths: Paths | None = None  # None if the fields have our names
    finish: Callable[[Record], Record] | None = None  # applied to the mapped record
    is_change_log: bool = False  # each record is one of Debezium's envelopes


class Preset(NamedTuple):
    articles: RecordShape = RecordShape()
    comments: RecordShape = RecordShape()


def _finish_wordpress(record: Record) -> Record:
    """Converters give every post the id 0, which is no real id, so the address is used then."""
    return record | {name: None for name in ("id", "article_id") if record.get(name) in (0, "0")}


_WORDPRESS = Preset(
    RecordShape(
        {
            "id": "id || previous.id",
            "url": "link || previous.link",
            "title": "title.rendered",
            "text": "content.rendered",
            "created_at": "date_gmt",  # `date` is the site's local time
            # Until a scheduled post is edited, `modified_gmt` is the time when it is due.
            "updated_at": "(status != 'future' || modified_gmt != date_gmt) && modified_gmt"
            " || `null`",
            "withdrawn": "content.protected || (status && status != 'publish')",
            "deleted": "deleted",
        },
        _finish_wordpress,
    ),
    RecordShape(
        {
            "id": "id || previous.id",
            "article_id": "post",
            "text": "content.rendered",
            "parent_id": "parent",
            "created_at": "date_gmt",
            "hidden": "(type && type != 'comment') || (status && status != 'approved')",
            "deleted": "deleted",
        },
        _finish_wordpress,
    ),
)


def _mongo_date(path: str) -> str:
    """A time as it is, or in either of the wrappers that mongoexport puts around it."""
    return f'{path}."$date"."$numberLong" || {path}."$date" || {path}'


_CORAL_COMMENTS = RecordShape(
    {
        "id": "id",
        "article_id": "storyID",
        "text": "revisions[-1].body",
        "parent_id": "parentID",
        "created_at": _mongo_date("createdAt"),
        "updated_at": _mongo_date("revisions[-1].createdAt"),
        "hidden": "status && !contains(['NONE', 'APPROVED'], status)",
        "deleted": "!!deletedAt || revisions == `[]`",
    }
)

_MARKDOWN_CHARACTERS = 100_000  # more than Reddit allows. Rendering is slow
_REDDIT_ESCAPES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}


@functools.cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # This preset reads tables and strikethrough. Deep nesting is slow, so it is limited.
    return MarkdownIt("js-default", {"maxNesting": 16})


def _finish_reddit(record: Record) -> Record:
    if isinstance(link := record.get("article_id"), str):
        record["article_id"] = link.removeprefix("t3_")
    if isinstance(parent := record.get("parent_id"), str):
        record["parent_id"] = None if parent.startswith("t3_") else parent.removeprefix("t1_")
    if isinstance(text := record.get("text"), str):
        source = re.sub("&lt;|&gt;|&amp;", lambda escape: _REDDIT_ESCAPES[escape[0]], text)
        if len(source) > _MARKDOWN_CHARACTERS:
            raise RejectedError("too_large", f"`text` is over {_MARKDOWN_CHARACTERS:,} characters")
        record["text"] = _markdown().render(source)
    # `edited` is false, a time, or in the oldest dumps true.
    if str(record.get("updated_at")).lower() in ("true", "false"):
        record["updated_at"] = None
    return record


def _removed(field: str) -> str:
    """Return a JMESPath test of whether Reddit has put a notice in the place of the text."""
    text = f"to_string({field})"
    notices = (f"starts_with({text}, '{start}')" for start in ("[ Removed by ", "[Removed by "))
    return " || ".join([f"{field} == '[removed]'", *notices])


# The dumps keep the text of what went after it was first fetched, and note that in `_meta`. What
# was restored by then keeps its `removed_by_category`, but has `was_initially_deleted`.
_GONE_LATER = "_meta.was_deleted_later == `true`"
_REMOVED_BY = (
    "(_meta.was_deleted_later && _meta.removal_type)"
    " || (!(_meta.was_initially_deleted) && removed_by_category)"
)
_BY_ITS_AUTHOR = f"contains(['deleted', 'author'], {_REMOVED_BY})"

_REDDIT = Preset(
    RecordShape(
        {
            "id": "id",
            "title": "title",
            "text": "selftext || title",  # a link has only its title
            "created_at": "created_utc",
            "updated_at": "edited",
            "withdrawn": " || ".join(
                [*map(_removed, ["selftext", "title"]), _GONE_LATER, f"!!({_REMOVED_BY})"]
            ),
            "deleted": "selftext == '[deleted]' || title == '[deleted by user]'"
            f" || {_BY_ITS_AUTHOR}",
        },
        _finish_reddit,
    ),
    RecordShape(
        {
            "id": "id",
            "article_id": "link_id",
            "text": "body",
            "parent_id": "parent_id",
            "created_at": "created_utc",
            "updated_at": "edited",
            "hidden": f"{_removed('body')} || {_GONE_LATER}",
            "deleted": f"body == '[deleted]' || {_BY_ITS_AUTHOR}",
        },
        _finish_reddit,
    ),
)

PRESETS = {
    "wordpress": _WORDPRESS,
    "coral": Preset(comments=_CORAL_COMMENTS),  # Coral does not hold articles' text
    "reddit": _REDDIT,
    "debezium": Preset(RecordShape(is_change_log=True), RecordShape(is_change_log=True)),
    "none": Preset(),
}
