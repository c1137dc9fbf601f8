"""The page's server over an archive filled by hand."""

import json
from types import SimpleNamespace

from werkzeug.test import Client

from worker.results import AlignmentRecord, TopicsRecord, parse_result
from worker.server.pages import Site


class FilledSite:
    def __init__(self, archive):
        self.archive, self.feed = (
            archive,
            SimpleNamespace(caught_up=True, connected=True, behind=False),
        )
        self.client = Client(Site(archive, self.feed, hold_seconds=0))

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
