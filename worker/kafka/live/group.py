"""Checking that the workers of one consumer group have the same settings."""

import re
from collections.abc import Iterable
from typing import Any
from zlib import crc32

import msgspec
from kafka import KafkaAdminClient
from kafka.coordinator.assignors.range import RangePartitionAssignor
from kafka.errors import KafkaError

from producers.errors import FatalError
from producers.parsing.mapping import InputFormat
from worker.engine.expiry import Retention
from worker.engine.model_cache import ModelCache
from worker.kafka.client.internals import forget_coordinators
from worker.kafka.client.topics import TopicNames

GroupSettings = dict[str, str]  # The keys are the names that an error message shows.


def group_settings(
    names: TopicNames, models: ModelCache, input_format: InputFormat, retention: Retention
) -> GroupSettings:
    """List the user's settings that shape results. Versions are omitted, so upgrades can roll.

    A setting that another worker's release lacks is not compared.
    """
    settings = {
        "--articles-topic": names.articles,
        "--comments-topic": names.comments,
        "the method and weights": re.sub(r"/\d+", "", models.method.name),
        "--kind-weights": models.kind_weights,
        "--min-confidence": models.thresholds.min_confidence,
        "--min-passage-confidence": models.thresholds.min_passage_confidence,
        "--no-learning": None if models.learns else "set",
        "--article-retention-days": retention.article_days,
        "--waiting-retention-days": retention.waiting_days,
        "the input settings' checksum": f"{crc32(input_format.summary().encode()):08x}",
    }
    return {name: "unset" if value is None else str(value) for name, value in settings.items()}


class _Declaration(msgspec.Struct):
    settings: GroupSettings
    admitted: bool = False


class GroupAssignor(RangePartitionAssignor):  # type: ignore[misc]
    """Kafka's range assignor, whose request to join also declares this worker's settings.

    A worker that declares none is compared with no other.
    """

    def __init__(self, admin: KafkaAdminClient, group: str, settings: GroupSettings | None) -> None:
        self._admin, self._group = admin, group
        self._own = _Declaration(settings) if settings else None

    def metadata(self, topics: Iterable[str]) -> Any:
        subscription = super().metadata(topics)
        subscription.user_data = msgspec.json.encode(self._own) if self._own else b""
        return subscription

    def check(self) -> bool:
        """Raise if an earlier worker has other settings. Return False during a rebalance."""
        if not self._own:
            return True
        forget_coordinators(self._admin)
        group = self._admin.describe_groups([self._group])[self._group]
        if group["error"]:
            raise KafkaError(group["error"])
        if "Rebalance" in group["group_state"]:
            return False
        declared = {
            member["member_id"]: msgspec.json.decode(data, type=_Declaration)
            for member in group["members"]
            if (data := (member["member_metadata"] or {}).get("user_data"))
        }
        if declared:
            # Workers that start together must all compare with the same one, so ids break ties.
            first = max(declared, key=lambda member: (declared[member].admitted, member))
            self._compare(self._own.settings, declared[first].settings)
        self._own.admitted = True
        return True

    def _compare(self, ours: GroupSettings, theirs: GroupSettings) -> None:
        if differences := [
            f"{name} is {value} here and {theirs[name]} there"
            for name, value in ours.items()
            if theirs.get(name, value) != value
        ]:
            raise FatalError(
                f"The group {self._group} has a worker with other settings: "
                f"{'; '.join(differences)}. To change them, stop every worker first, "
                "or pass --allow-mixed-settings while you replace the workers one by one."
            )
