"""Samples in a shuffled order, ready to be split into rows that train and rows that test."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from dpverify.grouping import Integers
from dpverify.leakage.nearest import affordable_searches
from dpverify.leakage.points import Points
from dpverify.leakage.shannon import Floats
from dpverify.leakage.votes import Voters

_GUIDING_ROWS = 10_000


class Rows:
    def __init__(self, secrets: Integers, codes: Integers, points: Points) -> None:
        self.secrets = secrets
        self.codes = codes  # the point of each row
        self.points = points
        self.totals = np.bincount(secrets)
        self.spaces: Sequence[Floats | None] = points.spaces or [None]
        self.searches = affordable_searches(*points.numbers.shape)
        # Only the first half, which always trains, has a say in the cells.
        guides = min(len(secrets) // 2, _GUIDING_ROWS)
        self._columns = points.telling_columns(codes[:guides], secrets[:guides])
        self.cells = self.binned(math.isqrt(len(secrets)))

    def __len__(self) -> int:
        return len(self.secrets)

    def rotated(self, places: int) -> Rows:
        return Rows(np.roll(self.secrets, places), np.roll(self.codes, places), self.points)

    def binned(self, count: int) -> Integers:
        """The cell of each row, among `count` cells or so."""
        return self.points.cells(count, self._columns)[self.codes]

    def voters(self, places: Integers, training: int, space: Floats | None = None) -> Voters:
        """The first `training` rows, where `places` is `codes` or `cells`."""
        shape = int(places.max()) + 1, len(self.totals)
        return Voters(places[:training], self.secrets[:training], shape, space)

    def tested(self, start: int, stop: int) -> slice:
        """The rows from `start` to `stop`, or as many of them as the searches leave time for."""
        is_cheap = len(self.points) <= self.searches
        return slice(start, stop if is_cheap else min(stop, start + self.searches))
