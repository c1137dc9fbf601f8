"""The folder's writer does long work in steps, between other articles' requests."""

import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest
from prometheus_client import REGISTRY

from tests.commands import newsalign
from tests.worker.kafka.local import wait_for
from tests.worker.scene import Scene, article, comment, move, removal, withdrawal
from worker.engine.processor import Processor
from worker.folder.backend import Status
from worker.folder.data_folder import DataFolder
from worker.folder.database import Database
from worker.folder.errors import WriteError
from worker.folder.writer import FolderWriter

MUSTY = "Mildew, silverfish and damp will ruin them in that warehouse."


@pytest.fixture
def running(tmp_path, monkeypatch):
    """A writer whose walks over comments take a long while, until `hurry` is set."""
    state = SimpleNamespace(hurry=threading.Event(), is_over=False, writer=None, folder=None)
    walk, take = Processor._walk, FolderWriter._take

    def slowly(*arguments):
        if threading.current_thread() is thread:
            state.hurry.wait(0.1)
        return walk(*arguments)

    def until_over(*arguments):
        if state.is_over:
            raise KeyboardInterrupt
        return take(*arguments)

    def run():
        models = Scene(min_confidence=0).models
        with (
            suppress(KeyboardInterrupt),
            closing(DataFolder(tmp_path / "a", models)) as state.folder,
        ):
            state.writer = FolderWriter(state.folder, Status())
            state.writer.run()

    monkeypatch.setattr(Processor, "_walk", slowly)
    monkeypatch.setattr(FolderWriter, "_take", until_over)
    monkeypatch.setattr("worker.folder.writer.MAINTENANCE_SECONDS", 0.1)
    (thread := threading.Thread(target=run, daemon=True)).start()
    wait_for(lambda: state.writer, "the writer")
    state.post = lambda *events: state.writer.submit(events).result()
    state.post(article(), *(comment(str(n), MUSTY) for n in range(300)))

    def hold(*events):
        """Post from another thread, and return once the request is stored and waits."""
        count = len(state.writer._held)
        answer = pool.submit(state.post, *events)
        wait_for(lambda: sum(bool(r.receipts) for r in state.writer._held) > count, "the request")
        return answer

    state.hold = hold
    with ThreadPoolExecutor() as pool:
        yield state
        state.hurry.set()
    state.is_over = True
    thread.join()


def fail(database):
    raise sqlite3.OperationalError("database or disk is full")


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())


@pytest.mark.parametrize("change", [article(deleted=True), article("All new."), withdrawal()])
def test_a_backlog_stalls_no_other_article(running, change):
    answer = running.hold(change)
    topics, result = running.post(article(id="b"), comment(article_id="b"))
    assert (topics.article_id, result.status, answer.done()) == ("b", "aligned", False)
    running.hurry.set()
    assert answer.result()[0].article_id == "a"


def test_a_deletion_is_answered_once_its_text_is_gone(running, tmp_path):
    deletion = running.hold(article(deleted=True))
    assert newsalign("export", tmp_path / "out", "--data", tmp_path / "a").exit_code == 0
    assert b"silverfish" not in on_disk(tmp_path / "out")
    running.hurry.set()
    deletion.result()
    assert b"silverfish" not in on_disk(tmp_path / "a")


def test_an_edit_waits_for_relearning_and_later_records_get_their_own_results(running):
    running.post(move("passage", 4, "0"))
    edit = running.hold(article(title="Cuts"))
    later = running.hold(move("none", id="1"), article(id="b"), comment("new"), removal("new"))
    running.hurry.set()
    assert edit.result()[0].title == "Cuts"
    corrected, other, new, removed = later.result()
    assert (corrected.via, corrected.article_version, other.article_id) == ("editor", 2, "b")
    assert (new.article_version, removed.status) == (2, "removed")


def test_too_many_waiting_requests_are_accepted_and_outlive_a_crash(running, monkeypatch, tmp_path):
    monkeypatch.setattr("worker.folder.writer.MOST_HELD", 1)
    running.hold(article("All new."))
    monkeypatch.setattr(
        Database, "scrub_after_reads", lambda *_: True
    )  # It would race with the copy.
    assert running.post(comment("late"))[0].outcome == "accepted"
    copy = shutil.copytree(tmp_path / "a", tmp_path / "copy")
    running.hurry.set()
    with closing(DataFolder(copy, Scene(min_confidence=0).models)) as folder:
        last = list(folder.load([]))[-1].record
    assert (last.comment_id, last.article_version) == ("late", 2)


def test_a_failure_tells_a_waiting_request_that_it_is_stored(running, monkeypatch):
    deletion = running.hold(article(deleted=True))
    with monkeypatch.context() as patch:
        patch.setattr(Database, "commit", fail)
        with pytest.raises(WriteError, match="is stored"):
            deletion.result()
    running.hurry.set()
    assert running.post(article(deleted=True))[0].outcome == "duplicate"


def test_a_request_that_runs_out_of_time_lets_others_pass(tmp_path):
    with closing(DataFolder(tmp_path, Scene().models)) as folder:
        receipts = folder.write([article(), comment("1"), comment("2")], -1).receipts
        assert not any(receipt.is_done for receipt in receipts)
        outputs = folder.write([article(id="b")], 60).outputs
        assert outputs[0].article_id == "b"
        assert [receipt.outcome for receipt in receipts] == outputs[1:]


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
    monkeypatch.setattr("worker.engine.comments.with_examples", lambda comment, _: comment)
    running.post(move("story", id="0"))
    with monkeypatch.context() as patch:
        patch.setattr(Database, "commit", fail)
        wait_for(lambda: REGISTRY.get_sample_value("newsalign_ready") == 0, "the failure to show")
    running.hurry.set()
    wait_for(lambda: REGISTRY.get_sample_value("newsalign_ready") == 1, "readiness", 30)
    wait_for(lambda: not running.folder.busy, "the end of the walk")
