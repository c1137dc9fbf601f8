"""`sync` with mocks of Disqus and Coral, and its schedule and state."""

import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest
from werkzeug.utils import redirect
from werkzeug.wrappers import Response

from producers.connectors import disqus, service
from tests.mock_server import answer, mock_server
from tests.producers.web_page import SENTENCES, web_page
from tests.worker.sync.mocks import KEY, Coral, Disqus
from worker.sync import schedule
from worker.sync.state import State

only_disqus = pytest.mark.parametrize("source", [Disqus], indirect=True)
only_coral = pytest.mark.parametrize("source", [Coral], indirect=True)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Time passes only in pauses. Each of `events` happens during one pause of the schedule."""
    clock = SimpleNamespace(now=0, events=[])

    def sleep(seconds):
        clock.now += seconds

    def pause(seconds):
        sleep(seconds)
        if seconds and not clock.events:
            raise KeyboardInterrupt
        if seconds:
            clock.events.pop(0)()

    monkeypatch.setattr(disqus, "time", lambda: clock.now)
    monkeypatch.setattr(schedule, "monotonic", lambda: clock.now)
    for module, replacement in [(disqus, sleep), (service, sleep), (schedule, pause)]:
        monkeypatch.setattr(module, "sleep", replacement)
    return clock


@pytest.fixture(params=[Disqus, Coral])
def source(request, server):
    pages = {"fares": web_page(), "pool": web_page(SENTENCES[::-1])}

    def newspaper(request):
        page = pages.get(request.path[1:], Response(status=404))
        return Response(page, mimetype="text/html") if isinstance(page, str) else page

    with mock_server(newspaper) as origin, mock_server(source := request.param(origin)) as url:

        def sync(*flags, key=KEY, exit_code=0):
            source.requests.clear()
            arguments = source.name, url + source.path, "--articles-from", origin, *flags
            result = server.sync(*arguments, source_token=key)
            assert result.exit_code == exit_code, result.stderr
            return result.stderr

        source.pages, source.sync = pages, sync
        yield source


def say_many(source, count, story="fares"):
    return [source.say(story, f"Comment {number}") for number in range(count)]


def test_the_history_and_then_every_kind_of_change(source, server):
    edited, spam, deleted, erased, *_ = say_many(source, 7)
    held = source.say("pool", "Held at first", status="pending")
    reply = source.say("fares", "Quokka", parent=edited, author="Xanthippe")
    source.sync()
    fares = source.article_id("fares")
    assert (server.articles(), server.comments()) == ({fares: SENTENCES}, source.public())
    assert server.client.get(dict, "/api/comment", id=reply)["parent_id"] == edited
    assert "mail.example" not in str(server.posted)
    source.sync()
    assert server.posted == []

    comments = source.comments
    comments[edited].text, comments[reply].author = "Edited", "Guest"
    comments[spam].status, comments[held].status = "spam", "approved"
    comments[deleted].status = comments[erased].status = "deleted"
    source.pages["fares"] = web_page(SENTENCES[1:])
    say_many(source, 4, "pool")
    source.sync()
    assert server.comments() == source.public()
    assert server.articles() == {fares: SENTENCES[1:], source.article_id("pool"): SENTENCES[::-1]}
    assert b"Xanthippe" not in server.on_disk()
    assert b"Quokka" not in (server.folder / "state").read_bytes()

    comments[spam].status = "approved"
    source.comments = {id: each for id, each in comments.items() if each.story == "fares"}
    source.sync()
    assert server.comments() == source.public()


def test_a_failure_removes_nothing_and_the_next_run_resumes(source, server, caplog):
    say_many(source, 9)
    source.fails_at = 3
    assert "answered 500" in source.sync(exit_code=1)
    assert len(server.comments()) == 6
    source.fails_at = None
    source.sync()
    assert (len(server.posted), server.comments()) == (3, source.public())
    assert len(source.requests) <= 3  # the last page, Coral's stories, and a poll

    source.fails_at = 2
    source.sync(exit_code=1)
    message = source.sync(key="lapsed-key", exit_code=1)
    assert ("Invalid" in message, "lapsed-key" in message) == (True, False)
    assert (server.posted, server.comments()) == ([], source.public())
    assert KEY not in caplog.text


def test_what_a_listing_skips_is_not_removed(source, server, monkeypatch):
    say_many(source, 4)
    source.sync()
    monkeypatch.setattr(source, "_page", lambda *_: ([], None))
    source.fails_at = 3
    source.sync(exit_code=1)
    assert (server.posted, server.comments()) == ([], source.public())


def test_comments_from_an_export_are_reconciled(source, server):
    kept, spam = source.say("fares", "Kept"), source.say("fares", "Pills", status="spam")
    ids, fares = [kept, spam, "another-system"], source.article_id("fares")
    server.client.post("comments", [{"id": id, "article_id": fares, "text": "Old"} for id in ids])
    source.sync()
    assert server.comments() == source.public() | {"another-system": (None, "Old")}


@only_coral
def test_archiving_removes_nothing(source, server):
    say_many(source, 4)
    first, *_ = say_many(source, 4, "pool")
    source.archived = ["pool"]
    source.sync()
    source.archiving = ["fares"]
    source.sync()
    assert (len(server.comments()), server.posted) == (8, [])
    source.comments[first].status = "deleted"
    source.sync()
    assert server.comments() == source.public()


@only_disqus
def test_requests_to_disqus_are_spread_over_its_hour(source, server, clock, monkeypatch):
    def renew(seconds):
        clock.now += seconds
        if clock.now >= 3600:
            source.allowance = 1000

    say_many(source, 9)
    monkeypatch.setattr(disqus, "sleep", renew)
    source.allowance = 3
    source.sync()
    assert (len(source.requests), clock.now) == (4, 3600)
    source.allowance, clock.now = 0, 0
    source.sync()
    assert (len(source.requests), clock.now) == (5, 3600)
    assert server.comments() == source.public()


@only_coral
def test_pages_come_only_from_the_named_origins(source, server, caplog):
    asked = []

    def stranger(request):
        asked.append(request.path)
        return Response(web_page(), mimetype="text/html")

    with mock_server(stranger) as elsewhere:
        source.pages |= {"away": redirect(elsewhere), "moved": redirect("/fares"), "api": answer(1)}
        for story in (f"{elsewhere}/story", "away", "moved", "api", "missing", "ftp://a/b"):
            source.say(story, "A comment")
        source.sync()
    assert (asked, server.articles()) == ([], {"moved": SENTENCES})
    assert server.comments() == source.public()
    assert f"No articles are fetched from {elsewhere}" in caplog.text
    assert f"it redirects to {elsewhere}" in caplog.text


@only_coral
def test_following_outlasts_failures_and_compares_from_time_to_time(source, server, clock):
    old, *_, recent = say_many(source, 7)
    seen = []

    def change():
        source.comments[old].text, source.comments[recent].status = "Edited", "spam"
        say_many(source, 1)

    def stop_both():
        say_many(source, 8)
        server.failure, source.fails_at = lambda _: Response(status=500), len(source.requests) + 1

    def look():
        seen.append(source.public().items() ^ server.comments().items())

    def start():
        server.failure = None

    clock.events += [change, look, stop_both, lambda: None, start, look, lambda: None, look]
    source.sync("--follow", "--poll-seconds", 9, "--compare-minutes", 1)
    edit = {(old, ("Ann", "Edited")), (old, ("Ann", "Comment 0"))}
    assert seen == [edit, edit, set()]


@only_disqus
def test_a_poll_notices_that_a_recent_comment_has_gone(source, server, clock):
    say_many(source, 5)
    clock.events += [lambda: say_many(source, 7), lambda: source.comments.pop("12")]
    source.sync("--follow")
    assert (len(server.comments()), server.comments()) == (11, source.public())
    assert [each.args["post"] for each in source.requests if "post" in each.args] == ["12"]


@only_disqus
def test_half_of_an_emoji_does_not_stop_a_listing(source, server):
    id = source.say("fares", "Cut \ud83d short")
    source.sync()
    assert server.comments() == {id: ("Ann", "Cut \ufffd short")}


@only_disqus
def test_wrong_settings_end_even_a_follower(source, server):
    assert "Invalid API key" in source.sync("--follow", key="wrong", exit_code=1)
    assert "NEWSALIGN_SOURCE_TOKEN" in source.sync(key="", exit_code=2)
    with closing(State(server.folder / "state", "the Disqus forum gazette")):
        assert "another `newsalign sync` is using it" in source.sync(exit_code=1)
    with closing(sqlite3.connect(server.folder / "state")) as db:
        db.execute("PRAGMA user_version = 2")
    assert "a later release wrote it" in source.sync(exit_code=1)
