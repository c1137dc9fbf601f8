"""Dead letters, with their records read again from the input topics."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import msgspec
from kafka import OffsetAndMetadata, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import NoError

from producers.errors import FatalError
from producers.events import Event, Origin
from producers.outcomes import DeadLetter, Parsed, Skipped
from producers.parsing.mapping import InputFormat
from worker.kafka.client.messages import Message
from worker.kafka.client.publisher import Publisher
from worker.kafka.client.scan import Scanner, remaining
from worker.kafka.client.topics import TopicNames
from worker.kafka.live.former_ids import FormerIds
from worker.kafka.live.router import read_record, read_with_fields, to_events
from worker.kafka.tools.retry_history import RetryHistory
from worker.results import DeadLetterRecord, to_json

_FLAGS = "--articles-topic and --comments-topic"


class DeadLetters:
    """The dead letters not yet retried. A consumer group's offsets mark where they begin."""

    def __init__(self, scanner: Scanner, names: TopicNames, input_format: InputFormat) -> None:
        self._scanner = scanner
        self._names = names
        self._input_format = input_format
        self._group = names.dead_letters
        self._spans = scanner.retained(names.dead_letters, "--app-id")
        self._letters: dict[TopicPartition, dict[int, tuple[str, str]]] = defaultdict(dict)
        for record in scanner.read(remaining(self._spans, scanner.committed(self._group))):
            letter = msgspec.json.decode(record.value, type=DeadLetterRecord)
            source = TopicPartition(letter.topic, letter.partition)
            self._letters[source][letter.offset] = letter.reason, letter.detail

        if others := {source.topic for source in self._letters} - {*names.inputs, names.events}:
            raise FatalError(f"There are dead letters from {min(others)}. Check {_FLAGS}.")
        self._held = {topic: scanner.retained(topic, _FLAGS) for topic in names.inputs}

    def listing(self) -> Iterator[dict[str, Any]]:
        """Yield each letter, with its record and whether the present settings can parse it."""
        for letter, record in self._with_records():
            now = "gone"
            if record:
                outcome = read_record(record, self._names, self._input_format)
                now = "rejected" if isinstance(outcome, DeadLetter) else "parses"
                letter = outcome if isinstance(outcome, DeadLetter) else letter
            value = record and record.value and record.value.decode(errors="replace")
            fields = msgspec.to_builtins(DeadLetterRecord.of(letter))
            yield fields | {"now": now, "record": value if record else None}

    def retry(self, publisher: Publisher, former_ids: FormerIds) -> Counter[str]:
        """Hand the records that now parse to the worker. The rest become dead letters again.

        They go to APP.events, since others may read the input topics. An interrupted retry can
        be run again: the worker ignores what it has had.
        """
        counts = Counter(sent=0)
        partitions = len(self._scanner.retained(self._names.events, "--app-id"))
        history = self._history(former_ids)
        for letter, record in self._with_records():
            if record is None:
                counts["gone"] += 1
                continue
            outcome = self._read(record, former_ids)
            if isinstance(outcome, Event):
                outcome.retried = True
                if (remainder := history.remainder(outcome)) is None:
                    outcome = Skipped("superseded")
                elif removal := history.rejected_removal(outcome):
                    detail = f"it waits for the rejected record at {removal}, which may remove it"
                    outcome = DeadLetter(letter.origin, letter.reason, detail)
                else:
                    outcome = remainder
            if isinstance(outcome, DeadLetter):
                counts["rejected"] += 1
                value = to_json(DeadLetterRecord.of(outcome))
                publisher.send(letter.origin, Message(self._names.dead_letters, None, value))
            elif not isinstance(outcome, Event):
                counts[outcome.outcome] += 1
            else:
                counts["sent"] += 1
                for message in to_events(outcome, self._names, partitions):
                    publisher.send(letter.origin, message)
        publisher.confirm()
        ends = {p: OffsetAndMetadata(span.stop, "", -1) for p, span in self._spans.items()}
        answers = self._scanner.admin.alter_group_offsets(self._group, ends)
        if errors := set(answers.values()) - {NoError}:
            raise FatalError(
                f"The records were sent, but the group {self._group} could not note it "
                f"({errors.pop().__name__}), so they will be listed again."
            )
        return counts

    def _read(self, record: ConsumerRecord, former_ids: FormerIds) -> Parsed:
        outcome, fields = read_with_fields(record, self._names, self._input_format)
        if isinstance(outcome, Event):
            former_ids.apply(outcome, fields)
        return outcome

    def _with_records(self) -> Iterator[tuple[DeadLetter, ConsumerRecord | None]]:
        for source, letters in sorted(self._letters.items()):
            held = self._held.get(source.topic, {}).get(source, range(0))
            unseen, origin = dict(letters), partial(Origin, source.topic, source.partition)
            for record in self._scanner.read_at(source, {n for n in letters if n in held}):
                yield DeadLetter(origin(record.offset), *unseen.pop(record.offset)), record
            for offset, cause in unseen.items():
                yield DeadLetter(origin(offset), *cause), None

    def _history(self, former_ids: FormerIds) -> RetryHistory:
        """Collect the records with the ids to retry, from the oldest letter's time onwards."""
        history, earliest = RetryHistory(), dict[str, int]()
        for _, record in self._with_records():
            event = record and self._read(record, former_ids)
            if isinstance(event, Event):
                history.add_letter(event)
                topic = event.origin.source
                earliest[topic] = min(event.time, earliest.get(topic, event.time))
        for letter, record in self._with_records():
            if record:
                outcome, fields = read_with_fields(record, self._names, self._input_format)
                if isinstance(outcome, DeadLetter):
                    history.add_rejected(record, letter.origin, fields)
        for topic, timestamp in earliest.items():
            for record in self._scanner.read(self._scanner.since(self._held[topic], timestamp)):
                event = self._read(record, former_ids)
                if isinstance(event, Event):
                    history.add_other(event)
        return history
