"""The XML exports of WordPress and Disqus, as records in our format.

Both also hold email addresses and IP addresses, which go no further than this. Authors' names go
further only if --keep-fields asks for them.
"""

import html
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any, NamedTuple

from producers import limits
from producers.errors import RejectedError
from producers.files.source import Row, Source
from producers.files.xml_elements import Element, read_elements

_ITEM, _COMMENT = "rss/channel/item", "rss/channel/item/wp:comment"
_THREAD, _POST, _AUTHOR = "disqus/thread", "disqus/post", "disqus/post/author"
_PostId = str | RejectedError | None

# After broken XML, reading resumes at these tags. A post's id and status follow its body.
_WORDPRESS_RESTARTS = {r"<item[\s>]": "rss/channel", "<wp:(?:post_id|comment)>": _ITEM}
_DISQUS_RESTARTS = {r"<post\s|<thread\s[^<>/]{0,200}>(?!\s*</thread>)": "disqus"}

# WordPress stores menus, styles and the like as posts too. Any other type may be an article.
NOT_ARTICLES = re.compile(
    r"attachment|revision|nav_menu_item|custom_css|customize_changeset|oembed_cache|user_request"
    r"|wp_.*|acf-.*|wpcf7_.*"
)


def wordpress_articles(source: Source) -> Iterator[Row]:
    for item, post_id in _wordpress_elements(source):
        if item.path == _COMMENT:
            continue
        fields = item.fields
        record: dict[str, Any] = {
            "id": post_id,
            "url": fields.get("link"),
            "title": fields.get("title"),
            "text": _rendered(fields.get("content:encoded", "")),
            "created_at": fields.get("wp:post_date_gmt"),
            "updated_at": fields.get("wp:post_modified_gmt"),
        }
        if fields.get("wp:status") == "future" and record["updated_at"] == record["created_at"]:
            # This is when it is due. As the time of a withdrawal, it would outlast any edit.
            record["updated_at"] = None
        if _is_article(item):
            record["withdrawn"] = not _is_public(item)
        else:
            record["hidden"] = True
        yield _row(item, "content:encoded", record, post_id)


def wordpress_comments(source: Source) -> Iterator[Row]:
    for comment, post_id in _wordpress_elements(source):
        if (item := comment.parent) is None:
            continue
        fields = comment.fields
        is_public = (
            _is_public(item)
            and fields.get("wp:comment_approved") == "1"
            and fields.get("wp:comment_type", "") in ("", "comment")  # not a pingback or a note
        )
        parent = fields.get("wp:comment_parent")
        record = {
            "id": fields.get("wp:comment_id"),
            "article_id": post_id,
            "article_url": item.fields.get("link"),
            "text": fields.get("wp:comment_content"),
            "parent_id": None if parent == "0" else parent,
            "created_at": fields.get("wp:comment_date_gmt"),
            "hidden": not is_public,
            # These fields have the names that the REST API gives them.
            "author_name": html.unescape(fields.get("wp:comment_author", "")),
            "author_url": fields.get("wp:comment_author_url"),
            "link": _link(item.fields.get("link"), fields.get("wp:comment_id")),
        }
        if "wp:status" not in item.fields:
            comment.fault = comment.fault or item.fault
        if record["id"] == "0":
            detail = "`wp:comment_id` is 0, which does not tell one comment from another"
            yield comment.line, RejectedError("missing_field", detail)
        else:
            yield _row(comment, "wp:comment_content", record, post_id)


