"""Counting keys. On an article's few, `np.unique` takes several times as long as its own sort."""

import numpy as np

from models.arrays import Keys, compiled


def count_keys(keys: Keys) -> tuple[Keys, Keys]:
    """The distinct keys in order, and how often each occurs."""
    return _runs(np.sort(keys))


@compiled
def _runs(ordered: Keys) -> tuple[Keys, Keys]:
    distinct, counts, found = np.empty_like(ordered), np.zeros_like(ordered), 0
    for at, key in enumerate(ordered):
        found += at == 0 or key != ordered[at - 1]
        distinct[found - 1] = key
        counts[found - 1] += 1
    return distinct[:found].copy(), counts[:found]
