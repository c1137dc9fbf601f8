"""State that an earlier version stored still opens."""

import shutil
from base64 import b64decode
from contextlib import closing

import pytest

from producers.errors import FatalError
from tests.commands import read_lines
from tests.released.write_state import DATA_FOLDERS, SAMPLES
from tests.worker.scene import Scene, article, at, comment
from worker.engine.scheduler import Scheduler
from worker.folder.data_folder import DataFolder
from worker.kafka.live.state_folder import StateFolder
from worker.results import AlignmentRecord
from worker.state import codec
from worker.state.store import Store
from worker.state.values import StoredArticle


def values(path):
    return [(line.get("key"), b64decode(line["value"])) for line in read_lines(path.read_text())]


@pytest.mark.parametrize("source", ["changelog", "sqlite"])
@pytest.mark.parametrize("sample", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def test_work_goes_on_from_stored_state(tmp_path, sample, source):
    if source == "sqlite":
        shutil.copy(sample / "0.sqlite", tmp_path)
    with closing(StateFolder(tmp_path)) as folder, closing(folder.open(0, bool)) as store:
        if source == "changelog":
            for key, value in values(sample / "state.jsonl"):
                store.restore(key.encode(), value)
        before = [(s.id, s.topic) for s in store.get(StoredArticle, "a").sentences]
        scene = Scene(min_confidence=0, store=store)
        (drained,) = scene.send()
        assert (drained.comment.id, drained.outcome) == ("second", "aligned")

        again = [comment("aligned"), comment("hidden"), comment("deleted"), article(id="gone")]
        assert scene.outcomes(*again) == ["duplicate", "ignored", "ignored", "ignored"]
        assert scene.outcomes(article("Older.", updated_at=at(1))) == ["stale"]

        events = [codec.decode_event(value, 9) for _, value in values(sample / "events.jsonl")]
        topics, reply, *removals = scene.send(*events[:5])  # later formats have more
    assert (topics.record.article_version, topics.record.title) == (2, "Cuts")
    assert [(s.id, s.topic) for s in topics.record.sentences] == before
    assert (reply.record.parent_id, reply.record.created_at.hour) == ("aligned", 5)
    assert [o.comment.id if o.outcome == "removed" else o.outcome for o in removals] == [
        "aligned", "waiting", "article_removed", "first", "second",
    ]  # fmt: skip


def test_a_withdrawal_and_an_early_reply_are_remembered():
    scene = Scene(min_confidence=0)
    for key, value in values(SAMPLES / "format-2-default" / "state.jsonl"):
        scene.store.restore(key.encode(), value)
    scene.send()
    assert scene.outcomes(comment(article_id="draft")) == ["withheld"]
    assert [output.comment.id for output in scene.send(comment("parent"))] == ["parent", "early"]


def test_a_deferred_event_follows_its_articles_backlog():
    scene = Scene(min_confidence=0)
    for key, value in values(SAMPLES / "format-2-default" / "state.jsonl"):
        scene.store.restore(key.encode(), value)
    scheduler, outputs = Scheduler(scene.store, scene.models), []
    while scheduler.busy:
        outputs += scheduler.resume()
    assert [output.comment.id for output in outputs] == ["second", "deferred"]


def test_corrections_are_remembered_and_read():
    scene, sample = Scene(min_confidence=0), SAMPLES / "format-2-default"
    for key, value in values(sample / "state.jsonl"):
        scene.store.restore(key.encode(), value)
    scene.send()
    events = [codec.decode_event(value, 9) for _, value in values(sample / "events.jsonl")]
    moved, topics = (output.record for output in scene.send(*events[5:]))
    assert (moved.status, moved.via, moved.extra) == ("off_topic", "editor", {"name": "Reader"})
    assert (topics.url, bool(topics.topics[0].via)) == ("https://gazette.example/trams", False)


@pytest.mark.parametrize("sample", sorted(DATA_FOLDERS.iterdir()), ids=lambda path: path.name)
def test_a_data_folder_opens(tmp_path, sample):
    with closing(DataFolder(shutil.copytree(sample, tmp_path / "data"), Scene().models)) as folder:
        comments = [r for r in folder.database.published() if isinstance(r, AlignmentRecord)]
        assert [record.comment_id for record in comments if record.via == "editor"] == ["moved"]
        outputs = folder.load([comment("aligned"), comment("deleted"), comment("new")])
        assert [output.outcome for output in outputs] == ["duplicate", "ignored", "aligned"]


def test_the_present_format_has_a_sample():
    assert (SAMPLES / f"format-{codec.FORMAT}-default").is_dir()


def test_a_newer_format_is_refused():
    with closing(Store()) as store, pytest.raises(FatalError, match="Upgrade newsalign"):
        store.restore(b"article/a", bytes([codec.FORMAT + 1]))
