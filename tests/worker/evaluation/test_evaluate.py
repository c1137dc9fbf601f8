"""`evaluate` and `train`."""

import json
import re
import subprocess
import sys

import pytest

from models import measures
from models.measures import Answer, Confidences, Scored
from models.ranking.weights import Weights
from tests.commands import NEWSALIGN, last_results, newsalign, read_lines, write_lines
from tests.worker.evaluation.made_up import write_judged_folder, write_odd_folder


def test_figures_of_a_worked_example():
    s = frozenset
    answers = [
        Answer(s({0}), s({0, 1}), 0.9, [0, 1, 2], s({0, 1})),
        Answer(s({3}), s({0, 1}), 0.8, [1, 0, 3], s({0, 1})),
        Answer(s({2}), s(), 0.1, [2], s({2})),
        Answer(s(), s({3}), 0.6, [3], s({3})),
        Answer(s(), s({2}), 0.5, [2], s({2})),
    ]
    scored = Scored.of(4, answers, Confidences([0.95, 0.95, 0.25], [], [0.05, 0.25]))
    assert measures.figures([scored]) == pytest.approx(
        {
            "hit@1": 2 / 3, "hit@3": 1, "P": 1 / 4, "R": 1 / 3, "F1": 2 / 7, "mean F1": 2 / 7,
            "cover": 6 / 16, "chance F1": 2 * (1 / 2 + 1 / 2) / 7, "lead F1": 2 / 7, "kept": 2 / 3,
            "refused": 1 / 2, "calibration error": (0.1 + 0.5 + 0.05) / 5,
        }
    )  # fmt: skip
    assert measures.at_threshold(answers, 0.7) == (0.7, 2 / 5, 1 / 2, 1 / 2)
    assert measures.reaching(answers * 20, 0.9) == (0.81, 1 / 5, 1, 1)
    assert measures.reaching(answers * 19, 0.9) is None  # too few answers to tell


@pytest.fixture
def folder(tmp_path):
    return write_odd_folder(tmp_path)


