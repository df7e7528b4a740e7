"""Finds the best range of one number: a tail, or a value that comes up again and again."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpverify.events.nodes import Between, number_in
from dpverify.events.table import Numbers, Table
from dpverify.outcomes import Slot
from dpverify.search.learn.contrast import Contrast
from dpverify.search.learn.features import Feature


class Ordered:
    """The values of a term on one side, sorted, to count those in any range."""

    def __init__(self, values: Numbers, table: Table) -> None:
        self._running: Numbers | None = None
        if table.weights is None:
            values = np.sort(values)
        else:
            order = np.argsort(values)
            values = values[order]
            self._running = np.concatenate([[0.0], np.cumsum(table.weights[order])])
        self.values = values[: values.searchsorted(np.nan)]

    def count(self, low: Any, high: Any) -> Any:
        start, end = self.values.searchsorted(low), self.values.searchsorted(high, "right")
        return end - start if self._running is None else self._running[end] - self._running[start]

    def quantile(self, share: float) -> float:
        if not len(self.values):
            return math.nan
        if self._running is None:
            return float(self.values[int(share * (len(self.values) - 1))])
        place = self._running.searchsorted(share * self._running[len(self.values)], "right") - 1
        return float(self.values[min(place, len(self.values) - 1)])

    def landmarks(self) -> Numbers:
        return self.values[_ranks(len(self.values))]


class Ranges:
    """The ranges of a feature that are worth rating, and the count of each on both inputs."""

    def __init__(self, feature: Feature, contrast: Contrast) -> None:
        self.feature = feature
        self._contrast = contrast
        self._sides = [Ordered(feature.term.values(table), table) for table in contrast.tables]
        marks = np.unique(np.concatenate([side.landmarks() for side in self._sides]))
        margin = 2 * (feature.resolution + np.nan_to_num(np.abs(marks), posinf=0) * 2.0**-44)
        below, above = marks, marks
        if feature.slot is Slot.FLOAT:
            below, above = marks - margin, marks + margin
        ends = np.full(len(marks), np.inf)
        # Values first, so that `x == 1` wins a tie against `x >= 1`.
        self._lows = np.concatenate([below, below, -ends])
        self._highs = np.concatenate([above, ends, above])
        self.counts = [side.count(self._lows, self._highs) for side in self._sides]

    def event(self, place: int, caution: float) -> Between | None:
        """The range at `place`, with ends as round as they can be made at little cost."""
        low, high = float(self._lows[place]), float(self._highs[place])
        term, slot = self.feature.term, self.feature.slot
        if slot is not Slot.FLOAT or low == high:
            return Between(term, number_in(slot, low), number_in(slot, high))
        lows, highs = self._rounder(low, high)
        first, second = (side.count(lows, highs) for side in self._sides)
        ratings = self._contrast.rate(first, second, caution)
        usable = self._is_clear(lows) & self._is_clear(highs)
        if not usable.any():
            return None
        best = ratings[usable].max()
        choice = int(np.argmax(usable & (ratings >= best - 0.004 * abs(best))))
        return Between(term, float(lows[choice]) + 0.0, float(highs[choice]) + 0.0)

    def _rounder(self, low: float, high: float) -> tuple[Numbers, Numbers]:
        size = max([abs(end) for end in (low, high) if math.isfinite(end)] + [1.0])
        coarsest = -math.ceil(math.log10(size))
        ranges = []
        for digits in range(coarsest, coarsest + 13):
            lows, highs = _either_side(low, digits), _either_side(high, digits)
            ranges += [(lows[0], highs[1]), (lows[1], highs[0])]
        lows_, highs_ = np.array([*(r for r in ranges if r[0] < r[1]), (low, high)]).T
        return lows_, highs_

    def _is_clear(self, ends: Numbers) -> Any:
        """An end must not part values that differ only by rounding."""
        gap = self.feature.resolution
        near = sum(side.count(ends - gap, ends + gap) for side in self._sides)
        return (near <= 1e-5 * self._contrast.runs) | np.isinf(ends)


def _either_side(number: float, digits: int) -> tuple[float, float]:
    """The nearest numbers below and above that have so many decimal places."""
    if not abs(number) < 1e300:
        return number, number
    nearest, step = round(number, digits), 10.0**-digits
    other = round(nearest + math.copysign(step, number - nearest), digits)
    return min(nearest, other), max(nearest, other)


@lru_cache(maxsize=4096)
def _ranks(size: int) -> NDArray[np.intp]:
    """Evenly spread places in a sorted sample, and more of them towards its ends."""
    if size <= 64:
        return np.arange(size)
    tail = (1.3 ** np.arange(math.log(size / 8, 1.3))).astype(np.intp) - 1
    return np.unique(np.concatenate([tail, np.arange(0, size, size // 32), size - 1 - tail]))
