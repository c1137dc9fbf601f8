"""A model or its server fails: nothing is lost, and nothing wrong is posted."""

import threading

import pytest
from werkzeug.utils import redirect

from tests.mock_server import mock_server
from tests.worker.review.mock_model import SAID, completion, entries, error, sensible
from tests.worker.scene import TEXT


def answering(**changes):
    return lambda body: completion({"comments": entries(body, **{"sentence": 2} | changes)})


FAILURES = {
    "invented sentence": answering(sentence=7),
    "sentence zero": answering(sentence=0),
    "no sentence": answering(sentence=None),
    "invented kind": answering(kinds=["rude"]),
    "invented comment": answering(n=5),
    "one number for all": answering(n=1),
    "long point": answering(point="x" * 121),
    "missing comment": lambda body: completion({"comments": entries(body)[1:]}),
    "refusal": lambda _: {"choices": [{"message": {"content": None, "refusal": "No."}}]},
    "prose": lambda _: completion("I cannot help with that."),
    "cut off": lambda body: completion(answering()(body)["choices"][0]["message"]["content"][:-9]),
    "long context": lambda _: error(400, f"Over the context length: {SAID}"),
    "content filter": lambda _: error(400, "content_filter"),
    "server error": lambda _: error(500, f"Failed on {SAID}"),
}


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    monkeypatch.setattr("worker.review.chat.sleep", (pauses := []).append)
    return pauses


def assert_all_are_right(site):
    assert {text: c["sentences"][0]["id"] for text, c in site.reviewed().items()} == dict.fromkeys(
        SAID, 0
    )


@pytest.mark.parametrize("failure", FAILURES)
def test_the_comments_are_asked_about_again(site, model, failure, caplog):
    model.script = [FAILURES[failure]]
    assert site.review().startswith("posted: 4, ")
    assert_all_are_right(site)
    assert SAID[0] not in caplog.text + site.result.stderr


@pytest.mark.parametrize("failure", ["refusal", "long context"])
def test_a_comment_that_always_fails_spoils_no_other_and_is_given_up(site, model, failure):
    model.usual = lambda body: (FAILURES[failure] if SAID[0] in str(body) else sensible)(body)
    assert "unanswered: 1" in site.review()
    assert site.reviewed().keys() == set(SAID[1:])
    model.bodies.clear()
    site.review()
    site.say("comment-id-0", "Edited.")
    site.review()
    assert model.texts == [["Edited."]]


def test_thoughts_and_fences_are_skipped(site, model):
    content = "<think>{{ }}</think>```json\n{}\n```".format
    model.script = [lambda b: completion(content(sensible(b)["choices"][0]["message"]["content"]))]
    site.review()
    assert (len(model.bodies), len(site.reviewed())) == (1, 4)


def test_retry_after_is_obeyed_and_costs_nothing(site, model, pauses):
    model.script = [lambda _: error(429, "Slow down", **{"Retry-After": "7"})] * 3
    site.review("--daily-tokens", 10_000)
    assert pauses == [7] * 3
    assert_all_are_right(site)


def test_a_request_that_times_out_may_have_been_charged_for(site, model):
    is_over = threading.Event()
    model.script = [lambda body: is_over.wait() and answering()(body)]
    try:
        assert "--daily-tokens" in site.review(
            "--llm-timeout", 0.2, "--daily-tokens", 10_000, exit_code=1
        )
    finally:
        is_over.set()
    site.review()
    assert_all_are_right(site)


def test_parameters_that_a_server_lacks_are_dropped(site, model):
    messages = ["Use max_completion_tokens", "No temperature", "json_schema is unsupported"]
    model.script = [lambda _, message=message: error(400, message) for message in messages]
    site.review()
    assert model.bodies[0]["response_format"]["type"] == "json_schema"
    assert model.bodies[-1].keys() == {"model", "messages", "max_completion_tokens"}
    assert_all_are_right(site)


@pytest.mark.parametrize("status", [400, 401, 503])
def test_a_server_that_never_works_ends_the_command_and_loses_nothing(site, model, status, caplog):
    model.usual = lambda _: error(status, "Bad key secret-key")
    assert f"answered {status}" in site.review(exit_code=1)
    assert "secret-key" not in caplog.text + site.result.stderr
    model.usual = sensible
    site.review()
    assert_all_are_right(site)


def test_a_server_that_has_moved_is_not_followed(site, model):
    with mock_server(lambda _: redirect(model.address)) as old:
        assert f"it redirects to {model.address}" in site.review("--server", old, exit_code=1)


def test_an_answer_about_what_has_changed_meanwhile_is_dropped(site, model):
    def slowly(body):
        site.say("comment-id-0", "Edited.")
        site.post("comments", [{"id": "comment-id-1", "deleted": True}])
        return answering()(body)

    model.script = [slowly]
    assert "stale: 2" in site.review()
    places = {text: comment["sentences"][0]["id"] for text, comment in site.reviewed().items()}
    assert places == {"Edited.": 0, SAID[2]: 1, SAID[3]: 1}


@pytest.mark.parametrize("change", [{"withdrawn": True}, {"text": TEXT.partition(". ")[2]}])
def test_an_answer_about_a_sentence_that_has_gone_is_dropped(site, model, change):
    model.script = [
        lambda body: site.post("articles", [{"id": "story-id"} | change]) and sensible(body)
    ]
    assert site.review() == "stale: 4, tokens: 100, rejected: 0"
