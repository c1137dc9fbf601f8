"""A slow method encodes in steps that other articles' events pass, and no result changes."""

import random
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import pytest

from models.methods import load_method
from tests.worker.engine.test_learning_determinism import at_random, in_turn, last, make_log, run
from tests.worker.scene import Scene, article, comment, move, withdrawal
from worker.engine.scheduler import Scheduler
from worker.folder.data_folder import DataFolder

LONG = [f"Route {n} loses its night bus." for n in range(20)]


class Slow:
    """The default method, with a cache of encoded texts and a count of those that it has missed."""

    is_slow = True

    def __init__(self, fit_name="slow/1"):
        self._method, self.fit_name = load_method(), fit_name
        self.cache, self.count = set(), 0

    def __getattr__(self, name):
        return getattr(self._method, name)

    def for_language(self, language):
        return self

    def encode(self, *texts):
        self.count += len(set(texts) - self.cache)
        self.cache.update(texts)

    def prepare(self, sentences, comments):
        return [partial(self.encode, t) for t in (*sentences, *comments) if t not in self.cache]

    def fit(self, article, comments):
        self.encode(*article.sentences, *comments)
        return self._method.fit(article, comments)

    def load(self, article, fitted):
        model = self._method.load(article, fitted)

        def learn(examples):
            self.encode(*(example.text for example in examples))
            return model.learn(examples)

        return SimpleNamespace(nbytes=model.nbytes, match=model.match, learn=learn)


def comments(count):
    return [comment(str(n), f"Bus {n} is always late.") for n in range(count)]


def restarted(*past, fit_name="slow/1"):
    """A scene whose store has these events, and whose caches are empty."""
    before = Scene(Slow(), min_confidence=0)
    before.send(article(id="b"), *past)
    scene = Scene(Slow(fit_name), min_confidence=0, store=before.store)
    scene.send(comment("b0", article_id="b"))
    return scene


def scheduled(scene):
    return Scheduler(scene.store, scene.models), scene.models.method


TAUGHT = [article(), *comments(8), *(move("passage", 2, str(n)) for n in range(6))]
CASES = {
    "new article": ([], article(sentences=LONG), "slow/1"),
    "edit": ([article(), *comments(8)], article(sentences=LONG), "slow/1"),
    "refit": ([article(), *comments(15)], comment(), "slow/1"),
    "model of another version": ([article(), *comments(8)], comment(), "slow/2"),
    "learning for a comment": (TAUGHT, comment(), "slow/1"),
    "learning for an undo": (TAUGHT, move(None, id="0"), "slow/1"),
    "relearning": (TAUGHT, move("story", id="7"), "slow/1"),
    "learning in a backlog": (TAUGHT, article(sentences=LONG[:2]), "slow/1"),
    "refit in a backlog": (comments(20), article(), "slow/1"),
}


@pytest.mark.parametrize(("past", "event", "fit_name"), CASES.values(), ids=CASES)
def test_texts_are_encoded_in_steps_while_another_article_goes_on(past, event, fit_name):
    scheduler, method = scheduled(restarted(*past, fit_name=fit_name))
    method.count = 0
    outputs, counts = scheduler.offer(event), [method.count]
    assert [o.outcome for o in scheduler.offer(comment("b1", article_id="b"))] == ["aligned"]
    while scheduler.busy:
        method.count = 0
        outputs += scheduler.resume()
        counts.append(method.count)
    assert max(counts) <= 2  # A refit also encodes the comment that causes it.
    assert sum(counts) > 4
    assert outputs == restarted(*past, fit_name=fit_name).send(event)


def test_a_short_article_passes_a_long_one():
    scheduler, _ = scheduled(restarted())
    assert scheduler.offer(article(sentences=LONG)) == []
    assert scheduler.offer(article(id="c", sentences=["Trams return.", "They are red."])) == []
    outputs = [output for _ in range(30) for output in scheduler.resume()]
    assert [output.article_id for output in outputs] == ["c", "a"]


@pytest.mark.parametrize("event", [article(sentences=LONG), article(deleted=True), withdrawal()])
def test_nothing_is_encoded_for_a_repeat_or_a_takedown(event):
    scheduler, method = scheduled(restarted(article(sentences=LONG), *comments(15)))
    assert scheduler.offer(event)
    while scheduler.busy:
        scheduler.resume()
    assert method.count == 0


def test_a_text_that_cannot_be_encoded_makes_a_dead_letter():
    scheduler, method = scheduled(restarted())
    method.encode = lambda *texts: 1 / 0
    scheduler.offer(article(sentences=LONG))
    assert [o.reason for _ in range(30) for o in scheduler.resume()] == ["model_error"]


def test_a_folder_answers_another_article_first(tmp_path):
    with closing(DataFolder(tmp_path, Scene(Slow()).models)) as folder:
        list(folder.load([article(id="b")]))
        written = folder.write([article(sentences=LONG), comment(article_id="b")], 60)
        assert [receipt.outcome for receipt in written.receipts] == written.outputs[::-1]


@pytest.mark.parametrize("seed", range(3))
def test_a_cache_that_keeps_nothing_changes_no_result(seed, tmp_path, monkeypatch):
    def forgetful(scene, log, rng):
        scene.models.method = method = Slow(scene.models.method.fit_name)
        method.encode = lambda *texts: None
        return at_random(scene, log, rng)

    monkeypatch.setattr("worker.engine.comments.REFIT_AT", (3, 7, 12))
    log = make_log(rng := random.Random(seed))
    expected, *rest = run(in_turn, log, rng, tmp_path / "expected")
    found, *found_rest = run(forgetful, log, rng, tmp_path / "found")
    assert (last(found), found_rest) == (last(expected), rest)


def test_the_neural_method_prepares_all_that_it_encodes(monkeypatch):
    scene = Scene(method := load_method("neural"))
    texts = [f"Nobody has prepared text {n}." for n in range(5)]
    scene.send(*(comment(str(n), text) for n, text in enumerate(texts[3:])))
    for step in (steps := method.prepare(texts[:3], texts[3:])):
        step()
    monkeypatch.setattr(method._encoder, "_network", None)
    assert (len(steps), method.prepare(texts, [])) == (5, [])
    assert "dead_letter" not in scene.outcomes(article(sentences=texts[:3]))
