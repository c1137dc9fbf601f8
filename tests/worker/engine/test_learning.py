"""Corrected comments teach their article's other comments, for as long as they are examples."""

from collections import Counter

import pytest

from models.methods import load_method
from models.methods.default import DefaultModel
from models.text.tokens import key_of
from producers.events import Expiry
from tests.worker.scene import (
    TEXT,
    Faulty,
    Scene,
    article,
    comment,
    move,
    published,
    removal,
    withdrawal,
)
from worker.engine.offline import process_all
from worker.engine.outputs import CommentOutput
from worker.engine.processor import Processor
from worker.engine.scheduler import Scheduler
from worker.state.store import Store
from worker.state.values import Examples, Relearning, StoredModel

NIGHT_BUS, DEPOT = 2, 4
# Only an example can tell that these words are about the depot.
MUSTY = "Mildew, silverfish and damp will ruin them in that warehouse."
WITHOUT_DEPOT = TEXT.replace("Library books go to the depot. ", "")
TEACH = move("passage", DEPOT, "example")


class Watched(Scene):
    """A thread in which the comment `like` is worded as `example` is. It keeps the last records."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, min_confidence=0, **options)
        self.last = {}
        quote = "> Fares on the night bus double.\n\nFares on the night bus double? Cruel."
        texts = {"like": MUSTY, "example": f"Zebedee knows. {MUSTY}", "other": quote, "empty": "!"}
        self.send(article(), *(comment(id, text) for id, text in texts.items()))
        self.untaught = dict(self.last)

    def send(self, *events):
        outputs = super().send(*events)
        for output in outputs:
            if isinstance(output, CommentOutput):
                self.last[output.comment.id] = output.record and published(output)
        return outputs

    def sentence(self, id):
        return self.last[id]["sentences"][0]["id"]

    def is_untaught(self, *ids):
        return all(self.last[id] == self.untaught[id] for id in ids or ("like", "other"))


@pytest.fixture
def scene():
    scene = Watched()
    scene.send(TEACH)
    assert scene.sentence("like") == DEPOT != scene.untaught["like"]["sentences"][0]["id"]
    return scene


@pytest.fixture
def calls(monkeypatch):
    """Count the default model's calls."""
    counts = Counter()
    for name in ("match", "learn"):
        original = getattr(DefaultModel, name)

        def counted(*arguments, name=name, original=original):
            counts[name] += 1
            return original(*arguments)

        monkeypatch.setattr(DefaultModel, name, counted)
    return counts


def test_earlier_comments_are_published_only_if_they_change():
    scene = Watched()
    own, *others = scene.send(TEACH)
    assert (own.outcome, own.record.via) == ("aligned", "editor")
    assert {output.outcome for output in others} == {"relearnt"}
    assert not any(scene.is_untaught(output.comment.id) for output in others)
    assert "like" in [output.comment.id for output in others]
    assert scene.is_untaught("empty")
    again = scene.send(move("none", id="empty"), move(None, id="empty"))
    assert "other" not in [output.comment.id for output in again]


def test_a_later_comment_gains_before_any_relearning_is_done():
    scene = Watched()
    processor = Processor(scene.store, scene.models)
    processor.process(TEACH)
    later = comment("later", MUSTY)
    assert not processor.must_wait(later, "a")
    (output,) = processor.process(later)
    assert output.record.sentences[0].id == DEPOT


def test_moved_marks_a_change_of_scope_or_pin():
    scene = Watched()
    scene.send(*(comment(str(n), MUSTY) for n in range(8)))
    scene.send(*(move("passage", DEPOT, str(n)) for n in range(8)))
    assert (scene.last["like"]["scope"], scene.last["like"]["moved"]) == ("passage", True)
    assert not any("moved" in scene.last[id] for id in ("0", "empty"))


@pytest.mark.parametrize(
    "ending", [move(None, id="example"), removal("example", "hidden"), removal("example")]
)
def test_ending_an_example_restores_the_records_even_after_a_refit_and_an_edit(scene, ending):
    scene.send(*(comment(str(n), f"Bus fares, {n} times!") for n in range(20)))
    scene.send(article("Big news. " + TEXT), move("story", id="0"), move(None, id="0"))
    assert scene.last["like"]["article_version"] == 2
    scene.send(ending)
    assert scene.is_untaught()


