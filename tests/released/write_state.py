"""Writes a sample of what this version stores, which every later version must go on reading.

python -m tests.released.write_state

Run it at a release, or when a format goes up, and keep the samples of formats that have been
released. Those of state format 2, folder format 1 and weights format 2 were written by 34728d7.
"""

import shutil
from base64 import b64encode
from contextlib import closing
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from models.methods import load_method
from models.ranking.weights import Weights
from producers import events
from producers.events import CommentCorrection, Correction, Event, Expiry, Origin, TopicCorrection
from tests.commands import newsalign, write_lines
from tests.worker.evaluation.made_up import write_odd_folder
from tests.worker.kafka.app import App
from tests.worker.kafka.local import Broker
from tests.worker.scene import TEXT, Scene, article, at, comment, event, removal, withdrawal
from worker.engine.scheduler import Scheduler
from worker.folder import database
from worker.folder.data_folder import DataFolder
from worker.state import codec
from worker.state.store import Store
from worker.state.values import Checkpoint

SAMPLES, COMPLETE, DATA_FOLDERS, TOPICS, WEIGHTS = (
    Path(__file__).with_name(name) for name in ("state", "complete", "data", "topics", "weights")
)

PAST = [
    article(title="Cuts", updated_at=at(2), logged=5),
    comment("aligned", logged=5, created_at=at(3)),
    comment("hidden", logged=5),
    removal("hidden", "hidden"),
    removal("deleted"),
    article(id="gone", deleted=True),
    comment("first", article_id="late", logged=5),
    comment("second", article_id="late", logged=5),
    comment("waiting", article_id="never", logged=1),
    comment("early", "Well said!", parent_id="parent", logged=5),
    withdrawal("draft"),
    article("Trams return.", id="edited", url="https://gazette.example/trams"),
    comment("moved", article_id="edited", logged=5, extra={"name": "Reader"}),
    event(CommentCorrection("moved", "edited", Correction("passage", 0))),
    event(TopicCorrection("edited", 0, "Trams")),
]
UNPROCESSED = [
    article(TEXT.replace("counsil", "council"), title="Cuts", updated_at=at(4)),
    comment("new", parent_id="aligned", created_at=at(5)),
    removal("aligned"),
    Expiry(0, 2),
    article(id="late", deleted=True),
    event(CommentCorrection("moved", "edited", Correction("none", None))),
    event(TopicCorrection("edited", 0, None)),
]

ORIGIN, URL = Origin("comments", 3, 41), "https://gazette.example/cuts"
CREATED, REVISED = (datetime.fromisoformat(at(hour)) for hour in (1, 2))
SENTENCES = ["Bus fares rise in May.", "Night buses stop.", "The library closes.", "Books go."]
# One change of each kind, with no field left at its default.
CHANGES = [
    events.Article(
        "full", "Cuts", "en", SENTENCES, [0, 0, 1, 1], CREATED, REVISED, ["Trams stay."], True, 1,
        URL,
    ),
    events.Comment(
        "full", "full", "Save the library!", "absent", CREATED, REVISED, True, {"name": "Reader"}
    ),
    CommentCorrection("full", "full", Correction("passage", 3)),
    TopicCorrection("full", 0, "Transport"),
    events.CommentRemoval("hidden", "full", False, REVISED),
    events.ArticleWithdrawal("draft", REVISED, True),
    events.ArticleDeletion("gone"),
]  # fmt: skip
FULL_EVENTS = [Event(change, ORIGIN, 7, 8, True) for change in CHANGES]

# The paper's method has no shipped weights, so the plan's settings do not change with them.
REPLAY_FLAGS = [
    "--app-id", "released", "--articles-topic", "released-articles",
    "--comments-topic", "released-comments", "--method", "paper", "--min-confidence", "0",
    "--min-passage-confidence", "0.25", "--from", at(1), "--to", at(9), "--keep-days", "36500",
    "--partitions", "1",
]  # fmt: skip
REPLAY_INPUTS = {
    "released-articles": [{"id": "a", "language": "en", "title": "Cuts", "sentences": SENTENCES}],
    "released-comments": [
        {"id": "early", "article_id": "a", "text": "Bus fares!", "created_at": at(0)},
        {"id": "c", "article_id": "a", "text": "Save the library!", "created_at": at(3)},
        {"id": "bad", "article_id": "a"},
    ],
}


def write_data_folder(folder):
    shutil.rmtree(folder, ignore_errors=True)
    with closing(DataFolder(folder, Scene(min_confidence=0).models)) as data:
        list(data.load(PAST))
    (folder / "lock").unlink(missing_ok=True)


