import json
import os
import pty
import re
import subprocess

import pytest

from producers.sample import ARTICLES, COMMENTS
from tests.commands import NEWSALIGN, last_results, newsalign, read_lines, write_lines


def test_demo_shows_pinned_comments_and_then_the_brief():
    result = newsalign("demo", "--method", "default", env={"COLUMNS": "400"})
    assert "made-up" in result.stderr
    for text in ("Topic 0:", "The Mill Lane library will close", "Closing it is vandalism"):
        assert text in result.stdout
    brief = result.stdout.partition("What readers are saying")[2]
    assert re.search("errors:.*sixteen percent.*points:.*pool.*Questions:.*library", brief, re.S)


def test_align_writes_both_outputs(tmp_path):
    out, topics = tmp_path / "out.jsonl", tmp_path / "topics.jsonl"
    result = newsalign("align", ARTICLES, COMMENTS, "--output", out, "--topics-output", topics)
    assert (result.exit_code, result.stdout) == (0, "")
    assert read_lines(out.read_text())[0]["created_at"] == "2025-03-04T07:07:00Z"
    assert [t["language"] for t in read_lines(topics.read_text())] == ["en", "en", "zh"]


def test_a_bad_line_is_named_and_the_rest_are_written(tmp_path):
    first, second = COMMENTS.read_bytes().splitlines()[:2]
    path = tmp_path / "comments.jsonl"
    huge = b'{"text": "' + b"x" * 5_000_000 + b'"}'
    path.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join([first, b"", b"{oops", huge, second]))
    result = newsalign("align", ARTICLES, path)
    assert result.exit_code == 1
    assert [record["comment_id"] for record in read_lines(result.stdout)] == ["c1", "c2"]
    assert f"{path}, line 3: " in result.stderr
    assert f"{path}, line 4: the record is over the limit" in result.stderr


def test_hindsight_answers_each_comment_once(tmp_path):
    orphan = {"id": "orphan", "article_id": "nowhere", "text": "Hello"}
    path = write_lines(tmp_path / "comments.jsonl", [orphan, *read_lines(COMMENTS.read_text())])
    results = read_lines(newsalign("align", ARTICLES, path, "--hindsight").stdout)
    live = last_results(ARTICLES, path)
    assert sorted(result["comment_id"] for result in results) == sorted(live)
    assert [r["comment_id"] for r in results if r["status"] == "article_missing"] == ["orphan"]
    assert results[0] != live[results[0]["comment_id"]]


def test_a_removal_is_a_record_in_a_file(tmp_path):
    records = [read_lines(COMMENTS.read_text())[0], {"id": "c1", "deleted": True}]
    result = newsalign("align", ARTICLES, write_lines(tmp_path / "comments.jsonl", records))
    assert json.loads(result.stdout.splitlines()[-1]) == {
        "schema": 1, "comment_id": "c1", "article_id": "harbury-budget", "status": "removed",
    }  # fmt: skip


def test_a_flag_beats_a_variable_which_beats_the_file(tmp_path):
    config = tmp_path / "newsalign.toml"
    config.write_text('min-confidence = 1\napp_id = "for another command"\n')

    def statuses(*flags, **env):
        result = newsalign("align", ARTICLES, COMMENTS, "--config", config, *flags, env=env)
        return {record["status"] for record in read_lines(result.stdout)} - {"empty"}

    assert "off_topic" in statuses()
    assert statuses(NEWSALIGN_MIN_CONFIDENCE="0") == {"aligned"}
    assert "off_topic" in statuses("--min-confidence", "1", NEWSALIGN_MIN_CONFIDENCE="0")


@pytest.mark.parametrize(("text", "message"), [("metod = 1", "metod"), ("= 1", "is not TOML")])
def test_a_bad_settings_file_is_wrong_usage(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    result = newsalign("demo", "--config", tmp_path / "bad.toml")
    assert result.exit_code == 2
    assert message in result.stderr


def test_an_input_is_never_overwritten(tmp_path):
    path = write_lines(tmp_path / "comments.jsonl", [{"id": "c"}])
    assert newsalign("align", ARTICLES, path, "--output", path).exit_code == 2
    assert path.read_text() == '{"id": "c"}\n'


def test_progress_shows_on_a_terminal():
    reader, terminal = pty.openpty()
    command = [NEWSALIGN, "align", ARTICLES, COMMENTS]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stderr=terminal, stdout=subprocess.DEVNULL, env=environment):
        shown = b""
        while b"rejected" not in shown:
            shown += os.read(reader, 65536)
    os.close(reader)
    os.close(terminal)
    assert b"comments.jsonl" in shown
    assert b"100%" in shown
