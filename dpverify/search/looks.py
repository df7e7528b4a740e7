"""Chooses how many fresh runs to certify an event on."""

from __future__ import annotations

import time
from dataclasses import dataclass

import numpy as np

from dpverify.events.nodes import Event
from dpverify.sample.runner import Case
from dpverify.search.bench import Bench
from dpverify.search.certify import Certifier, Kind, Tally, refutes
from dpverify.search.rating import runs_if_exact, runs_to_refute
from dpverify.witness import Witness

CHEAP = 0.1  # of the runs that there is time for
STAGES = 6
LUCKY = 0.75  # of the runs that exact counts would need, which may already do


@dataclass(frozen=True)
class Pilot:
    """Fresh counts of an event, from which a look is planned."""

    case: Case  # the event is likelier on its first input
    event: Event
    counts: tuple[int, int]
    runs: int
    seconds: float

    @staticmethod
    def of(tally: Tally, case: Case, event: Event, runs: int) -> Pilot:
        started = time.monotonic()
        return Pilot(case, event, tally(case, event, runs), runs, time.monotonic() - started)


def certified(
    bench: Bench, certifier: Certifier, pilot: Pilot, kind: Kind, most: int
) -> Witness | None:
    """A violation on at most `most` runs a side. Raises NoOutcome.

    Where runs are cheap, one look takes enough to be safe. Where they are dear it goes in stages,
    and stops as soon as it can.
    """
    case, counts, runs = pilot.case, pilot.counts, pilot.runs
    claim, alpha = bench.mechanism.claim_at(case.parameters), certifier.next_alpha()
    safe = max(runs_to_refute(claim, counts, runs, alpha), runs)
    affordable = 0.95 * runs * bench.left / pilot.seconds
    if min(safe, most) <= CHEAP * affordable:
        sizes = [int(safe)] if safe <= most else []
    else:
        least = LUCKY * runs_if_exact(claim, counts, runs, alpha)
        last = min(max(safe, 3 * least), most, affordable)
        sizes = [*map(int, np.geomspace(least, last, STAGES))] if least < last else []
    for witness in certifier.looks(case, pilot.event, sorted({*sizes}), kind) if sizes else ():
        if refutes(witness):
            return witness
        assert witness.counts and witness.runs
        if LUCKY * runs_if_exact(claim, witness.counts, witness.runs[0], alpha) > 1.5 * sizes[-1]:
            break
    return None
