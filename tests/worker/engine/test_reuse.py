from unittest.mock import Mock

from models.discussion import kinds
from models.topics import analysis
from tests.worker.scene import Scene, article, comment
from worker.engine.comments import REFIT_AT
from worker.engine.processor import Processor


def test_a_refit_reuses_its_articles_analysis_and_index(monkeypatch):
    scene = Scene()
    scene.send(article(), comment("first"), article("Another story came between.", id="b"))
    monkeypatch.setattr(analysis, "build_index", build := Mock())
    monkeypatch.setattr(analysis, "index_ngrams", build)
    scene.send(*(comment(str(number)) for number in range(REFIT_AT[0])))
    assert (scene.models.counts["fit"], build.called) == (3, False)


def test_kinds_that_are_scored_ahead_are_the_same_and_are_not_scored_again(monkeypatch):
    events = [comment("asks", "When do fares rise?"), comment("tells", "I took that bus.")]
    expected, scene = Scene().send(*events), Scene()
    Processor(scene.store, scene.models).prefetch(events)
    monkeypatch.setattr(kinds, "features", Mock(side_effect=AssertionError))
    assert scene.send(*events) == expected
