"""Takes a case from a first sample to a certified witness, or drops it as soon as it may."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from dpverify.events.nodes import Event
from dpverify.events.table import Table
from dpverify.sample.limits import NoOutcome, OutOfTime
from dpverify.sample.runner import Case, Samples
from dpverify.search.bench import Bench
from dpverify.search.certify import Certifier, Kind, Tally
from dpverify.search.learn.contrast import Contrast, Proposal
from dpverify.search.looks import Pilot, certified
from dpverify.search.rating import rating, runs_to_refute
from dpverify.witness import Witness

GROWTH = 4  # of the runs, from one round to the next
LEAP = 8  # the runs of a look, over the most that a round may have
MAX_HELD = 1 << 21  # numbers a side
RELEARNING, SAFE_LOOK, LAST_LOOK = 0.02, 0.3, 0.8  # of the time that is left

# Proposes an event from so many runs a side, or none if the inputs look alike.
Learner: TypeAlias = Callable[[Case, int], Proposal | None]


@dataclass(frozen=True)
class Trial:
    case: Case
    learner: Learner
    runs: int  # a side, at first
    most: int
    # It goes on while the counts break the claim by so many standard deviations.
    doubt: float = 1.0


class Pursuit:
    """Raises OutOfTime at the bench's deadline."""

    def __init__(self, bench: Bench, alpha: float, kind: Kind, tally: Tally) -> None:
        self.bench = bench
        self.open: list[Trial] = []  # those still in doubt at their most runs
        self.overtime = -math.inf  # the deadline moves to this for a look that should succeed
        self._last: tuple[Trial, Pilot] | None = None
        self._kind, self._tally = kind, tally
        self._certifier = Certifier(bench.mechanism, alpha, tally)

    def chase(self, trial: Trial) -> Witness | None:
        """Learns on ever more runs, for as long as the claim seems in danger."""
        self.bench.pairs += 1
        try:
            while pilot := self._pilot(trial):
                self._last = trial, pilot
                if witness := self._certified(pilot, LEAP * min(trial.most, LEAP * trial.runs)):
                    return witness
                trial = replace(trial, runs=GROWTH * trial.runs)
                if trial.runs > trial.most:
                    self.open.append(trial)
                    break
        except OutOfTime:
            raise
        except NoOutcome as failure:
            self.bench.note(f"the {self._kind} pass left out inputs on which it {failure}")
        return None

    def look(self, case: Case, event: Event, runs: int, last: bool = False) -> Witness:
        return self._certifier.look(case, event, runs, self._kind, last)

    def stronger(self) -> Iterator[Witness]:
        """After a chase that gave a witness: what the time and alpha left certify on its case."""
        assert self._last is not None
        bench, (trial, lead) = self.bench, self._last
        # An event that is rare on one input looks like any other on few runs.
        runs = bench.runs_within(lead.case, lead.event, RELEARNING * bench.left)
        lead = self._pilot(replace(trial, runs=max(runs, trial.runs))) or lead
        # A look that overruns certifies nothing, so a short one comes before the long one.
        for share in (SAFE_LOOK, LAST_LOOK):
            runs = bench.runs_within(lead.case, lead.event, share * bench.left)
            yield self.look(lead.case, lead.event, runs, last=share == LAST_LOOK)

    def _certified(self, pilot: Pilot, most: int) -> Witness | None:
        claim, alpha = (
            self.bench.mechanism.claim_at(pilot.case.parameters),
            self._certifier.next_alpha(),
        )
        if runs_to_refute(claim, pilot.counts, pilot.runs, alpha) > most:
            return None
        self.bench.deadline = max(self.bench.deadline, self.overtime)
        return certified(self.bench, self._certifier, pilot, self._kind, most)

    def _pilot(self, trial: Trial) -> Pilot | None:
        """None unless fresh runs leave the claim in doubt."""
        proposal, runs = trial.learner(trial.case, trial.runs), trial.runs
        if proposal is None:
            return None
        case = trial.case.swapped() if proposal.swapped else trial.case
        claim = self.bench.mechanism.claim_at(case.parameters)
        pilot = Pilot.of(self._tally, case, proposal.event, runs)
        is_unbounded = pilot.counts[1] == 0 < pilot.counts[0]  # for all that these runs can tell
        return (
            pilot if is_unbounded or rating(claim, *pilot.counts, runs, trial.doubt) > 1 else None
        )


def contrast_of(bench: Bench, case: Case, chunks: Iterable[Samples]) -> Contrast:
    """The runs of these chunks, or as many as are fit to hold."""
    held: Samples = [], []
    for first, second in chunks:
        held[0].extend(first)
        held[1].extend(second)
        if sum(block.count * (len(block.columns) + 8) for block in held[0]) > MAX_HELD:
            break
    tables = Table.of(held[0]), Table.of(held[1])
    return Contrast(tables, tables[0].runs, bench.mechanism.claim_at(case.parameters))
