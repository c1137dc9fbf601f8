"""What the script's routes give to whom."""

import gzip
import json
from contextlib import closing
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from werkzeug.test import Client

from tests.worker.page.embed.publisher import FERRY, embed, said, story
from tests.worker.served import Served
from worker.archive.archive import Archive
from worker.page.embed.fingerprints import fingerprint
from worker.page.embed.quotations import Quotations
from worker.results import Removal
from worker.server.embed import PAGE_SIZE

SITE, WWW = "https://gazette.example", "https://www.gazette.example"
QUOTING = f"> {FERRY[1]}\nThen raise the fares."


@pytest.fixture
def archive():
    with closing(Archive()) as archive:
        archive.apply(
            [
                story("ferry", FERRY, f"{SITE}/2025/ferry/"),
                said("quote", QUOTING, 11, created_at="2025-03-04T08:00:00Z"),
                said("reply", "No.", 11, parent_id="quote", created_at="2025-03-04T09:00:00Z"),
                said("twin", "Typical.", 14, extra={"name": "Gull"}),
                said("whole", "Sad news."),
                said("spam", "Watches", status="off_topic", scope=None, topics=[], sentences=[]),
            ]
        )
        yield archive


def test_an_article_is_counts_and_fingerprints_and_nothing_else(archive):
    client, prints = Client(embed(archive)), [fingerprint(text) for text in FERRY]
    assert client.get("/embed/article?id=ferry").json == {
        "id": "ferry",
        "total": 5,
        "story": 1,
        "sentences": [
            {"id": 11, "comments": 2, "fingerprint": prints[1], "repeated": False}
            | {"before": prints[0], "after": prints[2]},
            {"id": 14, "comments": 1, "fingerprint": prints[2], "repeated": True}
            | {"before": prints[3], "after": prints[5]},
        ],
    }
    archive.apply([Removal.of("ferry", "twin")])
    assert [pin["id"] for pin in client.get("/embed/article?id=ferry").json["sentences"]] == [11]
    archive.apply([Removal.of("ferry")])
    for route in ("article", "comments"):
        assert client.get(f"/embed/{route}?id=ferry").status_code == 404


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ({"url": "http://www.gazette.example/2025/ferry?utm_source=x#comments"}, 200),
        ({"url": f"{SITE}/2025/ferry/comment-page-2/"}, 200),
        ({"url": f"{SITE}/2025/"}, 404),
        ({"url": "http://[broken"}, 404),
        ({"id": "ferry", "url": SITE}, 400),
        ({}, 400),
    ],
)
def test_finding_an_article(archive, query, status):
    response = Client(embed(archive, ["*"])).get("/embed/article", query_string=query)
    assert (response.status_code, response.access_control_allow_origin) == (status, "*")
    assert ("error" in response.json) == (status != 200)


def test_comments_come_newest_first_in_pages(archive):
    client = Client(embed(archive))
    listed = client.get("/embed/comments?id=ferry&sentence=11").json["comments"]
    assert [each["text"] for each in listed] == ["No.", QUOTING]
    archive.apply([Removal.of("ferry", "quote")])
    assert "fares" not in client.get("/embed/comments?id=ferry&sentence=11").text
    archive.apply([said(f"more{n}", "Oh.") for n in range(PAGE_SIZE)])
    pages = [client.get(f"/embed/comments?id=ferry&offset={n}").json for n in (0, PAGE_SIZE)]
    ids = {each["id"] for page in pages for each in page["comments"]}
    assert len(ids) == pages[0]["total"] == PAGE_SIZE + 1
    assert client.get("/embed/comments?id=ferry&sentence=x").status_code == 400


@pytest.mark.parametrize("time", [None, "2025-03-04T08:00:00Z"])
def test_a_cursor_outlasts_the_comments_before_it(archive, time):
    ids = [f"n{n:02}" for n in range(2 * PAGE_SIZE)]
    archive.apply([said(id, "Oh.", 12, created_at=time) for id in ids])
    client, path = Client(embed(archive)), "/embed/comments?id=ferry&sentence=12&cursor="
    first = client.get(path).json
    archive.apply([Removal.of("ferry", id) for id in ids[10:PAGE_SIZE]])
    second = client.get(path + first["next"])
    assert [each["id"] for each in first["comments"] + second.json["comments"]] == ids
    assert (second.json["total"], second.json["next"]) == (PAGE_SIZE + 10, None)
    assert second.cache_control.s_maxage == 2
    assert [client.get(path + bad).status_code for bad in ("AA", "é")] == [400, 400]


