"""A made-up article with comments, our routes for it, and a site on another origin."""

import json
import threading
from contextlib import contextmanager
from types import SimpleNamespace

from werkzeug.serving import make_server

from tests.worker.archive.results import article, comment
from tests.worker.server.filled_site import application
from worker.results import AlignmentRecord, TopicsRecord, parse_result

FERRY = [
    "The island's ferry will stop sailing on Sundays from October.",
    'Its owner said that fuel now costs "twice what it did" - about £1.2m a year.',
    "Nobody was consulted.",
    "The café on the pier covers 40 m2 and expects to close for the winter.",
    "Nobody was consulted.",
    "A petition has 900 names.",
    "Crews keep their jobs.",
]
BRIDGE = ["The swing bridge reopens on Friday.", "Cyclists get a lane of their own."]


def story(id, sentences, url=None):
    """Sentence ids begin at 10."""
    record = article(id, sentences=sentences) | {"url": url}
    for sentence in record["sentences"]:
        sentence["topic"] = 0
    return parse_result(json.dumps(record).encode(), TopicsRecord)


def said(id, text, sentence=None, article_id="ferry", **fields):
    """A comment on a sentence, or else on the story."""
    scope = "passage" if sentence else "story"
    record = comment(id, text, {sentence or 10: 0.9}, article_id=article_id, scope=scope) | fields
    return parse_result(json.dumps(record).encode(), AlignmentRecord)


def embed(archive, origins=(), *, caught_up=True, **options):
    return application(archive, SimpleNamespace(caught_up=caught_up), origins=origins, **options)


@contextmanager
def listening(app):
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
