"""The search for a computed witness: one that needs no samples, and so no alpha."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from dpverify.api.mechanism import Mechanism
from dpverify.compute.chance import CannotCompute
from dpverify.compute.model import Model
from dpverify.lang.ir import Program
from dpverify.proofs import Lead
from dpverify.sample.runner import Case
from dpverify.search.candidates.cases import Candidates, rounds_visibly
from dpverify.search.certify import refutes
from dpverify.search.computed.climb import Climb, climbed
from dpverify.search.computed.pairs import length_of
from dpverify.search.computed.scout import Goal, Scout, Spent, Trial, epsilon_excess, rho_excess
from dpverify.search.computed.witness import Disagreement, computed_witness, ensure_agreement
from dpverify.settings import Settings
from dpverify.witness import SearchResult, Witness

STEPS_A_SECOND = 100_000  # roughly; it turns a budget in seconds into one that repeats exactly
SHARE = 0.2  # of the budget, which the sampled search needs if this one fails
_PATIENCE = 12_000  # steps lost on what cannot be computed, before any success
_FRUITLESS = 500  # steps that a case counts as lost, however soon it is refused
_SHRINKING = 20_000  # steps
_CLIMBING = 50_000  # steps for one climb
_LONGEST = 64  # list
_STEPS_AN_ENTRY = 30
_MOST_CASES = 1000
_AMPLE = 0.25  # excess over the claim at which a climb stops at once
_CLEAR = 0.004  # excess at which it stops after its round
_NEAR = -0.01  # excess from which finer ends of the event may reach the claim
_FINEST = 1e-4  # tolerance of an integral


def computed_search(
    mechanism: Mechanism, program: Program, settings: Settings, leads: Sequence[Lead] = ()
) -> SearchResult:
    """Looks for a violation for a share of `settings.seconds`, and less where it cannot compute."""
    if mechanism.batch is not None:
        return SearchResult(None)
    candidates = Candidates(mechanism, program, settings.pinned)
    model, goals = Model(program), goals_of(mechanism)
    pairs = 0
    for goal in goals:
        seconds = settings.seconds * SHARE / len(goals)
        scout = Scout(mechanism, model, goal, time.monotonic() + 2 * seconds)
        scout.effort = int(seconds * STEPS_A_SECOND)
        hunt = _Hunt(scout, candidates, settings.seed)
        try:
            witness = hunt.run(leads)
        except Disagreement as error:
            return SearchResult(None, notes=(error.note,))
        pairs += hunt.pairs
        if witness:
            return SearchResult(witness, witness, pairs=pairs)
    return SearchResult(None, pairs=pairs)


def goals_of(mechanism: Mechanism) -> list[Goal]:
    claims = ((mechanism.epsilon, epsilon_excess), (mechanism.rho, rho_excess))
    return [goal for figure, goal in claims if figure is not None]


def starts(scout: Scout, cases: Iterator[Case], count: int) -> Iterator[Trial | None]:
    """A first trial of each of the next cases, short ones first. Raises Spent if none computes."""
    for case in sorted(islice(cases, count), key=length_of):
        if scout.refused > _PATIENCE + 200 * scout.computed:
            raise Spent
        length, refused = length_of(case), scout.refused
        trial = None if rounds_visibly(case) or length > scout.longest else scout.start(case)
        if trial:
            scout.shortest = min(scout.shortest, length)
        if scout.refused - refused > scout.effort_each and scout.shortest < length:
            scout.longest, scout.refused = length - 1, refused + 1  # shorter lists may still do
        scout.refused += _FRUITLESS * (scout.computed == 0)
        yield trial


class _Hunt:
    """Scans ever larger batches of cases, and climbs from the best of each."""

    def __init__(self, scout: Scout, candidates: Candidates, seed: int) -> None:
        self.pairs = 0
        self._scout = scout
        self._candidates = candidates
        self._seed = seed
        self._bar = 1e-8  # the excess that is worth certifying; it rises with each false hope

    def run(self, leads: Sequence[Lead]) -> Witness | None:
        # A relation may fix a length that is past our own limit.
        least = min(map(length_of, islice(self._candidates.cases(), 2)), default=0)
        self._scout.effort_each = max(self._scout.effort_each, _STEPS_AN_ENTRY * least)
        offered = islice(self._candidates.cases(leads), _MOST_CASES)
        cases = (case for case in offered if length_of(case) <= max(least, 2 * _LONGEST))
        waiting: list[Trial] = []
        climbs: Counter[str] = Counter()
        with suppress(Spent):
            for count in (6, 10, 16, 24, 40, 60, 100, 200):
                for trial in starts(self._scout, cases, count):
                    self.pairs += 1
                    if trial and trial.score > _CLEAR and (witness := self._from(trial)):
                        return witness
                    waiting += [trial] if trial and trial.score <= _CLEAR else []
                if waiting:
                    # Short lists climb fastest, and parameters not yet tried may hide the fault.
                    start = min(
                        waiting,
                        key=lambda t: (climbs[repr(t.case.parameters)], -_promise(t)),
                    )
                    waiting.remove(start)
                    climbs[repr(start.case.parameters)] += 1
                    if witness := self._from(start):
                        return witness
        return None

    def _from(self, start: Trial) -> Witness | None:
        scout = self._scout
        spare = max(scout.effort - _CLIMBING, 0)
        scout.effort -= spare
        best = climbed(
            scout,
            start,
            enough=max(_AMPLE, self._bar),
            content=max(_CLEAR, self._bar),
            longest=_LONGEST,
            parameters=self._candidates.parameters.first(10),
        )
        if _NEAR < best.score <= self._bar:
            climb = Climb(scout, best)
            with suppress(Spent):
                climb.polish()
            best = climb.best
        scout.effort += spare
        if best.score <= self._bar:
            return None
        for trial in (shrunk(scout, best, 0.8 * best.score, self._candidates), best):
            with suppress(CannotCompute):
                witness = self._certified(trial)
                if refutes(witness):
                    ensure_agreement(
                        scout.mechanism, scout.model, trial.case, trial.boxes, self._seed
                    )
                    hint = self._candidates.parameters.hint(witness.parameters)
                    return replace(witness, hint=hint)
        self._bar = max(self._bar, min(2 * best.score, _AMPLE), 1e-3)
        return None

    def _certified(self, trial: Trial) -> Witness:
        claim = self._scout.mechanism.claim_at(trial.case.parameters)
        margin = trial.score * (claim.epsilon or claim.rho or 1e-3)
        # A smaller margin is noise in an estimated integral, or else needs no integral.
        tolerance = min(max(margin / 16, _FINEST), 0.01) if margin > 3 * _FINEST else 0.1
        scout = self._scout
        return computed_witness(scout.mechanism, scout.model, trial.case, trial.boxes, tolerance)


def shrunk(scout: Scout, trial: Trial, least: float, candidates: Candidates) -> Trial:
    """A simpler trial that scores at least `least`. It has a small budget of its own."""
    climb = Climb(scout, trial)
    effort, deadline = scout.effort, scout.deadline
    scout.effort = _SHRINKING
    scout.deadline = max(deadline, time.monotonic() + _SHRINKING / STEPS_A_SECOND)
    with suppress(Spent):
        climb.shrink(least, candidates.parameters.base)
    scout.effort, scout.deadline = effort, deadline
    return climb.best


def _promise(trial: Trial) -> float:
    return trial.score - 0.1 * math.log2(max(length_of(trial.case), 4))
