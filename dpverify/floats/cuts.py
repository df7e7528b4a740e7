"""Learns events of one form: the outcome is in a region, and some reading of it is past a cut."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dpverify.events.nodes import Between, Event, Term, all_of
from dpverify.events.table import Numbers, Table
from dpverify.search.learn.contrast import CAUTION, Contrast, Proposal
from dpverify.search.rating import rating

SIGNIFICANT = 4.0  # standard deviations, among some thousands of events
NEARLY = 0.97  # of the best rating: an earlier region, which reads better, wins with this


@dataclass(frozen=True)
class Reading:
    """A number from each run, such as its time, that the ideal algorithm does not have."""

    values: Callable[[Table], Numbers]
    event: Callable[[float, bool], Event]  # the reading is at least (True) or at most this cut
    blur: Callable[[Numbers, bool], Numbers] = lambda cuts, above: cuts  # for the rarer side


def sharpest(
    contrast: Contrast, regions: Sequence[Event], reading: Reading, cuts: Numbers
) -> Proposal | None:
    """The best event that owes its contrast to the cut, and not to the region alone."""
    sides = [_Side(table, regions, reading) for table in contrast.tables]
    found = []
    for swapped in (False, True):
        likelier, rarer = sides[::-1] if swapped else sides
        for above in (False, True):
            hits = likelier.count(cuts, above), rarer.count(reading.blur(cuts, above), above)
            telling = _deviations(*hits, likelier.totals, rarer.totals) > SIGNIFICANT
            if not telling.any():
                continue
            rated = np.where(
                telling, rating(contrast.claim, *hits, contrast.runs, CAUTION), -np.inf
            )
            region = int(np.argmax(rated.max(axis=1) >= min(rated.max(), NEARLY * rated.max())))
            # Of equal cuts the middle one, which best survives a drift.
            equals = np.flatnonzero(rated[region] == rated[region].max())
            at = region, equals[len(equals) // 2]
            event = all_of([regions[region], reading.event(float(cuts[at[1]]), above)])
            counts = int(hits[0][at]), int(hits[1][at])
            found.append(Proposal(event, swapped, counts, contrast.runs, float(rated[at])))
    return best_of(found)


def tail(term: Term, cut: float, above: bool) -> Event:
    return Between(term, low=cut) if above else Between(term, high=cut)


def best_of(proposals: Sequence[Proposal | None]) -> Proposal | None:
    return max(filter(None, proposals), key=lambda proposal: proposal.rating, default=None)


class _Side:
    def __init__(self, table: Table, regions: Sequence[Event], reading: Reading) -> None:
        values = reading.values(table)
        order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        self._values = values[order]
        self._below = np.zeros((len(regions), len(order) + 1), np.int32)
        for row, region in zip(self._below, regions, strict=True):
            np.cumsum(region.holds(table)[order], out=row[1:])
        self.totals = self._below[:, -1:].astype(float)

    def count(self, cuts: Numbers, above: bool) -> Numbers:
        """A row a region, and a column a cut."""
        below = self._below[
            :, self._values.searchsorted(cuts, "left" if above else "right")
        ].astype(float)
        return self.totals - below if above else below


def _deviations(first: Numbers, second: Numbers, of_first: Numbers, of_second: Numbers) -> Numbers:
    """By how much the first share exceeds the second. NaN where there is nothing to compare."""
    pooled = (first + second) / (of_first + of_second)
    spread = np.sqrt(pooled * (1 - pooled) * (1 / of_first + 1 / of_second))
    gap: Numbers = (first - 0.5) / of_first - (second + 0.5) / of_second
    return gap / spread
