import json

import pytest

from tests.commands import newsalign, read_lines, write_lines
from tests.producers.samples import ARTICLES, COMMENTS, SHAPES


def test_counts_causes_and_an_example(tmp_path, monkeypatch):
    comments = read_lines(COMMENTS.read_text())
    comments += [{"id": n, "article_id": "11"} for n in range(3)]
    comments += [{"id": "x", "article_id": "11", "text": "Hi", "created_at": "soon"}]
    comments += [{"id": "y", "article_id": "99", "text": "Hi"}, {"id": "101", "hidden": True}]
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "comments.jsonl", comments)
    result = newsalign("check", ARTICLES, "comments.jsonl")
    assert result.exit_code == 1
    for line in (
        f"Articles in {ARTICLES}: 2 of 2 records parse",
        '    sentence 1 of 4: "Bus fares rise in May."',
        "Comments in comments.jsonl: 6 of 10 records parse",
        "  usable: 5, rejected: 4, hidden: 1",
        "  3 x `text` is missing (missing_field), first at comments.jsonl, line 5",
        '    text: "Pay < rent, and now bus fares too."',
        "4 of 5 comments find their article",
        '  1 x no article "99"',
    ):
        assert line in result.stdout.splitlines()
    assert result.stdout.index("3 x `text`") < result.stdout.index("1 x `created_at`")
    assert [path.name for path in tmp_path.iterdir()] == ["comments.jsonl"]


def test_an_export_shows_nothing_unpublished():
    result = newsalign("check", *SHAPES["wordpress-export"])
    assert result.exit_code == 0
    assert "unpublished: 4, usable: 2" in result.stdout
    assert "UNSEEN" not in result.stdout


def test_a_path_that_finds_nothing_is_pointed_out():
    fields = 'parent_id = "parentId", text = "text"'
    result = newsalign("check", ARTICLES, COMMENTS, "--comment-fields", fields)
    assert result.stdout.count("No record has anything at") == 1
    assert "at parentId, the path of `parent_id`" in result.stdout


def test_no_comment_finding_its_article_is_a_failure_with_a_hint():
    comment = '{"id": "c", "article_url": "https://a.example/1", "text": "Hi"}'
    result = newsalign("check", ARTICLES, "-", input=comment)
    assert result.exit_code == 1
    assert "0 of 1 comments find" in result.stdout
    assert "--join-by-url" in result.stdout


@pytest.mark.parametrize(
    ("text", "causes"),
    [
        ("Fares\\nrise", ["backslash"]),
        ("It\\'s dear", ["backslash"]),
        ("Itâ€™s dear in ZÃ¼rich", ["mojibake"]),
        ("Ð¼Ð¾Ñ\x81Ñ‚", ["mojibake"]),
        ("NÃO! It’s in C:\\new\\tolls", []),
        ('Try this:\nprint("a\\n")', []),
    ],
)
def test_the_likely_cause_of_damaged_text_is_named_and_nothing_is_repaired(tmp_path, text, causes):
    write_lines(path := tmp_path / "comments.jsonl", [{"id": 1, "article_id": "11", "text": text}])
    result = newsalign("check", ARTICLES, path)
    assert result.exit_code == 0
    assert [cause for cause in ("backslash", "mojibake") if cause in result.stdout] == causes
    assert result.stdout.count("comments.jsonl, line 1") == len(causes)
    assert json.dumps(text[:4], ensure_ascii=False)[:-1] in result.stdout


@pytest.mark.parametrize("null", ["NULL", "\\N"])
def test_a_databases_null_is_no_value(tmp_path, null):
    (path := tmp_path / "comments.tsv").write_text(
        "id\tarticle_id\tparent_id\ttext\tupdated_at\tdeleted_at\n"
        f"1\t11\t{null}\tNULL\t{null}\t{null}\n"
    )
    result = newsalign("check", ARTICLES, path, "--comment-fields", 'deleted = "!!deleted_at"')
    assert {"  usable: 1", "    parent_id: null", '    text: "NULL"'} < {*result.stdout.split("\n")}