def test_every_comment_is_listed_without_what_is_for_editors(archive):
    archive.apply([said("whole", "Sad news.", kinds=["abusive"], point="Grief")])
    listed = Client(embed(archive)).get("/embed/comments?id=ferry&all=1").json["comments"]
    places = {each["id"]: each["sentence"] for each in listed}
    assert places == {"quote": 11, "reply": 11, "twin": 14, "whole": None, "spam": None}
    fields = {"id", "text", "created_at", "parent_excerpt", "extra", "sentence"}
    assert all(set(each) == fields for each in listed)


def test_the_released_script_still_gets_the_fingerprints_that_it_works_out(archive):
    client = Client(embed(archive))
    released, folded = (
        client.get(f"/embed/article?id=ferry{query}").json["sentences"][1]["fingerprint"]
        for query in ("", "&fold=1")
    )
    assert (released, folded) == ("18-3729bdf2", fingerprint(FERRY[2].upper()))


def test_a_private_server_leaves_quotations_out_of_comments_and_excerpts(archive):
    answer = Client(embed(archive, private=True)).get("/embed/comments?id=ferry&sentence=11")
    reply, quote = answer.json["comments"]
    assert quote["text"] == "> […].\nThen raise the fares."
    assert reply["parent_excerpt"] == "> […]. Then raise the fares."


@pytest.mark.parametrize(
    ("comment", "shown"),
    [
        ("“THE ISLAND’S FERRY will stop sailing on Sundays”? Why?", "“[…]”? Why?"),
        ("So: close for the winter. Nobody was consulted. A petition!", "So: […]!"),
        ("It will stop sailing on Sundays, alas.", "It will stop sailing on Sundays, alas."),
        ("说什么渡轮从十月起周日停航，船东称燃油太贵，呵呵", "说什么[…]，呵呵"),
        ("", ""),
    ],
)
def test_what_counts_as_a_quotation(comment, shown):
    assert (
        Quotations([*FERRY, "渡轮从十月起周日停航，船东称燃油太贵。"]).omitted_from(comment)
        == shown
    )


def test_only_named_origins_may_read_and_a_cdn_may_cache(archive):
    client, path = Client(embed(archive, [SITE, WWW])), "/embed/article?id=ferry"
    for origin, allowed in [(SITE, SITE), (WWW, WWW), (f"{SITE}.test", None), ("null", None)]:
        by_header = client.get(path, headers={"Origin": origin})
        for response in (by_header, client.get(f"{path}&origin={origin}")):
            assert response.headers.get("Access-Control-Allow-Origin") == allowed
            assert "Origin" in response.vary
            assert "Set-Cookie" not in response.headers
            assert (response.cache_control.public, response.cache_control.s_maxage) == (True, 2)

    asking = {"Origin": SITE, "If-None-Match": response.headers["ETag"]}
    unchanged = client.get(path, headers=asking)
    assert (unchanged.status_code, unchanged.access_control_allow_origin) == (304, SITE)
    archive.apply([said("new", "Well.")])
    assert client.get(path, headers=asking).status_code == 200
    assert client.post(path).status_code == 405


def test_a_server_that_is_catching_up_gives_only_the_script(archive):
    client = Client(embed(archive, caught_up=False))
    refusal = client.get("/embed/comments?id=ferry")
    assert (refusal.status_code, refusal.cache_control.no_store) == (503, True)
    script = client.get("/embed.js")
    assert script.mimetype == "text/javascript"
    assert len(gzip.compress(script.data)) < 15_000


def test_a_private_server_opens_only_these_routes_to_readers(tmp_path):
    flags = "--data", tmp_path / "data", "--private", "--allow-origin", f"{SITE}/"
    with Served(tmp_path / "log", *flags) as server:
        server.wait_until_ready()
        server.post("articles", {"id": "ferry", "url": f"{SITE}/ferry", "text": " ".join(FERRY)})
        server.post("comments", {"id": "quote", "article_id": "ferry", "text": QUOTING})

        def read(path):
            request = Request(f"http://127.0.0.1:{server.port}{path}", headers={"Origin": SITE})
            with urlopen(request) as reply:
                assert reply.headers.get_all("Access-Control-Allow-Origin") == [SITE]
                return json.load(reply)

        [pin] = read(f"/embed/article?url={SITE}/ferry")["sentences"]
        assert pin["fingerprint"] == fingerprint(FERRY[1])
        [comment] = read(f"/embed/comments?id=ferry&sentence={pin['id']}")["comments"]
        assert comment["text"] == "> […].\nThen raise the fares."
        with pytest.raises(HTTPError, match="401"):
            read("/api/topics?article_id=ferry")
