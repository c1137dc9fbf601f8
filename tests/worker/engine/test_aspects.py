"""Corrections of kinds and points, and the reviewer's word beneath an editor's."""

from typing import get_args

import pytest

from models.discussion.kinds import load_kinds
from producers.errors import RejectedError
from producers.events import Kind, text_checksum
from tests.worker.scene import TEXT, Scene, article, comment, correct, published, removal, rename
from worker.state import codec
from worker.state.values import StoredComment

SAID = "Double at night? Cruel."
WITHOUT_DEPOT = TEXT.replace("Library books go to the depot. ", "")
REVIEWED = {"scope": "passage", "sentence": 1, "kinds": ["question"], "point": "Fares are cruel"}
EDITED = {"scope": "passage", "sentence": 4, "kinds": ["error"], "point": "Books matter"}


@pytest.fixture
def scene():
    scene = Scene()
    scene.send(article(), comment())
    return scene


def review(**fields):
    return correct(by="reviewer", **REVIEWED | fields)


def authors(record):
    return record["via"], record.get("kinds_by"), record.get("point_by")


@pytest.mark.parametrize("is_editor_first", [False, True])
def test_an_editor_stands_over_the_reviewer_in_each_aspect(is_editor_first):
    scene = Scene()
    own = published(scene.send(article(), comment())[-1])
    changes = [review(), correct(**EDITED)]
    record = published(scene.send(*(changes[::-1] if is_editor_first else changes))[-1])
    assert (record["kinds"], record["point"]) == (["error"], "Books matter")
    assert record["kind_scores"] == {"error": 1, "question": 0, "experience": 0, "abusive": 0}
    assert (record["sentences"][0]["id"], "set_aside" in record) == (4, False)
    assert scene.outcomes(*changes) == ["duplicate"] * 2

    assert authors(scene.record(correct(kinds=None))) == ("editor", "reviewer", "editor")
    assert authors(scene.record(correct(point=None))) == ("editor", "reviewer", "reviewer")
    record = scene.record(correct(scope=None))
    assert (record["via"], record["sentences"][0]["id"]) == ("reviewer", 1)
    assert (record["kinds"], record["point"]) == (["question"], "Fares are cruel")
    assert scene.record(correct(by="reviewer", scope=None, kinds=None, point=None)) == own


def test_an_editor_may_say_that_there_is_no_kind_and_no_point(scene):
    scene.send(review())
    record = scene.record(correct(kinds=[], point=" "))
    assert (record["kinds"], record["point_by"], "point" in record) == ([], "editor", False)


def test_an_error_is_resolved_until_that_is_undone(scene):
    assert scene.record(correct(resolved=True))["resolved"] is True
    assert scene.record(comment(text="Edited."))["resolved"] is True
    assert "resolved" not in scene.record(correct(resolved=None))


def test_the_reviewers_placement_stands_in_while_the_editors_sentence_is_cut(scene):
    scene.send(review(), correct(**EDITED))
    record = published(scene.send(article(WITHOUT_DEPOT))[-1])
    assert (record["via"], record["set_aside"]) == ("reviewer", True)
    assert published(scene.send(article(TEXT))[-1])["via"] == "editor"


def test_the_reviewers_placement_teaches_until_the_comment_is_edited():
    scene, musty = Scene(min_confidence=0), "Mildew and silverfish will ruin them in that shed."
    own = published(scene.send(article(), comment(text=musty), comment("like", musty))[-1])
    taught = published(scene.send(correct(by="reviewer", scope="passage", sentence=4))[-1])
    assert (taught["comment_id"], taught["sentences"][0]["id"]) == ("like", 4)
    assert published(scene.send(comment(text="Edited."))[-1]) == own


def test_only_a_new_text_drops_the_reviewers_word(scene):
    scene.send(review(), correct(point="Mine"))
    assert authors(scene.record(comment(parent_id="p"))) == ("reviewer", "reviewer", "editor")
    assert authors(scene.record(comment(text="Edited."))) == ("text", None, "editor")


@pytest.mark.parametrize("change", [comment(text="Edited."), removal(), removal(how="hidden")])
def test_an_answer_about_a_text_that_has_gone_is_stale(scene, change):
    answer = review(checksum=text_checksum(SAID))
    assert scene.outcomes(answer) == ["aligned"]
    scene.send(change)
    assert scene.outcomes(answer) == ["stale"]


@pytest.mark.parametrize("how", ["hidden", "deleted"])
def test_a_removal_takes_the_points_with_the_text(scene, how):
    scene.send(review(), correct(**EDITED), removal(how=how))
    stored = codec.encode(scene.store.get(StoredComment, "c"))
    assert (b"cruel" in stored, b"Books" in stored) == (False, False)
    if how == "hidden":
        assert authors(scene.record(comment(hidden=False))) == ("editor", "editor", None)


def test_labels_have_both_layers(scene):
    def first_topic(change):
        topic = published(scene.send(change)[0])["topics"][0]
        return topic["label"], topic["via"]

    assert first_topic(rename("Mine")) == ("Mine", "editor")
    assert first_topic(rename("Theirs", by="reviewer")) == ("Mine", "editor")
    scene.send(article(f"{TEXT} More to come."))
    assert first_topic(rename(None)) == ("Theirs", "reviewer")


def test_a_point_is_one_tidy_line_and_kinds_have_one_order(scene):
    record = scene.record(correct(point=" Too\n\u200bdear ", kinds=["abusive", "error", "error"]))
    assert (record["point"], record["kinds"]) == ("Too dear", ["error", "abusive"])


@pytest.mark.parametrize(
    ("fields", "detail"),
    [
        ({}, "it needs `scope`, `kinds`"),
        ({"kinds": ["secret"]}, "`kinds` must be"),
        ({"kinds": "secret"}, "`kinds` must be"),
        ({"kinds": [], "by": "secret"}, "`by` must be editor or reviewer"),
        ({"kinds": [], "sentence": 1}, "`scope` is missing"),
        ({"point": "secret" * 40}, "length <= 200"),
        ({"point": "x", "checksum": "secret"}, "checksum"),
        ({"resolved": True, "by": "reviewer"}, "only an editor"),
    ],
)
def test_what_is_refused(fields, detail):
    with pytest.raises(RejectedError) as raised:
        correct(**fields)
    assert detail in raised.value.detail
    assert "secret" not in raised.value.detail


def test_kinds_depend_on_the_comments_own_text_alone():
    plain, text = Scene(learns=False), "Why does the night bus cost more?"
    records = [
        plain.record(comment("waiting", text, article_id="absent")),
        published(
            plain.send(
                article(),
                comment(),
                correct(kinds=["abusive"]),
                comment("reply", text, parent_id="c"),
            )[-1]
        ),
    ]
    scores = load_kinds().scores(text)
    assert tuple(scores) == get_args(Kind)
    for record in records:
        assert (record["kind_scores"], record["kinds"]) == (scores, load_kinds().kinds(scores))


def test_given_kinds_teach_the_others_until_they_are_undone(scene):
    slur = "Typical zorblag snerts, the lot."
    own = published(scene.send(comment("first", slur), comment("second", slur))[-1])
    taught = published(scene.send(correct("first", kinds=["abusive"]))[-1])
    assert (taught["comment_id"], taught["kinds"], "kinds_by" in taught) == (
        "second",
        ["abusive"],
        False,
    )
    scene.models.clear()
    assert scene.record(comment("third", slur))["kinds"] == ["abusive"]
    assert own in map(published, scene.send(correct("first", kinds=None)))
