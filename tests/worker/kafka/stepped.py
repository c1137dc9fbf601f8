"""A worker in the test's own thread, which runs only while the test waits for something."""

import threading
import time
from contextlib import contextmanager

from models.interface import UserThresholds
from models.methods import load_method
from producers.parsing.mapping import InputFormat
from worker.engine.model_cache import ModelCache
from worker.kafka.client.cluster import Cluster
from worker.kafka.client.topics import own_topics
from worker.kafka.live.service import open_worker
from worker.monitoring.health import Health

ARTICLE = {"id": "a", "language": "en", "text": "Bus fares rise in May. The library closes."}
COMMENT = {"id": "c", "article_id": "a", "text": "Those bus fares are a disgrace."}


class Stepped:
    def __init__(self, app, worker, health):
        self.app, self.worker, self.health = app, worker, health

    def until(self, condition, seconds=120):
        """The condition may be slow, so it is tried only when the worker has nothing in hand."""
        stop, deadline = threading.Event(), time.monotonic() + seconds

        def after_turn():
            assert time.monotonic() < deadline, "gave up waiting for the worker"
            if self.health.ready and self.worker.idle and condition():
                stop.set()

        self.worker.run(stop, after_turn)

    def until_ready(self):
        self.until(lambda: True)

    def until_aligned(self, *ids):
        def are_aligned():
            results = self.app.last(self.app.names.alignments)
            return all((results.get(id) or {}).get("status") == "aligned" for id in ids)

        self.until(are_aligned)


@contextmanager
def stepped(app, *, state="state", specs=None, method=None, cluster=None, **options):
    health, models = Health(), ModelCache(method or load_method(), 2**26, UserThresholds(0))
    with open_worker(
        cluster or Cluster(app.address), app.names, specs or own_topics(app.names, 2, None),
        app.folder / state, models, health, InputFormat(keys_are_ids=True), **options,
    ) as worker:  # fmt: skip
        yield Stepped(app, worker, health)


def with_one_result(app, **options):
    """Leave the app with an article, an aligned comment and no worker."""
    app.create_inputs(1, 1)
    app.send(app.names.articles, ARTICLE)
    app.send(app.names.comments, COMMENT)
    with stepped(app, **options) as worker:
        worker.until_aligned("c")
