"""Finds the nearest points: by a k-d tree in few dimensions, by matrix products in many."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from dpverify.grouping import Integers
from dpverify.leakage.shannon import Floats

# From points and a count: the distances to that many nearest points, rising, and their places.
Search: TypeAlias = Callable[[Floats, int], tuple[Floats, Integers]]

_TREE_DIMENSIONS = 12
_SEARCH_WORK = 4e7  # coordinates that a tree compares
_LEAST_SEARCHES, _MOST_SEARCHES = 2000, 100_000
_BLOCK = 4_000_000  # numbers held at once


def searcher(points: Floats) -> Search:
    if points.shape[1] > _TREE_DIMENSIONS:
        centre = points.mean(axis=0)
        centred = points - centre
        return partial(_scan, centred, (centred**2).sum(axis=1) / 2, centre)
    from scipy.spatial import cKDTree

    return partial(_descend, cKDTree(points, 32, balanced_tree=False, compact_nodes=False))


def affordable_searches(points: int, dimensions: int) -> int:
    """Searches slow down as dimensions are added, until each reads all the points."""
    in_tree = max(dimensions, 1) * min(points, 16 * 2 ** (0.8 * min(dimensions, _TREE_DIMENSIONS)))
    return min(max(_LEAST_SEARCHES, int(_SEARCH_WORK / in_tree)), _MOST_SEARCHES)


def _descend(tree: Any, asked: Floats, count: int) -> tuple[Floats, Integers]:
    distances, places = tree.query(asked, list(range(1, min(count, tree.n) + 1)))
    return distances, places


def _scan(
    points: Floats, half_squares: Floats, centre: Floats, asked: Floats, count: int
) -> tuple[Floats, Integers]:
    count = min(count, len(points))
    step = 1 + _BLOCK // max(len(points), count * points.shape[1])
    distances, places = np.empty((len(asked), count)), np.empty((len(asked), count), int)
    for start in range(0, len(asked), step):
        block = asked[start : start + step] - centre
        scores = block @ points.T
        np.subtract(half_squares, scores, out=scores)
        near = np.argpartition(scores, count - 1, axis=1)[:, :count]
        # The products lose the digits that tell a tie, so the few that matter are measured again.
        exact = np.linalg.norm(points[near] - block[:, None], axis=2)
        order = np.argsort(exact, axis=1)
        distances[start : start + step] = np.take_along_axis(exact, order, axis=1)
        places[start : start + step] = np.take_along_axis(near, order, axis=1)
    return distances, places
