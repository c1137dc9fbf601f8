"""What `report` and `demo` read and write."""

import json
import re

import pytest

from tests.commands import newsalign
from tests.worker.archive.results import COMMENTS, article, comment, removal, report
from worker.page.render import Pages


def site_text(folder):
    return "".join(path.read_text() for path in (folder / "site").glob("*.html"))


def test_no_id_steers_a_path(tmp_path):
    ids = ["../up", str(tmp_path / "root"), "..", "index", "A", "a", "nul\0", "CON", "长" * 300]
    assert report(tmp_path, [article(id) for id in ids], []).exit_code == 0
    assert {p.name for p in tmp_path.iterdir()} == {"alignments.jsonl", "topics.jsonl", "site"}
    pages = {path.name for path in (tmp_path / "site").glob("*.html")}
    pages -= {"index.html", "newsalign-brief.html"}
    assert len(pages) == len(ids)
    assert all(re.fullmatch(r"article-[0-9a-f]+\.html", name) for name in pages)


def test_the_last_record_stands_and_a_new_report_replaces_the_old(tmp_path):
    articles = [article(), article("b", "Withdrawn")]
    report(tmp_path, articles, COMMENTS)
    (tmp_path / "site" / "about.html").write_text("Ours")
    gone = ["Withdrawn", "Far too dear", "Fair enough"]
    assert all(text in site_text(tmp_path) for text in gone)

    changes = [
        removal("dear"),
        comment("fair", "Unfair.", {10: 1}),
        comment("o", "?", article_id="x"),
    ]
    result = report(tmp_path, [*articles, removal(article_id="b")], COMMENTS + changes)
    assert "articles: 1, comments: 6, left out for want of an article: 1" in result.stderr
    assert not any(text in site_text(tmp_path) for text in gone)
    assert all(text in site_text(tmp_path) for text in ("Unfair.", "Ours"))


def test_another_site_is_not_overwritten(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "index.html").write_text("Ours")
    result = report(tmp_path, [article()], COMMENTS)
    assert result.exit_code == 1
    assert "index.html is not from an earlier report" in result.stderr
    assert site_text(tmp_path) == "Ours"


def test_the_index_leads_to_every_article(tmp_path):
    report(tmp_path, [article(f"a{i}") for i in range(65)], [])
    name, found = "index.html", set()
    while name:
        html = (tmp_path / "site" / name).read_text()
        found.update(re.findall(r'href="(article-[^"]+)"', html))
        name = "".join(re.findall(r'href="([^"]+)" rel="next"', html))
    assert len(found) == 65
    assert all((tmp_path / "site" / name).exists() for name in found)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (comment("x", 7), "`$.text`"),
        (comment("x", "?", {2**70: 1}), "`$.topics[0].id`"),
        (comment("x", "?", created_at="Tuesday"), "`$.created_at`"),
        (comment("x", "?", schema=2), "schema 1"),
        (comment("x", "\ud800"), "not JSON"),
        ([], "Expected `object`"),
    ],
)
def test_a_bad_line_is_named_and_the_rest_are_shown(tmp_path, bad, cause):
    result = report(tmp_path, [article()], [bad, *COMMENTS])
    assert result.exit_code == 1
    assert re.search(f"alignments.jsonl, line 1: .*{re.escape(cause)}", result.stderr)
    assert "Cheap watches" in site_text(tmp_path)


def test_files_in_the_wrong_order(tmp_path):
    result = report(tmp_path, COMMENTS, [article()])
    assert result.exit_code == 1
    assert "first its --output, then its --topics-output" in result.stderr
    assert not (tmp_path / "site").exists()


def test_a_good_report_outlives_wrong_files_and_a_full_disk(tmp_path, monkeypatch):
    def files():
        return {path: path.read_bytes() for path in (tmp_path / "site").iterdir()}

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    report(tmp_path, [article()], COMMENTS)
    good, same_id = files(), article()
    for sentence in same_id["sentences"]:
        sentence["topic"] = 1 - sentence["topic"]
    for other in (article("other"), same_id):
        result = report(tmp_path, [other], COMMENTS)
        assert (result.exit_code, "does not go with" in result.stderr) == (1, True)
    monkeypatch.setattr(Pages, "index", full_disk)
    assert report(tmp_path, [article(title="New")], COMMENTS).exit_code == 1
    assert files() == good


def test_a_table_is_refused(tmp_path):
    report(tmp_path, [article()], COMMENTS)
    (table := tmp_path / "alignments.csv").write_text("comment_id,article_id\nc1,a\n")
    result = newsalign("report", table, tmp_path / "topics.jsonl", "--output", tmp_path / "site")
    assert (result.exit_code, "JSON Lines are needed" in result.stderr) == (1, True)


def test_a_file_saved_on_windows(tmp_path):
    report(tmp_path, [article()], COMMENTS)
    expected, files = (
        site_text(tmp_path),
        [tmp_path / "alignments.jsonl", tmp_path / "topics.jsonl"],
    )
    files[0].write_text("".join(f"{json.dumps(c)}\r\n\r\n" for c in COMMENTS), "utf-8-sig")
    assert newsalign("report", *files, "--output", tmp_path / "site").exit_code == 0
    assert site_text(tmp_path) == expected


def test_dates_at_the_ends_of_time(tmp_path):
    times = ["0001-01-01T00:00:00Z", "2025-01-01T00:00:00Z", "9999-12-31T23:59:59Z"]
    for chosen in (times, times[:1], times[2:]):
        comments = [comment(time, "Hello", {10: 1}, created_at=time) for time in chosen]
        assert report(tmp_path, [article()], comments).exit_code == 0
        noted = "1 earlier, not drawn · 1 later, not drawn" in site_text(tmp_path)
        assert noted == (chosen is times)


def test_demo_ends_with_the_report(tmp_path):
    result = newsalign("demo", "--method", "default", "--output", tmp_path / "site")
    assert result.stdout.endswith(f"{(tmp_path / 'site' / 'index.html').as_uri()}\n")
    assert "Closing it is vandalism" in site_text(tmp_path)
