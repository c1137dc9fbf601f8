"""`check` on the newest records of the input topics."""

from contextlib import suppress

from rich.progress import Progress

from producers.check import CheckReport, RecordCounts
from producers.errors import RejectedError
from producers.outcomes import Skipped
from producers.parsing.mapping import CONVERTED, InputFormat, Mapping, unforeseen
from producers.parsing.parser import article_id_of, is_published
from worker.kafka.client.scan import Scanner, Spans
from worker.kafka.client.topics import TopicNames
from worker.kafka.live.router import key_and_value, mapping_for, read_with_fields


def check_topics(
    scanner: Scanner, names: TopicNames, input_format: InputFormat, size: int, progress: Progress
) -> CheckReport:
    def count(topic: str, spans: Spans, mapping: Mapping) -> RecordCounts:
        result = RecordCounts(topic, mapping)
        for record in scanner.read(_newest(spans, size)):
            if CONVERTED in record.headers:  # A converted record does not use the field paths.
                result.unfound.clear()
            result.add(*read_with_fields(record, names, input_format))
        return result

    articles = scanner.retained(names.articles, "--articles-topic")
    comments = scanner.retained(names.comments, "--comments-topic")
    report = CheckReport(
        count(names.articles, articles, input_format.articles),
        count(names.comments, comments, input_format.comments),
    )

    # New comments may be on old articles, so look for those beyond the sample.
    wanted, sampled = set(report.missing), _newest(articles, size)
    older = {p: range(span.start, sampled[p].start) for p, span in articles.items()}
    total = sum(map(len, older.values()))
    for record in progress.track(scanner.read(older), total, description="Older articles"):
        if not wanted:
            break
        with suppress(RejectedError), unforeseen:
            mapping = mapping_for(record, names, input_format)
            ours = mapping.convert(key_and_value(record)[1] or b"")
            if isinstance(ours, Skipped) or not is_published(ours):
                continue
            if (name := article_id_of(mapping.joined(ours))) in wanted:
                wanted.remove(name)
                report.articles.article_ids[name] += 1
    return report


def _newest(spans: Spans, size: int) -> Spans:
    """Choose the last `size` offsets, shared evenly among the partitions that have enough."""
    newest = {}
    for done, (partition, span) in enumerate(sorted(spans.items(), key=lambda item: len(item[1]))):
        share = min(len(span), size // (len(spans) - done))
        newest[partition] = range(span.stop - share, span.stop)
        size -= share
    return newest
