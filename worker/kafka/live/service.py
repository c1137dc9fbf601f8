"""Starting and closing the parts of a worker."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from kafka import KafkaAdminClient
from kafka.errors import KafkaError

from models.methods import warm_up
from producers.errors import FatalError
from producers.parsing.mapping import InputFormat
from worker.engine.expiry import Retention
from worker.engine.model_cache import ModelCache
from worker.engine.outputs import Output
from worker.kafka.client.cluster import Cluster
from worker.kafka.client.failures import raise_if_permanent
from worker.kafka.client.scan import Scanner, Spans
from worker.kafka.client.stalls import StallDetector
from worker.kafka.client.topic_settings import MESSAGE_BYTES
from worker.kafka.client.topics import Specs, TopicLayout, TopicNames, prepare
from worker.kafka.client.transactions import TransactionWriter, transaction_timeout_ms
from worker.kafka.live.cluster_monitor import ClusterMonitor
from worker.kafka.live.former_ids import FormerIds
from worker.kafka.live.group import GroupAssignor, GroupSettings
from worker.kafka.live.inbox import Inbox
from worker.kafka.live.loop import Worker
from worker.kafka.live.maintenance import ExpiryScheduler, SegmentRoller
from worker.kafka.live.offsets import check_group
from worker.kafka.live.purger import Purger
from worker.kafka.live.router import Router
from worker.kafka.live.shards import Shards
from worker.monitoring.health import Health

_START_SECONDS = 60.0
_NO_EXPIRY = Retention()


@contextmanager
def open_worker(
    cluster: Cluster,
    names: TopicNames,
    specs: Specs,
    state_dir: Path,
    models: ModelCache,
    health: Health,
    input_format: InputFormat,
    publishes: Callable[[Output], bool] = lambda output: True,
    *,
    spans: Spans | None = None,
    retention: Retention = _NO_EXPIRY,
    group_settings: GroupSettings | None = None,
    keep_events: bool = False,
    session_timeout_ms: int = 10_000,
) -> Iterator[Worker]:
    """Yield a worker that is ready to run, after creating any missing topics from `specs`."""
    with ExitStack() as stack:
        try:
            admin = stack.enter_context(closing(cluster.admin()))
            layout = _check_topics(cluster, admin, names, specs)
            shards = Shards(cluster, admin, layout, state_dir, models)
            stack.callback(shards.close)
            scanner = Scanner(cluster, admin, session_timeout_ms / 1000)
            stack.callback(scanner.close)
            warm_up(models.method)  # Compile before joining, so that no partition waits for it.
            assignor = GroupAssignor(admin, names.app_id, group_settings)
            inbox = Inbox(cluster, layout, assignor, session_timeout_ms)
            stack.callback(inbox.close)
        except KafkaError as error:
            raise_if_permanent(error)
            raise FatalError(f"Kafka is not ready for the worker: {error}") from error
        writer = TransactionWriter(cluster, layout, session_timeout_ms)
        stack.callback(writer.close)
        purger = stack.enter_context(closing(Purger(admin, inbox, names.events, keep_events)))
        stalls = StallDetector(admin, transaction_timeout_ms(cluster, session_timeout_ms) / 1000)
        monitor = stack.enter_context(closing(ClusterMonitor(cluster, admin, layout, stalls)))
        expiry = ExpiryScheduler(inbox, shards, monitor, retention)
        tasks = expiry, SegmentRoller(inbox, shards, layout)
        router = Router(layout, input_format, FormerIds(scanner, names), spans)
        yield Worker(
            names, inbox, router, shards, models, writer, purger, monitor, tasks, health, publishes
        )


def _check_topics(
    cluster: Cluster, admin: KafkaAdminClient, names: TopicNames, specs: Specs
) -> TopicLayout:
    """Check the topics and the group, with retries for a change of leader or coordinator."""
    deadline = time.monotonic() + _START_SECONDS
    message_bytes = int(cluster.tuning.get("max_request_size", MESSAGE_BYTES))
    while True:
        try:
            layout = prepare(admin, names, specs, message_bytes)
            check_group(admin, layout)
        except KafkaError as error:
            raise_if_permanent(error)
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)
        else:
            return layout


def stop_on_signals() -> threading.Event:
    """Return an event that SIGTERM or Ctrl-C sets, so that the current turn can commit."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    return stop
