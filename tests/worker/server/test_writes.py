"""The token, and the limits on what is posted."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from werkzeug.test import Client

from producers.events import Event
from producers.outcomes import Skipped
from producers.parsing.mapping import InputFormat
from tests.commands import newsalign
from tests.worker.served import TOKEN
from tests.worker.server.filled_site import application
from worker.archive.archive import Archive
from worker.server.writes import WRITES_AT_ONCE

BEARER = {"Authorization": f"Bearer {TOKEN}"}
COMMENT = json.dumps({"id": "c", "article_id": "a", "text": "Fares!"})


def accept(records):
    return [Skipped("accepted") if isinstance(r.parsed, Event) else r.parsed for r in records]


def client(token=TOKEN, private=False, rate=1000, write=accept, **settings):
    backend = SimpleNamespace(is_immediate=True, write=write, changes=lambda cursor: ([], "next"))
    options = {"token": token, "private": private, "write_rate": rate}
    return Client(application(Archive(), None, backend, InputFormat(**settings), **options))


def post(body, path="/api/comments", **options):
    return client(**options).post(path, data=body, headers=BEARER)


def outcomes(response):
    return [entry.get("reason", entry["outcome"]) for entry in response.json["results"]]


@pytest.mark.parametrize(
    "header",
    ["", "Bearer", "Bearer a=b", f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}", "Bearer é", TOKEN],
)
def test_only_the_token_will_do(header):
    site, headers = client(private=True), {"Authorization": header}
    for path in ("/api/articles", "/api/comments", "/api/corrections"):
        assert site.post(path, data="[]", headers=headers).status_code == 401
    for path in ("/", "/api/topics", "/api/comment", "/api/changes", "/metrics", "/embedded"):
        assert site.get(path, headers=headers).status_code == 401


@pytest.mark.parametrize("path", ["/", "/api/changes"])
def test_a_header_that_a_proxy_dropped_is_told_from_a_wrong_token(path):
    site = client(private=True)
    assert "no `Authorization` header arrived" in site.get(path).json["error"]
    assert "is wrong" in site.get(path, headers={"Authorization": "Bearer x"}).json["error"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (COMMENT.replace(",", ",\n"), ["accepted"]),
        (f"\ufeff[{COMMENT}, 5, {{}}]", ["accepted", "invalid_json", "missing_field"]),
        (f'{COMMENT}\r\n\r\n{{"id": \n{COMMENT}\n', ["accepted", "invalid_json", "accepted"]),
        (COMMENT.replace("!", "\\ud83d"), ["accepted"]),
        (COMMENT.replace("!", "!" * 2_000_000), ["too_large"]),
        (COMMENT.replace("}", ', "x": ' + "[" * 31 + "]" * 31 + "}"), ["accepted"]),
        ("[]", []),
    ],
    ids=range(7),
)
def test_each_record_gets_an_entry(body, expected):
    assert outcomes(post(body)) == expected


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("", 400, "not JSON"),
        ("id=c&text=Fares", 400, "not JSON"),
        (f"[\n{COMMENT}\n", 400, "not JSON"),
        (COMMENT.encode("utf-16"), 400, "UTF-8"),
        ('{"x":' * 33 + "1" + "}" * 33, 400, "nested 32 deep"),
        ("[" * 100_000, 400, "not JSON"),
        (f"{COMMENT}\n" * 1001, 413, "1,000 records"),
        (json.dumps([{}] * 1001), 413, "1,000 records"),
    ],
    ids=range(8),
)
def test_a_bad_body_is_refused_whole(body, status, cause):
    response = post(body, write=None)
    assert (response.status_code, cause in response.json["error"]) == (status, True)


def test_the_mapping_applies_to_records_but_not_to_corrections():
    record = json.dumps({"id": 1, "post": 2, "content": {"rendered": "<p>Fares!</p>"}})
    assert outcomes(post(record, preset="wordpress")) == ["accepted"]
    ids = {"comment_id": 1, "article_id": 2}
    cases = [
        (ids | {"scope": None}, "accepted"),
        (ids | {"scope": "passage", "sentence": 0}, "accepted"),
        (ids, "missing_field"),
        (ids | {"scope": "passage"}, "missing_field"),
        (ids | {"scope": "Zebedee"}, "invalid_field"),
        (ids | {"scope": "passage", "sentence": 2**63}, "invalid_field"),
        ({"article_id": 2, "topic": 0, "label": None}, "accepted"),
        ({"article_id": 2, "topic": 0}, "missing_field"),
        ({"article_id": 2, "topic": 0, "label": " "}, "invalid_field"),
        ({"article_id": 2, "topic": 0, "label": "x" * 201}, "invalid_field"),
    ]
    response = post(json.dumps([case for case, _ in cases]), "/api/corrections", preset="wordpress")
    assert outcomes(response) == [outcome for _, outcome in cases]
    assert "Zebedee" not in response.text


def test_the_rate_is_limited(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr("worker.server.writes.time", clock)
    now = 0
    site = client(rate=2)

    def statuses():
        return [site.post("/api/comments", data="[]", headers=BEARER).status_code for _ in "123"]

    assert statuses() == [200, 200, 429]
    now = 0.5
    assert statuses() == [200, 429, 429]
    now = 100
    assert statuses() == [200, 200, 429]


def test_waiting_writes_are_bounded_and_hold_up_no_reader():
    waiting, done = threading.Barrier(WRITES_AT_ONCE + 1, timeout=60), threading.Event()

    def slowly(records):
        waiting.wait()
        done.wait(60)
        return accept(records)

    site = client(write=slowly)
    with ThreadPoolExecutor(WRITES_AT_ONCE) as pool:
        for _ in range(WRITES_AT_ONCE):
            pool.submit(site.post, "/api/comments", data=COMMENT, headers=BEARER)
        waiting.wait()
        refused = site.post("/api/comments", data=COMMENT, headers=BEARER)
        unknown = site.get("/api/comment?id=c")
        done.set()
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    assert unknown.status_code == 404


@pytest.mark.parametrize(
    ("flags", "token", "message"),
    [
        (["--private"], "", "--private needs"),
        ([], "Zebedee", "16 or more"),
        (["--allow-origin", "https://gazette.example/news"], TOKEN, "with no path"),
    ],
)
def test_unsafe_settings_are_refused(flags, token, message, tmp_path):
    result = newsalign("serve", "--data", tmp_path, *flags, env={"NEWSALIGN_TOKEN": token})
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert "Zebedee" not in result.stderr
