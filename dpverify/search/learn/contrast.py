"""The samples that an event is learned from, and what a learner hands back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from dpverify.api.mechanism import Claim
from dpverify.events.nodes import Event, all_of
from dpverify.events.table import Numbers, Table
from dpverify.search.rating import rating

CAUTION = 2.2  # standard deviations, against the luck of the best among many events


@dataclass(frozen=True)
class Proposal:
    event: Event
    swapped: bool  # it is likelier on the second input
    counts: tuple[int, int]  # the likelier side first
    runs: int  # a side
    rating: float


@dataclass(frozen=True)
class Contrast:
    """Those of `runs` outcomes a side that fall in all the events of `within`."""

    tables: tuple[Table, Table]
    runs: int
    claim: Claim
    within: tuple[Event, ...] = ()

    def rate(self, first: Any, second: Any, caution: float = CAUTION) -> Numbers:
        """The rating of counts on the two inputs, whichever is the higher."""
        high, low = np.maximum(first, second), np.minimum(first, second)
        return rating(self.claim, high, low, self.runs, caution)

    def proposal(self, event: Event | None = None, caution: float = CAUTION) -> Proposal:
        """The intersection of `within` and `event`, counted."""
        first, second = (t.count(event.holds(t)) if event else t.runs for t in self.tables)
        whole = all_of([*self.within, event] if event else self.within)
        counts = max(first, second), min(first, second)
        return Proposal(
            whole, second > first, counts, self.runs, float(self.rate(*counts, caution))
        )

    def restricted(self, event: Event) -> Contrast:
        first, second = (table.where(event.holds(table)) for table in self.tables)
        return Contrast((first, second), self.runs, self.claim, (*self.within, event))
