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
from werkzeug.serving import make_server
from werkzeug.test import Client

from tests.commands import newsalign, write_lines
from tests.worker.archive.discussions import CHATTER, FERRY, POOL, STORY, discussion
from tests.worker.archive.results import article, comment, removal
from tests.worker.server.filled_site import application
from worker.archive.archive import Archive
from worker.archive.brief_markdown import as_text
from worker.results import AlignmentRecord, TopicsRecord, parse_result

ARTICLES = [STORY | {"url": "https://example.com/fares"}, article("b", "*Tolls* @here")]
COMMENTS = [
    *discussion(FERRY + CHATTER, hour=6),
    *POOL,
    comment("late", "Fine.", {10: 0.9}, article_id="b", created_at="2025-03-05T00:00:00Z"),
    comment("undated", "Fine too.", {10: 0.9}, article_id="b"),
]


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


def test_markdown(files):
    text = newsalign("brief", *files).stdout
    assert "## Fares rise\n\n20 comments: <https://example.com/fares>\n" in text
    assert "### Most discussed\n\n- “The library closes.” (2 comments)\n" in text
    assert re.search(r"- \*\*Northern Ferry Holdings\*\* \(5 comments\)\n(  - “.*”\n){3}\n", text)
    assert re.search(r"- “.*library.*” \(3 comments\)\n  - On “The library closes.”\n", text)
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
                as_markdown = newsalign("brief", *origin, *flags).stdout
                assert {"text": as_markdown} == ask(site, **query, format="markdown").json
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
        {"format": "html"},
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
    active = r"[<>@#*_`|\n\r\u202e]|//|www\.|\w\.[a-z]|:[a-z]+:|\$\w+\$|\d+\.\d+\.\d+\.\d"
    assert not re.search(active, safe)


def test_plain_prose_is_left_alone():
    prose = "At 10:30, R & D cost $5.50, not $6... Why: who knows (and/or cares)? 真的吗？"
    assert as_text(prose) == prose
