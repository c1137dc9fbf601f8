"""The client of the HTTP API, and the retrying that it shares with `sync`."""

import json
import logging
from contextlib import closing

import pytest
from werkzeug.wrappers import Response

from producers.connectors import service
from producers.errors import FatalError, UsageError
from tests.mock_server import answer, mock_server
from tests.worker.kafka.local import free_port
from worker.client import Client

TOKEN = "a-token-for-the-tests"


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(service, "sleep", taken.append)
    return taken


def test_rate_limits_and_restarts_are_waited_out(pauses):
    answers = [Response(status=429, headers={"Retry-After": "7"}), Response(status=502), answer(1)]
    with mock_server(lambda _: answers.pop(0)) as address, closing(Client(address, None)) as client:
        assert (client.get(int, "/"), pauses) == (1, [7, 7])


def test_an_address_that_never_answered_fails_at_once(pauses):
    client = Client(f"http://127.0.0.1:{free_port()}", TOKEN)
    with closing(client), pytest.raises(FatalError, match="Cannot reach"):
        client.get(int, "/")
    assert not pauses


def test_a_server_that_has_gone_is_given_up_on(pauses):
    with mock_server(lambda _: answer(1)) as address:
        client = Client(address, TOKEN)
        client.get(int, "/")
    with closing(client), pytest.raises(FatalError, match="Cannot reach"):
        client.get(int, "/")
    assert pauses == [1, 1, 2, 4, 8, 16, *[30] * 9]


def test_the_token_is_never_shown_nor_sent_across_a_redirect(caplog):
    def server(request):
        sent = request.headers.get("Authorization")
        if request.path == "/refuses":
            return answer({"error": f"{sent} is wrong"}, 401)
        if request.path == "/moved":
            return answer(sent)
        return Response(status=307, headers={"Location": "/moved"})

    caplog.set_level(logging.INFO)
    with mock_server(server) as address, closing(Client(address, TOKEN)) as client:
        assert client.get(object, "/moved") == f"Bearer {TOKEN}"
        assert client.get(object, "/old") is None
        with pytest.raises(FatalError, match=f"307: it redirects to {address}/moved"):
            client.post("comments", [{"id": "c"}])
        with pytest.raises(FatalError, match=r"401: .*Bearer … is wrong"):
            client.get(object, "/refuses")
        with pytest.raises(FatalError, match="unexpected answer"):
            client.get(int, "/moved")
    assert TOKEN not in caplog.text


def test_an_address_must_be_whole():
    with pytest.raises(UsageError, match="such as"):
        Client("localhost:8080", None)


def test_records_are_posted_in_batches_and_rejections_are_reported(caplog):
    sizes = []

    def server(request):
        records = json.loads(request.data)
        sizes.append(len(records))
        rejected = {"outcome": "rejected", "reason": "missing_field", "detail": "no `text`"}
        return answer({"results": [{"id": r["id"]} if "text" in r else rejected for r in records]})

    lengths = [1] * 1001 + [600_000, 600_000, 10_000_000]
    records = [{"id": id, "text": "a" * length} for id, length in enumerate(lengths)]
    with mock_server(server) as address, closing(Client(address, TOKEN)) as client:
        results = client.post("comments", [*records, {"id": "bare"}])
    assert (sizes, client.rejected) == ([1000, 2, 1, 1], 2)
    outcomes = [each.get("reason", each.get("id")) for each in results]
    assert outcomes == [*range(1003), "too_large", "missing_field"]
    assert "comment 'bare': missing_field: no `text`" in caplog.text
