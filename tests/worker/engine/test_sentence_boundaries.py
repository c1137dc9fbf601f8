"""An article that an earlier splitter cut keeps its sentences when it is sent again."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from producers.events import Article
from producers.parsing.parser import parse_article
from tests.worker.scene import Scene, comment, event
from worker.engine.sentence_boundaries import as_stored
from worker.state.values import StoredArticle, StoredSentence

OLD = ["Ask Sen.", "Vale about fares.", 'She said: "Buses stay. Trams go."', "The pool opens."]
NEW = ["Ask Sen. Vale about fares.", 'She said: "Buses stay.', 'Trams go."', "The pool opens."]


def cut(sentences, splitter):
    paragraphs = [0] * len(sentences)
    return event(Article("a", "", "en", sentences, paragraphs, None, None, splitter=splitter))


@pytest.fixture
def scene():
    scene = Scene(min_confidence=0)
    scene.send(cut(OLD, 0), comment(text="So trams go and buses stay"))
    return scene


def sentences(scene, event):
    """Those of the new version, which must publish no comment again."""
    return [(sentence["id"], sentence["text"]) for sentence in scene.record(event)["sentences"]]


def test_the_same_text_changes_nothing(scene):
    assert scene.outcomes(cut(NEW, 1)) == ["duplicate"]


def test_edits_elsewhere_leave_the_old_sentences(scene):
    texts = ["Rain fell.", *NEW]
    assert sentences(scene, cut(texts, 1)) == [(4, "Rain fell."), *enumerate(OLD)]
    texts[-1] = "The pools open."
    assert sentences(scene, cut(texts, 1))[1:] == [*enumerate(OLD[:3]), (3, "The pools open.")]


def test_a_sentence_that_loses_a_footnote_mark_keeps_its_id():
    scene = Scene()
    scene.send(cut(["Buses stay.[1] Trams go.[2]", "Fares rise by 5%."], 0))
    new = cut(["Buses stay.", "Trams go.", "Fares rise by 6%."], 1)
    assert sentences(scene, new) == [(0, "Buses stay. Trams go."), (1, "Fares rise by 6%.")]


def test_sentences_that_the_first_splitter_ran_together_keep_their_ids():
    old = ["Buses stay on the road.Trams go.", "The vote closed at 10 p.m. Counting began."]
    scene = Scene()
    scene.send(cut(old, 1))
    new = parse_article({"id": "a", "language": "en", "text": " ".join([*old, "Rain fell."])})
    assert len(new.sentences) == 5
    assert sentences(scene, event(new)) == list(enumerate([*old, "Rain fell."]))


def test_sentences_that_the_record_gives_are_taken_as_given(scene):
    assert [sentence.text for sentence in scene.send(cut(NEW, 0))[0].record.sentences] == NEW


texts = st.lists(st.text("ab1. ", min_size=1, max_size=6).filter(str.strip), min_size=1, max_size=6)


@given(texts, texts, texts)
def test_only_the_cuts_ever_differ_from_the_new_text(shared, old, new):
    stored = [StoredSentence(0, 0, 0, text) for text in shared + old]
    before = StoredArticle("a", 1, "", "en", None, stored, 0, 0)
    sent = cut([" ".join(shared), *new], 1).change
    kept = as_stored(before, sent)
    assert "".join(kept.sentences).replace(" ", "") == "".join(sent.sentences).replace(" ", "")
    assert len(kept.paragraphs) == len(kept.sentences)
