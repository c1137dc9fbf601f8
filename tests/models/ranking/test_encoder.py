"""The encoder, on a tiny random BERT and on the shipped models."""

import io
import json
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import erf, softmax
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from models.interface import SetupError
from models.ranking.encoder import Encoder, disable_telemetry
from models.ranking.encoder.files import SHIPPED, copy_files

TEXTS = ["Bus fares rise in May.", "The library closes in June.", "The council met on Monday."]
PIECES, WIDTH, HEADS, LAYERS = 30, 32, 4, 2
CONFIG = {
    "model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12,
    "hidden_size": WIDTH, "num_attention_heads": HEADS, "num_hidden_layers": LAYERS,
}  # fmt: skip


def random_tensors():
    random = np.random.default_rng(0)
    tables = {"word": PIECES + 1, "position": 128, "token_type": 2}
    tensors = {
        f"embeddings.{name}_embeddings.weight": random.normal(size=(rows, WIDTH))
        for name, rows in tables.items()
    }
    layer = {f"attention.self.{name}": (WIDTH, WIDTH) for name in ("query", "key", "value")} | {
        "attention.output.dense": (WIDTH, WIDTH),
        "attention.output.LayerNorm": (WIDTH,),
        "intermediate.dense": (2 * WIDTH, WIDTH),
        "output.dense": (WIDTH, 2 * WIDTH),
        "output.LayerNorm": (WIDTH,),
    }
    shapes = {f"encoder.layer.{n}.{k}": v for n in range(LAYERS) for k, v in layer.items()}
    for name, shape in (shapes | {"embeddings.LayerNorm": (WIDTH,)}).items():
        tensors[f"{name}.weight"] = random.normal("Norm" in name, 0.2, shape)
        tensors[f"{name}.bias"] = random.normal(0, 0.2, shape[0])
    tensors["encoder.layer.0.output.dense.weight"][0] = 0  # a column that gives no scale
    return tensors


def safetensors(tensors):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, tensor in tensors.items():
        offsets = [len(data), len(data) + 4 * tensor.size]
        header[name] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": offsets}
        data += tensor.astype("<f4").tobytes()
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def plain_bert(tensors, ids):
    def linear(x, name):
        return x @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]

    def normalise(x, name):
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return x * tensors[f"{name}.LayerNorm.weight"] + tensors[f"{name}.LayerNorm.bias"]

    tables = {"word": ids, "position": range(len(ids)), "token_type": 0}
    x = sum(tensors[f"embeddings.{name}_embeddings.weight"][rows] for name, rows in tables.items())
    x = normalise(x, "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        q, k, v = (
            np.array(np.hsplit(linear(x, f"{layer}.attention.self.{name}"), HEADS))
            for name in ("query", "key", "value")
        )
        y = np.hstack(softmax(q @ k.mT / np.sqrt(WIDTH / HEADS), axis=2) @ v)
        x = normalise(x + linear(y, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        y = linear(x, f"{layer}.intermediate.dense")
        y = y * (1 + erf(y / np.sqrt(2))) / 2
        x = normalise(x + linear(y, f"{layer}.output.dense"), f"{layer}.output")
    return x


@pytest.fixture
def tiny(tmp_path):
    pieces = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(TEXTS), model_writer=pieces, vocab_size=PIECES, minloglevel=2
    )
    (folder := tmp_path / "tiny").mkdir()
    (folder / "sentencepiece.bpe.model").write_bytes(pieces.getvalue())
    (folder / "model.safetensors").write_bytes(safetensors(random_tensors()))
    (folder / "config.json").write_text(json.dumps(CONFIG))
    return folder


@pytest.mark.parametrize("text", [TEXTS[0], "", "Fares 票价 </s>", " ".join(TEXTS * 9)], ids=len)
def test_the_graph_agrees_with_a_plain_bert(tiny, text):
    pieces = SentencePieceProcessor(str(tiny / "sentencepiece.bpe.model")).encode(text)
    expected = plain_bert(random_tensors(), [0, *(p + 1 if p else 3 for p in pieces[:126]), 2])
    vector, tokens = Encoder(str(tiny)).encode(text)
    mean = expected.mean(axis=0)
    assert vector @ mean / np.linalg.norm(mean) > 0.999
    words = expected[1:-1] if text else expected
    assert (np.unpackbits(tokens, axis=1) == (words > 0)).mean() > 0.97


def test_a_result_depends_on_neither_order_thread_nor_process(tiny):
    def encode(encoder, texts, threads):
        with ThreadPoolExecutor(threads) as pool:
            return [(v.tobytes(), t.tobytes()) for v, t in pool.map(encoder.encode, texts)]

    texts = [text * times for text in [*TEXTS, "\ud83d"] for times in range(1, 9)]
    encoder = Encoder(str(tiny))
    copy = pickle.loads(pickle.dumps(encoder))
    assert encode(encoder, texts, 1) == encode(copy, texts[::-1], 4)[::-1]


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("model.safetensors", lambda data: data[:-1], "is cut short"),
        ("model.safetensors", lambda _: b"version https://git-lfs", "is not a safetensors file"),
        ("model.safetensors", lambda data: data.replace(b"F32", b"F16"), "no float32 tensor"),
        ("model.safetensors", lambda data: data.replace(b"word_", b"Word_"), "no float32 tensor"),
        ("model.safetensors", lambda data: data.replace(b"[31,", b"[30,"), "has only 30 rows"),
        ("sentencepiece.bpe.model", lambda data: data[:99], "cannot be read"),
        ("sentencepiece.bpe.model", lambda _: b"", "cannot be read"),
        ("config.json", lambda data: data.replace(b"gelu", b"relu"), "not that of a BERT"),
    ],
)
def test_a_damaged_file_is_refused_at_the_start(tiny, name, damage, cause):
    (tiny / name).write_bytes(damage((tiny / name).read_bytes()))
    with pytest.raises(SetupError, match=cause):
        Encoder(str(tiny))


