"""What a comment does: it reports an error, asks a question, tells an experience, or abuses.

Each kind has a logistic regression over hashed words and pairs of words. One set of weights serves
every language, so a comment has its kinds even before its article has come.
"""

import functools
import io
import math
import re
import struct
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self
from zipfile import BadZipFile
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from models.interface import SetupError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

KINDS = ("error", "question", "experience", "abusive")
FORMAT = 1  # of the weights' file. A change to `features` needs a new one.
SHIPPED = Path(__file__).with_name("trained") / "kinds.npz"

_LONGEST = 5000  # characters that are read
_QUOTED = re.compile(r"^>.*", re.MULTILINE)
# A token is a word, a mark, or one character of a script that has no spaces.
# The space and the plain letters change no token. They are there because they are quick to match.
_TOKEN = re.compile(r" ?+([a-z]++(?!\w)|[^\W\u3040-\u9fff]+|\S)")
_STEM = 4  # letters
_CACHED_TOKENS = 2**15
_MARGIN = 1.0  # Teaching takes an example this far past the threshold, in log odds.
_RIDGE = 0.01  # It only keeps copies that are given different kinds from having no solution.

Keys = NDArray[np.uint32]
Floats = NDArray[np.float64]
Labelled = Sequence[tuple[str, Collection[str]]]  # texts, each with its kinds


class Weights(NamedTuple):
    keys: Keys  # in order, and at least one
    values: Floats  # a row for each key, and a column for each kind

    def of(self, keys: Keys) -> Floats:
        """The sum of these features' rows."""
        rows = self.keys.searchsorted(keys)
        is_known = self.keys.take(rows, mode="clip") == keys
        total: Floats = is_known @ self.values.take(rows, axis=0, mode="clip")
        return total


@dataclass(frozen=True)
class KindClassifier:
    weights: Weights
    biases: Floats
    thresholds: Floats  # in log odds
    common: Keys  # features that so many comments have that a few examples must not move them
    learnt: Weights | None = None  # from an article's examples

    def log_odds(self, keys: Keys) -> Floats:
        total = self.weights.of(keys) + (self.learnt.of(keys) if self.learnt else 0)
        return total * scale(len(keys)) + self.biases

    def scores(self, text: str) -> dict[str, float]:
        """The probability of each kind."""
        return dict(zip(KINDS, _probabilities(self.log_odds(features(text))), strict=True))

    def kinds(self, scores: Mapping[str, float]) -> list[str]:
        return [kind for kind, least in self._least.items() if scores.get(kind, 0) >= least]

    def taught(self, examples: Labelled) -> Self:
        """The least change to the rarer features' weights that gets these examples right."""
        each = [features(text) for text, _ in examples]
        if not any(map(len, rare := [np.setdiff1d(keys, self.common) for keys in each])):
            return self
        signs = 2 * truths(examples) - 1
        margins = signs * (np.array([*map(self.log_odds, each)]) - self.thresholds)
        keys, rows = matrix(rare, [scale(len(keys)) for keys in each])
        gram = (rows @ rows.T).toarray() + _RIDGE * np.eye(len(each))
        shortfalls = signs * np.maximum(_MARGIN - margins, 0)
        return replace(self, learnt=Weights(keys, rows.T @ np.linalg.solve(gram, shortfalls)))

    def to_bytes(self) -> bytes:
        keys, values = self.weights
        np.savez_compressed(
            file := io.BytesIO(), format=FORMAT, keys=keys, values=values.astype(np.float16),
            biases=self.biases, thresholds=self.thresholds, common=self.common,
        )  # fmt: skip
        return file.getvalue()

    @functools.cached_property
    def _least(self) -> dict[str, float]:
        return dict(zip(KINDS, _probabilities(self.thresholds), strict=True))


def load_kinds(path: Path | None = None) -> KindClassifier:
    return _read(path) if path else _shipped()


def features(text: str) -> Keys:
    """The hashes of its tokens, their stems and their pairs, and of the tokens of its questions."""
    text = unicodedata.normalize("NFKC", _QUOTED.sub("", text[:_LONGEST])).lower()
    tokens = ["", *_TOKEN.findall(text.replace("’", "'")), ""]
    hashes = np.frombuffer(b"".join(map(_HASHES.__getitem__, tokens)), "<u4")
    words = hashes[::2]
    parts = [hashes, words[:-1] * 31 + words[1:]]
    if "?" in text:
        for start, end in pairwise(at for at, token in enumerate(tokens) if token in ".!?。"):
            if tokens[end] == "?":  # Its first word is told apart from the others.
                parts += words[start + 1 : end] + 1, words[start + 1 : start + 2] + 2
    (keys := np.concatenate(parts)).sort()
    distinct: Keys = keys[1:][keys[1:] != keys[:-1]]  # The first is the empty token's, which is 0.
    return distinct


def scale(features: int) -> float:
    """Each feature's value. It falls more slowly than in a cosine, since one word may be enough."""
    return 0.5 * float(max(features, 1) ** -0.35)


def matrix(each: Sequence[Keys], values: Sequence[float]) -> tuple[Keys, "csr_array"]:
    """All the keys, and a row for each text that has its value in its keys' columns."""
    from scipy.sparse import csr_array  # It is slow to import, and scoring does without it.

    keys, columns = np.unique(np.concatenate(each), return_inverse=True)
    lengths = [*map(len, each)]
    parts = np.repeat(values, lengths), columns, np.cumsum([0, *lengths])
    return keys, csr_array(parts, (len(each), len(keys)))


def truths(labelled: Labelled) -> Floats:
    return np.array([[kind in kinds for kind in KINDS] for _, kinds in labelled], float)


class _Hashes(dict[str, bytes]):
    """Those of each token and its stem. `lru_cache` is slower, as it keeps its entries in order."""

    def __missing__(self, token: str) -> bytes:
        if len(self) >= _CACHED_TOKENS:
            self.clear()
        stem = token if len(token) < _STEM else token[:_STEM] + "*"
        whole, cut = token.encode(errors="surrogatepass"), stem.encode(errors="surrogatepass")
        return self.setdefault(token, struct.pack("<2I", crc32(whole), crc32(cut)))


_HASHES = _Hashes()


def _probabilities(log_odds: Floats) -> list[float]:
    return [round(0.5 + math.tanh(value / 2) / 2, 3) for value in log_odds.tolist()]


@functools.cache
def _shipped() -> KindClassifier:
    return _read(SHIPPED)


def _read(path: Path) -> KindClassifier:
    try:
        with np.load(path) as file:
            if (found := int(file["format"])) != FORMAT:
                raise SetupError(f"{path} has format {found}, and this newsalign reads {FORMAT}.")
            weights = Weights(file["keys"], file["values"].astype(float))
            return KindClassifier(weights, file["biases"], file["thresholds"], file["common"])
    except (OSError, EOFError, ValueError, KeyError, TypeError, BadZipFile) as error:
        raise SetupError(f"{path} is not a file from `newsalign train --kinds`.") from error
