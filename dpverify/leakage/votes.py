"""What the training rows say of the secret behind a new observation."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csc_array, csr_array

from dpverify.grouping import Integers
from dpverify.leakage.nearest import Search, searcher
from dpverify.leakage.shannon import Floats

# A sparse table: a row for each point asked about, holding the votes for each secret. An empty row
# means that no training row is like the point, and then they all vote.
Votes: TypeAlias = Any

_TIE = 1 + 1e-9
_MAX_TIED = 1024  # points at one distance; of more than this, some have no vote


def neighbours_for(rows: int) -> int:
    """The first odd number from ln(rows) up."""
    return math.ceil(math.log(rows)) | 1


class Voters:
    """Training rows, counted by place and secret. A place is a point, or a cell of points."""

    def __init__(
        self, places: Integers, secrets: Integers, shape: tuple[int, int], space: Floats | None
    ) -> None:
        self.totals = np.bincount(secrets, minlength=shape[1])
        self._counts = csr_array((np.ones(len(places)), (places, secrets)), shape)
        self._sizes = np.bincount(places, minlength=shape[0])
        self._occupied = np.flatnonzero(self._sizes)
        self._space = space

    def equal(self, places: Integers) -> Votes:
        return self._counts[places]

    def nearest(self, points: Integers, ks: Sequence[int]) -> list[Votes]:
        """For each k, the votes of the k nearest rows and of all that are as near as the last."""
        if self._space is None:
            return [self.equal(points)] * len(ks)
        voters: list[list[tuple[Integers, Integers]]] = [[] for _ in ks]
        # Where a point itself has enough rows, there is nothing to search for.
        is_full = self._sizes[points] >= max(ks)
        for found in voters:
            found.append((np.flatnonzero(is_full), points[is_full]))
        asking = np.flatnonzero(~is_full)
        width = math.ceil(max(ks) * len(self._occupied) / self.totals.sum()) + 1
        while len(asking):
            is_last = width >= min(len(self._occupied), max(ks) + _MAX_TIED)
            unfinished = []
            for chunk in np.array_split(asking, 1 + len(asking) * width // 500_000):
                distances, places = self._search(self._space[points[chunk]], width)
                near = self._occupied[places]
                reached = np.cumsum(self._sizes[near], axis=1)
                radii = [_radius(distances, reached, k) for k in ks]
                is_done = is_last | (distances[:, -1] > np.max(radii, axis=0))
                for found, radius in zip(voters, radii, strict=True):
                    rows, columns = np.nonzero((distances <= radius[:, None]) & is_done[:, None])
                    found.append((chunk[rows], near[rows, columns]))
                unfinished.append(chunk[~is_done])
            asking, width = np.concatenate(unfinished), 2 * width + 2
        return [self._tally(found, len(points)) for found in voters]

    def guesses(self, votes: Votes) -> Integers:
        """The secret with most votes in each row; of equals, the commonest in training."""
        guesses = np.full(votes.shape[0], self.totals.argmax())
        scores = votes.data + self.totals[votes.indices] / (2 * self.totals.max())
        lengths = np.diff(votes.indptr)
        voted = np.flatnonzero(lengths)
        if len(voted):
            best = np.repeat(np.maximum.reduceat(scores, votes.indptr[voted]), lengths[voted])
            winners = np.where(scores == best, votes.indices, -1)
            guesses[voted] = np.maximum.reduceat(winners, votes.indptr[voted])
        return guesses

    @cached_property
    def _search(self) -> Search:
        assert self._space is not None
        return searcher(self._space[self._occupied])

    def _tally(self, found: list[tuple[Integers, Integers]], asked: int) -> Votes:
        rows, points = (np.concatenate(part) for part in zip(*found, strict=True))
        each = np.arange(len(rows) + 1)
        chosen = csc_array((np.ones(len(rows)), rows, each), (asked, len(rows))).tocsr()
        return chosen @ self._counts[points]


def _radius(distances: Floats, reached: Integers, k: int) -> Floats:
    """How far the vote extends: to the k-th row, but never to a point of another kind."""
    last = np.minimum(np.count_nonzero(reached < k, axis=1), distances.shape[1] - 1)
    radius: Floats = np.minimum(distances[np.arange(len(last)), last] * _TIE, 1.0)
    return radius
