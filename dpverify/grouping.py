"""Finds the equal rows of some columns: by counting where codes are small, and else by sorting."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Integers: TypeAlias = NDArray[np.integer[Any]]

_DENSE = 4  # a column is counted if its range is at most so many times its length


def joint_codes(*columns: NDArray[Any]) -> Integers:
    """A code from 0 up for each row, the same for equal rows, in the order of the rows' values."""
    codes, count = _ranks(columns[0])
    for column in columns[1:]:
        more, kinds = _ranks(column)
        if count * kinds >= 2**62:
            codes, count = _ranks(codes)
        codes, count = codes * kinds + more, count * kinds
    return _ranks(codes)[0] if len(columns) > 1 else codes


def groups(*columns: NDArray[Any]) -> tuple[Integers, Integers]:
    """The joint code of each row, and one row for each code."""
    codes = joint_codes(*columns)
    examples = np.empty(int(codes.max()) + 1, int)
    examples[codes] = np.arange(len(codes))
    return codes, examples


def _ranks(column: NDArray[Any]) -> tuple[Integers, int]:
    if column.dtype.kind in "iuf":
        low, high = column.min(), column.max()
        is_narrow = float(high) - float(low) <= _DENSE * len(column) and abs(float(low)) < 2**52
        if is_narrow and (column.dtype.kind != "f" or (column == np.rint(column)).all()):
            offsets = column.astype(np.int64) - int(low)
            present = np.zeros(int(high) - int(low) + 1, bool)
            present[offsets] = True
            ranks = np.cumsum(present) - 1
            return ranks[offsets], int(ranks[-1]) + 1
    values, codes = np.unique(column, return_inverse=True)
    return codes, len(values)
