"""The neural method, with the real encoder."""

import shutil

import pytest

import newsalign
from models.interface import ArticleText, Options
from models.methods import load_method
from models.ranking.encoder import Encoder
from models.ranking.weights import Weights
from tests.commands import last_results, write_lines

SENTENCES = ["The council met on Monday.", "Bus fares rise in May.", "The library closes in June."]
ARTICLE = ArticleText("a", "en", "", SENTENCES, [0, 0, 1])


def best(method, comment, article=ARTICLE):
    return method.load(article, method.fit(article, [])).match(comment).sentences[0][0]


def test_it_finds_a_sentence_with_no_word_in_common():
    comment = "Where will children borrow books and read now?"
    assert [best(load_method(name), comment) == 2 for name in ("default", "neural")] == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("comment", "sentence"),
    [
        ("Torching your neighbour's shed should mean prison.", 3),
        ("So little rain, and the crops are dying.", 4),
        ("Medics deserve every penny of a raise.", 5),
    ],
)
def test_the_encoder_overrules_the_opening_where_words_say_nothing(comment, sentence):
    sentences = [
        *SENTENCES,
        "A man was jailed for arson.",
        "The drought has ruined the wheat harvest.",
        "Nurses will strike over their wages.",
    ]
    model = newsalign.fit(sentences, language="en", method="neural")
    assert model.align([comment])[0].sentences[0].id == sentence


def test_the_multilingual_encoder_has_its_own_weights_languages_and_models(monkeypatch):
    """The English encoder stands in for it, which spares the download."""
    encoder = Encoder()
    encoder.name = "multilingual"
    monkeypatch.setattr("models.methods.neural.Encoder", lambda _: encoder)
    method = load_method("neural", Options(encoder="multilingual"))
    assert method.name == method.fit_name == "neural/3+multilingual"
    assert method.weights == Weights.shipped("neural-multilingual") != Weights.shipped("neural")
    assert [method.for_language(tag) is method for tag in ("zh-TW", "sw")] == [True, False]
    chosen = load_method("neural", Options(encoder="multilingual", encoder_languages=["sw"]))
    assert [chosen.for_language(tag) is chosen for tag in ("zh-TW", "sw")] == [False, True]


def test_a_language_that_the_encoder_does_not_read_gets_the_default_method(tmp_path):
    articles = [
        {"id": "en", "language": "en-GB", "sentences": SENTENCES},
        {"id": "zh", "language": "zh", "text": "地铁票价上涨。图书馆关闭。"},
    ]
    comments = [{"id": a["id"], "article_id": a["id"], "text": "bus 票价"} for a in articles]
    files = write_lines(tmp_path / "a", articles), write_lines(tmp_path / "c", comments)
    results = last_results(*files, "--method", "neural")
    assert results["en"]["model"] == "neural/3"
    assert results["zh"] == last_results(*files)["zh"]


def test_an_encoder_from_a_folder_has_models_of_its_own(tmp_path):
    model, tokenizer = Encoder().files.values()
    shutil.copy(model, tmp_path / "model.onnx")
    # The space makes it another encoder than the shipped one.
    (tmp_path / "tokenizer.json").write_bytes(tokenizer.read_bytes() + b" ")
    method = load_method("neural", Options(encoder=str(tmp_path)))
    assert method.name.startswith("neural/3+")
    assert method.name in repr(newsalign.fit(SENTENCES, method="neural", encoder=tmp_path))
    assert best(method, "Tickets are too expensive for commuters") == 1


def test_sentences_past_the_encoded_ones_are_still_found(monkeypatch):
    monkeypatch.setattr("models.methods.neural.MOST_SENTENCES", 2)
    assert best(load_method("neural"), "The library!") == 2
