"""The floating-point pass: events on the bits of outcomes, and inputs that round badly."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from dpverify.api.mechanism import Mechanism
from dpverify.floats.bits import bit_event, exact_tail, float_paths
from dpverify.floats.cases import Cases, named_parameters, other_parameters
from dpverify.floats.cuts import best_of
from dpverify.floats.joins import joins
from dpverify.floats.movement import Gauge
from dpverify.floats.pursuit import Pursuit, Trial, contrast_of
from dpverify.floats.suspects import PATIENCE, SLOWER, Screen, Suspect
from dpverify.lang.ir import Program
from dpverify.sample.limits import NoOutcome, OutOfTime
from dpverify.sample.runner import Case
from dpverify.search.bench import Bench
from dpverify.search.candidates.cases import Candidates
from dpverify.search.candidates.ranked import interleaved
from dpverify.search.learn.contrast import Contrast, Proposal
from dpverify.search.trials import study
from dpverify.settings import Settings
from dpverify.witness import Progress, Witness

# The least effort, in runs a side. No budget cuts it.
BIT_CASES = 5
FEW_BIT_RUNS, BIT_RUNS = 32, 128
JOINED_BIT_RUNS = 1500  # where noise may be added by hand
GLANCE = 24  # which show whether an outcome has floats at all
WIDE = 64  # floats in an outcome: with so many and no join, a glance will do
SUSPECTS = 3
SUSPECT_RUNS = 128
SLOW = 2.5e-4  # seconds a run
MOST_RUNS = 1 << 18


class FloatingPointPass:
    """`least` is the pass proper. `further` uses what time there is to spare."""

    def __init__(
        self,
        mechanism: Mechanism,
        program: Program | None,
        settings: Settings,
        is_proved: bool = False,
        progress: Progress | None = None,
    ) -> None:
        self.bench = Bench(mechanism, None, replace(settings, jobs=1, cluster=None), progress)
        self.pursuit = Pursuit(self.bench, settings.alpha, "floating-point", self.bench.tally)
        # Outside the subset there is no telling where noise is added.
        self.may_join = program is None or bool(joins(mechanism, program))
        self._is_proved, self._is_black_box = is_proved, program is None
        self._candidates = Candidates(mechanism, program, settings.pinned)
        self._gauge = Gauge(mechanism, settings.seed, self.may_join)
        self._slow_run = math.inf  # seconds
        self._screens: list[tuple[Cases, Screen]] = []
        self._waiting: list[Suspect] = []

    @property
    def wants_more(self) -> bool:
        return self.may_join or bool(self.pursuit.open)

    @property
    def is_slow(self) -> bool:
        """Whether a glance has shown that `least` would take seconds."""
        return SLOW < self._slow_run / SLOWER < math.inf

    def glance(self, seconds: float, with_a_lead: float) -> Witness | None:
        """A few runs of one case, which is all that noise added by hand needs."""
        self.pursuit.overtime = time.monotonic() + with_a_lead
        plain = Cases(self._candidates, self._candidates.parameters.base)
        try:
            return self._first_witness(self._on_bits([plain], 1, FEW_BIT_RUNS), seconds)
        except OutOfTime:
            return None

    def least(self, seconds: float, with_a_lead: float = 0.0) -> Witness | None:
        """Raises OutOfTime if its fixed number of runs takes longer than the seconds given."""
        self.pursuit.overtime = time.monotonic() + with_a_lead
        return self._first_witness(self._least_trials(), seconds)

    def further(self, seconds: float) -> Witness | None:
        self.pursuit.overtime = -math.inf
        try:
            return self._first_witness(self._further_trials(), seconds)
        except OutOfTime:
            return None

    def _least_trials(self) -> Iterator[Trial]:
        named = [Cases(self._candidates, each) for each in named_parameters(self._candidates)]
        yield from self._on_bits(named, BIT_CASES, BIT_RUNS)
        yield from self._on_bits(named, 2 * self.may_join, JOINED_BIT_RUNS)
        if self.may_join and self._is_proved:  # the join may be on a branch that no default takes
            yield from self._on_bits(self._other_cases(), 2, BIT_RUNS)
        for cases in named:
            suspects = self._screened(cases)
            self._waiting += suspects[SUSPECTS:]
            yield from (self._on_values(suspect.case) for suspect in suspects[:SUSPECTS])

    def _further_trials(self) -> Iterator[Trial]:
        reopened = [replace(trial, most=MOST_RUNS) for trial in self.pursuit.open]
        if not self.may_join:
            return iter(reopened)
        named = [cases for cases, _ in self._screens]
        others = self._other_cases()
        on_bits = itertools.chain(
            self._on_bits(others, 2, JOINED_BIT_RUNS),
            self._on_bits(named, 16, 4 * JOINED_BIT_RUNS),
            self._on_bits([*named, *others], 3, 16 * JOINED_BIT_RUNS),
        )
        # A doubt about values is seldom more than a tight claim, and can take all the time.
        sure = [trial for trial in reopened if trial.doubt > 0]
        unsure = [trial for trial in reopened if trial.doubt <= 0]
        return itertools.chain(sure, interleaved(on_bits, self._more_values(others, unsure)))

    def _other_cases(self) -> list[Cases]:
        return [Cases(self._candidates, each) for each in other_parameters(self._candidates)]

    def _on_bits(self, everywhere: list[Cases], count: int, runs: int) -> Iterator[Trial]:
        for cases in everywhere:
            for case in itertools.islice(cases.for_bits(), count):
                yield Trial(case, partial(self._bits, cases), runs, 16 * runs)

    def _on_values(self, case: Case, runs: int = SUSPECT_RUNS) -> Trial:
        return Trial(case, self._values, runs, 16 * runs, doubt=-0.5)

    def _more_values(self, others: list[Cases], reopened: list[Trial]) -> Iterator[Trial]:
        for cases, screen in [*self._screens] if self._is_black_box else ():
            for case in cases.narrow(long=True):
                yield from (self._on_values(suspect.case, 32) for suspect in screen.among([case]))
            # The guide is blind to noise that is added by hand and then compared.
            yield from (Trial(case, self._values, 128, 2048) for case in cases.narrow(long=False))
        for cases in others:
            yield from (self._on_values(suspect.case) for suspect in self._screened(cases)[:1])
        yield from (self._on_values(suspect.case) for suspect in self._waiting)
        yield from reopened

    def _screened(self, cases: Cases) -> list[Suspect]:
        screen = Screen(self.bench, self._gauge, cases, self._is_proved)
        self._screens.append((cases, screen))
        narrow = screen.among(cases.narrow(long=False)) if self._is_black_box else []
        return sorted([*screen.in_doubles(), *narrow], key=Suspect.rank)

    def _first_witness(self, trials: Iterable[Trial], seconds: float) -> Witness | None:
        self.bench.deadline = time.monotonic() + seconds
        return next(filter(None, map(self.pursuit.chase, trials)), None)

    def _bits(self, cases: Cases, case: Case, runs: int) -> Proposal | None:
        contrast = self._glance(case, max(GLANCE, runs // 16))
        width = len(float_paths(contrast.tables))
        if not width:
            return None
        if runs > FEW_BIT_RUNS and (width < WIDE or self.may_join or runs > BIT_RUNS):
            contrast = self._contrast(case, runs)
        return bit_event(contrast, cases.factors(case), self.may_join)

    def _values(self, case: Case, runs: int) -> Proposal | None:
        learned = study(self.bench.runner, self.bench.rng(), self.bench.deadline, case, runs)
        return best_of([learned.best, exact_tail(self._contrast(case, runs))])

    def _glance(self, case: Case, runs: int) -> Contrast:
        """Raises NoOutcome if this case is far slower than the first was."""
        started = time.monotonic()
        try:
            contrast = self._contrast(case, runs, started + max(PATIENCE, runs * self._slow_run))
        except OutOfTime as failure:
            raise failure if self.bench.left <= 0 else NoOutcome(str(failure)) from None
        if self._slow_run == math.inf:
            self._slow_run = SLOWER * (time.monotonic() - started) / runs
        return contrast

    def _contrast(self, case: Case, runs: int, deadline: float = math.inf) -> Contrast:
        bench = self.bench
        chunks = bench.runner.chunks(case, runs, bench.rng(), min(deadline, bench.deadline))
        return contrast_of(bench, case, chunks)
