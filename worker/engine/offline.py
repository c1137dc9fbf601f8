"""The processor over a stream of events, with no broker."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import TypeVar

from producers.errors import FatalError
from producers.events import Article, Comment, Event, Expiry
from producers.outcomes import Parsed
from worker.engine.model_cache import ModelCache
from worker.engine.outputs import CommentOutput, Output, comment_output
from worker.engine.processor import PREFETCH, Processor
from worker.state.store import Store

_DRAFTED = 32  # articles at once. More would save little more time, and take more memory.

_Change = TypeVar("_Change")


def process_all(processor: Processor, events: Iterable[Parsed | Expiry]) -> Iterator[Output]:
    """Relearning is left until an event must wait for it, so that one walk serves many events."""
    for event in events:
        while isinstance(event, Event) and processor.must_wait(event, event.article_id):
            yield from processor.resume(event.article_id)
        yield from processor.process(event) if isinstance(event, Event | Expiry) else [event]
        while not processor.is_only_relearning:
            yield from processor.resume()
    while processor.busy:
        yield from processor.resume()


def align_live(
    articles: Iterable[Parsed],
    comments: Iterable[Parsed],
    models: ModelCache,
    corrections: Iterable[Parsed] = (),
    *,
    at_once: bool = False,
) -> Iterator[Output]:
    """What the worker would publish, given all the articles, the comments and the corrections.

    With `at_once`, each comment is answered before the next is read. Otherwise they are read,
    looked up, processed and given out a chunk at a time, which keeps the CPU's caches warm.
    """
    with closing(Store()) as store:
        processor = Processor(store, models)
        for chunk in chunks(iter(articles), 1 if at_once else _DRAFTED):
            models.draft_ahead(store, _changes(chunk, Article))
            yield from process_all(processor, chunk)
        for chunk in chunks(iter(comments), 1 if at_once else PREFETCH):
            models.load_ahead(store, (comment.article_id for comment in _changes(chunk, Comment)))
            processor.prefetch(chunk)
            yield from list(process_all(processor, chunk))
        yield from process_all(processor, corrections)


def align_with_hindsight(
    articles: Iterable[Parsed],
    comments: Iterable[Parsed],
    models: ModelCache,
    corrections: Iterable[Parsed] = (),
) -> Iterator[Output]:
    """Fit each article on all its comments before any is aligned, as the papers do."""
    with closing(Store()) as store:
        processor = Processor(store, models, hindsight=True)
        awaited: dict[str, None] = {}
        for output in process_all(processor, comments):
            if isinstance(output, CommentOutput) and output.record:
                awaited[output.record.article_id] = None
            else:
                yield output
        yield from process_all(processor, articles)
        yield from process_all(processor, corrections)
        for article_id in awaited:
            for comment in store.comments(article_id):
                if comment.status == "article_missing" and not store.thread(article_id).withdrawn:
                    yield comment_output(comment, None, models)


def _changes(events: list[Parsed], kind: type[_Change]) -> list[_Change]:
    return [e.change for e in events if isinstance(e, Event) and isinstance(e.change, kind)]


def chunks(events: Iterator[Parsed], size: int) -> Iterator[list[Parsed]]:
    while True:
        chunk: list[Parsed] = []
        try:
            chunk += islice(events, size)
        except FatalError:  # what came before the damage in a file still gets its results
            yield chunk
            raise
        if not chunk:
            return
        yield chunk
