"""Slow work, large records, compressed batches, and trouble that a running worker rides out."""

import json
import random
import shutil
import time
from contextlib import closing

from kafka import KafkaProducer
from prometheus_client import REGISTRY

from models.methods import load_method
from producers import limits
from tests.faults import workload
from tests.worker.kafka.stepped import ARTICLE, COMMENT, stepped, with_one_result
from tests.worker.scene import Faulty
from worker.kafka.client.topics import own_topics
from worker.kafka.live import loop


def transactions(result):
    return REGISTRY.get_sample_value("newsalign_transactions_total", {"result": result})


class Slow(Faulty):
    def _check(self, step, *texts):
        time.sleep(0.3 if step == "fit" else 0)


def test_a_burst_of_slow_fits_is_committed_as_it_goes(app):
    """It lasts longer than the session, and than a transaction may."""
    app.create_inputs(1, 1)
    app.send(app.names.articles, *(ARTICLE | {"id": str(n)} for n in range(24)))
    committed, aborted = transactions("committed"), transactions("aborted")
    with stepped(app, method=Slow(None), session_timeout_ms=4000) as worker:
        worker.until(lambda: len(app.last(app.names.topics)) == 24)
        members = worker.worker.inbox.membership
        assert members.generation_id == worker.worker.inbox._consumer.group_metadata().generation_id
    assert transactions("aborted") == aborted
    assert transactions("committed") - committed >= 12


def test_a_backlog_spans_transactions_and_a_restart(app, monkeypatch):
    app.create_inputs(1, 1)
    ids = [f"c{n}" for n in range(200)]
    app.send(app.names.comments, *(COMMENT | {"id": id} for id in ids))
    with stepped(app) as worker:
        worker.until(lambda: len(app.last(app.names.alignments)) == len(ids))
        app.send(app.names.articles, ARTICLE)
        with monkeypatch.context() as patch:
            patch.setattr(loop, "WORK_SECONDS", 0.002)
            patch.setattr(loop.Worker, "idle", True)  # so that it can be stopped half way
            worker.until_aligned("c0")
    assert app.last(app.names.alignments)[ids[-1]]["status"] == "article_missing"
    with stepped(app, state="elsewhere") as worker:
        worker.until_aligned(*ids)
    assert [r.key.decode() for r in app.read(app.names.alignments)].count(ids[0]) == 2
    assert len(app.read(app.names.alignments)) == 2 * len(ids)


def test_another_article_passes_a_backlog_and_its_own_comment_does_not(app, monkeypatch):
    app.create_inputs(1, 1)
    ids = [f"c{n}" for n in range(300)]
    app.send(app.names.articles, ARTICLE | {"id": "b"})
    app.send(app.names.comments, *(COMMENT | {"id": id} for id in ids))
    specs = own_topics(app.names, 1, None)
    with stepped(app, specs=specs) as worker:
        worker.until(lambda: len(app.last(app.names.alignments)) == len(ids))
        monkeypatch.setattr(loop, "WORK_SECONDS", 0)  # so that only events move the backlog
        monkeypatch.setattr(loop.Worker, "idle", True)
        app.send(app.names.articles, ARTICLE)
        worker.until_aligned("c0")
        app.send(app.names.comments, COMMENT | {"id": "own"}, COMMENT | {"article_id": "b"})
        worker.until_aligned("c")
    monkeypatch.undo()
    assert "own" not in app.last(app.names.alignments)
    with stepped(app, specs=specs, state="elsewhere") as worker:
        worker.until_aligned("own")
    keys = [record.key.decode() for record in app.read(app.names.alignments)]
    assert keys[len(ids) :] == [*ids[:2], "c", *ids[2:], "own"]


def test_the_largest_records_fit_every_topic(app):
    rng, long_id = random.Random(1), "i" * limits.ID_BYTES
    size = limits.ARTICLE_BYTES // limits.SENTENCES - 2
    texts = [workload.sentence(rng).ljust(size, "!") for _ in range(limits.SENTENCES)]
    title = "t" * (limits.TITLE_BYTES - 2)
    text = ("bus fares " * limits.COMMENT_BYTES)[: limits.COMMENT_BYTES - 2]
    app.create_inputs(1, 1)
    app.send(
        app.names.articles, {"id": long_id, "title": title, "language": "en", "sentences": texts}
    )
    app.send(app.names.comments, {"id": long_id, "article_id": long_id, "text": text})
    with stepped(app) as worker:
        worker.until_aligned(long_id)
    assert len(app.last(app.names.topics)[long_id]["sentences"]) == limits.SENTENCES


def test_every_compression_is_read(app):
    app.create_inputs(1, 1)
    app.send(app.names.articles, ARTICLE)
    codecs = ["gzip", "snappy", "lz4", "zstd"]
    for codec in codecs:
        with closing(
            KafkaProducer(bootstrap_servers=app.address, compression_type=codec)
        ) as sender:
            record = COMMENT | {"id": codec, "text": "Bus fares! " * 500}
            sender.send(app.names.comments, json.dumps(record).encode()).get(30)
    with stepped(app) as worker:
        worker.until_aligned(*codecs)


def test_a_copy_that_is_damaged_or_deleted_in_use_is_restored(app, caplog):
    with_one_result(app)
    with stepped(app) as worker:
        worker.until_ready()
        for shard in worker.worker.shards.owned.values():
            shard.store._db.execute("UPDATE state SET checksum = 0")
            shard.store._db.commit()
        app.send(app.names.comments, COMMENT | {"id": "d"})
        worker.until_aligned("d")
        assert "is damaged, and will be restored" in caplog.text

        shutil.rmtree(app.folder / "state")
        worker.until(lambda: list(app.folder.glob("state/*/1.sqlite")))
        app.send(app.names.comments, COMMENT, COMMENT | {"id": "e"})
        worker.until_aligned("e")
    assert app.last(app.names.alignments)["c"]["model"] == load_method().name
    assert [r.key for r in app.read(app.names.alignments)].count(b"d") == 1


def test_a_frozen_broker_is_waited_out(app, broker):
    with_one_result(app)
    with stepped(app, session_timeout_ms=3000) as worker:
        worker.until_ready()
        aborted, commit = transactions("aborted"), worker.worker.writer.commit

        def commit_while_frozen(*arguments):
            worker.worker.writer.commit = commit
            with broker.frozen():
                return commit(*arguments)

        worker.worker.writer.commit = commit_while_frozen
        app.send(app.names.comments, COMMENT | {"id": "d"})
        worker.until_aligned("d")
    assert transactions("aborted") > aborted
    assert [r.key for r in app.read(app.names.alignments)].count(b"d") == 1
