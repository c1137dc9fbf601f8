"""The server over an archive that a test fills."""

import json
from io import BytesIO
from types import SimpleNamespace

from werkzeug.test import Client
from werkzeug.wrappers import Request as WsgiRequest
from werkzeug.wrappers import Response

from producers.parsing.mapping import InputFormat
from worker.results import AlignmentRecord, TopicsRecord, parse_result
from worker.server.access import Endpoint
from worker.server.application import Application
from worker.server.request import Request


class WsgiApplication(Application):
    """For werkzeug's client, which needs no socket, and its server, which can be shut down."""

    def __call__(self, environ, start_response):
        given = WsgiRequest(environ)
        query, body = given.query_string.decode(), given.get_data()
        request = Request(given.method, given.path, query, given.headers, BytesIO(body), len(body))
        answer = super().__call__(request)
        return Response(answer.body, answer.status, [*answer.headers.items()])(
            environ, start_response
        )


def application(archive, feed=None, backend=None, input_format=None, metrics=None, **endpoint):
    feed = feed or SimpleNamespace(caught_up=True, connected=True, behind=False)
    input_format = input_format or InputFormat()
    return WsgiApplication(archive, feed, backend, input_format, Endpoint(**endpoint), metrics)


class FilledSite:
    def __init__(self, archive, **settings):
        self.archive = archive
        self.feed = SimpleNamespace(caught_up=True, connected=True, behind=False)
        self.client = Client(application(archive, self.feed, **settings))
        self.client.application.pages.hold_seconds = 0

    def put(self, *records):
        self.archive.apply(
            parse_result(
                json.dumps(r).encode(), AlignmentRecord if "comment_id" in r else TopicsRecord
            )
            for r in records
        )

    def api(self, path, **query):
        return self.client.get(f"/api/{path}", query_string={"article_id": "a"} | query).json

    def ids(self, **query):
        return [each["comment_id"] for each in self.api("comments", **query)["comments"]]
