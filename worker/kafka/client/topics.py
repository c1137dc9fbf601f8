"""The topics of one app id: their names, settings and offsets, and creating them."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from kafka import IsolationLevel, KafkaAdminClient, OffsetAndMetadata, OffsetSpec, TopicPartition
from kafka.errors import (
    InvalidConfigurationError,
    InvalidRequestError,
    PolicyViolationError,
    TopicAlreadyExistsError,
    UnknownTopicOrPartitionError,
    for_code,
)

from producers.errors import FatalError
from worker.kafka.client import topic_settings
from worker.kafka.client.failures import raise_if_permanent
from worker.kafka.client.internals import forget_coordinators
from worker.kafka.client.topic_settings import MESSAGE_BYTES, Settings

log = logging.getLogger(__name__)

USE_NEW_APP_ID = "Start afresh under another --app-id."
_REFUSALS = (InvalidConfigurationError, InvalidRequestError, PolicyViolationError)

Specs = dict[str, dict[str, Any]]  # This is the argument of kafka-python's `create_topics`.


class TopicNames:
    def __init__(self, app_id: str, articles: str, comments: str) -> None:
        self.app_id = app_id
        self.articles = articles
        self.comments = comments
        self.inputs = articles, comments
        self.events = f"{app_id}.events"
        self.state = f"{app_id}.state"
        self.alignments = f"{app_id}.alignments"
        self.topics = f"{app_id}.topics"
        self.dead_letters = f"{app_id}.dead-letters"
        self.replay = f"{app_id}.replay"


@dataclass(frozen=True)
class TopicLayout:
    """The worker's topics as the cluster has them."""

    names: TopicNames
    partitions: int  # APP.events and APP.state have the same number.
    topic_ids: dict[str, str | None]  # An id is None if the broker gives none.
    text_partitions: list[TopicPartition]  # These hold the text of comments or articles.
    settings: dict[str, Settings]  # These are the settings of the topics that hold text.

    @property
    def state_topic_id(self) -> str | None:
        return self.topic_ids[self.names.state]

    @property
    def stamp(self) -> str:
        """This is committed with each offset, to detect a later change of state or inputs."""
        return f"newsalign {self.partitions} {self.state_topic_id} {self.names.articles}"


def own_topics(names: TopicNames, partitions: int, replicas: int | None) -> Specs:
    settings = {
        names.events: topic_settings.UNEXPIRING,
        names.state: topic_settings.COMPACTED,
        names.alignments: topic_settings.COMPACTED,
        names.topics: topic_settings.COMPACTED,
        names.dead_letters: topic_settings.DEAD_LETTERS,
    }
    return {
        topic: {
            "num_partitions": 1 if topic == names.dead_letters else partitions,
            "replication_factor": replicas or -1,
            "configs": {name: str(value) for name, value in configs.items()},
        }
        for topic, configs in settings.items()
    }


