"""A cheap guide to rounding: how far the values that get noise move between two inputs.

Both inputs run on the same random numbers, so one run of each shows what would take thousands of
samples. It is only a guide: the witness is certified as any other.
"""

from __future__ import annotations

import math
from typing import TypeAlias

from dpverify.api.mechanism import Mechanism
from dpverify.outcomes import Raised
from dpverify.sample.recording.tape import Site, are_twins
from dpverify.sample.recording.tracer import Trace, Tracer, gaps
from dpverify.sample.runner import Case

MAX_CALLS = 64  # that are recorded in a run
UNSEEDED_RUNS = 41  # whose median stands for one run, where the function has its own generator

# The largest move at each noise call, in scales; under None, that of the outcome's own numbers.
Movement: TypeAlias = dict[Site | None, float]


class Gauge(Tracer):
    def __init__(self, mechanism: Mechanism, seed: int, reads_outcome: bool) -> None:
        """With `reads_outcome` the outcome counts too, as it must if noise is added by hand."""
        # Following a sum would change the types in which it rounds.
        super().__init__(mechanism, seed, MAX_CALLS, follows_sums=False)
        self._reads_outcome = reads_outcome

    def calibrate(self, case: Case, seconds: float) -> None:
        """Finds out whether a seed repeats a run. Raises NoOutcome."""
        first, second = (self.trace(case, 0, seconds) for _ in range(2))
        if self.between(first, second).get(None):
            self.runs = UNSEEDED_RUNS

    def across(self, case: Case, seconds: float) -> Movement:
        """Raises NoOutcome."""
        return self.between(self.trace(case, 0, seconds), self.trace(case, 1, seconds))

    def between(self, first: Trace, second: Trace) -> Movement:
        moved: Movement = {}
        for one, other in zip(first.calls, second.calls, strict=False):
            if not are_twins(one, other):
                break  # the runs have parted
            if (one.scale > 0).all():
                move = (gaps(one.centre, other.centre) / one.scale).max(initial=0.0)
                moved[one.site] = max(moved.get(one.site, 0.0), float(move))
        if first.template == second.template:
            distance = float(gaps(first.numbers, second.numbers).max(initial=0.0))
            if self._reads_outcome or distance == math.inf:
                moved[None] = distance
        elif isinstance(first.template, Raised) or isinstance(second.template, Raised):
            moved[None] = math.inf
        return moved
