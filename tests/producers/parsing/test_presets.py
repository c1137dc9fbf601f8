"""Each preset and export gives what the same content gives in our own format."""

import pytest

from producers.parsing.mapping import InputFormat
from tests.commands import newsalign, read_lines, write_lines
from tests.producers.samples import ARTICLES, COMMENTS, FIXTURES, SHAPES

WORDPRESS, DISQUS = FIXTURES / "wordpress.xml", FIXTURES / "disqus.xml"
URLS = {
    "11": "https://gazette.example/2025/03/fares",
    "12": "https://gazette.example/2025/03/bridge",
}


@pytest.fixture
def results(tmp_path):
    def run(*arguments, **options):
        topics = tmp_path / "topics.jsonl"
        result = newsalign("align", *arguments, "--topics-output", topics, **options)
        assert result.exit_code == 0, result.stderr
        assert "UNSEEN" not in result.stdout + result.stderr + topics.read_text()
        last = {record["comment_id"]: record for record in read_lines(result.stdout)}
        standing = [record for record in last.values() if record["status"] != "removed"]
        assert len(standing) == 4
        # Only some of the systems give an address.
        return standing, [record | {"url": None} for record in read_lines(topics.read_text())]

    return run


@pytest.fixture
def by_url(tmp_path, results):
    """The results in our own format, when the articles' ids are their addresses."""
    articles = [a | {"id": URLS[a["id"]]} for a in read_lines(ARTICLES.read_text())]
    comments = [c | {"article_id": URLS[c["article_id"]]} for c in read_lines(COMMENTS.read_text())]
    return results(write_lines(tmp_path / "a", articles), write_lines(tmp_path / "c", comments))


@pytest.mark.parametrize("shape", SHAPES)
def test_same_results_as_our_own_format(results, shape):
    assert results(*SHAPES[shape]) == results(ARTICLES, COMMENTS)


@pytest.mark.parametrize(
    "arguments",
    [
        [WORDPRESS, DISQUS],
        [FIXTURES / "wordpress-posts.json", DISQUS, "--preset", "wordpress"],
        [WORDPRESS, "--join-by-url"],
    ],
)
def test_joining_by_url(results, by_url, arguments):
    assert results(*arguments) == by_url


def test_a_mapped_address_joins_by_url(tmp_path, results, by_url):
    comments = [
        c | {"page": URLS[c["article_id"]].replace("https://", "http://www.") + "/#c"}
        for c in read_lines(COMMENTS.read_text())
    ]
    path = write_lines(tmp_path / "comments.jsonl", comments)
    assert results(WORDPRESS, path, "--comment-fields", 'article_url = "page"') == by_url


def test_a_wordpress_export_on_standard_input_with_hindsight(results):
    pasted = WORDPRESS.read_bytes().replace(b"Source?", b"Source?\x0b\x1f")  # not allowed in XML
    assert results("-", "--hindsight", input=pasted) == results(ARTICLES, COMMENTS, "--hindsight")


def test_an_orphan_of_disqus_is_named_and_the_rest_go_on():
    export = DISQUS.read_text().replace('<thread dsq:id="72"/>', '<thread dsq:id="404"/>')
    line = export[: export.index('<post dsq:id="103"')].count("\n") + 1
    result = newsalign("align", WORDPRESS, "-", input=export)
    assert f"standard input, line {line}: the comment's thread is not in" in result.stderr
    assert [r["comment_id"] for r in read_lines(result.stdout)] == ["101", "102", "104"]


def test_entities_are_never_expanded(tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("UNSEEN")
    for declaration in ('"UNSEEN"', f'SYSTEM "{private.as_uri()}"'):
        export = DISQUS.read_text().replace(
            "<disqus", f"<!DOCTYPE d [<!ENTITY e {declaration}>]><disqus"
        )
        export = export.replace("<![CDATA[<p>Source?</p>]]>", "&e;")
        result = newsalign("align", WORDPRESS, "-", input=export)
        assert (result.exit_code, result.stdout) == (1, "")
        assert "declares XML entities" in result.stderr


def test_an_export_that_was_cut_short_gives_what_it_has_and_says_so():
    export = DISQUS.read_text()
    result = newsalign("align", WORDPRESS, "-", input=export[: export.index("Bus fares")])
    assert (result.exit_code, len(read_lines(result.stdout))) == (1, 2)
    assert "the XML is broken" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "given", "code", "message"),
    [
        ([ARTICLES], "", 2, "Only a WordPress export holds both"),
        ([DISQUS], "", 2, "has no articles"),
        (["-", "-"], "", 2, "Only one of the files"),
        (["-"], "<rss><channel><item><title/></item></channel></rss>", 2, "Only a WordPress"),
        (["-"], "<rss><wp:a>" + "<a>" * 10_000, 1, "nested over 100 deep"),
        ([ARTICLES, "-"], "<!doctype html><p>Log in", 2, "is a page"),
        (["-"], "<?xml version='1.0'?><urlset/>", 1, "not a feed, nor an export"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_the_wrong_file(arguments, given, code, message):
    result = newsalign("align", *arguments, input=given)
    assert result.exit_code == code
    assert message in result.stderr


@pytest.mark.parametrize(("modified", "expected"), [("2099", None), ("2025", "2025")])
def test_the_time_when_a_post_is_due_is_not_that_of_its_withdrawal(modified, expected):
    post = {"id": 1, "status": "future", "date_gmt": "2099", "modified_gmt": modified}
    assert InputFormat(preset="wordpress").articles.convert(post)["updated_at"] == expected
