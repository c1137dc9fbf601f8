"""Keeps the encoder's libraries from reporting on their use."""

import os


def disable_telemetry() -> None:
    """Turn off the usage reports that onnxruntime and huggingface_hub send by default.

    Each reads its variable as it is imported, so call this first. The calls cover a program that
    has imported them already.
    """
    os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from huggingface_hub import constants

    onnxruntime.disable_telemetry_events()
    constants.HF_HUB_DISABLE_TELEMETRY = True
