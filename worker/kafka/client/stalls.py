"""Noticing a transaction that stays open, since no reader of committed records can pass it."""

import logging
import time
from collections.abc import Collection

from kafka import IsolationLevel, KafkaAdminClient, TopicPartition

from worker.kafka.client.topics import end_offsets

log = logging.getLogger(__name__)

OPEN_SECONDS = 60.0


class Stalls:
    """Only reports. The lost marker may be a commit, so an abort could drop committed records."""

    def __init__(self, admin: KafkaAdminClient, transaction_seconds: float = 0) -> None:
        self.cause: str | None = None  # of a stall that has outlasted any transaction of ours
        self._admin = admin
        self._limit = max(OPEN_SECONDS, 2 * transaction_seconds)
        self._since: dict[tuple[TopicPartition, int], float] = {}  # by stable offset

    def measure(self, partitions: Collection[TopicPartition]) -> dict[TopicPartition, float]:
        """The seconds for which each stable offset that is short of its log's end has not moved."""
        # In this order, or a transaction that came and went between the two would seem open.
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
