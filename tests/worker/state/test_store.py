"""The SQLite copy: erasure, and damage."""

import os
import random
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from worker.kafka.live.state_folder import StateFolder
from worker.state import scrub
from worker.state.store import DamageError, Store, is_damage, verify
from worker.state.values import Checkpoint, StoredComment, Thread

CHECKPOINT = Checkpoint("", "topic", 7, 0)


def said(number, padding=0):
    text = f"<secret {number}>" + "x" * padding
    return StoredComment(f"c{number}", "aligned", None, "a", number, text=text)


def secrets_in(folder):
    data = b"".join(path.read_bytes() for path in folder.iterdir())
    return {int(number) for number in re.findall(rb"<secret (\d+)>", data)}


def churn(store):
    """Write comments and delete most of them; return the numbers of the rest."""
    rng, live = random.Random(1), []
    for number in range(8000):
        store.put(said(number, rng.randrange(600) if number % 50 else 9000))
        store.put(Thread(str(rng.randrange(50)), number))
        live.append(number)
        if rng.random() < 0.7:
            store.put(StoredComment(f"c{live.pop(rng.randrange(len(live)))}", "deleted"))
        if number % 1000 == 999:
            store.commit(CHECKPOINT)
            store.scrub()
    return set(live)


def test_a_prefetch_hides_no_value_whenever_it_is_written(tmp_path):
    with closing(Store(tmp_path / "0.sqlite")) as store:
        store.put(said(0))
        store.put(said(1))
        store.commit(CHECKPOINT)
        store.delete(StoredComment, "c1")
        store.put(said(2))
        store.prefetch(StoredComment, [f"c{number}" for number in range(5)])
        store.put(said(3))
        store.take_changes()
        found = [store.get(StoredComment, f"c{number}") for number in range(5)]
        assert found == [said(0), None, said(2), said(3), None]
        store.roll_back()
        assert store.get(StoredComment, "c1") == said(1)


def test_deleted_text_is_in_no_file(tmp_path):
    with closing(Store(tmp_path / "0.sqlite")) as store:
        live = churn(store)
        assert secrets_in(tmp_path) == live
        assert {comment.arrival for comment in store.comments("a")} == live
    verify(tmp_path / "0.sqlite")


def test_a_scrub_of_an_idle_store_touches_no_file(tmp_path):
    with closing(Store(tmp_path / "0.sqlite")) as store:
        store.scrub()
        os.utime(log := tmp_path / "0.sqlite-wal", (0, 0))
        store.scrub()
        assert log.stat().st_mtime == 0


def test_secure_delete_alone_leaves_some_which_the_next_start_removes(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, closing(Store(tmp_path / "0.sqlite")) as store:
        patch.setattr(scrub, "zero_unallocated", lambda *_: None)
        live = churn(store)
    if secrets_in(tmp_path) == live:
        pytest.skip("this SQLite leaves no traces")
    verify(tmp_path / "0.sqlite")
    assert secrets_in(tmp_path) == live


@pytest.fixture
def copy(tmp_path):
    with closing(Store(tmp_path / "0.sqlite")) as store:
        for number in range(60):
            store.put(said(number, 100 * (number % 7) ** 2))
        store.commit(CHECKPOINT)
    return tmp_path / "0.sqlite"


def contents(copy):
    """All that a worker would find in the copy, by each way of looking."""
    with closing(StateFolder(copy.parent)) as folder, closing(folder.open(0, bool)) as store:
        found = [store.get(StoredComment, f"c{number}") for number in range(60)]
        found += [*store.comments("a"), store.get(Checkpoint, "")]
        store.put(said(60))
        return list(filter(None, found))


def test_a_copy_with_a_flipped_bit_is_either_right_or_discarded(copy):
    rng, data, whole, discarded = random.Random(1), copy.read_bytes(), contents(copy), 0
    used = [place for place, byte in enumerate(data) if byte not in b"\0x"]
    for place in [*range(16, 100, 3), *rng.sample(used, 150)]:
        damaged = bytearray(data)
        damaged[place] ^= 1 << rng.randrange(8)
        copy.write_bytes(damaged)
        found = contents(copy)
        assert found in (whole, []), place
        discarded += not found
    assert discarded > 100


@pytest.mark.parametrize("keep", [0, 10, 4096, 9000])
def test_a_truncated_copy_is_discarded(copy, keep):
    copy.write_bytes(copy.read_bytes()[:keep])
    assert contents(copy) == []


def test_a_copy_with_other_tables_is_discarded(copy):
    with closing(sqlite3.connect(copy)) as db:
        db.execute("PRAGMA user_version = 99")
    assert contents(copy) == []


def test_damage_after_the_check_is_noticed_on_reading(copy):
    copy.write_bytes(copy.read_bytes().replace(b"<secret 7>", b"<secret 8>"))
    with closing(Store(copy)) as store, pytest.raises(DamageError):
        store.get(StoredComment, "c7")


def test_a_full_disk_is_not_taken_for_damage(copy):
    with closing(Store(copy)) as store:
        store._db.execute("PRAGMA max_page_count = 1")
        with pytest.raises(sqlite3.OperationalError, match="full") as caught:
            store.put(said(99, 100_000))
    assert not is_damage(caught.value)


def test_a_reader_in_another_process_leaves_the_log_alone(tmp_path):
    path = tmp_path / "0.sqlite"
    count = (
        "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); "
        "print(*db.execute('SELECT count(*) FROM state').fetchone()); db.close()"
    )
    with closing(Store(path)) as store:
        for number in range(2):
            store.put(said(number))
            store.commit(CHECKPOINT)
            assert int(subprocess.check_output([sys.executable, "-c", count, path])) == number + 2
            store.scrub()
        assert (tmp_path / "0.sqlite-wal").exists()


def test_a_scrub_that_a_reader_holds_up_is_finished_later(tmp_path):
    path = tmp_path / "0.sqlite"
    with closing(Store(path)) as store, closing(sqlite3.connect(path)) as reader:
        store.put(said(1))
        store.commit(CHECKPOINT)
        reader.executescript("BEGIN; SELECT * FROM state;")
        store.delete(StoredComment, "c1")
        store.commit(CHECKPOINT)
        store.scrub()
        reader.rollback()
        store.scrub()
        assert secrets_in(tmp_path) == set()
