"""The shipped classifier, what examples teach it, and training it on a site's own labels."""

import numpy as np
import pytest

from models.discussion.kinds import KINDS, features, load_kinds
from models.interface import SetupError
from tests.commands import newsalign, write_lines


def kinds_of(text, classifier=None):
    classifier = classifier or load_kinds()
    return classifier.kinds(classifier.scores(text))


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("Small typo in the second paragraph: it should be 1984.", ["error"]),
        ("Does anyone know how much a monthly pass will cost?", ["question"]),
        ("I drove that route for ten years, and we never had a spare bus.", ["experience"]),
        ("The mayor is a fucking moron.", ["abusive"]),
        ("> The mayor is a fucking moron.\nThe vote was close.", []),
        ("The council should think again.", []),
        ("", []),
        ("请问新票价什么时候开始执行？", ["question"]),
        ("这个傻逼去死吧", ["abusive"]),
    ],
)
def test_plain_cases(text, kinds):
    assert kinds_of(text) == kinds


def test_case_width_and_apostrophes_do_not_matter():
    assert np.array_equal(features("It’s ＷＲＯＮＧ？"), features("it's wrong?"))


def test_an_example_teaches_comments_like_it_and_no_others():
    taught = load_kinds().taught([("Zorblats like him are all vexworts", ["abusive"])])
    like, other = "Zorblats like her are all vexworts", "Most of the councillors are all for it"
    assert (kinds_of(like), kinds_of(like, taught)) == ([], ["abusive"])
    assert taught.scores(other) == pytest.approx(load_kinds().scores(other), abs=0.02)


def labelled_folder(folder, texts):
    write_lines(folder / "articles.jsonl", [{"id": n, "text": "Es regnet."} for n in range(8)])
    rows = [{"id": n, "article_id": n % 8, "text": text} for n, text in enumerate(texts)]
    write_lines(folder / "comments.jsonl", rows)
    labels = ({"comment_id": r["id"], "kinds": ["error"] * ("Fehler" in r["text"])} for r in rows)
    write_lines(folder / "kinds.jsonl", labels)
    return folder


def test_a_site_trains_its_own_language(tmp_path):
    texts = [f"{what} im Absatz {n}" for n in range(20) for what in ("Ein Fehler", "Gut gesagt")]
    file = tmp_path / "kinds.npz"
    result = newsalign("train", labelled_folder(tmp_path, texts), "--kinds", "--output", file)
    assert "40 comments: 20 error, 0 question" in result.stderr
    trained, report = load_kinds(file), "Ein Fehler im Titel"
    assert (kinds_of(report), kinds_of(report, trained)) == ([], ["error"])
    assert kinds_of("Gut gesagt im Titel", trained) == []
    for kind in KINDS[1:]:  # They had too few labels.
        assert trained.scores(report)[kind] == load_kinds().scores(report)[kind]


def test_a_wrong_label_or_file_is_named(tmp_path):
    write_lines(
        labelled_folder(tmp_path, ["Hm"]) / "kinds.jsonl", [{"comment_id": 0, "kinds": ["x"]}]
    )
    assert "kinds.jsonl, line 1: Invalid" in newsalign("train", tmp_path, "--kinds").stderr
    with pytest.raises(SetupError, match="is not a file from"):
        load_kinds(tmp_path / "kinds.jsonl")
