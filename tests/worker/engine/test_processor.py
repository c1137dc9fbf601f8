import pytest

from models.methods import load_method
from tests.worker.scene import TEXT, Scene, article, comment
from worker.state.values import StoredModel

FIELDS = [
    "schema", "comment_id", "article_id", "article_version", "status", "via", "confidence", "scope",
    "passage_confidence", "topics", "sentences", "model", "text", "parent_id", "created_at",
    "kinds", "kind_scores",
]  # fmt: skip


@pytest.fixture
def scene():
    return Scene()


def chatter(count):
    return [comment(f"c{n}", f"{TEXT.split('. ')[n % 4]} word{n % 7}") for n in range(count)]


def test_the_first_comment_gets_an_answer(scene):
    topics = scene.record(article())
    result = scene.record(comment())
    best = result["sentences"][0]
    assert topics["sentences"][best["index"]] == {
        "id": best["id"], "index": 2, "topic": best["topic"], "paragraph": 0,
        "text": "Fares on the night bus double.",
    }  # fmt: skip
    assert best["topic"] in [topic["id"] for topic in result["topics"]]


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"text": "Cheap designer watches, wholesale"}, "off_topic"),
        ({"text": "😡😡"}, "empty"),
        ({"text": "<p>&nbsp;</p>"}, "empty"),
        ({"text": "https://example.com/bus"}, "empty"),
        ({"article_id": "b"}, "article_missing"),
    ],
)
def test_other_statuses_have_every_field(scene, fields, status):
    scene.send(article())
    result = scene.record(comment(**fields))
    assert list(result) == FIELDS
    assert (result["status"], result["topics"], result["sentences"]) == (status, [], [])


def test_a_bar_of_zero_always_answers():
    assert Scene(min_confidence=0).outcomes(article(), comment(text="Watches"))[1] == "aligned"


def test_comments_with_the_same_text_each_get_a_result(scene):
    _, *results = scene.send(article(), *(comment(str(n)) for n in range(100)))
    assert [result.record.comment_id for result in results] == list(map(str, range(100)))


def test_an_integer_id_joins_its_string(scene):
    assert scene.outcomes(article(id=42), comment(article_id="42")) == ["article", "aligned"]


def test_waiting_changes_no_result(scene):
    on_time = Scene().send(article(), *chatter(70))
    assert scene.outcomes(*chatter(70)) == ["article_missing"] * 70
    assert scene.store.count_waiting() == 70
    assert [o.record for o in scene.send(article())] == [o.record for o in on_time]
    assert scene.store.count_waiting() == 0


def test_refits_come_at_fixed_counts_and_publish_nothing(scene):
    scene.send(article())
    fits = []
    for event in chatter(70):
        assert len(scene.send(event)) == 1
        fits.append(scene.models.counts["fit"])
    assert [n + 1 for n in range(1, 70) if fits[n] > fits[n - 1]] == [16, 64]


def test_eviction_reloads_and_never_refits(scene):
    events = [article(), article(id="b")]
    for n, event in enumerate(chatter(20)):
        events += [event, comment(f"b{n}", article_id="b")]
    cramped = Scene(cache_bytes=1)
    assert cramped.send(*events) == scene.send(*events)
    assert cramped.models.counts["miss"] >= 39
    assert cramped.models.counts["fit"] == scene.models.counts["fit"]


def test_a_model_takes_no_memory_until_its_first_comment(scene):
    scene.send(article())
    assert (scene.models.counts["fit"], scene.models.nbytes) == (1, 0)
    assert scene.outcomes(comment()) == ["aligned"]
    assert scene.models.counts["fit"] == 1
    assert scene.models.nbytes > 0


def test_a_model_of_another_version_is_refitted(scene):
    topics = scene.record(article())
    scene.store.put(StoredModel("a", "paper/0", {}))
    scene.models.clear()
    best = scene.record(comment())["sentences"][0]
    assert (best["id"], best["topic"]) == (2, topics["sentences"][2]["topic"])
    assert scene.store.get(StoredModel, "a").method == load_method().fit_name


def test_japanese_without_a_language(scene):
    topics = scene.record(article("市は家賃を凍結した。バスは減便される。", language=None))
    assert (topics["language"], len(topics["sentences"])) == ("ja", 2)
    assert all(len(word) <= 3 for word in topics["topics"][0]["keywords"])