def describe(admin: KafkaAdminClient, topics: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Return the metadata of the topics that exist, and omit the others."""
    found = {}
    for topic in admin.describe_topics(list(topics)):
        if topic["error_code"] == 0:
            found[topic["name"]] = topic
        elif topic["error_code"] != UnknownTopicOrPartitionError.errno:
            error = for_code(topic["error_code"])(topic["name"])
            raise_if_permanent(error)
            raise error if error.retriable else FatalError(f"Cannot use a topic: {error}.")
    return found


def topic_id(topic: dict[str, Any]) -> str | None:
    """Return None for an old broker, since metadata has no ids before version 10."""
    return str(topic["topic_id"]) if topic.get("topic_id") else None


def partitions_of(topics: dict[str, dict[str, Any]]) -> list[TopicPartition]:
    return [
        TopicPartition(name, number)
        for name, topic in topics.items()
        for number in range(len(topic["partitions"]))
    ]


def create_missing(admin: KafkaAdminClient, wanted: Specs) -> None:
    existing = describe(admin, wanted)
    missing = {name: spec for name, spec in wanted.items() if name not in existing}
    while missing:
        answers = admin.create_topics(missing, raise_errors=False)["topics"]
        missing = {
            answer["name"]: _without_refused(missing[answer["name"]], answer)
            for answer in answers
            # Workers that start together race to create them.
            if answer["error_code"] not in (0, TopicAlreadyExistsError.errno)
        }
    admin.wait_for_topics(list(wanted))


def _without_refused(spec: dict[str, Any], answer: dict[str, Any]) -> dict[str, Any]:
    """Drop the optional settings that the refusal names, or all of them if it names none."""
    error, configs = for_code(answer["error_code"]), spec.get("configs", {})
    cause = answer["error_message"] or error.__name__
    optional = topic_settings.OPTIONAL & configs.keys()
    if error not in _REFUSALS or not optional:
        raise FatalError(f"Cannot create topic {answer['name']}: {cause}")
    refused = {name for name in optional if name in cause} or optional
    log.warning(
        "Trying to create %s without %s, so deleted text may stay longer. Kafka said: %s",
        answer["name"], ", ".join(sorted(refused)), cause,
    )  # fmt: skip
    return spec | {"configs": {name: configs[name] for name in configs.keys() - refused}}


def prepare(
    admin: KafkaAdminClient, names: TopicNames, wanted: Specs, message_bytes: int = MESSAGE_BYTES
) -> TopicLayout:
    """Check the input topics, and create those of the worker's own that are missing."""
    inputs = {"--articles-topic": names.articles, "--comments-topic": names.comments}
    existing = describe(admin, inputs.values())
    for flag, topic in inputs.items():
        if topic not in existing:
            raise FatalError(
                f"The input topic {topic} does not exist. Name another with {flag}, "
                "or create and fill it with `newsalign produce`."
            )

    _check_none_deleted(admin, names, wanted)
    create_missing(admin, wanted)
    own = describe(admin, wanted)
    if unseen := wanted.keys() - own.keys():  # This broker has not heard of them yet.
        raise UnknownTopicOrPartitionError(*unseen)
    events, state = own[names.events], own[names.state]
    if len(events["partitions"]) != len(state["partitions"]):
        raise FatalError(
            f"{events['name']} and {state['name']} must have the same number of partitions. "
            "To change that number, start afresh under another --app-id."
        )
    results = [topic for topic in (names.alignments, names.topics) if topic in own]
    settings = topic_settings.read(admin, [names.events, names.state, *results])
    keeping = {topic: wanted[topic]["configs"] for topic in (names.events, names.state)}
    topic_settings.check(settings, keeping, message_bytes)
    replicas = {t: min(len(p["replica_nodes"]) for p in own[t]["partitions"]) for t in own}
    topic_settings.check_replicas(settings, replicas, len(admin.describe_cluster()["brokers"]))
    ids = {name: topic_id(topic) for name, topic in (existing | own).items()}
    text_partitions = partitions_of({topic: own[topic] for topic in settings})
    return TopicLayout(names, len(events["partitions"]), ids, text_partitions, settings)


def deleted_state(names: TopicNames) -> FatalError:
    return FatalError(
        f"{names.state} has been deleted since the group {names.app_id} "
        f"last committed, and the articles and comments with it. {USE_NEW_APP_ID}"
    )


def _check_none_deleted(admin: KafkaAdminClient, names: TopicNames, wanted: Specs) -> None:
    """Events are written only once all topics exist, so a topic missing after that was deleted."""
    found = describe(admin, wanted)
    if found.keys() == wanted.keys() or names.events not in found:
        return
    if not any(end_offsets(admin, partitions_of({names.events: found[names.events]})).values()):
        return
    for topic in wanted.keys() - describe(admin, wanted).keys():
        if topic == names.state:
            raise deleted_state(names)
        log.error("%s has been deleted. Creating it again, without its earlier records", topic)


def end_offsets(
    admin: KafkaAdminClient,
    partitions: Iterable[TopicPartition],
    isolation: IsolationLevel = IsolationLevel.READ_UNCOMMITTED,
) -> dict[TopicPartition, int]:
    """Find where each log ends. With READ_COMMITTED, that is at its first open transaction."""
    found = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.LATEST), isolation)
    return {partition: end.offset for partition, end in found.items()}


def committed_offsets(
    admin: KafkaAdminClient, group: str
) -> dict[TopicPartition, OffsetAndMetadata]:
    """Read the group's offsets without waiting for open transactions to end."""
    forget_coordinators(admin)
    return dict(admin.list_group_offsets(group)[group])
