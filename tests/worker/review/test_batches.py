"""Requests and answers as files of the Batch API."""

import time

from tests.commands import read_lines, write_lines
from tests.worker.review.mock_model import SAID, sensible


def write(site, path, *flags):
    site.review("--write-requests", path, *flags)
    return read_lines(path.read_text())


def answer(request):
    response = {"status_code": 200, "body": sensible(request["body"])}
    return {"custom_id": request["custom_id"], "response": response, "error": None}


def test_there_and_back(site, model, tmp_path):
    labels, comments = requests = write(site, tmp_path / "requests", "--topic-labels")
    assert (comments["method"], comments["url"]) == ("POST", "/v1/chat/completions")
    assert "-id" not in str(requests)
    assert write(site, tmp_path / "more", "--topic-labels") == []
    assert "exists" in site.review("--write-requests", tmp_path / "requests", exit_code=1)

    site.say("comment-id-0", "Edited.")
    answers = write_lines(tmp_path / "answers", [answer(comments), answer(labels)])
    answers.write_text(answers.read_text(), "utf-16")  # as PowerShell's `>` saves it
    assert "stale: 1" in site.review("--read-answers", answers)
    assert (site.reviewed().keys(), site.topics()[0]["label"]) == (set(SAID[1:]), "Named")
    assert model.bodies == []


def test_a_bad_line_is_named_and_a_failed_request_is_written_again(site, tmp_path, caplog):
    good, failed = write(site, tmp_path / "requests", "--per-request", 3)
    lines = ["no", answer(good) | {"custom_id": "other"}, answer(failed) | {"response": None}]
    answers = write_lines(tmp_path / "answers", [*lines, answer(good)])
    assert site.review("--read-answers", answers, exit_code=1) == "posted: 2, rejected: 3"
    assert all(f"answers, line {number}: " in caplog.text for number in (1, 2, 3))
    site.review("--write-requests", tmp_path / "again")
    assert site.result.stderr.endswith("requests: 1, comments: 2, rejected: 0\n")


def test_requests_count_against_the_budget_and_lapse(site, tmp_path, monkeypatch):
    flags = "--per-request", 2, "--daily-tokens", 10_000
    site.review("--write-requests", tmp_path / "first", *flags, exit_code=1)
    assert len(read_lines((tmp_path / "first").read_text())) == 1
    monkeypatch.setattr("worker.review.ledger.time", lambda: time.time() + 3 * 86_400)
    assert len(write(site, tmp_path / "later", "--per-request", 2)) == 2
