"""The highest loss that floating point or running time can be shown to cause."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import replace

from dpverify.api.mechanism import Mechanism
from dpverify.floats.pursuit import Pursuit
from dpverify.floats.rounding import FloatingPointPass
from dpverify.floats.timing import TimingPass
from dpverify.lang.ir import Program
from dpverify.sample.limits import NoOutcome
from dpverify.search.candidates.cases import Candidates
from dpverify.search.certify import refutes
from dpverify.settings import Settings
from dpverify.witness import Progress, SearchResult, Witness

SCOUTING = 0.3  # of the budget, at most, for each pass to find a leak


def audit(
    mechanism: Mechanism,
    program: Program | None,
    settings: Settings,
    progress: Progress | None = None,
    is_proved: bool = False,
) -> SearchResult:
    """The highest loss that the budget certifies, as `highest`. Raises MechanismError.

    The public parameters stay at `settings.pinned`, and else at their defaults. Only a leak past
    the claim gets the whole budget. Without one this returns early, and leaves the time to others.
    """
    deadline = time.monotonic() + settings.seconds
    parameters = Candidates(mechanism, program, settings.pinned).parameters.base
    scouting = replace(
        settings,
        pinned=parameters,
        seconds=SCOUTING * settings.seconds,
        alpha=settings.alpha / max(mechanism.floating_point + mechanism.timing, 1),
    )
    pursuits: list[Pursuit] = []
    found = None
    if mechanism.floating_point:
        floats = FloatingPointPass(mechanism, program, scouting, is_proved, progress)
        pursuits.append(floats.pursuit)
        with suppress(NoOutcome):
            found = floats.least(scouting.seconds)
        if found is None and floats.wants_more:
            found = floats.further(floats.bench.left / 3)
    if mechanism.timing and found is None:
        timing = TimingPass(mechanism, program, scouting, progress)
        pursuits.append(timing.pursuit)
        found = timing.run()
    if found is not None:
        pursuits[-1].bench.deadline = deadline
        with suppress(NoOutcome):
            for witness in pursuits[-1].stronger():
                found = max(found, witness, key=_loss)
    benches = [pursuit.bench for pursuit in pursuits]
    return SearchResult(
        found,
        found,
        sum(bench.runs for bench in benches),
        sum(bench.pairs for bench in benches),
        tuple(note for bench in benches for note in bench.notes),
    )


def _loss(witness: Witness) -> tuple[bool, float]:
    return refutes(witness), witness.loss
