"""The page as a folder of files that need no server and no network."""

import hashlib
import re
import shutil
import sqlite3
from pathlib import Path
from typing import Any

import msgspec
import orjson

from producers.errors import FatalError
from worker.archive.archive import Archive
from worker.archive.brief.making import DEFAULT_ARTICLES, make_brief
from worker.archive.discussion import SORTS, Discussion, discussions
from worker.archive.findings_cache import FindingsCache
from worker.archive.listing import CommentFilter, Listing
from worker.archive.span import ALWAYS
from worker.page.render import ASSETS, IndexPage, Pages, count_pages, index_language

_DRAFT = ".newsalign-draft"  # inside the report's folder, so that moving from it cannot half fail
_STORIES, _BRIEF = "newsalign-stories.js", "newsalign-brief.html"
_OUR_PAGE = re.compile(r"article-[0-9a-f]{24}\.html|index(-\d+)?\.html")
_AS_THEY_ARE = "moved", "set_aside", "extra", "kinds", "kinds_by", "point", "point_by", "resolved"
_OUR_MARK = b'<meta name="generator" content="newsalign">'


def article_file(article_id: str) -> str:
    """A hash, so that no id can steer a path, be too long for one, or differ only in case."""
    return f"article-{hashlib.sha256(article_id.encode()).hexdigest()[:24]}.html"


def _index_file(page: IndexPage) -> str:
    return "index.html" if page.number == 1 else f"index-{page.number}.html"


_PAGES = Pages(article_file, _index_file, {"always": _BRIEF}, live=False)


def write_report(archive: Archive, folder: Path) -> Path:
    """Replaces an earlier report once the new one is whole. Returns the index."""
    earlier, draft = earlier_pages(folder), folder / _DRAFT
    shutil.rmtree(draft, ignore_errors=True)  # a run that was killed leaves one
    draft.mkdir(parents=True)
    try:
        for asset in ASSETS.iterdir():
            shutil.copyfile(asset, draft / asset.name)
        _write_pages(archive, draft)
        written = {path.replace(folder / path.name) for path in sorted(draft.iterdir())}
    finally:
        shutil.rmtree(draft)
    for page in set(earlier) - written:
        page.unlink()
    return folder / _index_file(IndexPage())


def earlier_pages(folder: Path) -> list[Path]:
    """The pages that a new report replaces. Someone else's file of such a name is an error."""
    pages = [path for path in folder.glob("*.html") if _OUR_PAGE.fullmatch(path.name)]
    for path in pages:
        with path.open("rb") as file:
            if (start := file.read(1000)) and _OUR_MARK not in start:
                raise FatalError(f"{path} is not from an earlier report. Choose another --output.")
    return pages


def _write_pages(archive: Archive, folder: Path) -> None:
    findings = FindingsCache(archive)
    brief = make_brief(archive, None, ALWAYS, DEFAULT_ARTICLES, findings)
    assert brief
    (folder / _BRIEF).write_text(_PAGES.brief(brief), "utf-8")
    with archive.reading() as db:
        for discussion in discussions(db):
            discussion.found = findings.refresh(discussion.id)
            html = _PAGES.article(discussion, embedded=_every_list(db, discussion))
            (folder / article_file(discussion.id)).write_text(html, "utf-8")
        for page in map(IndexPage, range(1, count_pages(db) + 1)):
            (folder / _index_file(page)).write_text(_PAGES.index(db, page), "utf-8")
        (folder / _STORIES).write_bytes(b"newsalign.showStories(%b);" % _every_story(db))


def _every_story(db: sqlite3.Connection) -> bytes:
    """What the index needs to search and sort. A local file can fetch nothing, but run a script."""
    language, titles = index_language(db), dict(db.execute("SELECT id, folded FROM articles"))
    stories, places = [], {}
    for place, each in enumerate(discussions(db)):
        html = _PAGES.story(each, language)
        stories.append({"folded": titles[each.id], "comments": each.total, "html": html})
        places[each.id] = place
    sorts = {
        name: [places[id] for (id,) in db.execute(f"SELECT id FROM articles ORDER BY {order}")]
        for name, order in SORTS.items()
    }
    return orjson.dumps({"stories": stories, "sorts": sorts})


def _every_list(db: sqlite3.Connection, discussion: Discussion) -> dict[str, Any]:
    """The comments, newest first, and each list that the page offers, by its place in the address.

    The page makes the lists of a search and of a comment's replies itself.
    """
    found = discussion.found
    assert found
    filters = [
        *(CommentFilter("scope", scope) for scope in discussion.counts("scope")),
        *(CommentFilter("placed_by", placer) for placer in discussion.counts("placed_by")),
        *(CommentFilter("pinned topic", id) for id in discussion.pinned("topic")),
        *(CommentFilter("pinned sentence", id) for id in discussion.pinned("sentence")),
        *(CommentFilter("kind", kind) for kind in discussion.counts("kind")),
        *(CommentFilter("error", error.comment_ids[0]) for error in found.errors),
        *(CommentFilter("point", point.comment_ids[0]) for point in found.points),
        *(CommentFilter("question", question.comment_ids[0]) for question in found.questions),
    ]
    numbers = Listing(db, discussion, CommentFilter("search", "")).numbers()
    place = {number: index for index, number in enumerate(numbers)}
    return {
        "comments": [_slim(discussion, number) for number in numbers],
        "lists": {
            f"{each.kind.removeprefix('pinned ')}={each.target}": [
                place[number] for number in Listing(db, discussion, each).numbers()
            ]
            for each in filters
        },
    }


def _slim(discussion: Discussion, number: int) -> dict[str, Any]:
    """Only what the page reads of the API's comment, which nearly halves the file."""
    comment = discussion.record("number", number)
    assert comment
    fields = {
        "comment_id": comment.comment_id,
        "created_at": msgspec.to_builtins(comment.created_at),
        "parent_id": comment.parent_id,
        "parent_excerpt": discussion.parent_excerpt(comment),
        "scope": comment.scope,
        "sentences": comment.scope == "passage" and [{"id": s.id} for s in comment.sentences[:1]],
        "via": comment.via in ("editor", "reviewer") and comment.via,
    } | {name: getattr(comment, name) for name in _AS_THEY_ARE}
    return {"text": comment.text} | {name: value for name, value in fields.items() if value}
