"""Array types, and numba's compiler with the settings that every kernel shares."""

import functools
import logging
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Keys = NDArray[np.int64]
Mask = NDArray[np.bool_]
Sparse = Any  # scipy.sparse.csr_array, which ships no annotations

_MARK = re.compile(rb"^@(subroutine|inlined)", re.MULTILINE)
_Function = TypeVar("_Function", bound=Callable[..., Any])


class SparseRows(NamedTuple):
    """The fields of a `Sparse`. scipy is slow to import, and to check a small array."""

    data: Floats
    indices: Ints
    indptr: Ints
    shape: tuple[int, int]

    def for_scipy(self) -> Sparse:
        from scipy import sparse

        return sparse.csr_array((self.data, self.indices, self.indptr), self.shape)


def compiled(function: _Function) -> _Function:
    """A kernel that Python calls: compiled on first use, and kept on disk.

    Kernels release the GIL, so Kafka's heartbeats go on during a long fit. They do not use fast
    math, so sums keep the order in which they are written.
    """
    # numba notices a change to the kernel's own file only. Its cache goes by name, so the name
    # stands for the files of the subroutines too.
    function.__qualname__ += f"_{_subroutines_checksum():x}"
    kernel = numba.njit(nogil=True, error_model="numpy")(function)
    if kernel is not function:  # NUMBA_DISABLE_JIT leaves the function as it is
        try:
            kernel.enable_caching()
        except RuntimeError:  # numba has found no folder that it can write
            _warn_of_no_cache()
    return cast(_Function, kernel)


def subroutine(function: _Function) -> _Function:
    """A function that kernels call. From Python it runs uncompiled.

    One kernel must not call another: the copy cached inside the caller can clash with the one
    cached on its own, if different processes compiled them.
    """
    return register_jitable(error_model="numpy")(function)


def inlined(function: _Function) -> _Function:
    """A subroutine of inner loops. It may make no array, and so need not count references."""
    return register_jitable(error_model="numpy", forceinline=True, _nrt=False)(function)


@functools.cache
def _warn_of_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "Compiled code cannot be kept, so every start will be slow. "
        "Set NUMBA_CACHE_DIR to a folder that newsalign can write."
    )


@functools.cache
def _subroutines_checksum() -> int:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return zlib.crc32(b"".join(source for source in sources if _MARK.search(source)))


def count_bytes(value: object) -> int:
    """The memory of the arrays in nested tuples."""
    return sum(map(count_bytes, value)) if isinstance(value, tuple) else getattr(value, "nbytes", 0)
