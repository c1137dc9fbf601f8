"""The folder's writer relearns between requests."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest
from prometheus_client import REGISTRY

from producers.outcomes import Posted
from tests.worker.kafka.local import wait_for
from tests.worker.scene import Scene, article, comment, move
from worker.engine.comments import Comments
from worker.folder.data_folder import DataFolder
from worker.folder.database import Database
from worker.folder.writer import FolderWriter

MUSTY = "Mildew, silverfish and damp will ruin them in that warehouse."


@pytest.fixture
def running(tmp_path, monkeypatch):
    """A writer whose relearning takes a long while, until `hurry` is set."""
    state = SimpleNamespace(hurry=threading.Event(), is_over=False, writer=None, folder=None)
    relearn, take = Comments.relearn, FolderWriter._take

    def slowly(*arguments):
        state.hurry.wait(0.1)
        return relearn(*arguments)

    def until_over(*arguments):
        if state.is_over:
            raise KeyboardInterrupt
        return take(*arguments)

    def run():
        models = Scene(min_confidence=0).models
        with suppress(KeyboardInterrupt), closing(DataFolder(tmp_path, models)) as state.folder:
            state.writer = FolderWriter(state.folder, list)
            state.writer.run()

    monkeypatch.setattr(Comments, "relearn", slowly)
    monkeypatch.setattr(FolderWriter, "_take", until_over)
    monkeypatch.setattr("worker.folder.writer.MAINTENANCE_SECONDS", 0.1)
    (thread := threading.Thread(target=run, daemon=True)).start()
    wait_for(lambda: state.writer, "the writer")
    state.post = lambda *events: state.writer.write([Posted(b"", event, {}) for event in events])
    state.post(article(), *(comment(str(n), MUSTY) for n in range(300)))
    yield state
    state.is_over = True
    thread.join()


def test_an_edit_waits_for_relearning_and_stalls_nothing_else(running):
    running.post(move("passage", 4, "0"))
    with ThreadPoolExecutor() as pool:
        edit = pool.submit(running.post, article(title="Cuts"))
        wait_for(lambda: running.writer._deferred, "the edit to be deferred")
        correction = pool.submit(running.post, move("none", id="1"))
        wait_for(lambda: len(running.writer._deferred) == 2, "the correction to follow it")
        assert running.post(article(id="b"))[0].article_id == "b"
        assert running.post(comment("new"))[0].article_version == 1
        running.hurry.set()
        assert edit.result()[0].title == "Cuts"
        assert correction.result()[0].article_version == 2


def test_relearnt_records_are_counted_apart(running):
    def counts():
        return [
            REGISTRY.get_sample_value("newsalign_records_total", {"outcome": "aligned"}),
            REGISTRY.get_sample_value("newsalign_passage_confidence_count"),
            REGISTRY.get_sample_value("newsalign_records_total", {"outcome": "relearnt"}),
        ]

    wanted = [count + more for count, more in zip(counts(), (1, 1, 299), strict=True)]
    running.hurry.set()
    running.post(move("passage", 4, "0"))
    wait_for(lambda: counts() == wanted, "the counts", 30)


def test_it_is_ready_again_after_a_failure_even_if_nothing_is_published(running, monkeypatch):
    def fail(database):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr("worker.engine.comments.with_examples", lambda comment, _: comment)
    running.post(move("story", id="0"))
    with monkeypatch.context() as patch:
        patch.setattr(Database, "commit", fail)
        wait_for(lambda: REGISTRY.get_sample_value("newsalign_ready") == 0, "the failure to show")
    running.hurry.set()
    wait_for(lambda: REGISTRY.get_sample_value("newsalign_ready") == 1, "readiness", 30)
    wait_for(lambda: not running.folder.is_relearning, "the end of the walk")
