"""The settings that the worker gives its topics, and those that it cannot work with."""

import logging
from collections.abc import Iterable

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource
from kafka.errors import KafkaError

from producers.errors import FatalError

log = logging.getLogger(__name__)

DAY_MS = 86_400_000
MESSAGE_BYTES = 2**20  # This is the producer's largest request, unless it is tuned.
_RETENTION = ("cleanup.policy", "retention.ms", "retention.bytes")
# Some services refuse these. Without them no record is lost, but deleted text may stay longer.
OPTIONAL = {"segment.ms", "max.compaction.lag.ms", "delete.retention.ms", "max.message.bytes"}

_ALL = {"max.message.bytes": MESSAGE_BYTES + 12}  # A broker may have a lower default.
COMPACTED = _ALL | {
    "cleanup.policy": "compact",
    # Without these two, a quiet topic would keep deleted text for ever.
    "max.compaction.lag.ms": DAY_MS,
    "segment.ms": DAY_MS,
    "delete.retention.ms": 7 * DAY_MS,
}
UNEXPIRING = _ALL | {
    "cleanup.policy": "delete",
    "retention.ms": -1,
    "retention.bytes": -1,
    "segment.ms": DAY_MS,
}
DEAD_LETTERS = _ALL | {"cleanup.policy": "delete", "retention.ms": 30 * DAY_MS}

Settings = dict[str, str]


def read(admin: KafkaAdminClient, topics: Iterable[str]) -> dict[str, Settings]:
    """Read each topic's settings, including those that come from the broker's defaults."""
    resources = [ConfigResource("TOPIC", topic) for topic in topics]
    found = admin.describe_configs(resources, config_filter="all")["topic"]
    if hidden := [topic for topic, settings in found.items() if not settings]:
        # kafka-python hides the cause. The broker may only be out of date, so callers retry.
        raise KafkaError(f"cannot read the settings of {', '.join(hidden)} (DescribeConfigs)")
    return {
        topic: {name: each["value"] for name, each in settings.items() if each["value"] is not None}
        for topic, settings in found.items()
    }


def check(topics: dict[str, Settings], wanted: dict[str, Settings], message_bytes: int) -> None:
    """Refuse settings that would lose records, and warn of those that weaken a guarantee.

    The topics in `wanted` must keep their records just as it says.
    """
    faults = []
    for topic, settings in topics.items():
        for name, value in wanted.get(topic, {}).items():
            if name in _RETENTION and name not in settings:
                log.warning("%s does not report %s. Make sure that it is %s", topic, name, value)
            elif name in _RETENTION and set(settings[name].split(",")) != set(value.split(",")):
                faults.append(f"{topic} has {name}={settings[name]} and needs {value}")
        if int(size := settings.get("max.message.bytes", message_bytes)) < message_bytes:
            faults.append(f"{topic} has max.message.bytes={size} and needs {message_bytes}")
        if settings.get("unclean.leader.election.enable") == "true":
            log.warning(
                "%s allows unclean leader elections, which can lose committed records", topic
            )
        is_compacted = settings.get("cleanup.policy") == "compact"
        bound = "max.compaction.lag.ms" if is_compacted else "segment.ms"
        if int(settings.get(bound, 2**63)) > 30 * DAY_MS:
            log.warning("%s may keep deleted text for months. Set %s", topic, bound)
    if faults:
        raise FatalError(f"These topic settings would lose records: {'; '.join(faults)}.")


def check_replicas(topics: dict[str, Settings], replicas: dict[str, int], brokers: int) -> None:
    """Warn if the loss of one broker of several would lose committed records."""
    if brokers > 1 and (single := [topic for topic, count in replicas.items() if count == 1]):
        log.warning(
            "The cluster has %d brokers, but there is only one replica of %s. Losing one broker "
            "can lose the state. Add replicas, or set --replication-factor before the first start",
            brokers, ", ".join(single),
        )  # fmt: skip
    if lax := [
        topic
        for topic, settings in topics.items()
        if replicas[topic] > 2 and settings.get("min.insync.replicas") == "1"
    ]:
        log.warning("Set min.insync.replicas=2 on %s, or one copy may be all", ", ".join(lax))


def segment_seconds(topics: dict[str, Settings]) -> float:
    """Return the shortest time after which any of the topics starts a new segment."""
    names = ("segment.ms", "max.compaction.lag.ms")
    return min(int(found.get(name, DAY_MS)) for found in topics.values() for name in names) / 1000
