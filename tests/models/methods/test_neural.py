"""The neural method, with the real encoder."""

import os
import shutil
import subprocess
import sys

import pytest
from huggingface_hub import constants, hf_hub_download

from models.interface import DEFAULT_ENCODER, ArticleText, Options, SetupError
from models.methods import load_method
from models.ranking.encoder import DEFAULT_REVISION, Encoder, disable_telemetry
from tests.commands import last_results, write_lines

SENTENCES = ["The council met on Monday.", "Bus fares rise in May.", "The library closes in June."]
ARTICLE = ArticleText("a", "en", "", SENTENCES, [0, 0, 1])


def best(method, comment, article=ARTICLE):
    return method.load(article, method.fit(article, [])).match(comment).sentences[0][0]


def test_it_finds_a_sentence_with_no_word_in_common():
    comment = "Where will children borrow books and read now?"
    assert [best(load_method(name), comment) for name in ("default", "neural")] == [0, 2]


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
    disable_telemetry()
    shutil.copy(
        hf_hub_download(DEFAULT_ENCODER, "tokenizer.json", revision=DEFAULT_REVISION), tmp_path
    )
    with pytest.raises(SetupError, match=r"has no onnx/model_quantized\.onnx or"):
        load_method("neural", Options(encoder=str(tmp_path)))
    model = hf_hub_download(DEFAULT_ENCODER, "onnx/model_quantized.onnx", revision=DEFAULT_REVISION)
    shutil.copy(model, tmp_path / "model.onnx")
    method = load_method("neural", Options(encoder=str(tmp_path)))
    assert method.name.startswith("neural/3+")
    assert best(method, "Tickets are too expensive for commuters") == 1


def test_an_encoder_that_was_fetched_once_needs_no_network(monkeypatch):
    fetched = Encoder().checksum

    def refuse(*arguments, **options):
        raise OSError("no network")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    monkeypatch.setattr("socket.socket.connect", refuse)
    assert Encoder().checksum == fetched
    monkeypatch.setattr("models.ranking.encoder.DEFAULT_REVISION", "0" * 40)
    with pytest.raises(SetupError, match="no network"):
        Encoder()


# It stops at an import that comes too early, so that a failing test sends nothing either.
WATCH_IMPORTS = """
import os, sys
switches = {"onnxruntime": "ORT_DISABLE_TELEMETRY", "huggingface_hub": "HF_HUB_DISABLE_TELEMETRY"}

def watch(event, arguments):
    if event == "import" and arguments[0] in switches:
        assert os.environ[switches.pop(arguments[0])] == "1", arguments[0]

sys.addaudithook(watch)
from models.methods import load_method
load_method("neural")
assert not switches
"""


def test_telemetry_is_off_before_its_libraries_are_imported():
    switched_on = {"ORT_DISABLE_TELEMETRY": "0", "HF_HUB_DISABLE_TELEMETRY": "0"}
    subprocess.run([sys.executable, "-c", WATCH_IMPORTS], env=os.environ | switched_on, check=True)


def test_telemetry_is_off_in_a_program_that_imported_the_hub_first(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
    Encoder()
    assert constants.HF_HUB_DISABLE_TELEMETRY


def test_sentences_past_the_encoded_ones_are_still_found(monkeypatch):
    monkeypatch.setattr("models.methods.neural.MOST_SENTENCES", 2)
    assert best(load_method("neural"), "The library!") == 2
