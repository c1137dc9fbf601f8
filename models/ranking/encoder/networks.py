"""The networks that give a vector for each token. Import this after `disable_telemetry`."""

import json
from pathlib import Path

import numpy as np
import onnxruntime

from models.arrays import Floats
from models.interface import SetupError
from models.ranking.encoder.files import Files
from models.ranking.encoder.tensors import TensorFile

_WORDS = "embeddings.word_embeddings.weight"


class OnnxNetwork:
    MOST_TOKENS = 256

    def __init__(self, model: Path, tokenizer_file: Path) -> None:
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(str(tokenizer_file))
        tokenizer.padding, tokenizer.truncation = None, Truncation(self.MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._session = _session(model)
        self._inputs = [entry.name for entry in self._session.get_inputs()]

    def token_vectors(self, text: str) -> Floats:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vectors: Floats = self._session.run(None, {n: given[n] for n in self._inputs})[0][0]
        return vectors


class SafetensorsNetwork:
    """A BERT with XLM-R's vocabulary, whose table of tokens stays on disk.

    The vocabulary takes 54 MB in sentencepiece, against 327 MB in `tokenizers`.
    """

    MOST_TOKENS = 128  # the multilingual model was trained on no more
    _START, _END, _UNKNOWN = 0, 2, 3

    def __init__(self, model: Path, tokenizer_file: Path, config: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        from models.ranking.encoder.bert import build_bert

        self._tensors = TensorFile(model)
        graph = build_bert(self._tensors, json.loads(config.read_bytes()))
        # The optimiser would fuse each sum with its normalisation, which costs a sixth more time.
        self._session = _session(graph, optimise=False)
        self._tokenizer = SentencePieceProcessor(model_proto=tokenizer_file.read_bytes())
        self._tensors.rows(_WORDS, [len(self._tokenizer)])  # the table must reach the last piece
        positions = self._tensors["embeddings.position_embeddings.weight"][: self.MOST_TOKENS]
        self._positions = positions + self._tensors["embeddings.token_type_embeddings.weight"][0]

    def token_ids(self, text: str) -> list[int]:
        """XLM-R numbers each piece one higher than sentencepiece does, except the unknown one."""
        pieces = self._tokenizer.encode(text)[: self.MOST_TOKENS - 2]
        return [self._START, *(p + 1 if p else self._UNKNOWN for p in pieces), self._END]

    def token_vectors(self, text: str) -> Floats:
        words = self._tensors.rows(_WORDS, self.token_ids(text))
        given = {"words": words[None], "positions": self._positions[None, : len(words)]}
        vectors: Floats = self._session.run(None, given)[0][0]
        return vectors


def load_network(source: str, files: Files) -> OnnxNetwork | SafetensorsNetwork:
    kind = SafetensorsNetwork if "model.safetensors" in files else OnnxNetwork
    try:
        network = kind(*files.values())
        network.token_vectors("a")  # some faults show only in a run
    except ImportError:
        raise
    except Exception as error:  # the libraries' errors have no narrower class in common
        raise SetupError(f"the encoder {source} cannot be read: {error}") from error
    return network


def _session(model: Path | bytes, *, optimise: bool = True) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # sums across threads differ in their last bits
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options)
