"""`load` and `export`."""

import json
import sqlite3
from contextlib import closing

import pytest

from producers.events import Origin
from producers.parsing.corrections import read_correction
from tests.commands import last_results, newsalign, read_lines, write_lines
from tests.worker import scene
from tests.worker.scene import TEXT, Scene, article, at, comment, rename
from worker.evaluation.folders import read_folders
from worker.folder.changes import read_changes
from worker.folder.data_folder import DataFolder
from worker.state.store import Store

NOTICE = "The mayor resigns today. "
ARTICLES = [
    {"id": "a", "title": "Fares &amp;amp; books", "text": TEXT, "url": "https://gazette.example/a"},
    {"id": "a", "title": "Fares &amp;amp; books", "text": NOTICE + TEXT},  # its sentence 0 has id 6
    {"id": "draft", "withdrawn": True, "updated_at": at(1)},
    {"id": "draft", "text": TEXT, "updated_at": at(2)},
    {"id": "gone", "deleted": True},
]
TEXTS = [
    "Night bus fares double? Cruel.",
    "<blockquote>The library closes in June.</blockquote>Use &lt;b&gt; and &amp;amp;.\nOr not.",
    "Books to the depot!",
]
COMMENTS = [
    *({"id": n, "article_id": "a", "text": text, "by": f"R{n}"} for n, text in enumerate(TEXTS)),
    {"id": "held", "article_id": "draft", "text": "Too soon."},
    {"id": "waiting", "article_id": "never", "text": "Anyone there?"},
    {"id": "hidden", "article_id": "a", "text": "Rude."},
    {"id": "hidden", "hidden": True},
    {"id": "deleted", "deleted": True},
]
KEEP = "--keep-fields", "by"


def standing(data):
    records = map(json.loads, read_changes(data / "newsalign.sqlite", "")[0])
    return {r.get("comment_id", "a"): r for r in records if r.get("status") != "removed"}


def correct(data, corrections):
    events = [read_correction(json.dumps(c), Origin("test", None, 0))[0] for c in corrections]
    with closing(DataFolder(data, Scene().models)) as folder:
        assert all(output.record for output in folder.load(events))


@pytest.fixture
def data(tmp_path):
    files = write_lines(tmp_path / "a", ARTICLES), write_lines(tmp_path / "c", COMMENTS)
    assert newsalign("load", *files, "--data", tmp_path / "data", *KEEP).exit_code == 0
    expected = {id: result for id, result in last_results(*files, *KEEP).items() if result}
    assert {id: r for id, r in standing(tmp_path / "data").items() if id != "a"} == expected
    correct(
        tmp_path / "data",
        [
            {"comment_id": 0, "article_id": "a", "scope": "passage", "sentence": 6},
            {"comment_id": 2, "article_id": "a", "scope": "none"},
            {"article_id": "a", "topic": expected["2"]["topics"][0]["id"], "label": "Library"},
        ],
    )
    return tmp_path / "data"


def test_an_export_carries_everything_to_another_folder(data, tmp_path):
    out, copy = tmp_path / "out", tmp_path / "copy"
    with closing(DataFolder(data, Scene().models)):  # as a server holds it
        assert newsalign("export", out, "--data", data).exit_code == 0
    files = out / "articles.jsonl", out / "comments.jsonl"
    assert newsalign("load", *files, "--data", copy, *KEEP).exit_code == 0
    correct(copy, read_lines((out / "corrections.jsonl").read_text()))

    def seen(folder):
        results = standing(folder)
        article = results.pop("a")
        labels = {topic["id"]: topic["label"] for topic in article["topics"]}
        return (
            [article["title"], article["url"], [s["text"] for s in article["sentences"]]],
            [sentence["paragraph"] for sentence in article["sentences"]],
            labels[article["sentences"][-2]["topic"]],
            {id: (r["text"], r["status"], r["via"], r.get("extra")) for id, r in results.items()},
            results["0"]["sentences"][0]["index"],
        )

    assert seen(copy) == seen(data)
    assert seen(copy)[2] == "Library"
    again = [{"id": id, "article_id": "a", "text": "Back."} for id in ("hidden", "deleted")]
    again.append({"id": "late", "article_id": "gone", "text": "Hello."})
    result = newsalign("load", write_lines(tmp_path / "again", again), "--data", copy)
    assert result.stderr == "ignored: 3, rejected: 0\n"
    assert "is not empty" in newsalign("export", out, "--data", data).stderr


def test_an_export_keeps_the_correction_of_a_hidden_comment(data, tmp_path):
    def load(folder, record):
        newsalign("load", write_lines(tmp_path / "one", [record]), "--data", folder)

    out, copy = tmp_path / "out", tmp_path / "copy"
    load(data, {"id": 0, "hidden": True})
    newsalign("export", out, "--data", data)
    assert "0" in [c.get("comment_id") for c in read_lines((out / "corrections.jsonl").read_text())]
    files = out / "articles.jsonl", out / "comments.jsonl"
    loaded = newsalign("load", *files, "--corrections", out / "corrections.jsonl", "--data", copy)
    assert (loaded.exit_code, "0" in standing(copy)) == (0, False)
    load(copy, COMMENTS[0] | {"hidden": False})
    back = standing(copy)["0"]
    assert (back["via"], back["sentences"][0]["index"]) == ("editor", 0)


