"""A retry of dead letters brings back nothing that was removed."""

import json
import time
from contextlib import closing

from kafka import KafkaProducer, TopicPartition

from tests.commands import newsalign
from tests.worker.kafka.stepped import ARTICLE, stepped
from tests.worker.scene import correct, event
from worker.kafka.tools.retry_history import RetryHistory

HIDE = {"hidden": True}
LETTER = {"article_id": "a", "body": "Those bus fares!", "hidden": False}  # `text` is missing
# Each id's records: the partition, the timestamp in seconds from now, and the fields.
STORIES = {
    "hide that has left the topic": [(0, 0, LETTER), (2, 1, HIDE)],
    "hide from a slow clock": [(0, 0, LETTER), (1, -60, HIDE)],
    "hide with no time": [
        (0, 0, LETTER | {"updated_at": "2030-01-02"}),
        (1, 1, HIDE | {"created_at": "2030-01-01"}),
    ],
    "rejected hide": [(0, 0, LETTER), (0, 1, {"hidden": "perhaps"})],
    "hide with a bad flag": [(0, 0, LETTER), (1, 1, {"deleted": "soon"})],
    "approved": [(0, 0, HIDE), (0, 1, LETTER)],
    "approved elsewhere": [
        (1, 0, HIDE | {"updated_at": "2030-01-01"}),
        (0, 1, LETTER | {"updated_at": "2030-01-02"}),
    ],
    "last": [(0, 2, LETTER)],
}


def test_a_comment_that_was_hidden_meanwhile_stays_hidden(app):
    def retry():
        flags = "--retry", "--comment-fields", 'text = "body"'
        return newsalign("dead-letters", *app.flags, *flags).stderr

    names, now = app.names, int(time.time())
    app.create_inputs(1, 3)
    app.send(names.articles, ARTICLE)
    with closing(KafkaProducer(bootstrap_servers=app.address)) as producer:
        for id, story in STORIES.items():
            for partition, seconds, fields in story:
                value, when = json.dumps({"id": id} | fields).encode(), (now + seconds) * 1000
                producer.send(names.comments, value, partition=partition, timestamp_ms=when).get(30)

    with stepped(app) as worker:
        worker.until(lambda: len(app.read(names.dead_letters)) == len(STORIES) + 2)
        app.admin.delete_records({TopicPartition(names.comments, 2): 1})
        assert "rejected: 4" in retry()
        worker.until_aligned("last")
    assert app.last(names.alignments).keys() == {"approved", "approved elsewhere", "last"}
    assert retry().strip() == "sent: 0, rejected: 4", "what waits is still a dead letter"


def test_a_later_correction_supersedes_only_its_own_aspects_and_author():
    def at(offset, **fields):
        return event(correct(**fields).change, offset=offset, retried=True)

    history, letter = RetryHistory(), at(0, scope="story", kinds=["error"], point="Fares")
    history.add_letter(letter)
    history.add_other(at(1, kinds=[]))
    history.add_other(at(2, scope="none", by="reviewer"))
    assert history.remainder(letter).change.aspects == ("scope", "point")
    history.add_other(at(3, scope=None, point=None))
    assert history.remainder(letter) is None
