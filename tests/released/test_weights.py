"""Weights files that a release wrote still work. `train` made each from `write_odd_folder`."""

import json
from pathlib import Path

import pytest

from models.interface import Options
from models.methods import load_method
from models.ranking.weights import Weights, read_weights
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
    written["pin"]["as_passage"] += written["pin"].pop("as_story")
    for name, value in written.items():
        found = getattr(weights, name)
        assert value.items() <= found.items() if isinstance(value, dict) else value == found
    assert (weights.method, weights.sole_match_first) == (method, False)


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_they_learn_from_examples_as_the_shipped_weights_do(path):
    weights = read_weights(path)
    shipped = Weights.shipped(weights.method)
    assert weights.passage["example_votes"] == shipped.passage["example_votes"] > 0
    assert weights.pin["advert"] == shipped.pin["advert"] < 0


def test_format_2_keeps_its_name_so_that_workers_of_both_releases_agree():
    path = Path(__file__).with_name("weights") / "format-2-default.json"
    assert load_method("default", Options(path)).name.endswith("+weights-21775fdb")
