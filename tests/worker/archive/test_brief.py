"""The brief: from files, from the API, and from a server by the command."""

import json
import re
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser
from werkzeug.serving import make_server
from werkzeug.test import Client

from tests.commands import newsalign, write_lines
from tests.worker.archive.discussions import CHATTER, FERRY, POOL, STORY, discussion
from tests.worker.archive.results import article, comment, removal
from tests.worker.server.filled_site import application
from worker.archive.archive import Archive
from worker.archive.brief.styles import STYLES
from worker.archive.findings import Reading
from worker.results import AlignmentRecord, TopicsRecord, parse_result

ARTICLES = [STORY | {"url": "https://example.com/fares"}, article("b", "*Tolls* @here")]
COMMENTS = [
    *discussion(FERRY + CHATTER, hour=6),
    *POOL,
    comment("late", "Fine.", {10: 0.9}, article_id="b", created_at="2025-03-05T00:00:00Z"),
    comment("undated", "Fine too.", {10: 0.9}, article_id="b"),
]
REPORT = "Typo: the U.S. edition of <b>C#</b> & *more* says “Passes cost”, at example.com."
as_text = STYLES["markdown"].words


def put(archive, records):
    kinds = (AlignmentRecord if "comment_id" in record else TopicsRecord for record in records)
    archive.apply(map(parse_result, (json.dumps(record).encode() for record in records), kinds))


@pytest.fixture
def archive():
    with closing(Archive()) as archive:
        put(archive, ARTICLES + COMMENTS)
        yield archive


@pytest.fixture
def site(archive):
    return application(archive)


@pytest.fixture
def files(tmp_path):
    return write_lines(tmp_path / "a.jsonl", COMMENTS), write_lines(tmp_path / "t.jsonl", ARTICLES)


def ask(site, **query):
    return Client(site).get("/api/brief", query_string=query)


def ferry_point(site):
    points = ask(site, article_id="a").json["articles"][0]["points"]
    return next(point for point in points if "Ferry" in point["name"])


def test_markdown(files):
    text = newsalign("brief", *files).stdout
    assert "## Fares rise\n\n20 comments: <https://example.com/fares>\n" in text
    assert "### Most discussed\n\n- “The library closes.” (2 comments)\n" in text
    assert re.search(
        r"- \*\*“.*Ferry.*”\*\* \([3-5] comments; not in the article\)\n  - “.*”\n", text
    )
    assert re.search(
        r"### Questions\n\n- “.*” \(3 comments\)\n  - On “The library closes.”\n", text
    )
    assert text.endswith("## ∗Tolls∗ ＠here\n\n2 comments\n\n### Most discussed\n\n"
                         "- “Bus fares rise in May.” (2 comments)\n")  # fmt: skip


def test_files_the_api_and_a_server_agree(files, site):
    server = make_server("127.0.0.1", 0, site)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    source = ("--server", f"http://127.0.0.1:{server.port}/")
    try:
        for flags, query in [
            (["--article", "a"], {"article_id": "a"}),
            (["--since", "2025-03-04", "--limit", 1], {"since": "2025-03-04", "limit": 1}),
        ]:
            for origin in (files, source):
                as_json = newsalign("brief", *origin, *flags, "--format", "json").stdout
                assert json.loads(as_json) == ask(site, **query).json
                for style in STYLES:
                    text = newsalign("brief", *origin, *flags, "--format", style).stdout
                    assert {"text": text} == ask(site, **query, format=style).json
        missing = newsalign("brief", *source, "--article", "z")
        assert (missing.exit_code, "no article has that" in missing.stderr) == (1, True)
    finally:
        server.shutdown()
        server.server_close()
    assert "Cannot reach" in newsalign("brief", *source).stderr


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, {"a": 20, "b": 2}),
        ({"until": "2025-03-04"}, {"a": 20}),
        ({"since": "2025-03-05"}, {"b": 1}),
        ({"since": "2025-03-04T09:00+01:00"}, {"a": 2, "b": 1}),
        ({"until": "2025-03-05", "days": 1}, {"b": 1}),
        ({"article_id": "a", "since": "2025-03-05"}, {"a": 0}),
        ({"days": 1}, {}),
    ],
)
def test_spans(site, query, expected):
    listed = ask(site, **query).json["articles"]
    assert [(each["article_id"], each["comments"]) for each in listed] == list(expected.items())


def test_days_count_back_from_now(site, archive):
    for hours in (23, 25):
        moment = (datetime.now(UTC) - timedelta(hours=hours)).isoformat()
        put(archive, [comment(f"ago{hours}", "Hm.", created_at=moment)])
    assert [each["comments"] for each in ask(site, days=1).json["articles"]] == [1]


@pytest.mark.parametrize(
    "query",
    [
        {"since": "yesterday"},
        {"until": "9999-12-31"},
        {"days": 0},
        {"days": 10**12},
        {"days": 1, "since": "2025-03-04"},
        {"since": "2025-03-05", "until": "2025-03-04"},
        {"limit": 101},
        {"format": "pdf"},
    ],
)
def test_bad_requests(site, files, query):
    assert ask(site, **query).status_code == 400
    flags = [part for name, value in query.items() for part in (f"--{name}", value)]
    assert newsalign("brief", *files, *flags).exit_code == 2


def test_the_command_needs_a_source_and_a_known_article(files):
    assert newsalign("brief").exit_code == newsalign("brief", files[0]).exit_code == 2
    assert "no article with the id 'z'" in newsalign("brief", *files, "--article", "z").stderr


