"""Gathers the outcomes of a real function into blocks."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpverify.outcomes import SLOTS, Block, Raised, Template, ensure_within_limit, raised, split

_NUMPY_SCALARS = {np.float64, np.float32, np.int64, np.int32, np.bool_}
_SCALARS = frozenset({*SLOTS, *_NUMPY_SCALARS})
_FLAT = _SCALARS | {type(None)}
_ADDRESS = re.compile(r"(?<= at 0x)[0-9a-fA-F]+")


class Collector:
    """Takes outcomes one by one, and reads each at once: a function may reuse its buffer."""

    def __init__(self) -> None:
        # Common outcomes are sorted by a cheap key, and only one of each key is taken apart.
        self._scalars: defaultdict[type, list[Any]] = defaultdict(list)
        self._flat: defaultdict[tuple[type, ...], list[Any]] = defaultdict(list)
        self._arrays: defaultdict[tuple[Any, ...], list[Any]] = defaultdict(list)
        self._others: defaultdict[Template, list[Any]] = defaultdict(list)

    def add(self, outcome: Any) -> None:
        cls = type(outcome)
        if cls in _SCALARS:
            self._scalars[cls].append(outcome)
        elif (cls is list or cls is tuple) and _FLAT.issuperset(types := (*map(type, outcome),)):
            ensure_within_limit(len(types))
            self._flat[(cls, *types)].append(tuple(outcome))
        elif cls is np.ndarray and outcome.dtype.kind in "biuf":
            ensure_within_limit(outcome.size)
            self._arrays[outcome.dtype, outcome.shape].append(outcome.copy())
        else:
            template, numbers = split(outcome)
            self._others[template].append(numbers)

    def add_error(self, error: Exception) -> None:
        template = raised(error)
        # Where an object lies in memory says how we made the call, not what the input was.
        self._others[Raised(template.type, _ADDRESS.sub("...", template.message))].append(())

    def blocks(self) -> list[Block]:
        blocks = [
            Block(split(values[0])[0], len(values), (_column(values),))
            for values in self._scalars.values()
        ]
        for (cls, *_), rows in self._flat.items():
            columns = (_column(c) for c in zip(*rows, strict=True) if c[0] is not None)
            blocks.append(Block(split(cls(rows[0]))[0], len(rows), tuple(columns)))
        blocks += [array_block(np.array(arrays)) for arrays in self._arrays.values()]
        for template, rows in self._others.items():
            blocks.append(Block(template, len(rows), tuple(map(_column, zip(*rows, strict=True)))))
        return blocks


def array_block(runs: NDArray[Any]) -> Block:
    """The block of a numeric array that holds one run at each place along axis 0."""
    columns = np.array(runs.reshape(len(runs), runs[0].size).T, order="C")
    return Block(split(runs[0, ...] if runs.ndim > 1 else runs[0])[0], len(runs), tuple(columns))


def _column(values: Sequence[Any]) -> NDArray[Any]:
    column = np.array(values)
    if column.dtype == object:  # integers past 64 bits
        return np.array(
            [v if abs(v) < 2**1023 else math.inf * (1 - 2 * (v < 0)) for v in values], "d"
        )
    return column
