"""After a removal, the text is in no file of the worker's, and leaves the broker's files too."""

import re
from contextlib import suppress

from tests.worker.kafka.local import wait_for
from tests.worker.kafka.stepped import ARTICLE, COMMENT, stepped
from worker.engine.expiry import Retention
from worker.kafka.client.messages import partition_of
from worker.kafka.client.topics import create_missing, own_topics

GONE = [b"Zebedee", b"Xanthippe", b"Wolfram", b"Quillon", b"Vesuvia"]
KEPT = b"Yolanda"


def holders(word, *folders):
    """The topics, or else the files, that have the word. Kafka's indexes hold only numbers."""
    found = set()
    for path in (path for folder in folders for path in folder.rglob("*")):
        with suppress(FileNotFoundError, IsADirectoryError):
            if "index" not in path.name and word.lower() in path.read_bytes().lower():
                found.add(path.parent.name.rpartition("-")[0].partition(".")[2] or path.name)
    return found


def test_removed_text_is_nowhere(app, broker):
    names, specs = app.names, own_topics(app.names, 4, None)
    for spec in specs.values():
        hurried = {"segment.ms", "max.compaction.lag.ms"} & spec["configs"].keys()
        spec["configs"] |= dict.fromkeys(hurried, "1000") | {"file.delete.delay.ms": "0"}
    create_missing(app.admin, specs)
    app.create_inputs(1, 1)
    topics = list((broker.folder / "data").glob(f"{names.app_id}.*"))

    def says(id, word, about="a"):
        return {"id": id, "article_id": about, "text": f"Ask {word.decode()} about bus fares."}

    app.send(names.articles, ARTICLE, ARTICLE | {"id": "b", "text": "Vesuvia opens a bus depot."})
    comments = [says(str(n), word) for n, word in enumerate(GONE[:3])]
    app.send(names.comments, *comments, says("3", GONE[3], "b"), says("kept", KEPT))
    flags = "--keys-are-ids", "--min-confidence", "0"
    first = app.start_worker(*flags, state="first")

    def answered():
        return sum(bool(r and r["sentences"]) for r in app.last(names.alignments).values())

    wait_for(lambda: answered() == 5, "the results")
    assert all(holders(word, app.folder) and holders(word, *topics) for word in GONE)

    # Half of the partitions move, so the first worker has copies that no deletion will reach.
    second = app.start_worker(*flags, state="second").wait_until_ready()
    wait_for(lambda: len(list(app.folder.glob("first/*/*.sqlite"))) == 2, "the copies to go")
    lags = re.compile(r"^newsalign_lag_records.*\.events", re.MULTILINE)
    wait_for(lambda: len(lags.findall(first.get("/metrics")[1])) == 2, "their gauges to go")

    app.send(names.comments, {"id": "0", "deleted": True}, {"id": "1", "hidden": True})
    app.send(names.comments, None, key=b"2")
    app.send(names.articles, {"id": "b", "deleted": True})
    wait_for(lambda: answered() == 1, "the retractions")
    wait_for(lambda: not any(holders(word, app.folder) for word in GONE), "the workers to forget")
    # Nothing more is sent, so this also shows that quiet topics get compacted.
    wait_for(lambda: not any(holders(word, *topics) for word in GONE), "the broker to forget")

    assert holders(KEPT, app.folder)
    assert holders(KEPT, *topics) == {"state", "alignments"}
    assert app.last(names.topics).get("b") is None
    assert (first.stop(), second.stop()) == (0, 0)
    assert not any(holders(word, app.folder) for word in GONE)


def test_retention(app):
    app.create_inputs(1, 1)
    app.send(app.names.articles, ARTICLE)
    app.send(app.names.comments, COMMENT, COMMENT | {"id": "w", "article_id": "never"})
    instant = 1e-6
    with stepped(app, retention=Retention(article_days=1, waiting_days=instant)) as worker:
        worker.until_aligned("c")
        worker.until(lambda: app.last(app.names.alignments).get("w", "") is None)
    assert app.last(app.names.alignments)["c"]
    with stepped(app, retention=Retention(article_days=instant)) as worker:
        worker.until(lambda: app.last(app.names.topics) == {"a": None})
    assert app.last(app.names.alignments) == {"c": None, "w": None}


def test_a_deletion_keeps_out_a_late_copy_that_names_another_article(app):
    """Only the other partition's own marker can stop it, as that has never seen the comment."""
    names = app.names
    other = next(id for id in "bcdefg" if partition_of(id.encode(), 2) != partition_of(b"a", 2))
    app.create_inputs(1, 1)
    app.send(names.articles, ARTICLE, ARTICLE | {"id": other})
    late = COMMENT | {"article_id": other, "text": "Ask Zebedee about bus fares."}
    last = COMMENT | {"id": "last", "article_id": other}
    app.send(names.comments, COMMENT, COMMENT | {"deleted": True}, late, last)
    with stepped(app) as worker:
        worker.until(lambda: app.last(names.alignments).get("c", "") is None)
        worker.until_aligned("last")
    state = app.read(names.state)
    assert {record.partition for record in state if record.key == b"comment/c"} == {0, 1}
    assert not any(b"Zebedee" in (r.value or b"") for r in (*state, *app.read(names.alignments)))


def test_a_deletion_reaches_every_article_that_the_comment_was_sent_under(app):
    names = app.names
    other = next(id for id in "bcdefg" if partition_of(id.encode(), 2) != partition_of(b"a", 2))
    moved = COMMENT | {"text": "Ask Zebedee about bus fares."}
    app.create_inputs(1, 1)
    app.send(names.articles, ARTICLE, ARTICLE | {"id": other})
    with stepped(app) as worker:
        worker.until(lambda: len(app.last(names.topics)) == 2)
        app.send(names.comments, moved, moved | {"article_id": other})
        worker.until(lambda: len(app.read(names.alignments)) == 2)
        app.send(names.comments, {"id": "c", "article_id": other, "deleted": True})
        worker.until(lambda: app.last(names.alignments) == {"c": None})
        app.send(names.articles, ARTICLE | {"text": "Trams return."})
        worker.until(lambda: app.last(names.topics)["a"]["article_version"] == 2)
    assert app.last(names.alignments) == {"c": None}
    state = {(record.partition, record.key): record.value for record in app.read(names.state)}
    assert b"Zebedee" not in b"".join(filter(None, state.values()))
