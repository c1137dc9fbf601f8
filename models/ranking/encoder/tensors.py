"""Reads float32 tensors, or some of their rows, from a safetensors file."""

import json
import os
import weakref
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Tensor = NDArray[np.float32]
_LENGTH_BYTES = 8  # the file starts with the length of its header


class TensorFile:
    """The safetensors library maps the file, and mapped pages would count as our memory."""

    def __init__(self, path: Path) -> None:
        self._file = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file)
        length = int.from_bytes(os.pread(self._file, _LENGTH_BYTES, 0), "little")
        self._data, size = _LENGTH_BYTES + length, path.stat().st_size
        if self._data > size:
            raise ValueError(f"{path} is not a safetensors file")
        self._header = json.loads(os.pread(self._file, length, _LENGTH_BYTES))
        self._header.pop("__metadata__", None)
        if any(self._data + entry["data_offsets"][1] > size for entry in self._header.values()):
            raise ValueError(f"{path} is cut short")

    def __getitem__(self, name: str) -> Tensor:
        shape, start, end = self._locate(name)
        return np.frombuffer(os.pread(self._file, end - start, start), "<f4").reshape(shape)

    def rows(self, name: str, indexes: Sequence[int]) -> Tensor:
        (count, width), start, end = self._locate(name)
        if max(indexes) >= count:
            raise ValueError(f"{name} has only {count} rows")
        size = (end - start) // count
        rows = b"".join(os.pread(self._file, size, start + index * size) for index in indexes)
        return np.frombuffer(rows, "<f4").reshape(len(indexes), width)

    def _locate(self, name: str) -> tuple[list[int], int, int]:
        entry = self._header.get(name)
        if not entry or entry["dtype"] != "F32":
            raise ValueError(f"it has no float32 tensor named {name}")
        start, end = entry["data_offsets"]
        return entry["shape"], self._data + start, self._data + end
