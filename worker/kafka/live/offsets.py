"""Making sure that the group's offsets and the state belong together."""

import logging

from kafka import KafkaAdminClient, OffsetAndMetadata, TopicPartition

from producers.errors import FatalError
from worker.kafka.client import topics
from worker.kafka.client.topics import USE_NEW_APP_ID, TopicLayout, TopicNames

log = logging.getLogger(__name__)

_OTHER_INPUTS = (
    "Name the input topics as before, or use another --app-id. To move to a new topic on purpose, "
    "delete the group's offsets in the old one."
)


def check_group(admin: KafkaAdminClient, layout: TopicLayout) -> None:
    """Check the stamps at start, before this worker joins the group or writes anything."""
    for partition, offset in topics.committed_offsets(admin, layout.names.app_id).items():
        _check_stamp(layout, partition.topic, offset.metadata)


def check_offsets(
    layout: TopicLayout,
    committed: dict[TopicPartition, OffsetAndMetadata | None],
    starts: dict[TopicPartition, int],
) -> None:
    """Check at each assignment that no record was deleted before the group read it."""
    names = layout.names
    for partition, offset in committed.items():
        if offset:
            _check_stamp(layout, partition.topic, offset.metadata)
        missed = starts[partition] - (offset.offset if offset else 0)
        where = f"{partition.topic}, partition {partition.partition}"
        if partition.topic != names.events:
            if offset and missed > 0:
                log.error(
                    "Up to %d records of %s were deleted before they were read", missed, where
                )
        elif partition.partition >= layout.partitions:
            raise _repartitioned(layout, str(layout.partitions))
        elif missed > 0 and offset is None:
            raise lost_offsets(names)
        elif missed > 0:
            raise FatalError(f"{where} no longer holds the group's offset. {USE_NEW_APP_ID}")


def lost_offsets(names: TopicNames) -> FatalError:
    return FatalError(
        f"{names.state} holds state, but the group {names.app_id} has no offsets to go with it. "
        f"Kafka forgets a group's offsets after a week with no worker. {USE_NEW_APP_ID}"
    )


def _check_stamp(layout: TopicLayout, topic: str, stamp: str | None) -> None:
    """An offset without a stamp was set by an operator on purpose, so it is accepted."""
    names = layout.names
    match (stamp or "").split():
        case ["newsalign", partitions, *_] if partitions != str(layout.partitions):
            raise _repartitioned(layout, partitions)
        # A broker that gives no topic ids leaves "None" in the stamp, which matches any id.
        case ["newsalign", _, known, *_] if len({known, str(layout.state_topic_id)} - {"None"}) > 1:
            raise topics.deleted_state(names)
        case ["newsalign", *_] if topic not in (*names.inputs, names.events):
            raise FatalError(
                f"The state of {names.app_id} was built from the topic {topic}, which is neither "
                f"--articles-topic nor --comments-topic. {_OTHER_INPUTS}"
            )
        case ["newsalign", _, _, articles, *_] if (topic == articles) != (topic == names.articles):
            raise FatalError(
                f"The state of {names.app_id} was built with "
                f"{'articles' if topic == articles else 'comments'} from {topic}. {_OTHER_INPUTS}"
            )


def _repartitioned(layout: TopicLayout, before: str) -> FatalError:
    return FatalError(
        f"{layout.names.events} no longer has {before} partitions, "
        f"so articles would be parted from their state. {USE_NEW_APP_ID}"
    )
