"""Every kind of value and event of state format 2 is read field for field, and its work goes on.

Fields are stored by position, so these tests name them: one that moved would get another's value.
"""

import numpy as np
import pytest

from models.text.tokens import key_of
from producers import events
from producers.events import Correction, Event, Expiry, Origin
from tests.released.samples import opened, values
from tests.released.write_state import COMPLETE, CREATED, REVISED, SENTENCES, URL
from tests.worker.scene import Scene, article, published
from worker.engine.scheduler import Scheduler
from worker.state import codec
from worker.state.values import (
    Backlog,
    Checkpoint,
    DeferredEvent,
    PendingExpiry,
    Provenance,
    ReplyWalk,
    StoredArticle,
    StoredComment,
    StoredModel,
    StoredSentence,
    Thread,
)

BUSY, EXPIRING = COMPLETE / "format-2-busy", COMPLETE / "format-2-expiring"
ORIGIN = Origin(source="comments", partition=3, position=41)
PROVENANCE = Provenance(origin=ORIGIN, revision=REVISED)


@pytest.fixture(params=["changelog", "sqlite"])
def source(request):
    return request.param


@pytest.fixture
def store(source, tmp_path):
    with opened(BUSY, source, tmp_path) as store:
        yield store


def finish(store):
    """Do all the work that is left, and return its outputs."""
    scheduler, outputs = Scheduler(store, Scene(min_confidence=0).models), []
    while scheduler.busy:
        outputs += scheduler.resume()
    return outputs


def test_events():
    changes = [
        events.Article(
            id="full", title="Cuts", language="en", sentences=SENTENCES, paragraphs=[0, 0, 1, 1],
            created_at=CREATED, revision=REVISED, related=["Trams stay."], unhidden=True,
            splitter=1, url=URL,
        ),
        events.Comment(
            id="full", article_id="full", text="Save the library!", parent_id="absent",
            created_at=CREATED, revision=REVISED, unhidden=True, extra={"name": "Reader"},
        ),
        events.CommentCorrection(
            id="full", article_id="full", correction=Correction(scope="passage", sentence=3)
        ),
        events.TopicCorrection(id="full", topic=0, label="Transport"),
        events.CommentRemoval(id="hidden", article_id="full", final=False, revision=REVISED),
        events.ArticleWithdrawal(id="draft", revision=REVISED, unhidden=True),
        events.ArticleDeletion(id="gone"),
    ]  # fmt: skip
    assert [codec.decode_event(value, 9) for _, value in values(BUSY / "events.jsonl")] == [
        *(Event(change=c, origin=ORIGIN, time=7, logged=9, retried=True) for c in changes),
        Expiry(idle_before=5, waiting_before=6),
    ]


