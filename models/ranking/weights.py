"""The weights of the rankers and the confidences, and the JSON file that holds them."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self, get_args, get_type_hints

import msgspec
import numpy as np
from msgspec.structs import asdict, replace

from models.interface import SetupError
from models.ranking import examples
from models.ranking.features import STORY_ONLY
from models.ranking.ranker import PassageRanking, PinInputs, WeightArrays

SHIPPED = Path(__file__).with_name("trained")

_FORMER_VETOES = {"brief_thanks", "insult", "quarrel", "advert"}
_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Inputs(NamedTuple):
    """The names of a method's features and signals, in the order of a `Description`."""

    features: tuple[str, ...]
    signals: tuple[str, ...]
    parts: dict[str, list[str]]  # those that an ablation takes away together
    story_only: frozenset[str]

    @classmethod
    def declared(cls, features: Sequence[type], signals: Sequence[type]) -> Self:
        """Read the names from the fields of named tuples, such as `Features` and `Signals`."""
        feature_hints, signal_hints = (
            {n: h for kind in kinds for n, h in get_type_hints(kind, include_extras=True).items()}
            for kinds in (features, signals)
        )
        marked: dict[str, list[str]] = {}
        for name, hint in (feature_hints | signal_hints).items():
            for mark in get_args(hint)[1:]:
                marked.setdefault(mark, []).append(name)
        story_only = frozenset(marked.pop(STORY_ONLY, ()))
        return cls(tuple(feature_hints), tuple(signal_hints), marked, story_only)

    def by_table(self) -> dict[str, tuple[str, ...]]:
        """For each array of `WeightArrays`, the names of what its weights multiply."""
        return {
            "passage": self.features,
            "story": self.features,
            "confidence": self.signals,
            "scope": self.signals + PassageRanking._fields,
            "pin": self.signals + self.features + PinInputs._fields,
        }


class Weights(msgspec.Struct, frozen=True, kw_only=True):
    """An input that a table omits has the weight 0. `WeightArrays` explains the tables."""

    format: Literal[3] = 3
    method: str
    min_confidence: _Share
    min_passage_confidence: _Share
    sole_match_first: bool = True
    passage: dict[str, float]
    story: dict[str, float]
    confidence: dict[str, float]
    scope: dict[str, float]
    pin: dict[str, float]

    @classmethod
    def shipped(cls, name: str) -> "Weights":
        return read_weights(SHIPPED / f"{name}.json")

    @property
    def checksum(self) -> str:
        return f"{zlib.crc32(msgspec.json.encode(self, order='sorted')):08x}"

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    def arrays(self, method: str, inputs: Inputs) -> WeightArrays:
        if self.method != method:
            raise SetupError(f"the weights are for --method {self.method}, not {method}")
        arrays = {}
        for table, names in inputs.by_table().items():
            weights: dict[str, float] = getattr(self, table)
            if unknown := weights.keys() - names:
                raise SetupError(f"the weights name unknown features: {', '.join(sorted(unknown))}")
            arrays[table] = np.array([weights.get(name, 0.0) for name in names])
        return WeightArrays(**arrays, sole_match_first=self.sole_match_first)


class _Format(msgspec.Struct):
    format: Literal[1, 2, 3] = 1


class _Format1(msgspec.Struct):
    """Format 1 has one ranker, and no weights for scope or pins."""

    method: Literal["default", "neural"]
    min_confidence: _Share
    features: dict[str, float]
    signals: dict[str, float]

    def migrated(self) -> Weights:
        renamed = {"kindred": "related_pieces"}
        weights = replace(
            Weights.shipped(self.method),
            min_confidence=self.min_confidence,
            sole_match_first=False,
            passage=self.features,
            story=self.features,
            confidence={renamed.get(name, name): weight for name, weight in self.signals.items()},
        )
        return _with_later_inputs(weights)


class _Format2(Weights, frozen=True, kw_only=True):
    """In format 2, the pin's model also read the sentence's probability by the story ranker."""

    format: Literal[2] = 2  # type: ignore[assignment]
    method: Literal["default", "neural"]

    def migrated(self) -> Weights:
        pin = dict(self.pin)
        pin["as_passage"] = pin.get("as_passage", 0) + pin.pop("as_story", 0)
        return _with_later_inputs(
            msgspec.convert(asdict(self) | {"format": 3, "pin": pin}, Weights)
        )


def _with_later_inputs(old: Weights) -> Weights:
    """Take the shipped weights for the examples, and for the cues that used to veto a pin."""
    shipped, later = Weights.shipped(old.method), examples.NAMES | _FORMER_VETOES
    tables = {
        table: {n: w for n, w in getattr(shipped, table).items() if n in later}
        | getattr(old, table)
        for table in ("passage", "confidence", "scope", "pin")
    }
    return replace(old, **tables)


def read_weights(path: Path) -> Weights:
    weights = _decode(path)
    return weights.migrated() if isinstance(weights, _Format1 | _Format2) else weights


def stored_checksum(path: Path) -> str:
    """Name the weights as the release that wrote them did, so that workers of both can agree."""
    weights = _decode(path)
    return (weights.migrated() if isinstance(weights, _Format1) else weights).checksum


def _decode(path: Path) -> Weights | _Format1:
    try:
        text = path.read_text("utf-8-sig")
        kind = {1: _Format1, 2: _Format2, 3: Weights}[
            msgspec.json.decode(text, type=_Format).format
        ]
        weights: Weights | _Format1 = msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise SetupError(f"{path} is not a file from `newsalign train`: {error}") from error
    return weights
