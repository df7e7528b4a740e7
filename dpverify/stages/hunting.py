"""Shares the budget and alpha between the search and the passes on floats and on time."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from dpverify.api.mechanism import Mechanism
from dpverify.lang.ir import Program
from dpverify.proofs import Lead
from dpverify.results import Result, Searched, Violation
from dpverify.running.tasks import Reporter
from dpverify.settings import Settings
from dpverify.stages.findings import with_witness
from dpverify.witness import Witness

if TYPE_CHECKING:
    from dpverify.floats.rounding import FloatingPointPass

LEAST_SEARCH = 0.1  # seconds
SECOND_OPINION = 0.5  # seconds of search, once a pass has found a leak
PASS_ALPHA = 0.2  # of alpha, for floating point and again for timing
FLOATS_SHARE = 0.12  # of the budget, beyond the least number of runs
SLOW_FLOATS_SHARE = 0.3  # of the budget, where those runs come after the search
LEAD_SHARE = 0.75  # of what is left, to certify a leak in a slow function
TIMING_SHARE = 0.5  # of what is left, unless there is a proof
LEAST_WITHOUT_PROOF = 1.5  # seconds for the least runs of the floating-point pass
OVERTIME = 0.6  # seconds past the budget that those runs may take


@dataclass(frozen=True)
class Hunt:
    mechanism: Mechanism
    program: Program | None
    settings: Settings
    reporter: Reporter
    deadline: float

    def run(self, leads: tuple[Lead, ...], found: Result) -> Result:
        from dpverify.floats.rounding import FloatingPointPass

        mechanism, is_proved = self.mechanism, found.proof is not None
        floats = None
        if mechanism.floating_point:
            share = self._share(PASS_ALPHA, self._left)
            progress = self.reporter.progress
            floats = FloatingPointPass(mechanism, self.program, share, is_proved, progress)
        if floats and self.program is None:
            found = self._glance(floats, found)
        # With no proof and no noise added by hand, the likelier fault is the algorithm's.
        is_slow = floats is not None and floats.is_slow
        is_first = floats is not None and (is_proved or (floats.may_join and not is_slow))
        if floats and is_first and not found.violations:
            found = self._least_floats(floats, found)
        if mechanism.timing and not found.violations:
            found = self._timing(found)
        if not is_proved:
            kept = SLOW_FLOATS_SHARE * self.settings.seconds if is_slow else self._kept_for_floats
            found = self._search(leads, kept, found)
        if floats and not is_first and not found.violations:
            found = self._least_floats(floats, found)
        if floats and found.floating_point == "clean" and not found.violations:
            found = self._further_floats(floats, found)
        return found

    @property
    def _left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.0)

    @property
    def _kept_for_floats(self) -> float:
        return FLOATS_SHARE * self.settings.seconds * self.mechanism.floating_point

    def _share(self, alpha: float, seconds: float) -> Settings:
        seconds = max(seconds, LEAST_SEARCH)
        return replace(self.settings, alpha=alpha * self.settings.alpha, seconds=seconds)

    def _glance(self, floats: FloatingPointPass, found: Result) -> Result:
        self.reporter.stage("testing floating point", found)
        witness = floats.glance(self._left / 4, with_a_lead=LEAD_SHARE * self._left)
        return self._with(witness, floats.bench.notes, found)

    def _least_floats(self, floats: FloatingPointPass, found: Result) -> Result:
        from dpverify.sample.limits import OutOfTime

        most = self.deadline + OVERTIME - time.monotonic()
        has_turn = found.proof is not None or found.searched is not None
        seconds = most if has_turn else min(max(self._left / 4, LEAST_WITHOUT_PROOF), most)
        self.reporter.stage("testing floating point", found)
        try:
            witness = floats.least(seconds, with_a_lead=LEAD_SHARE * self._left)
        except OutOfTime:
            note = "the floating-point pass ran out of time; --seconds gives it more"
            return replace(found, cut_short=True).noted(note)
        return self._with(witness, floats.bench.notes, replace(found, floating_point="clean"))

    def _further_floats(self, floats: FloatingPointPass, found: Result) -> Result:
        if not floats.wants_more:
            return found
        self.reporter.stage("testing floating point", found)
        witness = floats.further(min(self._left, self._kept_for_floats))
        return self._with(witness, floats.bench.notes, found)

    def _timing(self, found: Result) -> Result:
        from dpverify.floats.timing import TimingPass

        self.reporter.stage("timing", found)
        seconds = (self._left - self._kept_for_floats) * (1 if found.proof else TIMING_SHARE)
        share = self._share(PASS_ALPHA, seconds)
        timing = TimingPass(self.mechanism, self.program, share, self.reporter.progress)
        witness = timing.run()
        found = replace(found, searched=Searched(timing.bench.runs, timing.bench.pairs))
        return self._with(witness, timing.bench.notes, found)

    def _search(self, leads: tuple[Lead, ...], kept: float, found: Result) -> Result:
        """It leaves `kept` seconds, unless it needs them to certify a violation."""
        from dpverify.floats.cases import is_strained
        from dpverify.search.run import search

        self.reporter.stage("searching", found)
        mechanism, leaks = self.mechanism, found.violations
        seconds = min(self._left, SECOND_OPINION) if leaks else self._left - kept
        spare = 0.0 if leaks else min(kept, self._left - LEAST_SEARCH)
        share = self._share(1 - PASS_ALPHA * (mechanism.floating_point + mechanism.timing), seconds)
        result = search(mechanism, self.program, share, leads, self.reporter.progress, spare)
        if not leaks:
            highest = (
                Violation.of(result.highest) if result.highest and not result.witness else None
            )
            found = replace(
                found, searched=Searched(result.runs, result.pairs, highest, result.blind)
            )
            return self._with(result.witness, result.notes, found)

        # A pass cannot tell rounding from an algorithm that fails on ordinary numbers too.
        witness = result.witness
        if witness is None or witness.kind != "algorithm" or is_strained(witness.inputs):
            return found
        if leaks[0].kind == "timing" or leaks[0].example:  # a fault of its own
            found = found.noted(f"it also has a {leaks[0].kind} leak: {leaks[0].event}")
        else:
            found = replace(found, floating_point="skipped")
        return self._with(witness, result.notes, replace(found, violations=()))

    def _with(self, witness: Witness | None, notes: Sequence[str], found: Result) -> Result:
        found = replace(found, notes=tuple(dict.fromkeys([*found.notes, *notes])))
        return with_witness(self.mechanism, self.program, witness, self.reporter, found)
