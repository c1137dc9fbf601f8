"""A sentence encoder, which turns a text into one vector, and one for each of its tokens."""

import hashlib
import threading
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from models.arrays import Floats, count_bytes
from models.interface import DEFAULT_ENCODER, SetupError
from models.ranking.encoder.files import find_files, identify
from models.ranking.encoder.telemetry import disable_telemetry

_MOST_CHARACTERS = 4096  # spares the tokenizer the rest of a long text
_CACHE_BYTES = 40_000_000  # the cache spares a refit from encoding its comments again

Signs = NDArray[np.uint8]


class Encoding(NamedTuple):
    vector: Floats  # the mean of the token vectors, at unit length
    tokens: Signs  # each token's vector as one bit a dimension, which ranks as well as the whole


class Encoder:
    name: str | None
    """Which shipped encoder these files are, "english" or "multilingual". None for any other."""
    checksum: str

    def __init__(self, source: str = DEFAULT_ENCODER) -> None:
        """`source` is a folder, a shipped encoder's name, or a model's name on Hugging Face."""
        try:
            disable_telemetry()
            from models.ranking.encoder.networks import load_network

            self._source, self.files = source, find_files(source)
            self.name, self.checksum = identify(source, self.files)
            self._network = load_network(source, self.files)
        except ImportError as error:
            raise SetupError(
                'the neural method needs the "neural" extra. In the checkout, run '
                '`deploy/install neural`, or `pip install ".[neural]"`'
            ) from error
        self._encodings: LRUCache[bytes, Encoding] = LRUCache(_CACHE_BYTES, count_bytes)
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[str]]:
        """Pickle only the source, since an ONNX session cannot be sent to another process."""
        return Encoder, (self._source,)

    def encode(self, text: str) -> Encoding:
        """Texts are not batched, as a quantised model's output depends on the rest of the batch."""
        encoded, digest = _cut_and_digest(text)
        with self._lock:
            encoding = self._encodings.get(digest)
        if encoding is None:
            tokens = self._network.token_vectors(encoded.decode())
            vector = tokens.mean(axis=0)
            vector /= np.sqrt((vector * vector).sum())
            words = tokens[1:-1] if len(tokens) > 2 else tokens  # drops [CLS] and [SEP]
            encoding = Encoding(vector.astype(float), np.packbits(words > 0, axis=1))
            with self._lock:
                self._encodings[digest] = encoding
        return encoding

    def is_cached(self, text: str) -> bool:
        """Asking counts as a use, so the encoding is then among the last to be dropped."""
        with self._lock:
            return self._encodings.get(_cut_and_digest(text)[1]) is not None


def _cut_and_digest(text: str) -> tuple[bytes, bytes]:
    encoded = text[:_MOST_CHARACTERS].encode(errors="replace")
    return encoded, hashlib.blake2b(encoded, digest_size=16).digest()
