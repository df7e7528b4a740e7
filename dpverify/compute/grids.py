"""Where to cut a variable into cells. Any choice is sound; a good one is tight."""

from __future__ import annotations

import math

import numpy as np

from dpverify.compute.laws import Floats
from dpverify.compute.regions import Tree, Variable

_OFFSETS = np.sinh(np.linspace(-4.2, 4.2, 19))  # in scales
_EVEN = np.linspace(0, 1, 9)


def first_cuts(tree: Tree, position: int) -> Floats:
    """Cuts around the hub's own centre, and where its neighbours' windows meet theirs."""
    variable, leaves, links = tree.hubs[position]
    tied = [leaf[:2] for leaf in leaves] + [(tree.hubs[i].variable, w) for i, w in links]
    marks = [0.0, variable.low, variable.high]
    widest = variable.law.scale
    for other, window in tied:
        widest = max(widest, other.law.scale / abs(window.slope))
        for point in (0.0, other.low, other.high):
            marks += [(point - window.low) / window.slope, (point - window.high) / window.slope]
    marks = [min(max(m, variable.low), variable.high) for m in marks if math.isfinite(m)]
    low, high = min(marks), max(marks)
    near = variable.law.scale * _OFFSETS
    around = [near, low + near[:9], high + near[10:], low + (high - low) * _EVEN]
    if widest > 4 * variable.law.scale:
        around.append(widest * _OFFSETS)
    return _within(np.concatenate([marks, *around]), variable)


def finer(cuts: Floats, log_needs: Floats, cells: int, variable: Variable) -> Floats:
    """Adds about `cells` cuts, to each cell in proportion to its need."""
    needs = np.exp(log_needs - log_needs.max())
    pieces = 1 + (cells * needs / needs.sum()).astype(int)
    finite = cuts.copy()
    reach = max(variable.law.scale, float(np.ptp(cuts[np.isfinite(cuts)])))
    if cuts[0] == -np.inf:
        finite[0] = cuts[1] - 2 * reach
    if cuts[-1] == np.inf:
        finite[-1] = cuts[-2] + 2 * reach
    places = np.concatenate([[0], np.cumsum(pieces)])
    return _within(np.interp(np.arange(places[-1] + 1), places, finite), variable)


def _within(points: Floats, variable: Variable) -> Floats:
    if variable.law.discrete:
        points = np.floor(points) + 0.5
    inside = points[(points > variable.low) & (points < variable.high)]
    cuts = np.sort(np.concatenate([[variable.low], inside, [variable.high]]))
    return cuts[np.concatenate([[True], cuts[1:] > cuts[:-1]])] if len(inside) else cuts