def disqus_comments(source: Source) -> Iterator[Row]:
    """A comment's `article_id` is its thread's identifier, which need not be an article's id."""
    threads: dict[str | None, _Thread] = {}  # they all come before the posts
    for element in read_elements(source, [_THREAD, _POST, _AUTHOR], _DISQUS_RESTARTS):
        fields = element.fields
        if post := element.parent:
            post.fields["author/name"] = fields.get("name", "")
            post.fault = post.fault or element.fault
            continue
        deleted = fields.get("isDeleted") == "true"
        if element.path == _THREAD and not element.fault:
            threads[fields.get("@dsq:id")] = _Thread(fields.get("link"), fields.get("id"), deleted)
            continue
        thread = threads.get(fields.get("thread@dsq:id"), _Thread())
        held = fields.get("isSpam") == "true" or fields.get("isApproved") == "false"
        if not (any(thread) or deleted or held or element.fault):
            detail = "the comment's thread is not in the export, or has no link or identifier"
            yield element.line, RejectedError("missing_field", detail)
            continue
        record = {
            "id": fields.get("@dsq:id"),
            "article_url": thread.link,
            "article_id": thread.identifier,
            "text": fields.get("message"),
            "parent_id": fields.get("parent@dsq:id"),
            "created_at": fields.get("createdAt"),
            "hidden": held or thread.deleted,
            "deleted": deleted,
            "author_name": fields.get("author/name"),
            "link": _link(thread.link, fields.get("@dsq:id")),
        }
        yield _row(element, "message", record)


class _Thread(NamedTuple):
    link: str | None = None
    identifier: str | None = None
    deleted: bool = False


def _wordpress_elements(source: Source) -> Iterator[tuple[Element, _PostId]]:
    """Items and comments, each with the id of its post."""
    with closing(sqlite3.connect("")) as db:  # a file, since it grows with the input
        db.execute("CREATE TABLE post (name TEXT PRIMARY KEY, identity TEXT) WITHOUT ROWID")

        def is_free(name: str, identity: str) -> bool:
            db.execute("INSERT OR IGNORE INTO post VALUES (?, ?)", (name, identity))
            return (identity,) in db.execute("SELECT identity FROM post WHERE name = ?", (name,))

        for element in read_elements(source, [_ITEM, _COMMENT], _WORDPRESS_RESTARTS):
            yield element, _post_id((element.parent or element).fields, is_free)


def _post_id(fields: dict[str, str], is_free: Callable[[str, str], bool]) -> _PostId:
    """Return None, so that the link is used, if the post has no id, or 0, or another post's."""
    given, link = fields.get("wp:post_id", ""), fields.get("link", "")
    # The guid lasts through edits, so it shows a post that is in the file twice.
    identity = fields.get("guid") or link
    if given not in ("", "0") and is_free(given, identity):
        return given
    if link and "wp:status" in fields and is_free(link, fields.get("title", "")):
        return None
    detail = "the post has no `wp:post_id` of its own, and no link that can take its place"
    return RejectedError("missing_field", detail)


def _link(page: str | None, comment_id: str | None) -> str | None:
    return page and f"{page.partition('#')[0]}#comment-{comment_id}"


def _is_article(item: Element) -> bool:
    return not NOT_ARTICLES.fullmatch(item.fields.get("wp:post_type", "post"))


def _is_public(item: Element) -> bool:
    is_published = item.fields.get("wp:status") == "publish"
    return is_published and not item.fields.get("wp:post_password") and _is_article(item)


def _rendered(body: str) -> str:
    """WordPress stores a body with blank lines that stand for paragraphs."""
    if re.search(r"<(p|br|div)\b", body) and "<!-- wp:" not in body:
        body = re.sub(r"\n[ \t]*+\n", "<p>", body)
    return body.strip()


def _row(element: Element, body: str, record: dict[str, Any], post_id: _PostId = None) -> Row:
    if element.fault:
        return element.line, RejectedError("invalid_xml", element.fault)
    if isinstance(post_id, RejectedError):
        return element.line, post_id
    if body in element.cut and not (record.get("hidden") or record.get("withdrawn")):
        detail = f"the record is over the limit of {limits.RECORD_BYTES:,} bytes"
        return element.line, RejectedError("too_large", detail)
    return element.line, record
