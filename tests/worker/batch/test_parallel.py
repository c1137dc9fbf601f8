import gzip
import json

from producers import sample
from tests.commands import newsalign, read_lines, write_lines


def test_several_jobs_write_what_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr("worker.batch.parallel.PREFETCH", 3)
    articles = read_lines(sample.ARTICLES.read_text("utf-8"))
    comments = read_lines(sample.COMMENTS.read_text("utf-8"))
    articles += [article | {"id": f"{article['id']} again"} for article in articles]
    comments += [
        c | {"id": f"{c['id']}'", "article_id": f"{c['article_id']} again"} for c in comments
    ]
    comments[20:20] = [{"id": "nameless"}, {"id": "unseen", "deleted": True}]
    comments += [{"id": comment["id"], "deleted": True} for comment in comments[::7] * 2]
    files = write_lines(tmp_path / "a", articles), write_lines(tmp_path / "c", comments)

    one, two = (newsalign("align", *files, "--jobs", jobs) for jobs in (1, 2))
    assert (two.exit_code, two.stdout, two.stderr) == (1, one.stdout, one.stderr)
    assert json.loads(one.stdout.splitlines()[-1])["status"] == "removed"


def test_what_comes_before_damage_gets_its_results(tmp_path, monkeypatch):
    monkeypatch.setattr("worker.batch.parallel.PREFETCH", 7)
    packed = gzip.compress(sample.COMMENTS.read_bytes())
    (cut := tmp_path / "comments.gz").write_bytes(packed[: len(packed) // 2])
    one, two = (newsalign("align", sample.ARTICLES, cut, "--jobs", jobs) for jobs in (1, 2))
    assert (two.exit_code, two.stdout, two.stderr) == (1, one.stdout, one.stderr)
    assert len(read_lines(two.stdout)) > 7
    assert "cut short" in two.stderr
