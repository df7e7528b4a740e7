"""Picks the cases in which rounding moves a value further than ordinary neighbours do."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from dpverify.floats.cases import Cases, Route
from dpverify.floats.movement import Gauge, Movement
from dpverify.sample.limits import NoOutcome, OutOfTime
from dpverify.sample.recording.calls import Law
from dpverify.sample.recording.tape import Site
from dpverify.sample.recording.tracer import Trace
from dpverify.sample.runner import Case
from dpverify.search.bench import Bench
from dpverify.search.certify import FLOATING_POINT_SLACK

PATIENCE = 0.25  # seconds for a run, or if it is more:
SLOWER = 200  # times an ordinary run
MAX_STALLS = 3
PLAIN = 2.0  # an excess that is easy to certify, so that a shorter input is worth more


@dataclass(frozen=True)
class Suspect:
    case: Case
    excess: float  # its movement, as a multiple of the ordinary

    def rank(self) -> tuple[float, int, float]:
        return -min(self.excess, PLAIN), len(repr(self.case.inputs)) // 200, -self.excess


class Screen:
    """Raises OutOfTime at the bench's deadline. A single case that stalls is passed over."""

    def __init__(self, bench: Bench, gauge: Gauge, cases: Cases, is_proved: bool) -> None:
        self._bench, self._gauge, self._cases = bench, gauge, cases
        self._is_proved = is_proved
        self._stalls = 0
        self._patience = bench.left
        self._epsilon = bench.mechanism.claim_at(cases.parameters).epsilon
        self._usual: Movement = {}
        self._ordinary: list[tuple[Case, Movement]] = []
        for case in cases.ordinary:
            with self._attempt():
                if not self._ordinary:
                    gauge.calibrate(case, self._seconds)
                started = time.monotonic()
                self._ordinary.append((case, gauge.across(case, self._seconds)))
                if len(self._ordinary) == 1:
                    self._patience = max(PATIENCE, SLOWER * (time.monotonic() - started))
        for _, movement in self._ordinary:
            for site, move in movement.items():
                if move < math.inf:
                    self._usual[site] = max(self._usual.get(site, 0.0), move)

    def in_doubles(self) -> list[Suspect]:
        """Among the special values, the examples, and the steepest step of each route."""
        steepest = []
        for route in self._cases.routes():
            with self._attempt():
                steepest += [self._steepest(route)] if self._stalls < MAX_STALLS else []
        cases = [*self._cases.special(), *self._cases.examples, *self._cases.covered(steepest)]
        # Without a proof, a fault on ordinary inputs is likelier the algorithm's own.
        ordinary = self._suspects(self._ordinary) if self._is_proved else []
        return ordinary + self.among(cases)

    def among(self, cases: Iterable[Case]) -> list[Suspect]:
        measured = []
        for case in cases:
            if self._stalls < MAX_STALLS:
                with self._attempt():
                    measured.append((case, self._gauge.across(case, self._seconds)))
                    self._bench.pairs += 1
        return self._suspects(measured)

    def _suspects(self, measured: Iterable[tuple[Case, Movement]]) -> list[Suspect]:
        rated = (Suspect(case, self._excess(movement)) for case, movement in measured)
        return [suspect for suspect in rated if suspect.excess > 1 + FLOATING_POINT_SLACK]

    def _steepest(self, route: Route) -> Case:
        """Halves the route again and again, and keeps the half that moves more."""
        low, high = 0, route.steps
        if high == 1:
            return route.case(0)
        first, last = self._trace(route.case(0)), self._trace(route.case(high - 1), 1)
        while high - low > 1:
            middle = (low + high) // 2
            trace = self._trace(route.case(middle))
            before = self._excess(self._gauge.between(first, trace)) / (middle - low)
            after = self._excess(self._gauge.between(trace, last)) / (high - middle)
            if before > after * (1 + 1e-9):  # of equals the later, where numbers are larger
                high, last = middle, trace
            else:
                low, first = middle, trace
        return route.case(low)

    def _excess(self, movement: Movement) -> float:
        return max((move / self._allowed(site) for site, move in movement.items()), default=0.0)

    def _allowed(self, site: Site | None) -> float:
        usual = self._usual.get(site, 0.0)
        if site and site.law is Law.LAPLACE and self._is_proved and self._epsilon:
            return min(usual or math.inf, self._epsilon)  # one draw may not spend more than all
        return usual or FLOATING_POINT_SLACK

    def _trace(self, case: Case, side: int = 0) -> Trace:
        return self._gauge.trace(case, side, self._seconds)

    @property
    def _seconds(self) -> float:
        return min(self._patience, self._bench.left)

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        try:
            yield
        except NoOutcome as failure:
            if self._bench.left <= 0:
                raise OutOfTime from None
            self._stalls += 1
            self._bench.note(f"the floating-point pass left out inputs on which it {failure}")
