"""However relearning is timed, the last records and the state are the same."""

import os
import random
from collections import defaultdict
from contextlib import closing

import pytest
from msgspec.structs import replace

from producers.events import CommentCorrection, Event, Expiry
from tests.faults.audit import omits_only_relearnt
from tests.faults.workload import sentence, sentences
from tests.worker.scene import Scene, article, comment, correct, removal, withdrawal
from worker.engine.offline import process_all
from worker.engine.outputs import CommentOutput
from worker.engine.processor import Processor
from worker.engine.scheduler import Scheduler
from worker.state import codec
from worker.state.store import Store

SEEDS = range(int(os.environ.get("SEEDS", "12")))
LASTING = 4  # An article's first sentences are never cut.

UNDONE = dict.fromkeys(["scope", "kinds", "point"])


@pytest.fixture(autouse=True)
def _frequent_refits_and_few_examples(monkeypatch):
    monkeypatch.setattr("worker.engine.comments.REFIT_AT", (3, 7, 12))
    monkeypatch.setattr("worker.engine.processor._STRIDE", 2)
    monkeypatch.setattr("worker.engine.unfinished._STEPS_IN_A_TURN", 3)


def make_log(rng, correctable=10, with_extra=False):
    """Events about two articles. Corrections name the first `correctable` sentences."""
    texts = {about: sentences(rng, 8) for about in "ab"}
    said, corrected, cut = {}, [], defaultdict(list)
    log = [article(id=about, sentences=texts[about]) for about in "ab" if rng.random() < 0.8]
    for number in range(120):
        about, luck = rng.choice("aaab"), rng.random()
        id = f"{about}{rng.randrange(4 + number // 8)}"
        if corrected and rng.random() < 0.25:
            id = rng.choice(corrected[-4:])
            about = id[0]
        if luck < 0.4:
            if id not in said or rng.random() < 0.6:
                said[id] = rng.choice([sentence(rng), sentence(rng), "Well said!", "😡"])
            parent = rng.choice([None, f"{about}{rng.randrange(12)}"])
            extra = {"extra": {"likes": str(number)}} if with_extra else {}
            log.append(
                comment(id, said[id], article_id=about, parent_id=parent, hidden=False, **extra)
            )
        elif luck < 0.68:
            scope = rng.choice(["passage", "passage", "story", "none"])
            given = {"scope": scope, "sentence": rng.randrange(correctable)}
            kinds = {"kinds": rng.sample(["error", "question"], 1), "point": "Fares"}
            given = rng.choice([given, given, kinds, given | kinds])
            log.append(correct(id, about, by=rng.choice(["editor", "reviewer"]), **given))
            corrected.append(id)
        elif luck < 0.8 and corrected:
            id = rng.choice(corrected[-3:])
            log.append(correct(id, id[0], by=rng.choice(["editor", "reviewer"]), **UNDONE))
        elif luck < 0.88:
            log.append(removal(id, rng.choice(["hidden"] * 3 + ["deleted"])))
        elif luck < 0.95:
            at = rng.randrange(LASTING, len(texts[about]))
            place, former = slice(at, at + rng.randrange(2)), cut[about]
            added = former.pop() if former else f"{sentence(rng)} Item {number}."
            former += texts[about][place]
            texts[about][place] = [added]
            log.append(article(id=about, sentences=texts[about]))
        elif luck < 0.99:
            log.append(withdrawal(about, unhidden=rng.random() < 0.7))
        else:
            log.append(rng.choice([article(id="b", deleted=True), Expiry(number - 5, 0)]))
    log += [withdrawal(about, unhidden=True) for about in "ab"]
    return [replace(e, logged=n) if isinstance(e, Event) else e for n, e in enumerate(log)]


def in_turn(scene, log, rng):
    return scene.send(*log)


def as_a_file(scene, log, rng):
    """Relearning is left until an event must wait for it."""
    return list(process_all(Processor(scene.store, scene.models), log))


def at_random(scene, log, rng):
    """Any number of steps come between events, and so do restarts and evictions."""
    scheduler, outputs, left = Scheduler(scene.store, scene.models), [], log[::-1]
    diligence = rng.choice([0.1, 0.5, 0.8, 0.95])
    while left or scheduler.busy:
        if rng.random() < 0.05:
            scene.models.clear()
        if rng.random() < 0.05:
            scheduler = Scheduler(scene.store, scene.models)
        if left and rng.random() > diligence and (own := scheduler.offer(left[-1])) is not None:
            outputs += own
            left.pop()
        elif scheduler.busy:
            outputs += scheduler.resume()
    return outputs


def run(driver, log, rng, path):
    """Return each comment's outputs, the other outputs in no order, and the state."""
    log = [codec.decode_event(codec.encode(e), getattr(e, "logged", 0)) for e in log]
    by_comment, others = defaultdict(list), []
    with closing(Store(path)) as store:
        for output in driver(Scene(min_confidence=0.3, store=store), log, rng):
            if isinstance(output, CommentOutput):
                by_comment[output.comment.id].append(output)
            else:
                others.append(repr(output))
        state = {key: value for key, value in store.take_changes().items() if value}
    assert not any("internal_error" in other or "model_error" in other for other in others)
    return by_comment, sorted(others), state


def last(by_comment):
    return {id: outputs[-1].record for id, outputs in by_comment.items()}


@pytest.mark.parametrize("seed", SEEDS)
def test_any_timing_gives_the_same_last_records_and_state(seed, tmp_path, monkeypatch):
    if seed % 3 == 0:
        monkeypatch.setattr("worker.engine.model_cache.MOST_EXAMPLES", 2)
        monkeypatch.setattr("worker.engine.learning._MOST_LISTED", 4)
    rng, with_extra = random.Random(seed), seed % 4 == 0
    log = make_log(rng, with_extra=with_extra)
    expected, *rest = run(in_turn, log, rng, tmp_path / "expected")
    for number, driver in enumerate([as_a_file, at_random, at_random]):
        found, *found_rest = run(driver, log, rng, tmp_path / str(number))
        assert last(found) == last(expected)
        assert found_rest == rest
        # New kept fields are published with whatever has been relearnt so far.
        for id, outputs in () if with_extra else expected.items():
            relearnt = {place for place, output in enumerate(outputs) if output.is_relearnt}
            records = ([output.record for output in each] for each in (found[id], outputs))
            assert omits_only_relearnt(*records, relearnt)


@pytest.mark.parametrize("seed", SEEDS)
def test_undoing_every_correction_leaves_no_trace(seed, tmp_path):
    rng = random.Random(seed)
    log = [event for event in make_log(rng, LASTING) if isinstance(event, Event)]
    changes = [event.change for event in log if isinstance(event.change, CommentCorrection)]
    undoing = [correct(change.id, change.article_id, by=change.by, **UNDONE) for change in changes]
    plain = [event for event in log if not isinstance(event.change, CommentCorrection)]
    found = run(at_random, log + undoing, rng, tmp_path / "undone")[0]
    assert last(found) == last(run(in_turn, plain, rng, tmp_path / "plain")[0])
