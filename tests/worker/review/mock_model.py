"""A stand-in for a chat completions server, on this machine."""

import json
import threading
from contextlib import contextmanager

from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

SAID = ["Night bus fares double?", "The library must stay.", "Books to a depot!", "May is soon."]


@contextmanager
def listening(application):
    server = make_server("127.0.0.1", 0, application, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()


def asked(body):
    """The numbered comments, or topics, of a request."""
    lines = body["messages"][1]["content"].split("\n")
    return [json.loads(line) for line in lines if line.startswith('{"n"')]


def entries(body, **changes):
    """Every comment is a question about the first sentence."""
    given = {"scope": "passage", "sentence": 1, "kinds": ["question"], "point": "Too dear"}
    return [{"n": each["n"]} | given | changes for each in asked(body)]


def completion(content, tokens=100):
    text = json.dumps(content) if isinstance(content, dict) else content
    return {"choices": [{"message": {"content": text}}], "usage": {"total_tokens": tokens}}


def sensible(body):
    if "\nTOPICS\n" in body["messages"][1]["content"]:
        return completion({"topics": [{"n": t["n"], "label": "Named"} for t in asked(body)]})
    return completion({"comments": entries(body)})


def error(status, message, **headers):
    return Response(
        json.dumps({"error": {"message": message}}), status, headers, "application/json"
    )


class MockModel:
    """It gives each of its `script` one request, and all later ones to `usual`."""

    def __init__(self):
        self.script, self.usual, self.bodies, self.keys = [], sensible, [], []

    @property
    def texts(self):
        return [[each.get("text") for each in asked(body)] for body in self.bodies]

    def __call__(self, environ, start_response):
        request = Request(environ)
        assert request.path == "/v1/chat/completions"
        self.bodies.append(body := request.json)
        self.keys.append(request.headers.get("Authorization"))
        answer = (self.script.pop(0) if self.script else self.usual)(body)
        response = answer if isinstance(answer, Response) else Response(json.dumps(answer))
        return response(environ, start_response)
