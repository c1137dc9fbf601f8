"""What a replay is to do. The plan is kept in APP.replay, so that any machine can resume it."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import msgspec
from kafka import TopicPartition

from producers.errors import FatalError
from producers.events import Article, Comment, Event, Origin
from producers.parsing.mapping import InputFormat
from producers.parsing.times import format_time, from_milliseconds
from worker.engine.outputs import CommentOutput, Output
from worker.kafka.client.cluster import Cluster
from worker.kafka.client.messages import Message
from worker.kafka.client.publisher import open_publisher
from worker.kafka.client.scan import Scanner, Spans
from worker.kafka.client.topic_settings import DAY_MS
from worker.kafka.client.topics import Specs, TopicNames, create_missing, describe, own_topics
from worker.kafka.live.router import read_record

_REMEDY = "Choose another --app-id."


class Request(msgspec.Struct, frozen=True):
    """The options that must be equal for one run to resume another."""

    start: datetime | None
    end: datetime | None
    articles_topic: str
    comments_topic: str
    settings: str  # This summarises every other setting that shapes the results.

    def without_version(self) -> "Request":
        """Leave out the method's version, so that a replay can be resumed after an upgrade."""
        return msgspec.structs.replace(self, settings=re.sub(r"^(\w+)/\d+", r"\1", self.settings))

    def publishes(self, output: Output) -> bool:
        """Publish everything except the results of comments created outside the range."""
        if not isinstance(output, CommentOutput):
            return True
        comment = output.comment
        sent = comment.time if comment.sent is None else comment.sent
        created = comment.created_at or from_milliseconds(sent)
        return (not self.start or self.start <= created) and (not self.end or created < self.end)


class Plan(msgspec.Struct):
    request: Request
    began: datetime
    keep_days: float
    offsets: list[tuple[str, int, int, int]]  # Each is a topic, partition, start and end.
    schema: int = 1

    def spans(self) -> Spans:
        return {TopicPartition(topic, n): range(a, b) for topic, n, a, b in self.offsets}

    def topics(self, names: TopicNames, partitions: int, replicas: int | None) -> Specs:
        """Give the worker's topics an expiry, so that a replay's records delete themselves."""
        specs = own_topics(names, partitions, replicas)
        for spec in specs.values():
            configs = spec["configs"]
            configs["retention.ms"] = str(round(self.keep_days * DAY_MS))
            if configs["cleanup.policy"] == "compact":
                configs["cleanup.policy"] = "compact,delete"
        return specs


def find_plan(scanner: Scanner, names: TopicNames, request: Request) -> Plan | None:
    """Find an earlier run's plan. Return None for a new app id, and raise if it is in use."""
    topic = names.replay
    existing = describe(scanner.admin, [topic, *own_topics(names, 1, None)])
    stored = scanner.read(scanner.retained(topic, "--app-id")) if topic in existing else iter(())
    if record := next(stored, None):
        plan = msgspec.json.decode(record.value, type=Plan)
        if plan.request.without_version() != request.without_version():
            raise FatalError(
                f"{names.app_id} is a replay {describe_range(plan.request)}, with other times, "
                "topics or settings than these. Give the same to resume it, or another --app-id."
            )
        if datetime.now(UTC) < plan.began + timedelta(days=plan.keep_days):
            return plan
    if topic in existing and (record or len(existing) > 1):
        raise FatalError(f"The topics of the replay {names.app_id} have expired. {_REMEDY}")
    if existing.keys() - {topic} or scanner.committed(names.app_id):
        raise FatalError(f"{names.app_id} is in use by a live worker or another group. {_REMEDY}")
    return None


def begin_plan(
    cluster: Cluster,
    scanner: Scanner,
    names: TopicNames,
    request: Request,
    keep_days: float,
    replicas: int | None,
) -> Plan:
    spans = scanner.retained(names.articles, "--articles-topic")
    spans |= scanner.retained(names.comments, "--comments-topic")
    offsets = [(p.topic, p.partition, span.start, span.stop) for p, span in spans.items()]
    plan, topic = Plan(request, datetime.now(UTC), keep_days, offsets), names.replay
    create_missing(scanner.admin, {topic: plan.topics(names, 1, replicas)[names.dead_letters]})
    with open_publisher(cluster) as publisher:
        publisher.send(Origin(topic, 0, 0), Message(topic, None, msgspec.json.encode(plan)))
    return plan


def gaps(
    scanner: Scanner, names: TopicNames, input_format: InputFormat, plan: Plan
) -> Iterator[str]:
    """Yield a warning for each input whose range starts before what Kafka still holds."""
    start, spans = plan.request.start, plan.spans()
    if any(span.start for p, span in spans.items() if p.topic == names.articles):
        yield (
            f"Kafka has deleted the oldest records of {names.articles}. "
            "Comments on those articles will be article_missing."
        )
    comments = {p: span for p, span in spans.items() if p.topic == names.comments}
    firsts = {
        p: _first_time(scanner, names, input_format, {p: span}) for p, span in comments.items()
    }
    # A partition that is now empty may have lost records of any time up to the present.
    cut = [firsts[p] or plan.began for p, span in comments.items() if span.start]
    oldest = min(filter(None, firsts.values()), default=None)
    if cut and (not start or start < max(cut)):
        yield (
            f"The range starts before what Kafka still holds: {names.comments} may have lost "
            f"comments from before {format_time(max(cut))}."
        )
    elif start and oldest and start < oldest:
        yield (
            "The range starts before what Kafka holds: "
            f"{names.comments} begins at {format_time(oldest)}."
        )


def describe_range(request: Request) -> str:
    start = format_time(request.start) if request.start else "the beginning"
    return f"from {start} to {format_time(request.end) if request.end else 'the end'}"


def _first_time(
    scanner: Scanner, names: TopicNames, input_format: InputFormat, spans: Spans
) -> datetime | None:
    if (record := next(scanner.read(spans), None)) is None:
        return None
    event = read_record(record, names, input_format)
    change = event.change if isinstance(event, Event) else None
    created = change.created_at if isinstance(change, Article | Comment) else None
    return created or from_milliseconds(record.timestamp)
