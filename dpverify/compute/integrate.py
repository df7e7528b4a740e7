"""Rigorous bounds on the probability of each part of a region.

A hub is cut into cells. While it stays in one cell, each neighbour's window covers an inner
interval and is covered by an outer one, and their masses bound that neighbour's factor from below
and above. Summing over the cells bounds the integral, whatever the cells are.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

import numpy as np

from dpverify.compute.chance import NEVER, Chance
from dpverify.compute.grids import finer, first_cuts
from dpverify.compute.laws import Floats, log_difference, log_mass, log_peak, outward
from dpverify.compute.regions import Part, Step, Tree, Variable, Window

# Ends of intervals move by this share of the numbers that they were computed from.
_END_SLACK = 2.0**-48
_FIRST_CELLS = 200
_MOST_WORK = 3_000_000  # cells times neighbours, in one pass


@lru_cache(maxsize=4096)
def part_chance(part: Part, tolerance: float) -> Chance:
    """Bounds that are `tolerance` apart as logarithms, if that can be had."""
    if isinstance(part, Variable):
        return own_chance(part)
    with np.errstate(all="ignore"):
        if isinstance(part, Step):
            cell = _moved(np.array([part.first]), -1), _moved(np.array([part.last]), 1)
            low, high = (_leaf(part.variable, part.window, *cell, side)[0] for side in (-1, 1))
            return Chance(float(low), float(high))
        return _tree_chance(part, tolerance)


@lru_cache(maxsize=4096)
def own_chance(variable: Variable) -> Chance:
    with np.errstate(all="ignore"):
        low, high = (_mass(variable, -math.inf, math.inf, side) for side in (-1, 1))
    return Chance(float(low), float(high))


def _moved(ends: Any, way: int, size: Any = 0.0) -> Any:
    """Ends moved past their rounding error: up if `way` is 1, down if it is -1."""
    return np.where(np.isinf(ends), ends, ends + way * _END_SLACK * (np.abs(ends) + size))


def _mass(variable: Variable, low: Any, high: Any, side: int) -> Any:
    low = np.maximum(low, _moved(variable.low, -side))
    high = np.minimum(high, _moved(variable.high, side))
    return log_mass(variable.law, low, high, side)


def _interval(window: Window, first: Floats, last: Floats, side: int) -> tuple[Any, Any]:
    """What the window covers for some t in each cell (`side` 1), or for every t (`side` -1)."""
    if (window.slope > 0) != (side > 0):
        first, last = last, first
    low, high = window.low, window.high
    return (
        low if math.isinf(low) else _moved(low + window.slope * first, -side, 2 * abs(low)),
        high if math.isinf(high) else _moved(high + window.slope * last, side, 2 * abs(high)),
    )


def _leaf(variable: Variable, window: Window, first: Floats, last: Floats, side: int) -> Any:
    """A bound, for all t in each cell, on the chance that the variable lies in its window."""
    low, high = _interval(window, first, last, side)
    if variable.law.discrete or math.isinf(window.high - window.low):
        return _mass(variable, low, high, side)
    # A window may be far narrower than a cell.
    if side > 0:
        width = _moved(window.high - window.low, 1, abs(window.low) + abs(window.high))
        tallest = outward(outward(np.log(width), 1) + log_peak(variable.law, low, high), 1)
        return np.fmin(_mass(variable, low, high, 1), tallest)
    # Every continuous law here is log-concave, so this mass is too (Prekopa), as a function of t.
    # Its least value in a cell is at an end.
    ends = [_mass(variable, *_interval(window, t, t, -1), -1) for t in (first, last)]
    return np.minimum(*ends)


def _tree_chance(tree: Tree, tolerance: float) -> Chance:
    places = range(len(tree.hubs))
    cuts = [first_cuts(tree, place) for place in places]
    most = _MOST_WORK // sum(1 + len(hub.leaves) + len(hub.links) for hub in tree.hubs)
    cells = _FIRST_CELLS
    while True:
        lower, upper = _Pass(tree, cuts, -1), _Pass(tree, cuts, 1)
        chance = Chance(lower.total(), upper.total())
        if chance.high == -math.inf:
            return NEVER
        gap = chance.high - chance.low
        if gap <= tolerance or cells > most:
            return chance
        for place in places:
            # Cutting a cell into k shrinks its gap k times, which makes the square root best.
            gaps = log_difference(upper.cells(place), lower.cells(place))
            if gaps.max() > -math.inf:
                cuts[place] = finer(cuts[place], gaps / 2, cells, tree.hubs[place].variable)
        # Until the cells lie well, the gap says little about how many are needed.
        enough = 1.2 * len(cuts[0]) * gap / tolerance if gap < 0.2 else 0
        cells = max(3 * cells, min(int(enough) - cells, 30 * cells, most))


class _Pass:
    """One side's bounds on a tree, with given cells."""

    def __init__(self, tree: Tree, cuts: list[Floats], side: int) -> None:
        self._hubs = tree.hubs
        self._side = side
        # The outermost cells reach past the rounding of the variable's own range.
        self._cuts = [np.concatenate([_moved(c[:1], -1), c[1:-1], _moved(c[-1:], 1)]) for c in cuts]
        self._own = [self._with_leaves(place) for place in range(len(cuts))]
        self._messages: dict[tuple[int, int], Floats] = {}

    def total(self) -> float:
        cells = self.cells(0)
        top = cells.max()
        if top == -math.inf:
            return -math.inf
        return float(outward(top + np.log(np.exp(cells - top).sum()), self._side))

    def cells(self, place: int, without: int | None = None) -> Floats:
        """The chance that the hub is in each cell and all holds, but for one linked branch."""
        logs: Floats = self._own[place]
        for other, window in self._hubs[place].links:
            if other != without:
                if (other, place) not in self._messages:
                    self._messages[other, place] = self._message(other, place, window)
                logs = outward(logs + self._messages[other, place], self._side)
        return logs

    def _extent(self, place: int) -> tuple[Floats, Floats]:
        """The least and the greatest value in each cell."""
        cuts = self._cuts[place]
        if self._hubs[place].variable.law.discrete:
            return np.ceil(cuts[:-1]), np.floor(cuts[1:])
        return cuts[:-1], cuts[1:]

    def _with_leaves(self, place: int) -> Floats:
        variable, leaves, _ = self._hubs[place]
        first, last = self._extent(place)
        logs: Floats = _mass(variable, first, last, self._side)
        for leaf, window, count in leaves:
            logs = logs + count * _leaf(leaf, window, first, last, self._side)
        return np.asarray(outward(logs, self._side, 1 + len(leaves) / 1000))

    def _message(self, source: int, place: int, window: Window) -> Floats:
        """For each cell of `place`, the chance of the branch at `source` within its window."""
        side = self._side
        logs = self.cells(source, without=place)
        first, last = self._extent(source)
        low, high = _interval(window, *self._extent(place), side)
        # Cells that touch the outer interval, or that lie within the inner one.
        start = np.searchsorted(last if side > 0 else first, low, "left")
        stop = np.searchsorted(first if side > 0 else last, high, "right")
        steps = 1 + len(logs) / 1000  # each addition errs by a unit or two in the last place
        before = np.concatenate([[-np.inf], np.logaddexp.accumulate(logs)])
        after = np.concatenate([np.logaddexp.accumulate(logs[::-1])[::-1], [-np.inf]])
        sums = [
            log_difference(outward(whole, side, steps), outward(rest, -side, steps))
            for whole, rest in ((before[stop], before[start]), (after[start], after[stop]))
        ]
        best = np.minimum(*sums) if side > 0 else np.maximum(*sums)
        return np.where(start < stop, outward(best, side), -np.inf)
