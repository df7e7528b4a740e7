"""Observations as points: equal ones merged, and near ones gathered into cells."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, cycle

import numpy as np

from dpverify.grouping import Integers, groups, joint_codes
from dpverify.leakage.shannon import Floats, entropy

_UNLIKE_SCALES = 3
_FULL = 1.5  # a cell is halved while it holds this many times its share


@dataclass(frozen=True)
class Points:
    """The distinct observations. Two of different kinds have no distance."""

    kinds: Integers  # they do not fall
    numbers: Floats  # a row for each point
    sizes: Integers  # how many samples lie on each
    _orders: dict[int, Integers] = field(default_factory=dict)  # by each column's values

    @classmethod
    def of(cls, kinds: Integers, numbers: Floats) -> tuple[Points, Integers]:
        """The points of some samples, and the point of each sample."""
        codes, sample = groups(kinds, *numbers.T)
        varies = numbers.min(axis=0) < numbers.max(axis=0)
        return cls(kinds[sample], numbers[sample][:, varies], np.bincount(codes)), codes

    def __len__(self) -> int:
        return len(self.kinds)

    @cached_property
    def spaces(self) -> list[Floats]:
        """Coordinates to measure distance in: the numbers and, if their units differ, their ranks.

        Points of one kind are less than 1 apart, and points of two kinds more than 1.
        """
        if not self.numbers.size:
            return []
        scaled = _shrunk(self.numbers)
        spaces = [scaled]
        spreads = scaled.std(axis=0)
        if spreads.max() > _UNLIKE_SCALES * spreads.min():
            spaces.append(_shrunk(np.column_stack([self._ranks(c) for c in self.numbers.T])))
        if self.kinds[0] != self.kinds[-1]:
            return [np.column_stack([space, 2.0 * self.kinds]) for space in spaces]
        return spaces

    def cells(self, count: int, columns: Sequence[int]) -> Integers:
        """The cell of each point: `count` cells or so, of like numbers of samples, one kind each.

        Cells are halved along each of `columns`, and then along every column in turn.
        """
        target = int(self.sizes.sum()) / count
        cells = joint_codes(self.kinds)
        dimensions = self.numbers.shape[1]
        idle: set[int] = set()
        for column in chain(columns, cycle(range(dimensions))):
            if len(idle) == dimensions or np.bincount(cells, self.sizes).max() <= _FULL * target:
                break
            halved = self._halved(cells, column, target)
            idle = idle | {column} if halved.max() == cells.max() else set()
            cells = halved
        return cells

    def telling_columns(self, codes: Integers, secrets: Integers) -> list[int]:
        """Columns for `cells`: at each step, the one whose halves tell most of these secrets."""
        if self.numbers.shape[1] < 2:
            return []
        chosen, where, sizes = np.unique(codes, return_inverse=True, return_counts=True)
        few = Points(self.kinds[chosen], self.numbers[chosen], sizes)

        def doubt(cells: Integers) -> float:
            pairs = np.unique(cells[where] * (secrets.max() + 1) + secrets, return_counts=True)[1]
            return entropy(pairs / len(codes)) - entropy(np.bincount(cells[where]) / len(codes))

        cells, columns = joint_codes(few.kinds), []
        for _ in range(len(codes).bit_length() - 4):
            options = [few._halved(cells, column, 0) for column in range(self.numbers.shape[1])]
            columns.append(int(np.argmin([doubt(option) for option in options])))
            cells = options[columns[-1]]
        return columns

    def _halved(self, cells: Integers, place: int, target: float) -> Integers:
        column = self.numbers[:, place]
        if place not in self._orders:
            self._orders[place] = np.argsort(column)
        order = self._orders[place]
        narrow = cells.astype(np.min_scalar_type(cells.max()))  # NumPy sorts these by radix
        order = order[np.argsort(narrow[order], kind="stable")]
        totals = np.bincount(cells, self.sizes)
        middles = np.cumsum(totals) - totals / 2
        medians = column[order[np.searchsorted(np.cumsum(self.sizes[order]), middles)]][cells]
        # Points on the median stay together, on the side that leaves the halves more even.
        over, under = column > medians, column < medians
        joins_over = np.bincount(cells, self.sizes * over) < np.bincount(cells, self.sizes * under)
        upper = np.where(joins_over[cells], ~under, over) & (totals > _FULL * target)[cells]
        halves = 2 * cells + upper
        return (np.cumsum(np.bincount(halves) > 0) - 1)[halves]

    def _ranks(self, column: Floats) -> Floats:
        codes = joint_codes(column)
        sizes = np.bincount(codes, self.sizes)
        return (np.cumsum(sizes) - sizes / 2)[codes]


def _shrunk(numbers: Floats) -> Floats:
    """Scaled by a power of two, which keeps ties, until no two rows are as much as 1 apart."""
    halves = numbers / 2
    widest = (halves.max(axis=0) - halves.min(axis=0)).max()
    exponent = int(np.frexp(widest)[1]) + numbers.shape[1].bit_length()
    scaled: Floats = np.ldexp(halves, -exponent)
    return scaled