def test_a_deleted_comments_words_go_at_once(site, archive):
    (found,) = ask(site, article_id="a").json["articles"]
    typical, question = found["themes"][0]["typical"][0], found["questions"][0]
    put(archive, [removal(typical["comment_id"]), removal(question["comment_id"])])
    after = ask(site, article_id="a").text
    assert typical["excerpt"] not in after
    assert question["text"] not in after
    put(archive, [removal(id) for id in "012"])
    assert "Ferry" not in ask(site, article_id="a").text


def test_a_comment_that_an_editor_marks_as_abusive_goes_at_once(site, archive):
    put(archive, [comment(f"more{n}", f"Filler{n}") for n in range(100)])  # so the cache may lag
    typical = ferry_point(site)["typical"][0]
    text = FERRY[int(typical["comment_id"])]
    put(archive, [comment(typical["comment_id"], text, kinds=["abusive"], kinds_by="editor")])
    assert typical["excerpt"] not in ask(site, article_id="a").text


def test_a_readers_words_are_unchanged_in_html_and_text(site, archive):
    put(archive, [comment("e", REPORT, kinds=["error"])])
    assert f"“{REPORT}”" in ask(site, format="text").json["text"]
    page = LexborHTMLParser(ask(site, format="html").json["text"])
    assert (f"“{REPORT}”" in page.body.text(), page.css("b")) == (True, [])


def test_a_span_opens_with_what_matters_across_articles(site, archive):
    again = [each | {"comment_id": f"b{n}"} for n, each in enumerate(COMMENTS[:17])]
    pins = [comment(f"p{n}", f"Pin{n}", {13: 0.9}, article_id="b", hour=6) for n in range(12)]
    put(archive, [*(each | {"article_id": "b"} for each in again), *pins, article("c", "Quiet")])
    put(archive, [comment("e", REPORT, article_id="c", kinds=["error"], hour=6)])

    across = ask(site, limit=2).json["across"]
    (error,), (point,), (passage,) = across["errors"], across["points"], across["passages"]
    assert (error["article_id"], error["entry"]["passage"]["id"]) == ("c", 11)
    assert "Ferry" in point["name"]
    assert {on["article_id"] for on in point["articles"]} == {"a", "b"}
    assert (passage["article_id"], passage["entry"]["id"]) == ("b", 13)
    text = ask(site, format="text").json["text"]
    assert (text.count(REPORT), text.index(REPORT) < text.index("Fares rise")) == (1, True)

    assert ask(site, since="2025-03-05").json["across"]["errors"] == []
    put(archive, [comment("e", REPORT, article_id="c", kinds=["error"], resolved=True)])
    assert REPORT not in ask(site, format="text").json["text"]


def test_the_sites_errors_are_read_again_only_after_a_change(site, archive, monkeypatch):
    put(archive, [comment("e", REPORT, article_id="b", kinds=["error"])])
    (error,) = ask(site, limit=0).json["across"]["errors"]
    with monkeypatch.context() as patch:
        patch.delattr(Reading, "errors")
        assert ask(site, limit=0).json["across"]["errors"] == [error]
    put(archive, [removal("e", "b")])
    assert ask(site, limit=0).json["across"]["errors"] == []


def test_one_comment_makes_no_sentence_most_discussed(site):
    assert ask(site, since="2025-03-05").json["articles"][0]["passages"] == []


def test_a_points_list_has_what_it_counts_and_keeps_its_address(site, archive):
    def listed(**query):
        answer = Client(site).get("/api/comments", query_string={"article_id": "a", **query})
        return sorted(comment["comment_id"] for comment in answer.json["comments"])

    point = ferry_point(site)
    address, *others = point["comment_ids"]
    assert listed(point=address) == listed(theme=point["name"]) == sorted(point["comment_ids"])
    put(archive, [comment("new", "Northern Ferry Holdings lobbies for that harbour contract.")])
    assert "new" in listed(point=address)
    put(archive, [removal(address)])
    assert set(listed(point=address)) >= {"new", others[0]}


PIECES = [
    *"\\`*_~|[]()<>@#&$.:/!\n\r 1aé\u202e",
    "http://",
    "www.",
    ".com",
    "&lt;",
    ":smile:",
    "<!",
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
@example("<!channel> <@U1> @everyone [x](http://a.example) ![i](x) me@a.example 10.0.0.1 $x$")
@settings(max_examples=300, derandomize=True)
def test_users_text_stays_text(text):
    safe = as_text(text)
    (line,) = MarkdownIt("commonmark").enable("strikethrough").parseInline(f"“{safe}”")
    assert [(token.type, token.content) for token in line.children] == [("text", f"“{safe}”")]
    active = r"<[@#!]|@\w|(?<!\w)#\w|[`\n\r\u202e]|\|\||//|www\.\w|\w\.[a-z]{2}"
    active += r"|:[a-z]+:|\$\w+\$|\d+\.\d+\.\d+\.\d"
    assert not re.search(active, safe)


def test_plain_prose_is_left_alone():
    prose = "At 10:30, R & D cost $5.50, not $6... Why: who knows (and/or cares)? 真的吗？"
    prose += (
        " The U.S. likes C#, e.g. snake_case [sic] and 2 * 3 > 5 | 4 @ 1, at 10:30:15 if a < 2."
    )
    assert as_text(prose) == prose
