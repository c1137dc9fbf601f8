"""Counting the processor's outputs in the metrics, for the drivers that run until stopped."""

import logging
from collections import Counter, defaultdict

from producers.outcomes import DeadLetter
from worker.engine.model_cache import ModelCache
from worker.engine.outputs import CommentOutput, Output
from worker.monitoring import metrics

log = logging.getLogger(__name__)


class Tally:
    """The outputs of one transaction. Only a committed one is reported, so a retry counts once."""

    def __init__(self) -> None:
        self._outcomes: Counter[str] = Counter()
        self._dead_letters: list[DeadLetter] = []
        self._passage_confidences: defaultdict[str, list[float]] = defaultdict(list)  # by scope

    def add(self, output: Output) -> None:
        self._outcomes[output.outcome] += 1
        if isinstance(output, DeadLetter):
            self._dead_letters.append(output)
        elif isinstance(output, CommentOutput) and not output.is_relearnt:
            record = output.record
            if record and record.scope:
                self._passage_confidences[record.scope].append(record.passage_confidence)

    def report(self) -> None:
        for outcome, count in self._outcomes.items():
            metrics.records.labels(outcome).inc(count)
        for scope, confidences in self._passage_confidences.items():
            metrics.scopes.labels(scope).inc(len(confidences))
            for confidence in confidences:
                metrics.passage_confidence.observe(confidence)
        for letter in self._dead_letters:
            metrics.dead_letters.labels(letter.reason).inc()
            log.warning("Dead letter: %s", letter)


def report_models(models: ModelCache) -> None:
    """What the cache has done since the last report."""
    metrics.fits.inc(models.counts.pop("fit", 0))
    for result in ("hit", "miss"):
        metrics.cache_requests.labels(result).inc(models.counts.pop(result, 0))
    metrics.cache_bytes.set(models.nbytes)
