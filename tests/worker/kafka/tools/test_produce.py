import json

import pytest

from producers.files.inputs import open_files
from producers.parsing.mapping import CONVERTED, InputFormat
from tests.commands import write_lines
from tests.producers.samples import COMMENTS, FIXTURES
from worker.kafka.client.topics import TopicNames
from worker.kafka.tools.produce import OutgoingRecord, merged, paced

NOON = 1_741_089_600


def timeline(articles, comments=None, **settings):
    with open_files(articles, comments, InputFormat(**settings), may_be_comments=True) as inputs:
        return list(merged(inputs, TopicNames("app", "articles", "comments")))


@pytest.fixture
def stream(tmp_path):
    def record(name, seconds):
        time = {"created_at": NOON + seconds} if seconds is not None else {}
        return {"id": name, "article_id": "a1", "text": "Fares rise.", "language": "en", **time}

    articles = [record("a0", None), record("a1", 0), record("a2", 60)]
    comments = [record("c1", 0), record("c2", 30), record("c3", 10), record("c4", None)]
    comments += [{"id": "c1", "hidden": True}, record("c5", 120)]
    return timeline(write_lines(tmp_path / "a", articles), write_lines(tmp_path / "c", comments))


def test_files_are_merged_by_time_and_neither_is_reordered(stream):
    names = [json.loads(timed.item.message.value)["id"] for timed in stream]
    assert names == ["a0", "a1", "c1", "c2", "c3", "c4", "c1", "a2", "c5"]


def test_a_hide_by_id_alone_follows_its_comment(stream):
    messages = [timed.item.message for timed in stream]
    assert {message.key for message in messages if message.topic == "comments"} == {b"a1"}


@pytest.mark.parametrize(
    ("rate", "speed", "expected"),
    [
        (None, None, [0] * 9),
        (2, None, [0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4]),
        (None, 10, [0, 0, 0, 3, 3, 3, 3, 6, 12]),
    ],
)
def test_pace(stream, rate, speed, expected):
    waits = []
    sent = [sum(waits) for _ in paced(stream, rate, speed, lambda: 500 + sum(waits), waits.append)]
    assert sent == pytest.approx(expected)


def test_a_file_alone_holds_comments():
    for path, count in ((COMMENTS, 4), (FIXTURES / "disqus.xml", 7)):
        assert [timed.item.message.topic for timed in timeline(path)] == ["comments"] * count


def test_posts_given_alone_hide_no_comments():
    items = [
        timed.item for timed in timeline(FIXTURES / "wordpress-posts.json", preset="wordpress")
    ]
    assert [item.detail.endswith("it is not a comment") for item in items] == [True] * 4


def test_an_export_is_sent_in_our_format_with_nothing_private():
    items = [timed.item for timed in timeline(FIXTURES / "wordpress.xml", FIXTURES / "disqus.xml")]
    messages = [item.message for item in items if isinstance(item, OutgoingRecord)]
    assert len(messages) == 2 + 2 + 7
    assert all(message.headers == [CONVERTED] for message in messages)
    sent = b"".join(message.value for message in messages)
    assert b"UNSEEN" not in sent.replace(b"UNSEEN[/embed]", b""), "but for a body's own markup"