def test_a_folder_with_no_model_is_refused(tmp_path):
    with pytest.raises(SetupError, match=r"has no onnx/model_quantized\.onnx or"):
        Encoder(str(tmp_path))


def test_only_a_folder_that_holds_an_encoder_hides_a_shipped_name(tiny, monkeypatch):
    monkeypatch.chdir(tiny.parent)
    tiny.with_name("english").mkdir()
    assert Encoder("english").name == "english"
    tiny.rename("multilingual")
    assert Encoder("multilingual").name is None


def test_a_damaged_download_is_not_taken_for_the_shipped_encoder(monkeypatch):
    monkeypatch.setitem(SHIPPED, "english", SHIPPED["english"]._replace(digests=("", "")))
    with pytest.raises(SetupError, match="is damaged"):
        Encoder()


def test_a_copy_does_not_mix_with_another_encoder(tiny):
    before = sorted(tiny.iterdir())
    with pytest.raises(SetupError, match="Give an empty folder"):
        copy_files(Encoder().files, tiny)
    assert sorted(tiny.iterdir()) == before


def test_the_multilingual_encoder_matches_a_sentence_in_other_languages():
    disable_telemetry()
    from huggingface_hub import try_to_load_from_cache

    repository, revision, layout, _ = SHIPPED["multilingual"]
    if not all(try_to_load_from_cache(repository, name, revision=revision) for name in layout):
        pytest.skip("run `newsalign download --encoder multilingual` first")
    encoder = Encoder("multilingual")
    vectors = np.array([encoder.encode(text).vector for text in TEXTS])
    translations = [
        "五月公交票价上涨。",
        "Thư viện đóng cửa vào tháng sáu.",
        "Der Rat tagte Montag.",
    ]
    assert [(vectors @ encoder.encode(t).vector).argmax() for t in translations] == [0, 1, 2]
    assert (encoder.name, encoder.checksum) == ("multilingual", "eaa086f0")


# It stops at an import that comes too early, so that a failing test sends nothing either.
WATCH_IMPORTS = """
import os, sys
switches = {"onnxruntime": "ORT_DISABLE_TELEMETRY", "huggingface_hub": "HF_HUB_DISABLE_TELEMETRY"}

def watch(event, arguments):
    if event == "import" and arguments[0] in switches:
        assert os.environ[switches.pop(arguments[0])] == "1", arguments[0]

sys.addaudithook(watch)
from models.ranking.encoder import Encoder
Encoder()
assert not switches
"""


def test_telemetry_is_off_before_its_libraries_are_imported():
    switched_on = {"ORT_DISABLE_TELEMETRY": "0", "HF_HUB_DISABLE_TELEMETRY": "0"}
    subprocess.run([sys.executable, "-c", WATCH_IMPORTS], env=os.environ | switched_on, check=True)


def test_telemetry_is_off_in_a_program_that_imported_the_hub_first(monkeypatch):
    disable_telemetry()
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
    Encoder()
    assert constants.HF_HUB_DISABLE_TELEMETRY
