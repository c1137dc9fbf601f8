"""A backend that lays corrections over an archive's records, so that a test needs no engine."""

import json

from msgspec.structs import replace

from producers.outcomes import DeadLetter, Skipped
from worker.archive.discussion import find
from worker.results import ScoredSentence, ScoredTopic


class StandInBackend:
    def __init__(self, archive):
        self.is_immediate = True  # if not, it is like Kafka, and results wait for `publish`
        self.error = None
        self.posted = []  # each correction's comment, scope and sentence
        self._archive, self._uncorrected, self._waiting = archive, {}, []

    def write(self, records):
        if self.error:
            raise self.error
        answers = [self._correct(json.loads(each.data), each.parsed.origin) for each in records]
        if self.is_immediate:
            self.publish()
            return answers
        return [Skipped("accepted")] * len(records)

    def publish(self):
        waiting, self._waiting = self._waiting, []
        self._archive.apply(waiting)

    def _correct(self, fields, origin):
        id, scope, sentence = fields["comment_id"], fields["scope"], fields.get("sentence")
        with self._archive.reading() as db:
            if not (record := find(db, fields["article_id"]).record("id", id)):
                return DeadLetter(origin, "invalid_field", "`comment_id` names no comment")
        self.posted.append((id, scope, sentence))
        record = self._uncorrected.setdefault(id, record)
        if scope == "none":
            nowhere = {"status": "off_topic", "scope": None, "topics": [], "sentences": []}
            record = replace(record, via="editor", **nowhere)
        elif scope:
            index = (sentence or 10) - 10
            named = {
                "topics": [ScoredTopic(index // 2, 1)],
                "sentences": [ScoredSentence(index + 10, index, index // 2, 1)],
            }
            record = replace(record, via="editor", status="aligned", scope=scope, **named)
        self._waiting.append(record)
        return record