def evaluate(*arguments):
    result = newsalign("evaluate", *arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_trained_weights_follow_the_users_labels(tmp_path):
    folder = write_odd_folder(tmp_path, 150)
    weights = folder / "weights.json"
    trained = newsalign("train", folder, "--output", weights)
    assert trained.stderr.endswith("shipped weights for 0.0%. The new weights did better.\n")
    (before,), (after,) = evaluate(folder), evaluate(folder, "--weights", weights)
    (left_out,) = evaluate(folder, "--leave-one-out")
    assert before["figures"]["hit@1"] == 0
    assert min(after["figures"]["hit@1"], left_out["figures"]["hit@1"]) > 40
    files = folder / "articles.jsonl", folder / "comments.jsonl"
    assert last_results(*files)["0-1"]["model"] == "default/3"
    own = last_results(*files, "--weights", weights)["0-1"]["model"]
    assert re.fullmatch(r"default/3\+weights-[0-9a-f]{8}", own)


def test_one_labelled_article_cannot_be_left_out_and_few_labels_change_little(folder):
    write_lines(folder / "links.jsonl", [{"comment_id": "0-1", "sentences": [0]}])
    result = newsalign("evaluate", folder, "--leave-one-out")
    assert (result.exit_code, "only one article has labelled" in result.stderr) == (1, True)


def test_a_few_corrections_leave_the_weights_and_train_says_so(tmp_path):
    folder = write_judged_folder(tmp_path)
    scopes = ["story"] * 6 + ["none"] * 2 + ["passage"] * 2
    judgements = [
        {"comment_id": f"{n % 2}-{n}", "scope": scope, "sentences": [0] * (scope == "passage")}
        for n, scope in enumerate(scopes)
    ]
    for lines in (judgements, judgements[:6]):
        write_lines(folder / "judgements.jsonl", lines)
        trained = newsalign("train", folder)
        assert "too few or too one-sided, so all the weights stay as shipped" in trained.stderr
        assert trained.stdout.encode() == Weights.shipped("default").to_json()


def test_examples_are_set_apart_and_teach_the_rest(tmp_path):
    sentences = ["Bus fares rise in May.", "The library closes.", "The pool gets a roof."]
    write_lines(
        tmp_path / "articles.jsonl", [{"id": "a", "language": "en", "sentences": sentences}]
    )
    texts = [f"Toddlers adore storytime on Saturdays, says parent {n}" for n in range(12)]
    write_lines(
        tmp_path / "comments.jsonl",
        [{"id": n, "article_id": "a", "text": t} for n, t in enumerate(texts)],
    )
    write_lines(
        tmp_path / "judgements.jsonl",
        [{"comment_id": n, "scope": "passage", "sentences": [1]} for n in range(12)],
    )
    flags = [], ["--examples", 3], ["--examples", 3, "--mistakes", "--seed", 1]
    scores = [evaluate(tmp_path, *each)[0] for each in flags]
    assert [(s["judged"], s["figures"]["pin found"]) for s in scores] == [
        (12, 0),
        (9, 100),
        (9, 100),
    ]
    for wrong in (["--mistakes"], ["--examples", 12], ["--examples", 3, "--hindsight"]):
        assert newsalign("evaluate", tmp_path, *wrong).exit_code == 2


def test_judgements_and_outlines_may_stand_in_for_links(tmp_path):
    folder = write_judged_folder(tmp_path)
    (scores,) = evaluate(folder, "--pin-precision", "0.8", "--min-confidence", "0.5")
    figures = scores["figures"]
    assert (scores["judged"], figures["passage@1"], figures["none F1"]) == (45, 100, 100)
    assert figures["sections"] > 0
    threshold = scores["for_pin_precision"]["min_passage_confidence"]
    (chosen,) = evaluate(folder, "--min-passage-confidence", threshold, "--min-confidence", "0.5")
    assert chosen["figures"]["pinned"] == scores["for_pin_precision"]["pinned"]
    assert evaluate(folder, "--min-passage-confidence", 1)[0]["figures"]["pinned"] == 0
    assert (
        "--min-passage-confidence 0.0 pins"
        in newsalign("evaluate", folder, "--pin-precision", 0.8).stdout
    )
    assert "did no better" in newsalign("train", folder).stderr


@pytest.mark.parametrize(
    ("file", "line", "complaint"),
    [
        ("judgements", {"comment_id": "0-1", "scope": "passage"}, "a `passage` needs `sentences`"),
        ("judgements", {"comment_id": "0-1", "scope": "all"}, "Invalid enum value 'all'"),
        ("outlines", {"article_id": 7, "subjects": []}, "articles.jsonl has no article 7"),
        ("outlines", {"article_id": 0, "subjects": [{"sentences": [9]}]}, "numbered 0 to 8"),
    ],
)
def test_a_bad_judgement_or_outline_is_named(folder, file, line, complaint):
    write_lines(folder / f"{file}.jsonl", [line])
    result = newsalign("evaluate", folder)
    assert result.exit_code == 1
    assert f"{file}.jsonl, line 1" in result.stderr
    assert complaint in result.stderr


def test_methods_stand_side_by_side(folder):
    flags = ["--method", "default", "--method", "paper", "--precision", "0.1"]
    lines = newsalign("evaluate", folder, *flags).stdout.splitlines()
    assert lines[0] == f"{folder.name} en: 3 articles, 45 labels"
    assert lines[2].split()[-2:] == ["default", "paper"]
    assert any(line.startswith("default: --min-confidence 0.0 gives") for line in lines)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('{"comment_id": "0-1", "sentences": [9]}', "line 2: the article's sentences are numbered"),
        ('{"comment_id": "x", "sentences": [0]}', "line 2: comments.jsonl has no comment x"),
        ('{"comment_id": "0-1"}', "line 2: Object missing required field `sentences`"),
        ('{"comment_id": "0-1", "sentences": []}', "links no comment to a sentence"),
    ],
)
def test_a_bad_label_is_named(folder, line, complaint):
    (folder / "links.jsonl").write_text(f"\ufeff\r\n{line}\r\n")
    result = newsalign("evaluate", folder)
    assert result.exit_code == 1
    assert complaint in result.stderr


def test_evaluate_agrees_with_the_independent_scorers(data, tmp_path):
    tools = data.parent / "tools"
    if not tools.is_dir():
        pytest.skip("the public data has no scorers beside it")
    for path in (data / "news").iterdir():
        records = read_lines(path.read_text())
        english = [r for r in records if r.get("article_id", r.get("id")).startswith("en")]
        write_lines(tmp_path / path.name, english)
    theirs = {}
    for scorer in ("score.py", "judge.py"):
        command = [sys.executable, tools / scorer, tmp_path, "--json", "--command", NEWSALIGN]
        theirs |= json.loads(subprocess.check_output(command))["en"]
    ours = evaluate(tmp_path)[0]["figures"]
    assert ours.pop("refused") == pytest.approx(theirs["refused"], abs=8)  # other strays are drawn
    del ours["calibration error"], ours["pin calibration error"]
    assert {"hit@1", "pin right", "sections"} <= ours.keys()
    assert ours == {name: theirs[name] for name in ours}

    for flags in (["--examples", "10"], ["--examples", "30", "--mistakes", "--seed", "3"]):
        theirs = json.loads(subprocess.check_output([*command, *flags]))["en"]
        ours = evaluate(tmp_path, *flags)[0]["figures"]
        assert theirs == {name: ours[name] for name in theirs}
