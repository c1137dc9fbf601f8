"""Detecting a transaction that stays open, which blocks every reader of committed records."""

import logging
import time
from collections.abc import Collection

from kafka import IsolationLevel, KafkaAdminClient, TopicPartition

from worker.kafka.client.topics import end_offsets

log = logging.getLogger(__name__)

OPEN_SECONDS = 60.0


class StallDetector:
    """It never aborts: the lost marker may be a commit, whose records an abort would drop."""

    def __init__(self, admin: KafkaAdminClient, transaction_seconds: float = 0) -> None:
        self.cause: str | None = None  # It is set once a stall outlasts our own transactions.
        self._admin = admin
        self._limit = max(OPEN_SECONDS, 2 * transaction_seconds)
        self._since: dict[tuple[TopicPartition, int], float] = {}

    def measure(self, partitions: Collection[TopicPartition]) -> dict[TopicPartition, float]:
        """Return the seconds for which an open transaction has blocked each partition."""
        # The ends are read first, or a transaction between the two reads would seem to be open.
        ends = end_offsets(self._admin, partitions)
        stable = end_offsets(self._admin, partitions, IsolationLevel.READ_COMMITTED)
        now = time.monotonic()
        held = sorted((p, offset) for p, offset in stable.items() if offset < ends[p])
        self._since = {place: self._since.get(place, now) for place in held}
        places = [
            f"{p.topic}, partition {p.partition}, offset {offset}"
            for (p, offset), since in self._since.items()
            if now - since > self._limit
        ]
        cause = f"an open transaction stops readers at {'; '.join(places)}" if places else None
        if cause and cause != self.cause:
            log.error(
                "Stalled: %s. See NewsalignReadersBlocked in docs/reference/metrics.md", cause
            )
        elif self.cause and not cause:
            log.info("The open transaction has ended")
        self.cause = cause
        return {p: now - since for (p, _), since in self._since.items()}
