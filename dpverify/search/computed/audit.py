"""The highest loss that computed probabilities can certify at one set of public parameters."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from dpverify.api.mechanism import Claim
from dpverify.compute.chance import CannotCompute
from dpverify.compute.model import Model
from dpverify.lang.ir import Program
from dpverify.search.candidates.cases import Candidates
from dpverify.search.computed.climb import Climb, climbed, least_gain
from dpverify.search.computed.hunt import STEPS_A_SECOND, goals_of, shrunk, starts
from dpverify.search.computed.pairs import length_of, numerics
from dpverify.search.computed.profile import delta_lower, epsilons_for
from dpverify.search.computed.scout import Goal, Scout, Spent, Trial, best_of, epsilon_excess
from dpverify.search.computed.witness import (
    chances_of,
    computed_witness,
    ensure_agreement,
    plain_bounds,
)
from dpverify.witness import Witness

LENGTHS = (1, 2, 5, 10, 20, 50, 100)
_EFFORT_EACH = 30_000  # steps for one probability
_PATIENCE = 0.1  # the share of the budget that may go by without a gain
_NEARLY = 0.98  # of the proved epsilon: past it, the first climb that gains nothing is the last
_SHORT = 12  # lists up to this length are searched from many starts
_MOST_CASES = 300
_TOLERANCE = 1e-3  # of a bound, as a share of the loss
_PROFILE_EFFORT = 8_000  # steps for each point


@dataclass(frozen=True)
class ComputedAudit:
    witness: Witness | None = None
    growth: tuple[tuple[int, float], ...] = ()  # lengths, and the loss certified at each
    profile: tuple[tuple[float, float], ...] = ()  # epsilons, and the delta certified at each
    partial: bool = True  # some probabilities could not be computed, so sampling may do better


def computed_audit(
    candidates: Candidates, program: Program, seconds: float, seed: int, ceiling: float | None
) -> ComputedAudit:
    """Stops early on reaching `ceiling`, a proved epsilon. Raises Disagreement.

    Where both epsilon and rho are claimed, this audits epsilon.
    """
    mechanism = candidates.mechanism
    if mechanism.batch is not None:
        return ComputedAudit()
    scout = Scout(mechanism, Model(program), goals_of(mechanism)[0], time.monotonic() + seconds)
    scout.effort_each = _EFFORT_EACH
    auditor = _Auditor(scout, candidates, ceiling)
    auditor.search(int(seconds * STEPS_A_SECOND))
    return auditor.certified(seed)


class _Auditor:
    def __init__(self, scout: Scout, candidates: Candidates, ceiling: float | None) -> None:
        self._scout = scout
        self._candidates = candidates
        self._claim = scout.mechanism.claim_at(candidates.parameters.base)
        self._enough = self._nearly = math.inf
        if ceiling is not None and scout.goal is epsilon_excess:
            flat = replace(self._claim, delta=0.0)
            self._enough = epsilon_excess(flat, 0.0, -ceiling * (1 - _TOLERANCE / 4))
            self._nearly = epsilon_excess(flat, 0.0, -ceiling * _NEARLY)
        self._cases = list(islice(candidates.at(candidates.parameters.base), _MOST_CASES))
        self._grows = len({length_of(case) for case in self._cases}) > 1
        self._best: dict[int, Trial] = {}  # by length

    def search(self, effort: int) -> None:
        scout = self._scout
        scout.effort = effort // 2 if self._grows else effort
        with suppress(Spent):
            self._explore(int(effort * _PATIENCE))
        if self._grows and self._best:
            scout.effort = max(scout.effort, 0) + effort // 2
            with suppress(Spent):
                self._grow()

    def _top(self) -> Trial | None:
        return best_of(self._best.values())

    def _keep(self, trial: Trial | None) -> bool:
        """Whether it is clearly the best so far."""
        if trial is None:
            return False
        top, length = self._top(), length_of(trial.case)
        self._best[length] = best_of([self._best.get(length), trial]) or trial
        return top is None or trial.score > top.score + 4 * least_gain(top)

    def _is_done(self) -> bool:
        return any(trial.score >= self._enough for trial in self._best.values())

    def _explore(self, patience: int) -> None:
        """Scans the cases in batches, and climbs from the best one not yet tried."""
        scout = self._scout
        limit = _SHORT if self._grows else math.inf
        cases = iter([case for case in self._cases if length_of(case) <= limit] or self._cases)
        waiting: list[Trial] = []
        gained, idle = scout.effort, 0
        for start in self._levels():
            self._keep(start)
            if self._is_done():
                return
        while not self._is_done() and (idle < 3 or gained - scout.effort < patience):
            for trial in starts(scout, cases, 4):
                self._keep(trial)
                waiting += [trial] if trial else []
            best = best_of(waiting)
            if best is None and next(starts(scout, cases, 1), False) is False:
                return
            if best is not None:
                waiting.remove(best)
                idle += 1
                if self._keep(climbed(scout, best, enough=self._enough)):
                    gained, idle = scout.effort, 0
                elif any(trial.score >= self._nearly for trial in self._best.values()):
                    return
        if not self._is_done():
            # What never looks promising to a climb, such as a rare record, may still be far down.
            scout.effort, spare = min(scout.effort, patience), max(scout.effort - patience, 0)
            with suppress(Spent):
                for trial in starts(scout, cases, _MOST_CASES):
                    if self._keep(trial) and trial:
                        scout.effort, spare = scout.effort + spare, 0
                        self._keep(climbed(scout, trial, enough=self._enough))
            scout.effort += spare

    def _levels(self) -> Iterator[Trial]:
        """The best event for each value of a private integer with few of them."""
        for part in numerics(self._scout.mechanism, self._cases[0]) if self._cases else ():
            for start in starts(self._scout, self._candidates.covered(part.every_level()), 100):
                if start:
                    climb = Climb(self._scout, start)
                    climb.event()
                    yield climb.best

    def _grow(self) -> None:
        """Follows the loss to ever longer lists, until it has stopped rising."""
        scout, flat = self._scout, 0
        for length in LENGTHS:
            shorter = best_of(trial for size, trial in self._best.items() if size < length)
            if shorter and (flat >= 2 or shorter.score >= self._enough):
                return
            cases = (case for case in self._cases if length_of(case) == length)
            trials = [self._best.get(length), shorter and Climb(scout, shorter).stretched(length)]
            start = best_of([*trials, *starts(scout, cases, 3 if length <= _SHORT else 0)])
            if start:
                self._keep(start)
                start = climbed(scout, start, enough=self._enough, content=self._content(start))
                self._keep(start)
            rose = start and (not shorter or start.score > shorter.score + 10 * least_gain(start))
            flat = 0 if rose or length < 5 else flat + 1

    def _content(self, start: Trial) -> float:
        """Long lists get a single round, since each step costs much and gains little."""
        return math.inf if length_of(start.case) <= 2 * _SHORT else start.score

    def certified(self, seed: int) -> ComputedAudit:
        scout, top = self._scout, self._top()
        if top is None:
            return ComputedAudit()
        least = top.score if math.isinf(top.score) else top.score - least_gain(top)
        top = shrunk(scout, top, least, self._candidates)
        witnesses = [(trial, self._witness(trial)) for trial in (top, *self._rising())]
        found = [(trial, witness) for trial, witness in witnesses if witness and witness.loss > 0]
        if not found:
            return ComputedAudit()
        # The shrunk one stands first, and keeps its place against an equal.
        top, witness = max(found, key=lambda each: each[1].loss * (1 + 0.003 * (each[0] is top)))
        ensure_agreement(scout.mechanism, scout.model, top.case, top.boxes, seed)
        growth: dict[int, float] = {}
        for trial, each in found if self._grows else ():
            length = length_of(trial.case)
            growth[length] = max(growth.get(length, 0.0), min(each.loss, witness.loss))
        return ComputedAudit(
            witness,
            tuple(sorted(growth.items())),
            tuple(self._profile(top)) if self._claim.delta else (),
            partial=scout.refused > 0,
        )

    def _rising(self) -> Iterator[Trial]:
        """The best at each length, leaving out those that a shorter list beats."""
        last = -math.inf
        for _, trial in sorted(self._best.items()) if self._grows else ():
            if trial.score >= last - 4 * least_gain(trial):
                last = max(last, trial.score)
                yield trial

    def _witness(self, trial: Trial) -> Witness | None:
        scout = self._scout
        tolerance = min(max(_TOLERANCE * (trial.logs[0] - trial.logs[1]), 1e-4), 0.01)
        try:
            return computed_witness(
                scout.mechanism, scout.model, trial.case, trial.boxes, tolerance
            )
        except CannotCompute:
            return None

    def _profile(self, top: Trial) -> Iterator[tuple[float, float]]:
        scout = self._scout
        scout.deadline += len(epsilons_for(self._claim)) * _PROFILE_EFFORT / STEPS_A_SECOND
        for epsilon in epsilons_for(self._claim):
            goal: Goal = partial(_log_delta, epsilon)
            scout.goal, scout.effort = goal, _PROFILE_EFFORT
            best = replace(top, score=goal(self._claim, *top.logs))
            with suppress(Spent):
                best = best_of([best, scout.start(top.case)]) or best
            best = climbed(scout, best)
            with suppress(CannotCompute):
                chances = chances_of(scout.mechanism, scout.model, best.case, best.boxes, 1e-3)
                yield epsilon, delta_lower(epsilon, *plain_bounds(*chances))


def _log_delta(epsilon: float, claim: Claim, likelier: float, rarer: float) -> float:
    """Where the event shows no delta at all, a very low score that rises with its loss."""
    short = epsilon + rarer - likelier
    return likelier + math.log(-math.expm1(short)) if short < 0 else -1e4 - short
