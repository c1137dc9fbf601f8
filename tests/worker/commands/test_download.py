"""Fetching the encoder, from a stand-in for Hugging Face, and what the demo does without it."""

import hashlib
import os
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest
from werkzeug import Request, Response
from werkzeug.serving import make_server

from models.ranking import weights
from models.ranking.encoder import Encoder
from models.ranking.encoder.files import SHIPPED
from tests.commands import NEWSALIGN, newsalign


@pytest.fixture
def hub(tmp_path):
    """It serves the English encoder to a command that starts with an empty cache."""
    repository, revision, *_ = SHIPPED["english"]
    files = {f"/{repository}/resolve/{revision}/{n}": path for n, path in Encoder().files.items()}

    @Request.application
    def answer(request):
        hub.requests.append(request.path)
        if hub.down:
            return Response(status=503)
        data = files[request.path].read_bytes()
        headers = {"X-Repo-Commit": revision, "ETag": hashlib.sha256(data).hexdigest()}
        return Response(data, headers=headers)

    def run(*arguments):
        address = f"http://127.0.0.1:{server.port}"
        environment = {k: v for k, v in os.environ.items() if not k.startswith("HF_")}
        environment |= {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path), "no_proxy": "*"}
        command = [NEWSALIGN, *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    hub = SimpleNamespace(requests=[], down=False, paths=set(files), run=run)
    server = make_server("127.0.0.1", 0, answer)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield hub
    server.shutdown()


def test_a_download_says_its_size_happens_once_and_makes_a_usable_folder(hub, tmp_path):
    first = hub.run("download")
    assert (first.returncode, first.stdout) == (0, "")
    assert "model_quantized.onnx of Xenova/all-MiniLM-L6-v2 (23.0 MB).\n" in first.stderr
    assert set(hub.requests) == hub.paths

    hub.requests.clear()
    assert hub.run("download", tmp_path / "copy").returncode == 0
    assert not hub.requests
    assert Encoder(str(tmp_path / "copy")).name == "english"
    assert newsalign("download", tmp_path / "copy").exit_code == 0


def test_a_failed_download_is_one_line_after_one_request(hub):
    hub.down = True
    result = hub.run("download", "--encoder", "multilingual")
    assert (result.returncode, len(hub.requests), result.stderr.count("\n")) == (1, 1, 1)
    assert "Hugging Face did not give it" in result.stderr


@pytest.fixture
def demo(monkeypatch):
    """Run the demo until it has chosen its method, and return that with what it said."""

    def run(*flags):
        result = newsalign("demo", *flags)
        return result.stdout.partition("/")[0], result.stderr

    def write_page(inputs, models, output):
        print(models.method.name)

    monkeypatch.setattr(sys.modules["worker.commands.demo"], "_write_page", write_page)
    return run


def test_the_demo_is_neural_unless_told_otherwise(demo):
    assert demo()[0] == "neural"
    assert demo("--method", "paper")[0] == "paper"
    assert demo("--weights", weights.SHIPPED / "default.json")[0] == "default"


def test_the_demo_goes_on_without_the_extra_unless_neural_was_asked_for(demo, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    method, said = demo()
    assert method == "default"
    assert 'default method, because the neural method needs the "neural" extra' in said
    method, said = demo("--method", "neural")
    assert (method, said[:6]) == ("", "Error:")


def test_the_demo_goes_on_if_the_encoder_cannot_be_fetched(demo, monkeypatch, tmp_path):
    def refuse(*arguments, **options):
        raise OSError("no network")

    Encoder()  # imports the hub's client with its telemetry off
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", refuse)
    method, said = demo()
    assert method == "default"
    assert "Hugging Face did not give it: no network" in said
