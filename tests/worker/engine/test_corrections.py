"""An editor's word stands until it is undone, and waits while its sentence or topic is cut."""

import pytest

from tests.worker.scene import (
    TEXT,
    Scene,
    article,
    comment,
    move,
    published,
    removal,
    rename,
    withdrawal,
)
from worker.state import codec
from worker.state.values import StoredArticle

DEPOT = 4  # "Library books go to the depot."
WITHOUT_DEPOT = TEXT.replace("Library books go to the depot. ", "")


@pytest.fixture
def scene():
    scene = Scene()
    scene.send(article())
    return scene


def placed(record):
    return record["status"], record["scope"], record["via"], [s["id"] for s in record["sentences"]]


def now(scene, id="c"):
    """The comment's record, which showing the article again publishes."""
    scene.send(withdrawal())
    records = map(published, scene.send(withdrawal(unhidden=True)))
    return next(record for record in records if record.get("comment_id") == id)


def test_each_scope_and_undoing(scene):
    own = scene.record(comment())
    moved = scene.record(move("passage", DEPOT))
    assert placed(moved) == ("aligned", "passage", "editor", [DEPOT])
    assert moved["topics"] == [{"id": moved["sentences"][0]["topic"], "score": 1}]
    assert (moved["confidence"], moved["passage_confidence"]) == (1, 1)
    assert scene.outcomes(move("passage", DEPOT), comment()) == ["duplicate"] * 2
    assert placed(scene.record(move("story"))) == ("aligned", "story", "editor", placed(own)[3])
    assert placed(scene.record(move("none"))) == ("off_topic", None, "editor", [])
    assert scene.record(move(None)) == own
    scene.send(comment("wordless", "!!!"))
    assert placed(scene.record(move("story", id="wordless"))) == ("aligned", "story", "editor", [0])


def test_it_survives_refits_edits_and_a_hide(scene):
    scene.send(comment(), move("passage", DEPOT), rename("Fares"))
    scene.send(*(comment(str(n), f"Bus fares, {n} times!") for n in range(20)))
    scene.models.clear()
    topics = published(scene.send(article("Big news. " + TEXT.replace("double", "soar")))[0])
    assert (topics["topics"][0]["label"], topics["topics"][0]["via"]) == ("Fares", "editor")
    scene.send(comment(text="Bus tickets, I meant."), removal(how="hidden"), comment(hidden=False))
    assert placed(now(scene)) == ("aligned", "passage", "editor", [DEPOT])
    assert now(scene)["sentences"][0]["index"] == DEPOT + 1


def test_it_survives_an_attribution(scene):
    scene.send(comment(), move("passage", DEPOT))
    scene.send(article(TEXT.replace("depot", "depot, the operator said on Monday")))
    assert placed(now(scene)) == ("aligned", "passage", "editor", [DEPOT])


def test_it_is_set_aside_whenever_its_sentence_is_cut_and_returns_with_it(scene):
    scene.send(comment(), move("passage", DEPOT))
    for new_id in (6, 7):
        _, aside = map(published, scene.send(article(WITHOUT_DEPOT)))
        assert (aside["via"], aside["set_aside"]) == ("text", True)
        assert b"depot" not in codec.encode(scene.store.get(StoredArticle, "a"))
        scene.models.clear()
        _, back = map(published, scene.send(article(TEXT)))
        assert placed(back) == ("aligned", "passage", "editor", [new_id])
        assert "set_aside" not in back


def test_an_earlier_wording_brings_it_back_in_any_place(scene):
    scene.send(comment(), move("passage", DEPOT), article(TEXT.replace("depot", "old depot")))
    scene.send(article(WITHOUT_DEPOT), article(f"“Library books go to the Depot!” {WITHOUT_DEPOT}"))
    assert (now(scene)["via"], now(scene)["sentences"][0]["index"]) == ("editor", 0)


@pytest.mark.parametrize("hidden_at", range(5))
def test_it_returns_to_a_comment_that_was_hidden_meanwhile(scene, hidden_at):
    events = [article(WITHOUT_DEPOT), article(TEXT)] * 2
    events.insert(hidden_at, removal(how="hidden"))
    scene.send(comment(), move("passage", DEPOT), *events)
    record = scene.record(comment(text="Edited, too.", hidden=False))
    assert placed(record) == ("aligned", "passage", "editor", [7])


@pytest.mark.parametrize(("scope", "via"), [(None, "text"), ("story", "editor")])
def test_an_editor_may_undo_or_replace_one_that_is_set_aside(scene, scope, via):
    scene.send(comment(), move("passage", DEPOT), article(WITHOUT_DEPOT))
    record = scene.record(move(scope))
    assert (record["via"], "set_aside" in record) == (via, False)
    assert scene.outcomes(article(TEXT), move(scope)) == ["article", "duplicate"]


def test_a_copy_that_was_there_all_along_does_not_take_it(scene):
    twice = f"{TEXT} Library books go to the depot."
    scene.send(article(twice), comment(), move("passage", 6), article(TEXT))
    assert now(scene)["set_aside"]


def test_a_label_returns_with_its_topic(scene):
    scene.send(rename("Fares", topic=0), rename("Books", topic=1))
    wrong = scene.record(article("This page is being updated."))
    assert not any("via" in topic for topic in wrong["topics"])
    topics = scene.record(article(TEXT))["topics"]
    assert [(topic["id"], topic["label"]) for topic in topics] == [(3, "Fares"), (4, "Books")]


def test_without_learning_it_changes_no_other_result_but_that_of_a_later_reply():
    plain, scene = Scene(), Scene(learns=False)
    plain.send(article(), comment())
    scene.send(article(), comment(), move("passage", DEPOT))
    others = [comment(str(n), f"The library, {n} times!") for n in range(20)]
    assert scene.send(*others) == plain.send(*others)
    reply = scene.record(comment("reply", "Well said!", parent_id="c"))
    assert (reply["via"], reply["sentences"][0]["id"]) == ("reply", DEPOT)


def test_a_label_is_undone_and_makes_no_new_version():
    scene = Scene()
    own = scene.record(article())
    named = scene.record(rename("  Fares,\n and more "))
    assert named["topics"][0] == own["topics"][0] | {"label": "Fares, and more", "via": "editor"}
    assert scene.outcomes(rename("Fares, and more"), article()) == ["duplicate"] * 2
    assert scene.record(rename(None)) == own


def test_what_is_not_there_cannot_be_corrected(scene):
    scene.send(comment(), comment("gone"), removal("gone"), comment("other", article_id="b"))
    wrong = [move("passage", 99), *(move("none", id=id) for id in ("x", "gone", "other"))]
    letters = scene.send(*wrong, rename("Fares", topic=99))
    assert [letter.detail.split()[0] for letter in letters] == [
        "`sentence`", *["`comment_id`"] * 3, "`topic`",
    ]  # fmt: skip


def test_a_withdrawn_article_publishes_nothing(scene):
    scene.send(comment(), withdrawal())
    changes = [
        move("none"),
        rename("Fares"),
        comment(extra={"by": "R"}),
        article(url="//a.example"),
    ]
    assert scene.outcomes(*changes) == ["withheld"] * 4
    assert (now(scene)["via"], now(scene)["extra"]) == ("editor", {"by": "R"})
