"""`examples` in `align` and `fit`."""

import math

import pandas as pd
import pytest

import newsalign
from tests.worker.scene import TEXT

DEPOT = 4
MUSTY = "Mildew, silverfish and damp will ruin them in that warehouse."
COMMENTS = [MUSTY] * 4 + ["Double at night? Cruel."]
EXAMPLES = [{"comment_id": n, "scope": "passage", "sentence": DEPOT} for n in range(3)]
ALWAYS = {"min_confidence": 0}


@pytest.mark.parametrize("hindsight", [False, True])
def test_the_other_comments_learn(hindsight):
    plain, taught = (
        newsalign.align(TEXT, COMMENTS, examples=examples, hindsight=hindsight, **ALWAYS)
        for examples in ((), EXAMPLES)
    )
    assert [result.via for result in taught] == ["editor"] * 3 + ["text"] * 2
    assert taught[3].sentences[0].id == DEPOT != plain[3].sentences[0].id
    assert taught[3].moved is (taught[3].scope != plain[3].scope)
    assert all(result.moved is False for result in plain)


def test_a_model_aligns_and_explains_with_its_examples_and_never_changes():
    model = newsalign.fit(TEXT, COMMENTS, examples=EXAMPLES, **ALWAYS)
    expected = newsalign.align(TEXT, COMMENTS, examples=EXAMPLES, hindsight=True, **ALWAYS)[3]
    (first,) = model.align([MUSTY])  # Its id is 0, as an example's is.
    assert (first.via, first.sentences) == ("text", expected.sentences)

    (reply,) = model.align([{"id": "r", "parent_id": 0, "text": "Well said!"}])
    assert reply.via == "text"
    model.align([{"id": n, "deleted": True} for n in range(3)])
    model._models.clear()
    assert model.align([MUSTY]) == [first]

    explanation = model.explain(MUSTY)
    assert explanation.sentence == first.sentences[0]
    assert any(each.name.startswith("example") and each.share for each in explanation.features)
    total = sum(each.share for each in explanation.features)
    assert math.isclose(total, explanation.sentence.score, abs_tol=0.01)


def test_rows_of_a_table_with_gaps_and_an_undo():
    examples = [*EXAMPLES, {"comment_id": 4, "scope": "story"}, {"comment_id": 0, "scope": None}]
    rows = pd.DataFrame(examples).to_dict("records")
    results = newsalign.align(TEXT, COMMENTS, examples=rows)
    assert results == newsalign.align(TEXT, COMMENTS, examples=examples[1:-1])


def test_an_example_is_about_its_own_comments_article():
    articles = [{"id": id, "text": TEXT} for id in "ab"]
    comments = [{"id": id, "article_id": id, "text": MUSTY} for id in "ab"]
    results = newsalign.align(articles, comments, examples=[{"comment_id": "b", "scope": "none"}])
    assert [result.via for result in results] == ["text", "editor"]


@pytest.mark.parametrize("function", [newsalign.align, newsalign.fit])
@pytest.mark.parametrize(
    ("example", "message"),
    [
        ({"scope": "story"}, "`comment_id` is missing"),
        ({"comment_id": 9, "scope": "story"}, "`comment_id` names none of the comments"),
        ({"comment_id": 1}, "scope"),
        ({"comment_id": 1, "scope": "pin"}, "`scope` must be passage, story, none or null"),
        ({"comment_id": 1, "scope": "passage"}, "`sentence` is missing"),
        ({"comment_id": 1, "scope": "passage", "sentence": "Books go."}, "sentence"),
        ({"comment_id": 1, "scope": "passage", "sentence": 99}, "`sentence` names no sentence"),
        ({"comment_id": 1, "scope": "story", "article_id": "b"}, "no comment of that article"),
    ],
)
def test_an_error_names_the_item(function, example, message):
    with pytest.raises(ValueError, match=f"^`examples`, item 1: .*{message}"):
        function(TEXT, COMMENTS, examples=[EXAMPLES[0], example])


@pytest.mark.parametrize("examples", [EXAMPLES[0], ["story"], pd.DataFrame(EXAMPLES), None])
def test_examples_must_be_a_list_of_dictionaries(examples):
    with pytest.raises(TypeError, match=r"^`examples"):
        newsalign.align(TEXT, COMMENTS, examples=examples)


def test_an_example_may_give_only_kinds_and_a_point():
    said = [{"id": 1, "text": "Wrong month.", "parent_id": 9, "created_at": "2030-01-01"}]
    given = {"comment_id": 1, "kinds": ("error",), "point": "It is June"}
    (result,) = newsalign.align(TEXT, said, examples=[given])
    assert (result.via, result.kinds, result.point) == ("text", ("error",), "It is June")
    assert (result.parent_id, result.created_at.year) == ("9", 2030)
    assert newsalign.fit(TEXT, said, examples=[given]).align(["Wrong month."])[0].kinds == (
        "error",
    )