def test_an_article(store):
    sentences = [
        StoredSentence(id=n, topic=n // 2, paragraph=n // 2, text=text)
        for n, text in enumerate(SENTENCES)
    ]
    assert store.get(StoredArticle, "full") == StoredArticle(
        id="full", version=1, title="Cuts", language="en", revision=REVISED, sentences=sentences,
        next_sentence_id=4, next_topic_id=2, related=["Trams stay."], splitter=1, url=URL,
        labels={0: "Transport"},
    )  # fmt: skip


def test_threads(store):
    assert store.thread("full") == Thread("full", arrived=5, read=5, active=0, has_early=True)
    assert store.thread("late") == Thread("late", arrived=2, read=1, active=0)
    assert store.thread("erased") == Thread("erased", deleted=True)
    assert store.thread("expired") == Thread("expired", used=(1, 1, 1))
    assert store.thread("pulled").withdrawn == PROVENANCE


def test_comments(store):
    assert store.get(StoredComment, "full") == StoredComment(
        id="full", status="aligned", revision=REVISED, article_id="full", arrival=0, time=8,
        text="Save the library!", parent_id="absent", created_at=CREATED, via="text",
        confidence=0.94, topics=[(1, 0.9933)], sentences=[(2, 0.9908), (0, 0.0042), (1, 0.0025)],
        scope="passage", passage_confidence=0.7426, sent=7, early=True, extra={"name": "Reader"},
        correction=Correction(scope="passage", sentence=3),
    )  # fmt: skip
    hidden = StoredComment("hidden", "hidden", revision=REVISED, hidden_by=PROVENANCE)
    assert store.get(StoredComment, "hidden") == hidden
    for scope in ("story", "none"):
        assert store.get(StoredComment, scope).correction == Correction(scope, None)
    assert store.corrected_ids("full") == ["full", "story", "none"]
    statuses = {"empty": "empty", "advert": "off_topic", "late-2": "article_missing"}
    assert {id: store.get(StoredComment, id).status for id in statuses} == statuses
    assert store.get(StoredComment, "thread-1").via == "reply"


def test_a_refitted_model(store):
    model = store.get(StoredModel, "refitted")
    arrays = model.fitted()
    tied = arrays["words"][arrays["tie_words"]].tolist()
    ties = dict(zip(tied, arrays["tie_sentences"].tolist(), strict=True))
    assert (model.method, ties[key_of("squeal")], ties[key_of("leak")]) == ("default/2", 0, 1)
    assert np.exp(arrays["log_phi"]).sum(axis=0) == pytest.approx(1, abs=0.01)


def test_unfinished_work(store):
    tasks = {"back": "republish", "erased": "update", "late": "update", "pulled": "retract"}
    assert {b.article_id: b.task for b in store.every(Backlog) if b.after == 0} == tasks
    assert store.get(Backlog, "pulled").origin == ORIGIN
    (walk,) = store.every(ReplyWalk)
    assert (walk.article_id, walk.before) == ("thread", 2)
    assert walk.path == [("parent", 0), ("thread-1", -1)]
    assert [(d.article_id, type(d.event.change)) for d in store.every(DeferredEvent)] == [
        ("late", events.Comment),
        ("late", events.CommentCorrection),
        ("late", events.TopicCorrection),
        ("late", events.CommentRemoval),
    ]


def test_a_checkpoint(tmp_path):
    with opened(BUSY, "sqlite", tmp_path) as store:
        checkpoint = store.get(Checkpoint, "")
    records = len(values(BUSY / "state.jsonl"))
    assert checkpoint == Checkpoint(id="", topic_id="topic", next_offset=records, time=0)


def test_each_walk_goes_on_where_it_stopped_and_deferred_events_follow(store):
    outputs = finish(store)
    (renamed,) = (published(output) for output in outputs if output.outcome == "article")
    assert (renamed["article_id"], renamed["topics"][0]["label"]) == ("late", "Trams")
    by_article = {}
    for output in (output for output in outputs if output.outcome != "article"):
        by_article.setdefault(output.comment.article_id, []).append(
            (output.comment.id, output.outcome)
        )
    assert by_article == {
        "back": [("back-2", "aligned")],
        "erased": [("erased-2", "removed")],
        "pulled": [("pulled-2", "removed")],
        "thread": [("thread-2", "aligned")],
        "late": [
            ("late-2", "aligned"), ("late-3", "aligned"), ("late-1", "aligned"),
            ("late-2", "removed"),
        ],
    }  # fmt: skip
    assert store.get(StoredComment, "late-1").correction == Correction("story", None)


def test_an_expired_article_reuses_no_id(store):
    finish(store)
    topics = Scene(store=store).record(article("Trams return.", id="expired"))
    assert (topics["article_version"], topics["sentences"][0]["id"]) == (2, 1)


def test_an_expiry_goes_on_where_it_stopped(source, tmp_path):
    with opened(EXPIRING, source, tmp_path) as store:
        assert store.get(PendingExpiry, "").expiry == Expiry(idle_before=5, waiting_before=6)
        assert [output.outcome for output in finish(store)] == [
            "removed", "article_removed", "removed",
        ]  # fmt: skip
        assert [comment.id for comment in store.every(StoredComment)] == ["recent"]
