"""Weights files that a release wrote still work. `train` made each from `write_odd_folder`."""

import json
from pathlib import Path

import pytest

from models.ranking.weights import read_weights
from tests.commands import last_results, read_lines
from tests.worker.evaluation.made_up import write_odd_folder

SAMPLES = sorted(Path(__file__).with_name("weights").iterdir())


@pytest.mark.parametrize("weights", SAMPLES, ids=lambda path: path.stem)
def test_they_rank_as_their_labels_taught_them(weights, tmp_path):
    folder = write_odd_folder(tmp_path)
    flags = ["--method", json.loads(weights.read_text())["method"], "--min-confidence", "0"]
    links = [link for link in read_lines((folder / "links.jsonl").read_text()) if link["sentences"]]

    def share_right(*more):
        results = last_results(folder / "articles.jsonl", folder / "comments.jsonl", *flags, *more)
        firsts = (results[link["comment_id"]]["sentences"][0]["index"] for link in links)
        return sum(n in link["sentences"] for n, link in zip(firsts, links, strict=True)) / len(
            links
        )

    assert share_right() < 0.4 < share_right("--weights", weights)


@pytest.mark.parametrize("method", ["default", "neural"])
def test_format_2_is_read_as_it_was_written(method):
    path = Path(__file__).with_name("weights") / f"format-2-{method}.json"
    written, weights = json.loads(path.read_text()), read_weights(path)
    del written["format"]
    assert {name: getattr(weights, name) for name in written} == written
    assert (weights.method, weights.sole_match_first) == (method, False)
