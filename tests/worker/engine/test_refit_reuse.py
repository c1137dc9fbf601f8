from unittest.mock import Mock

from models.ranking import article as arrays
from models.topics import analysis
from tests.worker.scene import Scene, article, comment
from worker.engine.comments import REFIT_AT


def test_a_refit_reuses_its_articles_analysis_and_index(monkeypatch):
    scene = Scene()
    scene.send(article(), comment("first"), article("Another story came between.", id="b"))
    monkeypatch.setattr(analysis, "build_index", build := Mock())
    monkeypatch.setattr(arrays, "index_ngrams", build)
    scene.send(*(comment(str(number)) for number in range(REFIT_AT[0])))
    assert (scene.models.counts["fit"], build.called) == (3, False)
