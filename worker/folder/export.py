"""A data folder as files: input for another newsalign, and a labelled folder of its corrections."""

import html
import logging
import os
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import mode
from typing import get_args

from msgspec.structs import replace

from models.interface import Method
from models.text.markup.plain import plain_text
from producers.errors import FatalError
from producers.events import Article, Correction, Corrector, Record
from producers.outcomes import DeadLetter
from worker.engine.drafts import blank
from worker.engine.edits import next_version
from worker.engine.model_cache import ModelCache
from worker.engine.scheduler import Scheduler
from worker.folder.backup import begin_copy
from worker.folder.errors import explained
from worker.results import to_json
from worker.state.store import Store
from worker.state.values import (
    Backlog,
    DeferredEvent,
    Stored,
    StoredArticle,
    StoredComment,
    Thread,
    prevailing,
)

log = logging.getLogger(__name__)

_FILES = ("articles", "comments", "corrections")
_LABELLED_FILES = ("articles", "comments", "judgements", "kinds")
_CACHE_BYTES = 64 * 2**20  # as a server has by default
_NO_ROOM = sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_CANTOPEN

_Lines = Iterator[tuple[str, Record]]  # each record with the name of its file


def export_folder(data: Path, output: Path, method: Method, *, labelled: bool) -> Counter[str]:
    """Write the folder as it is at one moment, even while a server runs. Counts the lines."""
    file = begin_copy(data, output)
    counts = Counter(dict.fromkeys(_LABELLED_FILES if labelled else _FILES, 0))
    with _state(file, method) as store, ExitStack() as stack:
        files = {n: stack.enter_context((output / f"{n}.jsonl").open("wb")) for n in counts}
        for name, record in _judged(store) if labelled else _everything(store, method):
            files[name].write(to_json({k: v for k, v in record.items() if v is not None}) + b"\n")
            counts[name] += 1
    return counts


@contextmanager
def _state(file: Path, method: Method) -> Iterator[Store]:
    with explained(file), closing(Store(file)) as stored, closing(Store()) as copy:
        stored.freeze()
        is_unfinished = any(stored.every(DeferredEvent)) or any(stored.every(Backlog))
        try:
            yield _finished(stored, copy, method) if is_unfinished else stored
        except sqlite3.Error as error:  # The folder is open already, and only the copy is written.
            if not (is_unfinished and getattr(error, "sqlite_errorcode", 0) in _NO_ROOM):
                raise
            raise FatalError(
                f"Cannot finish the folder's backlog on a copy in {_temporary_folder()}: {error}. "
                "Make room there, or name another folder in SQLITE_TMPDIR."
            ) from error


def _temporary_folder() -> str:
    """SQLite's choice, which is not Python's."""
    folders = os.getenv("SQLITE_TMPDIR"), os.getenv("TMPDIR"), "/var/tmp", "/usr/tmp", "/tmp"
    return next((f for f in folders if f and os.access(f"{f}/", os.W_OK | os.X_OK)), ".")


def _finished(stored: Store, copy: Store, method: Method) -> Store:
    """Apply all that the folder has accepted. That needs a copy, as a server may be writing."""
    for kind in Stored.__subclasses__():
        for value in stored.every(kind):
            copy.put(value)
    stored.roll_back()  # The server's erasure waits for the end of this read.
    scheduler = Scheduler(copy, ModelCache(method, _CACHE_BYTES, learns=False))
    while scheduler.is_deferring:
        for output in scheduler.resume():
            if isinstance(output, DeadLetter):
                log.warning("Left out %s: %s: %s", output.origin, output.reason, output.detail)
    return copy


def _everything(store: Store, method: Method) -> _Lines:
    """Removals are written too, so that what was removed stays so if it is sent again."""
    for thread in store.every(Thread):
        if thread.deleted:
            yield "articles", {"id": thread.id, "deleted": True}
            continue  # Its comments may be yet to be erased.
        if thread.withdrawn:  # first, so that the article is never published
            at = thread.withdrawn.revision
            yield "articles", {"id": thread.id, "withdrawn": True, "updated_at": at}
        if article := store.get(StoredArticle, thread.id):
            yield "articles", _article(article)
            yield from (("corrections", label) for label in _labels(article, method))
        for comment in store.comments(thread.id):
            yield "comments", _comment(comment)
            yield from _corrections(comment, article) if article else ()
    for comment in store.every(StoredComment):
        if not comment.visible:
            ids = {"id": comment.id, "article_id": comment.article_id}
            yield "comments", ids | {comment.status: True, "updated_at": comment.revision}
            is_corrected = comment.placements or comment.given_kinds or comment.resolved
            if is_corrected and (article := store.get(StoredArticle, comment.article_id or "")):
                yield from _corrections(comment, article)


