"""Deleting processed records from APP.events."""

import logging
import threading

from kafka import KafkaAdminClient, TopicPartition
from kafka.errors import KafkaError

from producers.errors import FatalError
from worker.kafka.client.failures import raise_if_permanent
from worker.kafka.client.interval import Interval
from worker.kafka.live.inbox import Inbox

log = logging.getLogger(__name__)

PURGE_SECONDS = 5.0


class Purger:
    """It has its own thread, since a purge waits for every replica and the loop must not."""

    def __init__(
        self, admin: KafkaAdminClient, inbox: Inbox, topic: str, keep_events: bool
    ) -> None:
        self._admin, self._inbox = admin, inbox
        self._topic, self._keep_events = topic, keep_events
        self._interval = Interval(PURGE_SECONDS)
        self._purged: dict[TopicPartition, int] = {}
        self._thread: threading.Thread | None = None
        self._failing = False
        self._fatal: FatalError | None = None

    def start_if_due(self) -> None:
        """Start a purge if one is due, and raise any fatal error from the last one."""
        if self._fatal:
            raise self._fatal
        if self._interval.due() and not (self._thread and self._thread.is_alive()):
            self._start()

    def close(self) -> None:
        if self._thread:
            self._thread.join(timeout=2)
        self._start().join(timeout=5)

    def _start(self) -> threading.Thread:
        committed = {} if self._keep_events else self._inbox.committed
        processed = {p: at for p, at in committed.items() if at and p.topic == self._topic}
        self._thread = threading.Thread(target=self._run, args=[processed], daemon=True)
        self._thread.start()
        return self._thread

    def _run(self, processed: dict[TopicPartition, int]) -> None:
        try:
            self._delete_events(processed)
        except FatalError as error:
            self._fatal = error

    def _delete_events(self, processed: dict[TopicPartition, int]) -> None:
        for partition, offset in processed.items() - self._purged.items():
            try:
                self._admin.delete_records({partition: offset}, timeout_ms=5000)
            except KafkaError as error:
                raise_if_permanent(error)
                if not self._failing:  # Warn only once, since some services refuse every time.
                    log.warning("Processed events stay in %s for now: %r", self._topic, error)
                self._failing = True
                return
            self._purged[partition], self._failing = offset, False
