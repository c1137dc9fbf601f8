"""Whether anything was lost or doubled, judged from the topics alone."""

import json
from collections import Counter, defaultdict
from contextlib import closing

from kafka import KafkaConsumer, OffsetSpec, TopicPartition

from models.methods import load_method
from producers.events import CommentCorrection, Event
from producers.outcomes import DeadLetter
from tests.faults.workload import MOVED, NOT_JSON
from tests.worker.kafka.local import wait_for
from tests.worker.scene import Scene
from worker.engine.outputs import ArticleOutput, CommentOutput
from worker.results import DeadLetterRecord, to_json
from worker.state import codec
from worker.state.store import Store


def read_all(app, topic):
    """Every committed record, once no transaction from before the call is open."""
    (described,) = app.admin.describe_topics([topic])
    partitions = [TopicPartition(topic, n) for n in range(len(described["partitions"]))]
    ends = app.admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.LATEST))
    options = {"isolation_level": "read_committed", "auto_offset_reset": "earliest"}
    records = []
    with closing(KafkaConsumer(bootstrap_servers=app.address.split(","), **options)) as consumer:
        consumer.assign(partitions)

        def is_at_end():
            while polled := consumer.poll(200, max_records=50_000):
                records.extend(record for batch in polled.values() for record in batch)
            return all(consumer.position(p) >= ends[p].offset for p in partitions)

        wait_for(is_at_end, f"the end of {topic}", 300)
    return records


def audit(app, partitions, method, deadlines):
    """The counts of what was checked, and a line for each kind of discrepancy.

    An input must be logged before any expiry whose cut-off is later than its entry in `deadlines`.
    """
    names = app.names
    inputs = read_all(app, names.articles) + read_all(app, names.comments)
    log = [
        (r.partition, codec.decode_event(r.value, r.timestamp)) for r in read_all(app, names.events)
    ]
    letters = [json.loads(record.value) for record in read_all(app, names.dead_letters)]
    problems = [*_check_routing(inputs, log, letters, partitions), *_check_expiry(log, deadlines)]
    counts = {"inputs": len(inputs), "events": len(log), "dead letters": len(letters)}
    counts["expiries"] = sum(not isinstance(event, Event) for _, event in log)

    counts["corrections"] = sum(
        isinstance(event, Event) and isinstance(event.change, CommentCorrection) for _, event in log
    )

    expected, relearnt, state = _process_offline(app, log, partitions, method)
    for topic in (names.alignments, names.topics):
        records, found = read_all(app, topic), defaultdict(list)
        for record in records:
            found[record.key].append(record.value)
        counts[topic.rpartition(".")[2]] = len(records)
        if topic == names.alignments:
            counts["relearnt"] = counts["passed over"] = 0
            for key, places in relearnt.items():
                values, wanted = found[key], expected[topic][key]
                if omits_only_relearnt(values, wanted, places):
                    counts["relearnt"] += len(places) - (len(wanted) - len(values))
                    counts["passed over"] += len(wanted) - len(values)
                    expected[topic][key] = values
        for key in filter(_has_moved, [*found]):  # two partitions write it, in either order
            if found[key][-1] is not None:
                problems.append(f"{key} is still published")
            for values in (found[key], expected[topic][key]):
                values.sort(key=str)
        problems += _compare(f"keys of {topic}", expected[topic], found)
    found = Counter(to_json(d) for d in letters if d["reason"] != "invalid_json")
    problems += _compare("dead letters", Counter(expected[names.dead_letters][None]), found)
    found = {(record.partition, record.key): record.value for record in read_all(app, names.state)}
    problems += _compare("keys of the state", state, found)
    if any(MOVED.encode() in (value or b"") for value in found.values()):
        problems.append("the state holds the text of a deleted comment")
    return counts, problems


def omits_only_relearnt(found, expected, relearnt):
    """Tell whether one comment's records are the expected ones, less some that relearning gave.

    `expected` comes of finishing all work after each event, and `relearnt` has the places in it of
    the records that relearning gave. A walk that serves several corrections may pass over those,
    but it must reach the same last record, and never repeat a record.
    """
    matched = {0}  # how many of `found` the expected records so far can account for
    for place, value in enumerate(expected):
        further = {n + 1 for n in matched if found[n : n + 1] == [value]}
        if place in relearnt:
            further = matched | {n for n in further if n > 1 and found[n - 2] != value}
        matched = further
    return len(found) in matched and found[-1:] == expected[-1:]


def _has_moved(key):
    return key.startswith(b"moved")


def _check_routing(inputs, log, letters, partitions):
    """An input is logged once, or once in each partition if it removes a comment, and in order."""
    expected = {}
    for record in inputs:
        fields = {} if record.value == NOT_JSON else json.loads(record.value)
        is_removal = record.topic.endswith("comments") and (
            fields.get("deleted") or fields.get("hidden")
        )
        copies = partitions if is_removal else 1
        expected[record.topic, record.partition, record.offset] = (copies, copies)

    places, orders = defaultdict(list), defaultdict(list)
    for partition, event in log:
        if isinstance(event, Event):
            origin = event.origin
            places[origin.source, origin.partition, origin.position].append(partition)
            orders[origin.source, origin.partition, partition].append(origin.position)
    for letter in letters:
        if letter["reason"] == "invalid_json":
            places[letter["topic"], letter["partition"], letter["offset"]].append(None)
    found = {origin: (len(where), len(set(where))) for origin, where in places.items()}
    yield from _compare("inputs", expected, found)
    if any(order != sorted(order) for order in orders.values()):
        yield "inputs are out of order in the log"


def _check_expiry(log, deadlines):
    cut_offs, overtaken = Counter(), 0
    for partition, event in log:
        if isinstance(event, Event):
            origin = event.origin
            deadline = deadlines[origin.source, origin.partition, origin.position]
            overtaken += deadline < cut_offs[partition]
        else:
            cut_offs[partition] = max(cut_offs[partition], event.waiting_before)
    if overtaken:
        yield f"{overtaken:,} inputs were overtaken by an expiry"


def _process_offline(app, log, partitions, method):
    names, outputs, state = app.names, defaultdict(lambda: defaultdict(list)), {}
    relearnt = defaultdict(set)
    for number in range(partitions):
        with closing(Store(app.folder / f"offline-{number}.sqlite")) as store:
            scene = Scene(load_method(method), store=store)
            for output in scene.send(*(event for at, event in log if at == number)):
                match output:
                    case CommentOutput(comment, record):
                        where = outputs[names.alignments][comment.id.encode()]
                        if output.is_relearnt:
                            relearnt[comment.id.encode()].add(len(where))
                    case ArticleOutput(article_id, record):
                        where = outputs[names.topics][article_id.encode()]
                    case DeadLetter():
                        record = DeadLetterRecord.of(output)
                        where = outputs[names.dead_letters][None]
                    case _:
                        continue
                where.append(record and to_json(record))
            state |= {(number, key): value for key, value in store.take_changes().items()}
    return outputs, relearnt, state


def _compare(what, expected, found):
    if wrong := [key for key in {*expected, *found} if expected.get(key) != found.get(key)]:
        key = min(wrong, key=str)
        yield (
            f"{len(wrong):,} {what} differ, such as {key}: "
            f"expected {expected.get(key)!s:.300}, found {found.get(key)!s:.300}"
        )