def _judged(store: Store) -> _Lines:
    """The articles that have a corrected comment, each with all its comments."""
    for article in store.every(StoredArticle):
        if not any(comment.is_example for comment in store.comments(article.id)):
            continue
        yield "articles", _article(article)
        for comment in store.comments(article.id):
            yield "comments", _comment(replace(comment, extra={}))
            if given := comment.correction:
                index = _index(article, given.sentence)
                place = {"scope": given.scope, "sentences": [] if index is None else [index]}
                yield "judgements", _label(comment, given.by) | place
            if comment.given_kinds:
                by, kinds = prevailing(comment.given_kinds)
                yield "kinds", _label(comment, by) | {"kinds": kinds}


def _article(article: StoredArticle) -> Record:
    return {
        "id": article.id,
        "url": article.url,
        "title": _as_source(article.title),
        "language": article.language,
        "sentences": [sentence.text for sentence in article.sentences],
        "paragraphs": [sentence.paragraph for sentence in article.sentences],
        "related": [_as_source(sentence) for sentence in article.related] or None,
        "updated_at": article.revision,
    }


def _comment(comment: StoredComment) -> Record:
    return {
        "id": comment.id,
        "article_id": comment.article_id,
        "text": _as_source(comment.text),
        "parent_id": comment.parent_id,
        "created_at": comment.created_at,
        "updated_at": None if comment.revision == comment.created_at else comment.revision,
        "extra": comment.extra or None,
    }


def _corrections(comment: StoredComment, article: StoredArticle) -> _Lines:
    """One record has all that an editor gave, and another all that the reviewer gave."""
    for by in get_args(Corrector):
        given = {
            "kinds": comment.given_kinds.get(by),
            "point": comment.given_points.get(by),
            "resolved": (by == "editor" and comment.resolved) or None,
        }
        if correction := comment.placements.get(by):
            given |= (placement := _placement(correction, article))
            if not placement:
                log.warning(
                    "Left out a correction of comment %s, as its sentence is cut and forgotten",
                    comment.id,
                )
        if any(value is not None for value in given.values()):
            yield "corrections", _ids(comment) | given | {"by": _named(by)}


def _placement(correction: Correction, article: StoredArticle) -> Record:
    """A hidden comment has missed its article's edits, so its sentence may have come or gone."""
    if correction.sentence is None:
        return {"scope": correction.scope}
    id = article.heirs.get(correction.sentence, correction.sentence)
    if (index := _index(article, id)) is not None:
        return {"scope": "passage", "sentence": index}
    wordings = [wording.checksum for wording in article.former if wording.heir == id]
    return {"scope": "passage", "cut_sentence": wordings[-1].hex()} if wordings else {}


def _ids(comment: StoredComment) -> Record:
    return {"comment_id": comment.id, "article_id": comment.article_id}


def _label(comment: StoredComment, by: Corrector) -> Record:
    return _ids(comment) | {"model_labelled": by == "reviewer" or None}


def _named(by: Corrector) -> str | None:
    return None if by == "editor" else by


def _index(article: StoredArticle, sentence_id: int | None) -> int | None:
    """Which is also the id that the sentence gets when the article is read afresh."""
    return next((i for i, s in enumerate(article.sentences) if s.id == sentence_id), None)


def _labels(article: StoredArticle, method: Method) -> Iterator[Record]:
    """Read afresh, an edited article may be divided otherwise. A label follows its sentences."""
    if not (article.labels or article.reviewer_labels):
        return
    text = article.for_model()
    unread = Article(
        article.id, article.title, article.language, list(text.sentences), list(text.paragraphs),
        None, None, article.related,
    )  # fmt: skip
    fresh = next_version(blank(article.id), unread, method)
    pairs = list(zip(article.sentences, fresh.sentences, strict=True))
    for by in get_args(Corrector):
        for topic, label in article.labels_of(by).items():
            heir = mode(new.topic for old, new in pairs if old.topic == topic)
            yield {"article_id": article.id, "topic": heir, "label": label, "by": _named(by)}


def _as_source(text: str) -> str:
    """What the parser reads as this plain text, which may itself look like markup."""
    return text if plain_text(text) == text else html.escape(text, quote=False)
