"""The state of each events partition that the worker owns, and restoring it from the changelog."""

import logging
import sqlite3
import time
import uuid
from collections.abc import Collection
from pathlib import Path

import msgspec
from kafka import KafkaAdminClient, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from producers.errors import FatalError
from worker.engine.model_cache import ModelCache
from worker.engine.scheduler import Scheduler
from worker.kafka.client.cluster import Cluster
from worker.kafka.client.interval import Interval
from worker.kafka.client.topic_settings import DAY_MS
from worker.kafka.client.topics import TopicLayout, end_offsets
from worker.kafka.live.state_folder import StateFolder
from worker.state.store import is_damage
from worker.state.values import Checkpoint

log = logging.getLogger(__name__)

SCRUB_SECONDS = 2.0
_WAIT_MS = 100
_THIS_PROCESS = str(uuid.uuid4())


class Shard:
    """One partition's SQLite copy. It has a scheduler once it has caught up with the changelog."""

    def __init__(self, folder: StateFolder, layout: TopicLayout, number: int, end: int) -> None:
        self.changelog = TopicPartition(layout.names.state, number)
        self.end = end
        self.scheduler: Scheduler | None = None
        self._layout = layout
        # Without topic ids, an earlier process's copy might be of an earlier topic of this name.
        self._topic_id = layout.state_topic_id or _THIS_PROCESS
        self.store = folder.open(number, self._is_usable)
        fresh = Checkpoint("", self._topic_id, 0, time.time())
        self.checkpoint = self.store.get(Checkpoint, "") or fresh

    @property
    def idle(self) -> bool:
        """Whether it is restored, and has done all that the events so far ask for."""
        return self.scheduler is not None and not self.scheduler.busy

    def commit(self, next_offset: int) -> None:
        self.checkpoint.next_offset = next_offset
        if next_offset >= self.end:  # A partly restored copy may still lack old deletions.
            self.checkpoint.time = time.time()
        self.store.commit(self.checkpoint)

    def apply(self, record: ConsumerRecord) -> None:
        try:
            self.store.restore(record.key, record.value)
        except msgspec.DecodeError as error:
            raise FatalError(
                f"{record.topic}, partition {record.partition}, offset {record.offset} is not "
                "newsalign's. Write a tombstone for its key and wait for compaction, "
                "or start afresh under another --app-id."
            ) from error

    def _is_usable(self, checkpoint: Checkpoint) -> bool:
        """A copy older than the changelog's tombstones might have missed a deletion."""
        settings = self._layout.settings[self.changelog.topic]
        tombstone_seconds = int(settings.get("delete.retention.ms", DAY_MS)) / 1000
        return (
            checkpoint.topic_id == self._topic_id
            and checkpoint.next_offset <= self.end
            # The other half of the tombstones' life is left for catching up.
            and time.time() - checkpoint.time < tombstone_seconds / 2
        )


class Shards:
    def __init__(
        self,
        cluster: Cluster,
        admin: KafkaAdminClient,
        layout: TopicLayout,
        state_dir: Path,
        models: ModelCache,
    ) -> None:
        self.owned: dict[TopicPartition, Shard] = {}  # The keys are partitions of APP.events.
        self._admin = admin
        self._layout = layout
        self._models = models
        self._scrub_interval = Interval(SCRUB_SECONDS)
        self._folder = StateFolder(state_dir / layout.names.app_id)
        self._consumer = cluster.consumer(
            max_poll_records=5000, fetch_max_wait_ms=_WAIT_MS, fetch_max_bytes=8 * 2**20
        )

    @property
    def restoring(self) -> dict[TopicPartition, Shard]:
        return {events: shard for events, shard in self.owned.items() if shard.scheduler is None}

    def take(self, partitions: Collection[TopicPartition]) -> None:
        """Open the copies of these events partitions, and remove all others."""
        self._folder.keep_only([events.partition for events in partitions])
        if not partitions:
            return
        changelogs = {p: TopicPartition(self._layout.names.state, p.partition) for p in partitions}
        # The last owner may have a transaction open. Reading up to here waits for its outcome.
        ends = end_offsets(self._admin, changelogs.values())
        self._consumer.assign(list(changelogs.values()))
        for events, changelog in changelogs.items():
            shard = Shard(self._folder, self._layout, events.partition, ends[changelog])
            self.owned[events] = shard
            self._consumer.resume(changelog)
            self._consumer.seek(changelog, shard.checkpoint.next_offset)

    def restore(self) -> None:
        """Apply one poll of the changelog to the copies that are behind."""
        shards = self.restoring.values()
        behind = any(shard.checkpoint.next_offset < shard.end for shard in shards)
        polled = self._consumer.poll(_WAIT_MS) if behind else {}
        for shard in shards:
            for record in polled.get(shard.changelog, ()):
                shard.apply(record)
            # Markers and compaction leave gaps in the offsets, so only the position shows the end.
            position = self._consumer.position(shard.changelog, timeout_ms=_WAIT_MS)
            shard.commit(position or shard.checkpoint.next_offset)
            if shard.checkpoint.next_offset >= shard.end:
                self._consumer.pause(shard.changelog)
                shard.scheduler = Scheduler(shard.store, self._models)

    def scrub_if_due(self) -> None:
        """Remove the traces of deleted text from the copies. Call it between transactions only."""
        if self._scrub_interval.due():
            for shard in self.owned.values():
                shard.store.scrub()

    def release(self) -> None:
        """Close every copy, dropping what Kafka has not committed."""
        for shard in self.owned.values():
            try:
                shard.store.roll_back()
                shard.store.scrub()
            except sqlite3.DatabaseError:
                self._folder.distrust()
            shard.store.close()
        self.owned = {}

    def recover_from(self, error: sqlite3.DatabaseError) -> None:
        """Restore a damaged copy, but exit if the disk fails, so that other workers take over."""
        self._folder.distrust()
        folder = self._folder.path
        if folder.exists() and not is_damage(error):
            raise FatalError(
                f"Cannot keep state in {folder}: {error}. Nothing is lost. "
                "Make room on that disk, or choose another --state-dir, and start again."
            ) from error
        log.warning("Checking every copy in %s, since one is damaged or gone", folder)

    def close(self) -> None:
        self.release()
        self._consumer.close(autocommit=False, timeout_ms=5000)
        self._folder.close()
