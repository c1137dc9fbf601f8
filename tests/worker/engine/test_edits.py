"""Edited articles and comments, duplicates and stale revisions."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz import fuzz

from models.interface import MAX_TOPICS
from tests.faults import workload
from tests.worker.scene import TEXT, Scene, article, at, comment, move
from worker.engine.edits.matching import match_sentences

NORTH, SOUTH = "North ward lost 40 beds.", "South ward lost 40 beds."
FARES, BOOKS = "Bus fares rise in May.", "The library closes in June."


@pytest.fixture
def scene():
    return Scene(min_confidence=0)


def ids(topics):
    return [(sentence["id"], sentence["topic"]) for sentence in topics["sentences"]]


def test_a_correction_after_a_restart_keeps_ids_and_publishes_no_comment(scene):
    first = scene.record(article())
    scene.send(comment(text="The counsil blames library costs, of course."))
    restarted = Scene(min_confidence=0, store=scene.store)
    second = restarted.record(article(TEXT.replace("counsil", "council")))
    assert (second["article_version"], ids(second)) == (2, ids(first))
    assert second["sentences"][-1]["text"] == "The council blames library costs."


def test_only_comments_that_lose_a_sentence_are_published_again(scene):
    texts = workload.sentences(random.Random(1), 24)
    scene.send(article(sentences=texts))
    # More than a backlog passes over in one step.
    results = [scene.record(comment(f"c{n}", texts[n % 23 if n % 300 else 23])) for n in range(700)]
    losers = [r["comment_id"] for r in results if 23 in [s["id"] for s in r["sentences"]]]
    assert 3 <= len(losers) < 700

    _, *again = scene.send(article(sentences=texts[:23]))
    assert [output.record.comment_id for output in again] == losers
    assert {output.record.article_version for output in again} == {2}
    assert all(s.id < 23 for output in again for s in output.record.sentences)


def test_a_dropped_id_is_gone_and_never_comes_back(scene):
    def sentence_ids(*texts):
        return [id for id, _ in ids(scene.record(article(sentences=list(texts))))]

    assert sentence_ids(NORTH, FARES, SOUTH) == [0, 1, 2]
    assert sentence_ids(FARES, SOUTH) == [1, 2]
    assert sentence_ids(SOUTH, BOOKS, FARES) == [2, 3, 1]
    assert sentence_ids(NORTH, SOUTH, BOOKS, FARES) == [4, 2, 3, 1]


def test_a_look_alike_elsewhere_takes_no_id():
    assert match_sentences([NORTH, FARES], [FARES, SOUTH]) == {0: 1}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (FARES, "Bus fares rise in May, the operator said on Monday."),
        (FARES, "On Monday the operator confirmed that bus fares will rise in May."),
        (FARES, "Bus prices climb in May, and bus fares rise again in June."),
        ("Fares rise.", "Fares rise, the operator said on Monday."),
        ("The ferry will stop sailing on Sundays.", "The ferry is to cease sailing on Sundays."),
        ("渡轮周日停航。", "运营商周一表示，渡轮将于周日停航。"),
    ],
)
def test_an_extended_trimmed_or_reworded_sentence_keeps_its_id(scene, old, new):
    first = ids(scene.record(article(sentences=[NORTH, old, BOOKS])))
    assert ids(scene.record(article(sentences=[NORTH, new, BOOKS]))) == first
    assert ids(scene.record(article(sentences=[NORTH, old, BOOKS]))) == first


def test_an_extended_sentence_may_move_and_wins_over_a_look_alike():
    extended = "North ward lost 40 beds, the trust said."
    assert match_sentences([NORTH, FARES, BOOKS], [FARES, BOOKS, extended])[2] == 0
    assert match_sentences([NORTH], [SOUTH, extended]) == {1: 0}


@pytest.mark.parametrize("other", [BOOKS, "Fares", "Tram drivers strike in May.", "* * *"])
def test_another_sentence_in_its_place_takes_no_id(other):
    assert match_sentences([FARES], [other]) == {}


@pytest.mark.parametrize("corrected", [0, 3])
@pytest.mark.parametrize("seed", range(3))
def test_cutting_a_sentence_moves_no_pin_from_another(seed, corrected):
    rng, scene = random.Random(seed), Scene(min_confidence=0)
    texts, last = workload.sentences(rng, 9), {}

    def send(*events):
        outputs = (output for output in scene.send(*events) if hasattr(output, "comment"))
        last.update((output.comment.id, output.record) for output in outputs)
        return {id: r.sentences[0].id for id, r in last.items() if r.scope == "passage"}

    send(article(sentences=texts))
    for n in range(60):
        mixed = [word for text in rng.sample(texts, 2) for word in rng.sample(text.split(), 4)]
        send(comment(str(n), " ".join(mixed), parent_id=rng.choice([None, str(n + 1)])))
    pins = send(*(move("passage", n, str(n)) for n in range(corrected)))
    for cut in (8, 7, 6):
        staying = {id: sentence for id, sentence in pins.items() if sentence != cut}
        pins = send(article(sentences=texts[:cut]))
        assert staying
        assert staying.items() <= pins.items()
        assert all(each.id < cut for record in last.values() for each in record.sentences)


def test_a_comment_after_an_edit_is_read_against_the_new_text(scene):
    scene.send(article(sentences=[FARES, BOOKS]), comment("early"))
    scene.send(article(sentences=[NORTH, FARES, BOOKS]))
    best = scene.record(comment(text="Forty beds lost in the north ward!"))["sentences"][0]
    assert (best["id"], best["index"]) == (2, 0)


texts = st.lists(st.sampled_from([NORTH, SOUTH, FARES, BOOKS, "Yes.", "No."]), max_size=8)


@given(texts, texts)
def test_no_id_is_given_twice_and_no_unchanged_sentence_loses_its_own(old, new):
    pairs = match_sentences(old, new)
    assert len(set(pairs.values())) == len(pairs)
    for text in set(old):
        kept = sum(old[past] == new[index] == text for index, past in pairs.items())
        assert kept == min(old.count(text), new.count(text))


def test_a_live_blog_keeps_its_ids_and_a_bounded_number_of_topics(scene):
    rng, texts, known = random.Random(1), [], []
    for version in range(1, 26):
        texts[:0] = workload.sentences(rng, 6)
        topics = scene.record(article(sentences=list(texts)))
        assert (topics["article_version"], ids(topics)[6:]) == (version, known)
        known = ids(topics)
    assert len(topics["topics"]) <= MAX_TOPICS


def test_an_edited_comment_is_aligned_again_and_keeps_what_the_edit_omits(scene):
    scene.send(article(), comment(text=FARES, created_at=at(1), parent_id="p"))
    edited = scene.record(comment(text=BOOKS, updated_at=at(2)))
    assert (edited["sentences"][0]["index"], edited["parent_id"]) == (3, "p")
    assert edited["created_at"] == at(1)


def test_an_edit_does_not_count_towards_a_refit(scene):
    scene.send(article(), *(comment(text=f"Fares {n}") for n in range(20)))
    assert scene.models.counts["fit"] == 1


@pytest.mark.parametrize("make", [article, comment])
def test_duplicates_and_stale_revisions_change_nothing(scene, make):
    def send(text, **times):
        return scene.outcomes(make(text=text, **times))[0]

    published = send(FARES, created_at=at(1), updated_at=at(5))
    assert send(FARES, created_at=at(1), updated_at=at(5)) == "duplicate"
    assert send(BOOKS, created_at=at(1)) == "stale"
    assert send(FARES, updated_at=at(7)) == "duplicate"
    assert send(BOOKS, updated_at=at(6)) == "stale"
    assert send(BOOKS, updated_at=at(7)) == published  # a tie goes by arrival
    assert send(NORTH) == published  # and so does a missing time
    assert send(SOUTH, updated_at=at(6)) == "stale"


def test_a_comment_never_changes_article(scene):
    scene.send(article(), comment())
    assert scene.record(comment(article_id="b"))["reason"] == "article_changed"


@pytest.mark.parametrize("inserted", [0, 40])
def test_correcting_every_sentence_keeps_the_ids_in_linear_work(monkeypatch, inserted):
    compared = []

    def ratio(new, old, **options):
        compared.append(new)
        assert len(compared) < 20 * 5000
        return original(new, old, **options)

    original = fuzz.ratio
    monkeypatch.setattr(fuzz, "ratio", ratio)
    old = [f"Ward {n} of the hospital lost some beds this week." for n in range(5000 - inserted)]
    new = [f"Notice {n}." for n in range(inserted)] + [s.replace("some", "more") for s in old]
    assert match_sentences(old, new) == {n + inserted: n for n in range(len(old))}
