"""`align` on several cores. Articles are shared among processes, as they are among workers."""

import multiprocessing
import signal
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import ExitStack
from itertools import chain
from typing import Any

from producers.errors import FatalError
from producers.events import Event
from producers.outcomes import Parsed, Skipped
from worker.engine.model_cache import ModelCache
from worker.engine.offline import chunks, process_all
from worker.engine.outputs import Output
from worker.engine.processor import PREFETCH, Processor
from worker.state.store import Store

_CHUNKS_AHEAD = 16  # so that a process with slow articles holds up no other

_Chunk = list[Parsed]
_processor: Processor  # of this process


def align_in_parallel(
    articles: Iterable[Parsed], comments: Iterable[Parsed], models: ModelCache, jobs: int
) -> Iterator[Output]:
    """What `align_live` gives, in the same order."""
    events = chain(articles, comments)
    settings = models.method, models.max_bytes, models.thresholds, models.learns, models.kinds
    context = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        pools = [ProcessPoolExecutor(1, context, _start, settings) for _ in range(jobs)]
        for pool in pools:
            stack.callback(pool.shutdown, cancel_futures=True)
        pending: deque[tuple[_Chunk, list[Future[list[list[Output]]]]]] = deque()
        damage = None
        try:
            for chunk in chunks(events, PREFETCH):
                shares = [[e for e in chunk if job in _owners(e, jobs)] for job in range(jobs)]
                futures = [p.submit(_process, s) for p, s in zip(pools, shares, strict=True)]
                pending.append((chunk, futures))
                if len(pending) > _CHUNKS_AHEAD:
                    yield from _merge(*pending.popleft())
        except FatalError as error:  # What came before the damage in a file still gets its results.
            damage = error
        for chunk, futures in pending:
            yield from _merge(chunk, futures)
        if damage:
            raise damage


def _owners(event: Parsed, jobs: int) -> range:
    if not isinstance(event, Event):
        return range(0)
    if event.shard_key is None:
        return range(jobs)
    owner = zlib.crc32(event.shard_key.encode()) % jobs
    return range(owner, owner + 1)


def _merge(chunk: _Chunk, futures: list[Future[list[list[Output]]]]) -> Iterator[Output]:
    results = [iter(future.result()) for future in futures]
    for event in chunk:
        if isinstance(event, Event):
            answers = [next(results[job]) for job in _owners(event, len(results))]
            # Of a removal that all have seen, the one that holds the comment has the most to say.
            yield from max(answers, key=_weight)
        else:
            yield event


def _weight(outputs: list[Output]) -> tuple[bool, bool]:
    return not isinstance(outputs[0], Skipped), outputs != [Skipped("marked")]


def _start(*settings: Any) -> None:
    global _processor
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports it
    _processor = Processor(Store(), ModelCache(*settings))


def _process(events: _Chunk) -> list[list[Output]]:
    _processor.prefetch(events)
    return [list(process_all(_processor, [event])) for event in events]
