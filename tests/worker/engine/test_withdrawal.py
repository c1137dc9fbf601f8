"""Taking an article down, and publishing it again."""

import pytest

from producers.events import Expiry
from tests.worker.scene import TEXT, Scene, article, at, comment, event, removal, withdrawal
from worker.engine.offline import align_with_hindsight

SHORTER = TEXT.replace("Fares on the night bus double.", "")


@pytest.fixture
def scene():
    return Scene(min_confidence=0)


def standing(outputs):
    """The records that a reader is left with, by key."""
    last = {
        output.comment.id if hasattr(output, "comment") else output.article_id: output.record
        for output in outputs
        if hasattr(output, "record")
    }
    return {key: record for key, record in last.items() if record}


@pytest.mark.parametrize("back", [article(withdrawn=False), withdrawal(unhidden=True)])
def test_the_same_records_go_and_come_back(scene, back):
    before = scene.send(article(), comment(), comment("d", "Library books!"))
    assert scene.outcomes(withdrawal()) == ["article_removed", "removed", "removed"]
    assert scene.outcomes(withdrawal(), article()) == ["duplicate", "duplicate"]
    assert scene.send(back) == before
    assert scene.outcomes(back) == ["duplicate"]


def test_what_happens_meanwhile_shows_only_afterwards(scene):
    before = [article(), comment(), comment("deleted"), comment("hidden")]
    meanwhile = [article(SHORTER), comment("new"), removal("deleted"), removal("hidden", "hidden")]
    assert standing(scene.send(*before, withdrawal())) == {}
    assert standing(scene.send(*meanwhile)) == {}
    returned = standing(scene.send(article(SHORTER, withdrawn=False)))
    assert returned == standing(Scene(min_confidence=0).send(*before, *meanwhile))
    assert returned.keys() == {"a", "c", "new"}


def test_an_edit_may_bring_it_back(scene):
    scene.send(article(), comment(), withdrawal())
    topics, result = scene.send(article(SHORTER, withdrawn=False))
    assert topics.record.article_version == result.record.article_version == 2
    assert {s.id for s in result.record.sentences} <= {s.id for s in topics.record.sentences}


def test_comments_on_a_draft_wait_unpublished(scene):
    events = [comment(), withdrawal(), comment("d"), article(withdrawn=False)]
    assert scene.outcomes(*events) == [
        "article_missing", "unpublished", "removed", "withheld", "article", "aligned", "aligned",
    ]  # fmt: skip


def test_both_ways_go_by_their_times(scene):
    scene.send(article(updated_at=at(3)))
    events = [
        withdrawal(updated_at=at(2)), withdrawal(updated_at=at(5)),
        article(withdrawn=False, updated_at=at(4)), withdrawal(unhidden=True, updated_at=at(4)),
        withdrawal(unhidden=True, updated_at=at(7)), withdrawal(updated_at=at(6)), withdrawal(),
    ]  # fmt: skip
    assert scene.outcomes(*events) == [
        "stale", "article_removed", "stale", "stale", "article", "stale", "article_removed",
    ]  # fmt: skip


def test_a_withdrawal_that_overtakes_its_article_holds(scene):
    events = [withdrawal(updated_at=at(5)), article(withdrawn=False, updated_at=at(4))]
    assert scene.outcomes(*events) == ["unpublished", "withheld"]


def test_it_outlasts_expiry_and_gives_way_to_deletion(scene):
    scene.send(article(), comment(), withdrawal(), Expiry(1, 0))
    assert scene.outcomes(article(), comment()) == ["withheld", "withheld"]
    scene.send(article(deleted=True))
    assert scene.store.first_comment("a") is None
    back = [article(withdrawn=False), withdrawal(unhidden=True), withdrawal()]
    assert scene.outcomes(*back) == ["ignored"] * 3


def test_a_retried_record_undoes_only_an_earlier_withdrawal(scene):
    scene.send(article(), event(withdrawal().change, offset=5))
    back = article(withdrawn=False).change
    retries = [event(back, offset=offset, retried=True) for offset in (4, 6)]
    assert scene.outcomes(*retries) == ["duplicate", "article"]


def test_hindsight_publishes_nothing_of_it(scene):
    articles, comments = [article(), withdrawal(), withdrawal("b")], [comment("d", article_id="b")]
    assert standing(align_with_hindsight(articles, [comment(), *comments], scene.models)) == {}
