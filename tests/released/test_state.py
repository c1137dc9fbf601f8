"""State that an earlier version stored still opens."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from models.methods import load_method
from producers.errors import FatalError
from tests.released.samples import opened, values
from tests.released.write_state import DATA_FOLDERS, SAMPLES
from tests.worker.scene import Scene, article, at, comment, move
from tests.worker.server.filled_site import FilledSite
from worker.archive.tables import Tables
from worker.engine.scheduler import Scheduler
from worker.folder.changes import RECORD, read_changes
from worker.folder.data_folder import DataFolder
from worker.results import AlignmentRecord, TopicsRecord
from worker.state import codec
from worker.state.store import Store
from worker.state.values import StoredArticle, StoredModel


@pytest.mark.parametrize("source", ["changelog", "sqlite"])
@pytest.mark.parametrize("sample", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def test_work_goes_on_from_stored_state(tmp_path, sample, source):
    with opened(sample, source, tmp_path) as store:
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


@pytest.mark.parametrize("method", ["default", "neural", "paper"])
def test_each_method_goes_on_from_its_stored_model(tmp_path, method):
    with opened(SAMPLES / f"format-2-{method}", "changelog", tmp_path) as store:
        model = store.get(StoredModel, "a")
        assert (model.method, len(model.fitted()["sentence_theta"])) == (f"{method}/2", 6)
        scene = Scene(load_method(method), min_confidence=0, store=store)
        scene.send()
        result = scene.record(comment("new", "The library closes in June? Why close the library?"))
    assert (result["status"], result["model"].split("/")[0]) == ("aligned", method)


def test_the_neural_methods_arrays_are_read(tmp_path):
    with opened(SAMPLES / "format-2-neural", "changelog", tmp_path) as store:
        arrays = store.get(StoredModel, "a").fitted()
    assert (arrays["vectors"].shape, abs(arrays["vectors"]).max()) == ((6, 384), 127)
    assert (arrays["token_signs"].shape, len(arrays["token_starts"])) == ((42, 48), 6)
    assert (arrays["encoder_audience"] ** 2).sum() == pytest.approx(1, abs=0.01)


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


def test_released_corrections_begin_to_teach_at_the_next_correction(tmp_path):
    path = shutil.copytree(DATA_FOLDERS / "format-1-values-2", tmp_path / "data")
    with closing(DataFolder(path, Scene().models)) as folder:
        list(folder.load([comment("new", article_id="edited")]))
        assert not folder.models.get(folder.database, "edited").examples
        outputs = list(folder.load([move("story", id="new", article_id="edited")]))
        assert folder.models.get(folder.database, "edited").examples.keys() == {"moved", "new"}
        assert [output.outcome for output in outputs] == ["aligned"]


@pytest.mark.parametrize("method", ["default", "neural", "paper"])
def test_a_released_result_is_relearnt_and_comes_back(tmp_path, method):
    with opened(SAMPLES / f"format-2-{method}", "changelog", tmp_path) as store:
        scene = Scene(load_method(method), min_confidence=0, store=store)
        scene.send(comment("parent"))
        before = list(store.comments("a"))
        outcomes = scene.outcomes(move("passage", 4, "parent"), move(None, id="parent"))
        assert set(outcomes) <= {"aligned", "relearnt"}
        assert list(store.comments("a")) == before


@pytest.mark.parametrize(("number", "record"), [(1, "record"), (2, RECORD)], ids=["1", "2"])
def test_a_data_folder_keeps_its_results_and_its_cursors(tmp_path, number, record):
    path = shutil.copytree(DATA_FOLDERS / f"format-{number}-values-2", tmp_path / "data")
    with closing(sqlite3.connect(path / "newsalign.sqlite")) as db:
        records = [each for (each,) in db.execute(f"SELECT {record} FROM results ORDER BY place")]
        query = "SELECT runs.id || '-' || max(place) FROM runs, results WHERE last_place IS NULL"
        (cursor,) = db.execute(query).fetchone()
    with closing(DataFolder(path, Scene().models)) as folder:
        for now, then in zip(read_changes(folder.file, "")[0], records, strict=True):
            assert json.loads(now).items() >= json.loads(then).items()
        site = FilledSite(folder.database.archive)
        assert site.ids(article_id="edited", placed_by="editor") == ["moved"]
        assert site.api("topics", article_id="edited")["pinned"] >= 1
        published = list(folder.database.published())
        list(folder.load([comment("new")]))
        changes, _ = read_changes(folder.file, cursor)
    assert [json.loads(change)["comment_id"] for change in changes] == ["new"]

    articles = {r.article_id: r for r in published if isinstance(r, TopicsRecord)}
    assert (articles.keys(), articles["a"].title) == ({"a", "edited"}, "Cuts")
    assert [(topic.label, topic.via) for topic in articles["edited"].topics] == [
        ("Trams", "editor")
    ]
    comments = {r.comment_id: r for r in published if isinstance(r, AlignmentRecord)}
    waiting = dict.fromkeys(["first", "second", "waiting"], "article_missing")
    aligned = dict.fromkeys(["aligned", "early", "moved"], "aligned")
    assert {id: record.status for id, record in comments.items()} == waiting | aligned
    assert (comments["moved"].scope, comments["moved"].extra) == ("passage", {"name": "Reader"})


@pytest.mark.parametrize("number", [1, 2])
def test_an_upgrade_that_fails_changes_nothing(tmp_path, monkeypatch, number):
    def fail(*_):
        raise sqlite3.OperationalError("database or disk is full")

    path = shutil.copytree(DATA_FOLDERS / f"format-{number}-values-2", tmp_path / "data")
    before = (path / "newsalign.sqlite").read_bytes()
    monkeypatch.setattr(Tables, "_put_comment", fail)
    with pytest.raises(FatalError, match="has room"):
        DataFolder(path, Scene().models)
    assert (path / "newsalign.sqlite").read_bytes() == before


def test_the_present_format_has_a_sample():
    assert (SAMPLES / f"format-{codec.FORMAT}-default").is_dir()


def test_a_newer_format_is_refused():
    with closing(Store()) as store, pytest.raises(FatalError, match="Upgrade newsalign"):
        store.restore(b"article/a", bytes([codec.FORMAT + 1]))
