"""The archive that a data folder keeps."""

import random
import sqlite3
import threading
from contextlib import ExitStack, closing

import pytest

from tests.commands import newsalign
from tests.worker.scene import Scene, article, comment, removal
from tests.worker.server.filled_site import FilledSite
from worker.archive.tables import Tables
from worker.folder.backend import Status
from worker.folder.data_folder import DataFolder
from worker.folder.writer import FolderWriter
from worker.state.store import Store


@pytest.fixture
def folder(tmp_path):
    with closing(DataFolder(tmp_path / "data", Scene().models)) as folder:
        list(folder.load([article(), comment("first", "Ask Zebedee about bus fares.")]))
        yield folder


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.file.parent.iterdir()).lower()


def count(db):
    return db.execute("SELECT count(*) FROM comments").fetchone()[0]


def test_opening_rebuilds_and_writes_nothing(tmp_path, monkeypatch):
    with closing(DataFolder(tmp_path, Scene().models)) as folder:
        list(folder.load([article(), comment("first", "Ask Zebedee about bus fares.")]))
    before = folder.file.read_bytes()
    assert before.count(b"Zebedee") == 2  # in the state and in the published record
    monkeypatch.delattr(Tables, "apply")
    with closing(DataFolder(tmp_path, Scene().models, verified=False)) as folder:
        assert FilledSite(folder.database.archive).ids(q="zebedee") == ["first"]
    assert folder.file.read_bytes() == before


def test_a_reader_holds_up_neither_the_writer_nor_other_readers(folder):
    archive = folder.database.archive
    with archive.reading() as early:
        assert count(early) == 1
        folder.write([comment("second")], 60)
        with archive.reading() as late:
            assert (count(early), count(late)) == (1, 2)


def test_erasure_waits_for_a_read_that_is_under_way(folder):
    archive, has_begun, may_end = folder.database.archive, threading.Event(), threading.Event()

    def read():
        with archive.reading() as db:
            count(db)
            has_begun.set()
            may_end.wait(30)

    folder.database.await_readers = lambda patience: (
        may_end.set() or archive.await_readers(patience)
    )
    threading.Thread(target=read).start()
    has_begun.wait()
    folder.write([removal("first")], 60)
    folder.scrub()
    assert b"zebedee" not in on_disk(folder)


@pytest.mark.parametrize("reads_first", [True, False])
def test_routine_scrubs_give_way_to_a_long_read_but_not_for_ever(folder, reads_first):
    writer, archive, waits = FolderWriter(folder, Status()), folder.database.archive, []

    def await_readers(patience):
        waits.append(patience)
        if patience < 0:
            reading.close()
        return archive.await_readers(0)

    folder.database.await_readers = await_readers
    with ExitStack() as reading:
        folder.write([comment("second") if reads_first else removal("first")], 60)
        count(reading.enter_context(archive.reading()))
        folder.write([removal("first")] * reads_first, 60)
        for _ in range(26):
            writer._maintain()
    assert [each for each in waits if each].index(-1) == 25
    assert b"zebedee" not in on_disk(folder)


def test_erasure_reaches_every_index(folder):
    """Unmatched comments' words are keys of an index, whose pages keep traces as they divide."""
    rng = random.Random(0)
    words = [["zq" + "".join(rng.choices("bcdfghk", k=9)) for _ in range(20)] for _ in range(120)]
    list(folder.load(comment(str(n), " ".join(own)) for n, own in enumerate(words)))
    assert FilledSite(folder.database.archive).ids(term=words[0][0]) == ["0"]
    list(folder.load(removal(str(n)) for n in range(0, len(words), 2)))
    left = on_disk(folder)
    assert not [word for own in words[::2] for word in own if word.encode() in left]


def test_a_scrub_that_a_crash_cut_short_is_made_up_for(tmp_path):
    with closing(DataFolder(tmp_path, Scene().models)) as folder:
        list(folder.load([article(), comment()]))
    with closing(sqlite3.connect(folder.file)) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'runs'").fetchone()
    with folder.file.open("r+b") as file:
        file.seek(page * 4096 - 2000)
        file.write(b"zebedee")
    DataFolder(tmp_path, Scene().models, verified=False).close()
    assert b"zebedee" not in on_disk(folder)


def test_a_comment_with_no_date_is_as_new_as_its_arrival(folder):
    old = comment("old", created_at="2020-01-01T00:00:00Z")
    list(folder.load([comment("b"), comment("a"), old, comment("first", "Bus fares, I say!")]))
    site = FilledSite(folder.database.archive)
    assert (site.ids(q=""), site.api("comments")["order"]) == (["a", "b", "first", "old"], "newest")
    assert site.api("brief", since="2019-01-01")["articles"][0]["comments"] == 1


def test_a_backup_is_private_and_is_refused_if_damaged(folder, tmp_path):
    data, copy = folder.file.parent, tmp_path / "copy"
    assert newsalign("backup", copy, "--data", data).exit_code == 0
    assert [path.stat().st_mode & 0o777 for path in (copy, *copy.iterdir())] == [0o700, 0o600]
    with closing(Store(copy / "newsalign.sqlite")) as store:
        assert [each.id for each in store.comments("a")] == ["first"]
    assert "is not empty" in newsalign("backup", copy, "--data", data).stderr

    (file := copy / "newsalign.sqlite").write_bytes(file.read_bytes().replace(b"Zeb", b"Zed"))
    assert "is damaged" in newsalign("backup", tmp_path / "bad", "--data", copy).stderr
    assert not any((tmp_path / "bad").iterdir())