def test_an_example_that_is_shown_again_teaches_again(scene):
    taught = dict(scene.last)
    scene.send(removal("example", "hidden"))
    scene.send(comment("example", taught["example"]["text"], hidden=False))
    assert scene.last == taught


def test_an_edited_example_teaches_with_its_new_words(scene):
    scene.send(comment("example", "Whatever next?"))
    fresh = Watched()
    fresh.send(comment("example", "Whatever next?"), TEACH)
    assert scene.last == fresh.last


def test_an_example_lapses_with_its_sentence(scene):
    plain = Watched()
    for each in (scene, plain):
        each.send(article(WITHOUT_DEPOT))
    assert [scene.last[id] for id in ("like", "other")] == [
        plain.last[id] for id in ("like", "other")
    ]
    assert scene.store.get(Examples, "a").comment_ids == []


def test_an_example_teaches_again_when_its_sentence_returns(scene):
    scene.send(article(WITHOUT_DEPOT), article(TEXT))
    like = scene.last["like"]
    assert (like["scope"], like["sentences"][0]["index"], like["moved"]) == ("passage", DEPOT, True)
    assert scene.store.get(Examples, "a").comment_ids == ["example"]


def test_a_withdrawn_article_learns_in_silence(scene):
    hidden = Watched()
    hidden.send(withdrawal())
    assert hidden.outcomes(TEACH) == ["withheld"]
    hidden.send(withdrawal(unhidden=True))
    assert hidden.last == scene.last


@pytest.mark.parametrize("takedown", [withdrawal(), article(deleted=True)])
def test_a_takedown_does_not_wait_for_relearning(takedown):
    scene = Watched()
    scheduler = Scheduler(scene.store, scene.models)
    scheduler.offer(TEACH)
    assert [output.outcome for output in scheduler.offer(takedown)] == ["article_removed"]
    assert scene.outcomes() == ["removed"] * 4


@pytest.mark.parametrize("ending", [article(deleted=True), Expiry(1, 0)])
def test_examples_and_their_walk_go_with_their_article(scene, ending):
    scheduler = Scheduler(scene.store, scene.models)
    scheduler.offer(move("story", id="other"))
    assert scheduler.offer(ending) is not None
    assert set(scene.outcomes()) <= {"removed", "article_removed"}
    assert [*scene.store.every(Examples), *scene.store.every(Relearning)] == []


def test_an_example_that_outlives_its_expired_article_causes_no_error(scene):
    scene.send(move("story", id="example"), removal("example", "hidden"), Expiry(1, 0))
    events = comment("waits"), comment("example", hidden=False), removal("example")
    assert scene.outcomes(*events) == ["article_missing", "article_missing", "removed"]


@pytest.mark.parametrize("is_early", [False, True])
def test_replies_follow_a_corrected_parent_and_return(is_early):
    scene = Watched()
    events = [comment("parent"), comment("reply", "Well said!", parent_id="parent")]
    scene.send(*events[:: -1 if is_early else 1])
    before = scene.last["reply"]
    assert (before["via"], scene.sentence("reply")) == ("reply", NIGHT_BUS)
    scene.send(move("passage", DEPOT, "parent"), comment("late", "Well said!", parent_id="parent"))
    assert [scene.sentence(id) for id in ("reply", "late")] == [DEPOT] * 2
    scene.send(move(None, id="parent"))
    assert (scene.last["reply"], scene.sentence("late")) == (before, NIGHT_BUS)


@pytest.mark.parametrize("method", ["paper", "neural"])
def test_the_other_methods_learn_too(method):
    scene = Watched(load_method(method))
    scene.send(*(comment(str(n), MUSTY) for n in range(8)))
    topics = [s.topic for s in scene.models.get(scene.store, "a").article.sentences]
    own = scene.last["like"]["topics"][0]["id"]
    sentence = next(id for id, topic in enumerate(topics) if topic != own)
    scene.send(*(move("passage", sentence, str(n)) for n in range(8)))
    assert scene.last["like"]["topics"][0]["id"] == topics[sentence]
    scene.send(*(move(None, id=str(n)) for n in range(8)))
    assert scene.is_untaught()


