"""`--corrections`, `--kind-weights` and `--no-learning`."""

import json
from dataclasses import replace

import numpy as np
import pytest

from models.discussion.kinds import KINDS, load_kinds
from tests.commands import last_results, newsalign, write_lines
from tests.worker.scene import TEXT

MUSTY = "Mildew, silverfish and damp will ruin them in that warehouse."
PIN = {"comment_id": 0, "article_id": "a", "scope": "passage", "sentence": 4}


@pytest.fixture
def files(tmp_path):
    comments = [{"id": n, "article_id": "a", "text": MUSTY} for n in range(2)]
    articles = write_lines(tmp_path / "a", [{"id": "a", "text": TEXT}])
    return articles, write_lines(tmp_path / "c", comments), "--min-confidence", 0


@pytest.mark.parametrize("flags", [(), ("--hindsight",)])
def test_corrections_teach_unless_learning_is_off(files, tmp_path, flags):
    (file := tmp_path / "e").write_text(json.dumps([PIN | {"sentence": 4.0}], indent=2))
    plain = last_results(*files, *flags)
    taught = last_results(*files, *flags, "--corrections", file)
    assert (taught["0"]["via"], taught["1"]["sentences"][0]["id"]) == ("editor", 4)
    untaught = last_results(*files, *flags, "--corrections", file, "--no-learning")
    assert untaught == {"0": taught["0"], "1": plain["1"]} != taught


@pytest.mark.parametrize("command", ["align", "load"])
def test_a_bad_line_is_named_and_the_rest_apply(files, tmp_path, command):
    label = {"article_id": "a", "topic": 0, "label": "Fares"}
    file = write_lines(tmp_path / "e", [PIN | {"sentence": 99}, "no", label, PIN])
    flags = ("--data", tmp_path / "data") if command == "load" else ()
    result = newsalign(command, *files, "--corrections", file, *flags)
    assert (result.exit_code, result.stderr.splitlines()) == (1, [
        f"{file}, line 1: `sentence` names no sentence of that article (invalid_field)",
        f"{file}, line 2: expected an object, found a string (invalid_json)",
        "article: 2, aligned: 3, relearnt: 1, rejected: 2",
    ])  # fmt: skip


def test_what_is_refused_before_any_work(files, tmp_path):
    (file := tmp_path / "e").write_text("comment_id,scope\n0,story\n")
    for flags, code, message in [
        ((), 1, "no header with these columns: article_id"),
        (("--jobs", 2), 2, "leave out --jobs"),
        (("--output", file), 2, "not an input"),
    ]:
        result = newsalign("align", *files, "--corrections", file, *flags)
        assert (result.exit_code, result.stdout, message in result.stderr) == (code, "", True)


def test_a_table_gives_only_the_cells_that_are_filled(files, tmp_path):
    (file := tmp_path / "e.csv").write_text(
        "comment_id,article_id,scope,sentence,kinds,point,resolved,by\n"
        '0,a,passage,4.0,"error, question",Damp,,reviewer\n'
        "0,a,,,,,TRUE,\n"
        "1,a,,,none,,,\n"
    )
    first, second = last_results(*files, "--corrections", file).values()
    assert (first["via"], first["point"], first["resolved"]) == ("reviewer", "Damp", True)
    assert (first["kinds"], second["kinds"]) == (["error", "question"], [])
    assert (second["via"], second["kinds_by"]) == ("text", "editor")


def test_kind_weights_replace_the_shipped_ones(files, tmp_path):
    (file := tmp_path / "kinds").write_bytes(
        replace(load_kinds(), biases=np.full(4, 99)).to_bytes()
    )
    assert last_results(*files, "--kind-weights", file)["0"]["kinds"] == list(KINDS)