def write_state(folder, method, past, begun, steps, deferred=(), unprocessed=(), min_confidence=0):
    """Finish the `past` events, and stop a few `steps` into the work of those that have `begun`."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with closing(Store(folder / "0.sqlite")) as store:
        scene = Scene(load_method(method), min_confidence=min_confidence, store=store)
        scene.send(*past)
        scheduler = Scheduler(store, scene.models)
        assert None not in map(scheduler.offer, begun)
        for _ in range(steps):
            scheduler.resume()
        assert not any(map(scheduler.offer, deferred))
        changes = store.take_changes().items()
        store.commit(Checkpoint("", "topic", len(changes), 0))
    lines = [{"key": k.decode(), "value": v and b64encode(v).decode()} for k, v in changes]
    write_lines(folder / "state.jsonl", lines)
    if lines := [{"value": b64encode(codec.encode(event)).decode()} for event in unprocessed]:
        write_lines(folder / "events.jsonl", lines)


def two_comments(article_id, text="Trams at last!", **fields):
    return [comment(f"{article_id}-{n}", text, article_id=article_id, **fields) for n in (1, 2)]


def write_busy(folder):
    """Every field of every value is set somewhere, and each kind of walk is half done."""
    past = [
        article("Trams return.", id="expired", logged=1),
        Expiry(2, 0),
        *FULL_EVENTS[:5],
        *(comment(id, "Bus fares!", article_id="full") for id in ("story", "none")),
        *(event(CommentCorrection(id, "full", Correction(id, None))) for id in ("story", "none")),
        comment("empty", "!!!", article_id="full"),
        comment("advert", "Cheap watches for sale, visit my shop", article_id="full"),
        article("Trams return. Ferries stop.", id="refitted"),
        *(
            comment(f"r{n}", f"{words} {n}", article_id="refitted")
            for n, words in enumerate(["Trams squeal", "Ferries leak"] * 8)
        ),
        *(article("Trams return.", id=id) for id in ("pulled", "back", "erased", "thread")),
        *(each for id in ("late", "pulled", "back", "erased") for each in two_comments(id)),
        *two_comments("thread", "Well said!", parent_id="parent"),
        withdrawal("back"),
    ]
    begun = [
        article("Trams return.", id="late"),
        Event(events.ArticleWithdrawal("pulled", REVISED), ORIGIN),
        withdrawal("back", True),
        article(id="erased", deleted=True),
        comment("parent", "Trams return at last!", article_id="thread"),
    ]
    deferred = [
        comment("late-3", article_id="late"),
        event(CommentCorrection("late-1", "late", Correction("story", None))),
        event(TopicCorrection("late", 0, "Trams")),
        removal("late-2"),
    ]
    unprocessed = [*FULL_EVENTS, Expiry(5, 6)]
    write_state(folder, "default", past, begun, len(begun), deferred, unprocessed, 0.4)


def write_expiring(folder):
    past = [
        article("Trams return.", id="idle", logged=1),
        *two_comments("idle", logged=1),
        comment("waiting", article_id="never", logged=2),
        comment("recent", article_id="never", logged=9),
    ]
    write_state(folder, "default", past, [Expiry(5, 6)], 1)


def send_replay_inputs(app):
    topics = {topic: {"num_partitions": 1} for topic in REPLAY_INPUTS}
    app.admin.create_topics(topics, wait_for_metadata=True)
    for topic, records in REPLAY_INPUTS.items():
        app.send(topic, *records)


def write_topics(folder, scratch):
    """Keep the one record that a replay leaves in each topic that is read back as JSON."""
    folder.mkdir(parents=True, exist_ok=True)
    with Broker(scratch) as broker, App(broker.address, scratch) as app:
        send_replay_inputs(app)
        assert not newsalign("replay", "--bootstrap-servers", app.address, *REPLAY_FLAGS).exit_code
        for name in ("replay", "dead-letters", "topics", "alignments"):
            (record,) = app.read(f"released.{name}")
            (folder / f"{name}.json").write_bytes(record.value + b"\n")


def write_weights(method, scratch):
    path = WEIGHTS / f"format-{Weights.shipped(method).format}-{method}.json"
    folder = write_odd_folder(scratch)
    assert not newsalign("train", folder, "--method", method, "--output", path).exit_code


if __name__ == "__main__":
    version = f"format-{codec.FORMAT}"
    for name in ("default", "neural", "paper"):
        begun = [article("Night buses double.", id="late")]
        deferred = [comment("deferred", article_id="late")]
        write_state(SAMPLES / f"{version}-{name}", name, PAST, begun, 1, deferred, UNPROCESSED)
    write_busy(COMPLETE / f"{version}-busy")
    write_expiring(COMPLETE / f"{version}-expiring")
    write_data_folder(DATA_FOLDERS / f"format-{database.FORMAT}-values-{codec.FORMAT}")
    with TemporaryDirectory() as scratch:
        for name in ("default", "neural"):
            write_weights(name, Path(scratch))
        write_topics(TOPICS / version, Path(scratch))