@pytest.mark.parametrize("is_mixed", [False, True])
def test_many_corrections_cost_a_bounded_number_of_passes(calls, is_mixed):
    scene, size = Watched(), 300
    scene.send(*(comment(str(n), f"{MUSTY} {n}") for n in range(size)))
    scheduler = Scheduler(scene.store, scene.models)
    calls.clear()
    for n in range(30):
        assert scheduler.offer(move("passage", DEPOT, str(n)))
        if is_mixed:
            assert scheduler.offer(comment(f"new{n}", MUSTY))
            for _ in range(5):
                scheduler.resume()
    scene.send()
    # A pass asks about each comment with the examples, and at most once without them.
    assert size <= calls["match"] <= 2 * (2 if is_mixed else 1) * (size + 30)
    assert calls["learn"] == (30 if is_mixed else 1)


def test_many_articles_relearn_without_loading_a_model_at_each_step(calls):
    scene = Scene(cache_bytes=1)
    for about in "abc":
        scene.send(article(id=about))
        scene.send(*(comment(f"{about}{n}", article_id=about) for n in range(100)))
    corrections = [move("story", id=f"{about}0", article_id=about) for about in "abc"]
    list(process_all(Processor(scene.store, scene.models), corrections))
    assert calls["learn"] < 10


def test_an_article_that_is_waited_for_relearns_first(scene):
    scene.send(article(id="b"), *(comment(f"b{n}", MUSTY, article_id="b") for n in range(50)))
    scheduler = Scheduler(scene.store, scene.models)
    scheduler.offer(move("passage", DEPOT, "b0", "b"))
    scheduler.offer(move(None, id="example"))
    assert scheduler.offer(article(title="Cuts")) == []
    assert "article" in [output.outcome for _ in range(10) for output in scheduler.resume()]


def test_only_the_latest_examples_teach_and_an_undo_brings_one_back(scene, monkeypatch):
    monkeypatch.setattr("worker.engine.model_cache.MOST_EXAMPLES", 1)
    taught = dict(scene.last)
    scene.send(move("passage", NIGHT_BUS, "other"), comment("example", MUSTY))
    assert scene.models.get(scene.store, "a").examples.keys() == {"other"}
    scene.send(comment("example", taught["example"]["text"]), move(None, id="other"))
    assert scene.last == taught


def test_an_examples_words_are_in_no_model_and_go_when_it_is_deleted(tmp_path):
    scene, plain = Watched(store=Store(tmp_path / "0.sqlite")), Watched()
    scene.send(TEACH)
    for each in (scene, plain):
        each.send(*(comment(str(n), f"Bus fares, {n} times!") for n in range(20)))
    model = scene.store.get(StoredModel, "a")
    assert model == plain.store.get(StoredModel, "a")
    assert key_of("zebede") not in model.fitted()["words"]

    def on_disk():
        scene.store.commit()
        scene.store.scrub()
        return b"".join(path.read_bytes() for path in tmp_path.iterdir())

    assert b"Zebedee" in on_disk()
    scene.send(removal("example"))
    assert b"Zebedee" not in on_disk()
    assert not scene.models.get(scene.store, "a").examples


def test_without_learning_a_correction_begins_no_work():
    scene = Watched(learns=False)
    processor = Processor(scene.store, scene.models)
    assert (len(processor.process(TEACH)), processor.busy) == (1, False)

    scene.models.learns = True
    scene.send(move("none", id="empty"))
    assert scene.sentence("like") == DEPOT


def test_once_learning_is_off_deleting_an_example_still_ends_its_influence(scene):
    scene.models = Scene(min_confidence=0, learns=False).models
    scene.send(removal("example"))
    assert scene.is_untaught()


def test_a_failure_to_learn_is_reported_once_and_can_be_undone():
    scene = Watched(Faulty("learn", word="Zebedee"))
    assert scene.outcomes(TEACH) == ["aligned", "dead_letter"]
    assert scene.outcomes(move(None, id="example"), comment()) == ["aligned"] * 2


def test_an_example_that_a_backlog_drops_stops_teaching(scene):
    scene.models = Scene(Faulty("match", word="Zebedee"), min_confidence=0).models
    own = scene.untaught["example"]["sentences"][0]["id"]
    sentences = [s.text for s in scene.models.get(scene.store, "a").article.sentences]
    assert "dead_letter" in scene.outcomes(article(TEXT.replace(sentences[own], "")))
    assert not any(each.learnt for each in scene.store.comments("a"))
