"""Sorting lanes into sets that agree on some arrays."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from dpverify.sample.lanes.values import Array

_SMALL = 2**16  # up to this many possible codes, counting them beats sorting them


def distinct(arrays: Iterable[Array], width: int) -> tuple[Array, Array]:
    """One lane of each set, and the number of each lane's set. The arrays hold ints or bools."""
    codes, size = np.zeros(width, int), 1
    for array in arrays:
        low = int(array.min())
        span = int(array.max()) - low + 1
        if span > 2**31:
            codes_here, span = _renumber(array - low, span)
        else:
            codes_here = np.subtract(array, low, dtype=int)
        if size * span > 2**62:
            codes, size = _renumber(codes, size)
        codes, size = codes * span + codes_here, size * span
    codes, size = _renumber(codes, size)
    examples = np.empty(size, int)
    examples[codes] = np.arange(width)
    return examples, codes


def _renumber(codes: Array, size: int) -> tuple[Array, int]:
    """Codes below `size` as 0, 1, ..., and how many of those there are."""
    if size > _SMALL:
        used, codes = np.unique(codes, return_inverse=True)
        return codes, len(used)
    used = np.bincount(codes).nonzero()[0]
    numbers = np.empty(size, int)
    numbers[used] = np.arange(len(used))
    return numbers.take(codes), len(used)
