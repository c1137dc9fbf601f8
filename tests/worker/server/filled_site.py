"""The server over an archive that a test fills."""

import json
from types import SimpleNamespace

from werkzeug.test import Client

from producers.parsing.mapping import InputFormat
from worker.results import AlignmentRecord, TopicsRecord, parse_result
from worker.server.access import Endpoint
from worker.server.application import Application


def application(archive, feed=None, backend=None, input_format=None, metrics=None, **endpoint):
    feed = feed or SimpleNamespace(caught_up=True, connected=True, behind=False)
    input_format = input_format or InputFormat()
    return Application(archive, feed, backend, input_format, Endpoint(**endpoint), metrics)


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
