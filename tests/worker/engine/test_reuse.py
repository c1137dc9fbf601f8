from unittest.mock import Mock

import pytest

from models.discussion import kinds
from models.topics import analysis
from tests.worker.scene import Faulty, Scene, article, comment
from worker.engine.comments import REFIT_AT
from worker.engine.offline import align_live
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


@pytest.mark.parametrize("text", ["Ferries stop at noon.", "Ferries carry poison."])
def test_work_that_is_done_ahead_changes_no_result_even_if_it_fails(text):
    articles = [article(text, id="b"), comment("early"), article(), article("Bus fares fall.")]
    articles += [article(text, id="b", language="de"), article(id="c")]
    comments = [comment(id, article_id=id) for id in "abcd"]
    expected = Scene(Faulty("fit")).send(*articles, *comments)
    assert list(align_live(articles, comments, Scene(Faulty("fit")).models)) == expected


def test_a_drafted_article_is_not_fitted_again(monkeypatch):
    scene, new = Scene(), article()
    scene.models.draft_ahead(scene.store, [new.change])
    for step in ("divide", "fit"):
        monkeypatch.setattr(scene.models.method, step, Mock(side_effect=AssertionError))
    assert scene.outcomes(new, comment()) == ["article", "aligned"]


def test_models_that_are_loaded_ahead_do_not_evict_each_other():
    scene = Scene(cache_bytes=1)
    scene.send(article(), article(id="b"))
    scene.models.load_ahead(scene.store, ["unknown", "a", "b"])
    assert [bool(scene.models.peek(id)) for id in "ab"] == [True, False]
