"""Turns Python's values into the numbers and words of `Samples`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dpverify.api.exactness import WHOLE_FLOATS
from dpverify.grouping import Integers, joint_codes
from dpverify.leakage.shannon import Floats
from dpverify.outcomes import Block, Template, split

Parts: TypeAlias = tuple[Floats, Integers]

_NOT_FINITE = 4  # the words below this are "a number", NaN and the two infinities


def from_values(observations: Iterable[Any]) -> Parts:
    """From an array or a data frame with a row for each sample, or from any values."""
    is_array = hasattr(observations, "__array__")
    values: Any = np.asarray(observations) if is_array else list(observations)
    with suppress(ValueError):  # of unequal shapes
        array = np.asarray(values)
        if array.dtype.kind in "biuf" and array.size:
            return _joined([(slice(None), array.reshape(len(array), -1).T)], len(array))
    rows: dict[Template, list[tuple[Any, ...]]] = defaultdict(list)
    for row, value in enumerate(values.tolist() if is_array else values):
        template, numbers = split(value)
        rows[template].append((row, *numbers))
    kinds = ([np.array(column) for column in zip(*some, strict=True)] for some in rows.values())
    return _joined([(places, columns) for places, *columns in kinds], len(values))


def from_blocks(blocks: Sequence[Block]) -> Parts:
    """The outcomes in the order of the blocks."""
    parts: dict[Template, list[list[NDArray[Any]]]] = defaultdict(list)
    done = 0
    for block in blocks:
        columns = [np.full(block.count, column) for column in block.columns]
        parts[block.template].append([np.arange(done, done := done + block.count), *columns])
    kinds = ([*map(np.concatenate, zip(*some, strict=True))] for some in parts.values())
    return _joined([(places, columns) for places, *columns in kinds], done)


def _joined(kinds: Sequence[tuple[Any, Any]], count: int) -> Parts:
    """From the rows and the columns of each kind of outcome."""
    numbers = np.zeros((count, max([1, *(len(columns) for _, columns in kinds)])))
    words = np.zeros(numbers.shape, np.int32)
    for kind, (rows, columns) in enumerate(kinds):
        words[rows, 0] = _NOT_FINITE * kind
        for place, column in enumerate(columns):
            # Floats would merge huge integers that differ. Their ranks keep them apart.
            is_huge = column.dtype.kind in "iuO" and np.abs(column).max() >= WHOLE_FLOATS
            numbers[rows, place] = joint_codes(column) if is_huge else column
    if not np.isfinite(numbers).all():
        for word, found in enumerate([np.isnan(numbers), numbers == np.inf, numbers == -np.inf], 1):
            words[found] += word
            numbers[found] = 0
    return numbers, words
