"""Quick estimates of what `integrate` bounds. They steer the search, and certify nothing."""

from __future__ import annotations

import math
from collections import defaultdict
from functools import lru_cache
from typing import Any

import numpy as np

from dpverify.compute.grids import finer, first_cuts
from dpverify.compute.laws import Floats, Law, log_mass
from dpverify.compute.regions import Part, Step, Tree, Variable, Window

_CELLS = 160
_NARROW = 0.01  # in scales: a range that is as good as a point


@lru_cache(maxsize=65_536)
def part_estimate(part: Part) -> float:
    """The logarithm of the part's probability."""
    with np.errstate(all="ignore"):
        if isinstance(part, Variable):
            return float(log_mass(*part, 0))
        if isinstance(part, Step):
            middle = np.array([(part.first + part.last) / 2])
            return float(_leaves(((part.variable, part.window, 1),), middle)[0])
        return _tree_estimate(part)


def _tree_estimate(tree: Tree) -> float:
    places = range(len(tree.hubs))
    cuts = [first_cuts(tree, place) for place in places]
    rough = _Pass(tree, cuts)
    for place, (variable, _, _) in enumerate(tree.hubs):
        if variable.high - variable.low < _NARROW * variable.law.scale:
            continue
        logs = rough.cells(place)
        if logs.max() == -math.inf:
            return -math.inf
        # A cell may hide what its neighbour shows.
        logs = np.maximum(logs, np.maximum(np.roll(logs, 1), np.roll(logs, -1)) - 3)
        cuts[place] = finer(cuts[place], logs / 3, _CELLS, variable)
    return float(np.logaddexp.reduce(_Pass(tree, cuts).cells(0)))


def _leaves(leaves: tuple[tuple[Variable, Window, int], ...], t: Floats) -> Any:
    """The log chance that all leaves lie in their windows. Like ones go in one array."""
    groups: dict[tuple[Law, bool, bool], list[tuple[float, ...]]] = defaultdict(list)
    for (law, low, high), window, count in leaves:
        open_ends = max(low, window.low) == -math.inf, min(high, window.high) == math.inf
        groups[(law, *open_ends)].append((low, high, *window, count))
    logs: Any = 0.0
    for (law, open_below, open_above), rows in groups.items():
        least, most, start, stop, slope, counts = np.array(rows).T[:, :, None]
        shift = slope * t
        lows = -math.inf if open_below else np.maximum(least, start + shift)
        highs = math.inf if open_above else np.minimum(most, stop + shift)
        logs = logs + (counts * log_mass(law, lows, highs, 0)).sum(axis=0)
    return logs


class _Pass:
    """The midpoint rule, with the exact mass of each cell."""

    def __init__(self, tree: Tree, cuts: list[Floats]) -> None:
        self._hubs = tree.hubs
        self._cuts = []
        self._own = []
        self._messages: dict[tuple[int, int], Floats] = {}
        for (variable, leaves, _), edges in zip(tree.hubs, cuts, strict=True):
            mass = log_mass(variable.law, edges[:-1], edges[1:], 0)
            edges = edges.copy()
            if edges[0] == -math.inf:
                edges[0] = edges[1] - 2 * variable.law.scale
            if edges[-1] == math.inf:
                edges[-1] = edges[-2] + 2 * variable.law.scale
            self._cuts.append(edges)
            self._own.append(mass + _leaves(leaves, (edges[:-1] + edges[1:]) / 2))

    def cells(self, place: int, without: int | None = None) -> Floats:
        logs: Floats = self._own[place]
        for other, window in self._hubs[place].links:
            if other != without:
                if (other, place) not in self._messages:
                    self._messages[other, place] = self._message(other, place, window)
                logs = logs + self._messages[other, place]
        return logs

    def _message(self, source: int, place: int, window: Window) -> Any:
        logs, cuts = self.cells(source, without=place), self._cuts[source]
        top = max(logs.max(), -1e300)
        masses = np.exp(logs - top)
        shift = window.slope * (self._cuts[place][:-1] + self._cuts[place][1:]) / 2
        low, high = window.low + shift, window.high + shift
        if self._hubs[source].variable.law.discrete:
            low, high = np.ceil(low) - 0.5, np.floor(high) + 0.5
        if window.high == math.inf:
            inside = np.interp(low, cuts, np.append(np.cumsum(masses[::-1])[::-1], 0.0))
        else:
            before = np.append(0.0, np.cumsum(masses))
            inside = np.interp(high, cuts, before) - np.interp(low, cuts, before)
        return top + np.log(np.maximum(inside, 0.0))