@pytest.mark.parametrize(("flags", "is_deferred"), [([], True), (["--labelled"], False)])
def test_an_export_has_what_is_stored_but_not_yet_applied(
    data, tmp_path, caplog, flags, is_deferred
):
    def exported(name):
        assert newsalign("export", tmp_path / name, "--data", data, *flags).exit_code == 0
        return {file.name: file.read_text() for file in (tmp_path / name).iterdir()}

    later = [comment("new"), scene.move("passage", 2, "new"), scene.removal("1")]
    later.append(scene.move("none", id="unknown"))
    with closing(DataFolder(data, Scene().models)) as folder:
        folder._scheduler.offer(article())  # It cuts the sentence to which comment 0 is corrected.
        assert not any(r.is_done for r in folder.write(later if is_deferred else [], 0).receipts)
        assert folder.busy
        early = exported("early")
        list(folder.load([]))
    assert early == exported("late")
    assert ('"new"' in early["comments.jsonl"]) == is_deferred
    assert ("Left out test, partition 0, offset 0: invalid_field" in caplog.text) == is_deferred


def test_an_export_names_the_place_where_its_copy_has_no_room(data, tmp_path, monkeypatch):
    def cramped(path=None):
        store = Store(path)
        if not path:
            store._db.execute("PRAGMA max_page_count = 1")
        return store

    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("SQLITE_TMPDIR", str(tmp_path / "missing"))
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr("worker.folder.export.Store", cramped)
    with closing(DataFolder(data, Scene().models)) as folder:
        folder.write([comment("long", "Too dear. " * 900)], 0)
        result = newsalign("export", tmp_path / "out", "--data", data)
    assert f"in {scratch}: database or disk is full" in result.stderr
    assert (result.exit_code, list((tmp_path / "out").iterdir())) == (1, [])


def test_an_export_names_a_correction_that_it_must_leave_out(data, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("worker.engine.edits.cut_sentences._MOST_KEPT", 1)
    with closing(DataFolder(data, Scene().models)) as folder:
        list(folder.load([article(), article("Trams return.")]))
    assert newsalign("export", tmp_path / "out", "--data", data).exit_code == 0
    assert "Left out a correction of comment 0" in caplog.text


def test_corrections_export_as_a_labelled_folder(data, tmp_path):
    assert newsalign("export", tmp_path / "out", "--data", data, "--labelled").exit_code == 0
    (labelled,) = read_folders([tmp_path / "out"])
    assert labelled.judgements == {"0": ("passage", [0]), "2": ("none", [])}
    assert len(labelled.comments) == 3
    assert "R0" not in (tmp_path / "out" / "comments.jsonl").read_text()
    assert newsalign("evaluate", tmp_path / "out").exit_code == 0


def test_a_newer_or_damaged_folder_is_left_alone(data, tmp_path):
    file, empty = data / "newsalign.sqlite", write_lines(tmp_path / "empty", [])
    sound = file.read_bytes()
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("UPDATE folder SET format = format + 1")
    for content, remedy in [
        (file.read_bytes(), "Upgrade newsalign"),
        (sound.replace(b"Cruel", b"Kind!"), "Restore it from a backup"),
    ]:
        file.write_bytes(content)
        assert remedy in newsalign("load", empty, "--data", data).stderr
        assert file.read_bytes() == content
    assert "not a data folder" in newsalign("export", tmp_path / "o", "--data", tmp_path).stderr


def test_a_folder_whose_making_was_cut_short_opens(tmp_path):
    (tmp_path / "newsalign.sqlite").touch()
    assert newsalign("load", write_lines(tmp_path / "c", []), "--data", tmp_path).exit_code == 0


def test_an_export_has_both_layers_and_what_is_set_aside(tmp_path):
    ids, cut = (
        {"comment_id": "c", "article_id": "a"},
        article(TEXT.replace("Bus fares rise in May. ", "")),
    )
    edited = {"scope": "passage", "sentence": 0, "point": "", "resolved": True}
    reviewed = {"scope": "story", "kinds": ["error"], "point": "Too dear", "by": "reviewer"}
    events = [article(), comment(), rename("Books", 1, by="reviewer")]
    events += [scene.correct(**edited), scene.correct(**reviewed), cut]
    data, out, copy, labelled = (tmp_path / name for name in ("data", "out", "copy", "labelled"))
    with closing(DataFolder(data, Scene().models)) as folder:
        list(folder.load(events))

    assert newsalign("export", labelled, "--data", data, "--labelled").exit_code == 0
    for name, given in (
        ("kinds", {"kinds": ["error"]}),
        ("judgements", {"scope": "story", "sentences": []}),
    ):
        rows = read_lines((labelled / f"{name}.jsonl").read_text())
        assert rows == [ids | given | {"model_labelled": True}]

    assert newsalign("export", out, "--data", data).exit_code == 0
    files = (
        out / "articles.jsonl",
        out / "comments.jsonl",
        "--corrections",
        out / "corrections.jsonl",
    )
    assert newsalign("load", *files, "--data", copy).exit_code == 0
    fields = "via", "set_aside", "kinds", "kinds_by", "point_by", "resolved"
    assert [standing(copy)["c"][f] for f in fields] == [standing(data)["c"][f] for f in fields]
    assert ("Books", "reviewer") in [
        (t["label"], t.get("via")) for t in standing(copy)["a"]["topics"]
    ]
    with closing(DataFolder(copy, Scene().models)) as folder:
        list(folder.load([article(), scene.correct(point=None)]))
    back = standing(copy)["c"]
    assert (back["via"], back["sentences"][0]["index"], back["point"]) == ("editor", 0, "Too dear")
