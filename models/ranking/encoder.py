"""A sentence encoder in ONNX format."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from models.arrays import Floats, count_bytes
from models.interface import DEFAULT_ENCODER, SetupError

# The shipped weights were trained on this revision of the default encoder.
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
MOST_TOKENS = 256
_MOST_CHARACTERS = 16 * MOST_TOKENS  # spares the tokenizer the rest of a long text
_CACHE_BYTES = 40_000_000  # the cache spares a refit from encoding its comments again
_MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")


Signs = NDArray[np.uint8]


class Encoding(NamedTuple):
    vector: Floats  # the mean of the token vectors, at unit length
    tokens: Signs  # each token's vector as one bit a dimension, which ranks as well as the whole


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


class Encoder:
    def __init__(self, source: str = DEFAULT_ENCODER) -> None:
        """`source` is a folder, or the name of a model on Hugging Face."""
        try:
            disable_telemetry()
            import onnxruntime
            from tokenizers import Tokenizer, Truncation
        except ImportError as error:
            raise SetupError(
                'the neural method needs the "neural" extra. In the checkout, run '
                '`deploy/install neural`, or `pip install ".[neural]"`'
            ) from error

        self._source, model = source, _find(source, *_MODEL_FILES)
        tokenizer = Tokenizer.from_file(str(_find(source, "tokenizer.json")))
        tokenizer.padding, tokenizer.truncation = None, Truncation(MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # sums across threads differ in their last bits
        self._session = onnxruntime.InferenceSession(model, options)
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        self._encodings: LRUCache[bytes, Encoding] = LRUCache(_CACHE_BYTES, count_bytes)
        with model.open("rb") as file:
            self.checksum = hashlib.file_digest(file, "sha256").hexdigest()[:8]

    def __reduce__(self) -> tuple[type, tuple[str]]:
        """Pickle only the source, since an ONNX session cannot be sent to another process."""
        return Encoder, (self._source,)

    def encode(self, text: str) -> Encoding:
        """Texts are not batched, as a quantised model's output depends on the rest of the batch."""
        text = text[:_MOST_CHARACTERS]
        digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest()
        if (encoding := self._encodings.get(digest)) is None:
            ids = np.array([self._tokenizer.encode(text).ids], np.int64)
            given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            tokens = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
            vector = tokens.mean(axis=0)
            vector /= np.sqrt((vector * vector).sum())
            words = tokens[1:-1] if len(tokens) > 2 else tokens  # drops [CLS] and [SEP]
            encoding = Encoding(vector.astype(float), np.packbits(words > 0, axis=1))
            self._encodings[digest] = encoding
        return encoding


def _find(source: str, *names: str) -> Path:
    """Return the first of the files that the model has. A cached one needs no network."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    revision = DEFAULT_REVISION if source == DEFAULT_ENCODER else None
    is_folder = Path(source).is_dir()
    try:
        for name in names:
            local = (
                Path(source, name)
                if is_folder
                else try_to_load_from_cache(source, name, revision=revision)
            )
            if isinstance(local, str | Path) and Path(local).is_file():
                return Path(local)
        for name in () if is_folder else names:
            with suppress(errors.RemoteEntryNotFoundError):
                return Path(hf_hub_download(source, name, revision=revision))
    except (OSError, ValueError) as error:
        raise SetupError(
            f"the encoder {source} is not a folder, and Hugging Face did not give it: {error}"
        ) from error
    raise SetupError(f"the encoder {source} has no {' or '.join(names)}")
