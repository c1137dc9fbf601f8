"""Imports the libraries of the "neural" extra, with their telemetry off."""

import os
from importlib.util import find_spec

from models.interface import SetupError

_LIBRARIES = ("huggingface_hub", "onnx", "onnxruntime", "sentencepiece", "tokenizers")


def load_libraries() -> None:
    """Turn off the usage reports that onnxruntime and huggingface_hub send by default.

    Each reads its variable as it is imported, so call this first. The calls cover a program that
    has imported them already.
    """
    if not all(map(find_spec, _LIBRARIES)):
        raise SetupError(
            'the neural method needs the "neural" extra. In the checkout, run '
            '`deploy/install neural`, or `pip install ".[neural]"`'
        )
    os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from huggingface_hub import constants

    onnxruntime.disable_telemetry_events()
    constants.HF_HUB_DISABLE_TELEMETRY = True
