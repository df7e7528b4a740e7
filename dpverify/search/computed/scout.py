"""Scores pairs and events by estimated probabilities, within a budget. It certifies nothing."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

from dpverify.api.mechanism import Claim, Mechanism
from dpverify.compute.chance import CannotCompute, log_sum
from dpverify.compute.model import Model
from dpverify.compute.state import Run
from dpverify.compute.walks import Sighting, Walk
from dpverify.outcomes import Box
from dpverify.sample.arguments import arguments_for
from dpverify.sample.runner import Case
from dpverify.search.certify import rho_lower
from dpverify.search.computed.aims import Aim, aim_at, away_from, exactly
from dpverify.search.computed.pairs import exaggerated, length_of

LEAST_LOG = -700.0  # the chances of a witness must fit a float
_WILD_WALKS = 6
_MOST_UNITED = 200  # outcomes in one event
_LISTING_EFFORT = 8_000  # steps to list all outcomes


class Spent(Exception):
    """The budget is used up."""


class Goal(Protocol):
    def __call__(self, claim: Claim, likelier: float, rarer: float) -> float:
        """The score of an event with these log chances. Its unit is a share of the claim."""


def epsilon_excess(claim: Claim, likelier: float, rarer: float) -> float:
    """By what share of the claimed epsilon the loss exceeds it."""
    if claim.delta:
        above = math.exp(likelier) - claim.delta
        likelier = math.log(above) if above > 0 else -math.inf
    if likelier == -math.inf:
        return -math.inf
    return _share(likelier - rarer, claim.epsilon or 0.0)


def rho_excess(claim: Claim, likelier: float, rarer: float) -> float:
    rho, _ = rho_lower(math.exp(min(likelier, 0)), math.exp(min(rarer, 0)))
    return _share(rho, claim.rho or 0.0)


def _share(loss: float, claimed: float) -> float:
    return (loss - claimed) / max(claimed, 1e-3)


@dataclass(frozen=True)
class Trial:
    case: Case
    aims: tuple[Aim, ...]  # disjoint; the event is their union
    score: float
    logs: tuple[float, float]  # of the event's chance on each input

    @property
    def boxes(self) -> list[Box]:
        return [aim.box for aim in self.aims]


def best_of(trials: Iterable[Trial | None]) -> Trial | None:
    """Of those that score alike, the one with the likeliest event."""
    found = [trial for trial in trials if trial]
    return max(found, key=lambda t: (round(min(t.score, 1e300), 4), t.logs[0]), default=None)


class Scout:
    """Effort is counted in steps, so that a search repeats exactly unless time runs out first."""

    def __init__(self, mechanism: Mechanism, model: Model, goal: Goal, deadline: float) -> None:
        self.mechanism = mechanism
        self.model = model
        self.goal = goal
        self.deadline = deadline
        self.effort = 0  # steps left
        self.effort_each = 10_000  # the most for one probability
        self.computed = 0  # probabilities that could be estimated
        self.refused = 0  # steps spent on those that could not
        self.shortest = sys.maxsize  # list on which a start has succeeded
        self.longest = sys.maxsize  # list; a longer one has been found to have too many paths
        self._estimates: dict[tuple[str, Box], float | None] = {}
        self._sightings: dict[tuple[str, int], tuple[Sighting | None, float]] = {}
        self._unlisted = math.inf  # the least length at which outcomes were too many to list

    def arguments(self, case: Case, side: int = 0) -> dict[str, Any]:
        return arguments_for(self.mechanism, case.inputs[side], case.parameters)

    def trial(self, case: Case, *aims: Aim) -> Trial | None:
        """None if the event is impossible on the first input, or cannot be computed."""
        logs = []
        for side in (0, 1):
            parts = [self._estimate(case, side, aim.box) for aim in aims]
            known = [part for part in parts if part is not None]
            logs.append(log_sum(known))
            if len(known) < len(parts) or not logs[0] > LEAST_LOG:
                return None
        if logs[1] == -math.inf:
            logs[1] = self._upper_bound(case, aims)  # a grid can miss a thin region
        return self._scored(case, aims, logs[0], logs[1])

    def start(self, case: Case) -> Trial | None:
        """The best event of those that a few runs suggest, for either order of the inputs."""
        listed = self._listed(case)
        if listed:
            return listed
        orders = (case, case.swapped())
        return best_of(self.trial(order, aim) for order in orders for aim in self.aims(order))

    def aims(self, case: Case, wild: bool = True) -> list[Aim]:
        first, second = (self._sight(inputs, case, 0)[0] for inputs in case.inputs)
        sightings = [first]
        if far := exaggerated(self.mechanism, case, 8 * self.noise(case)):
            sightings.append(self._sight(far, case, 0)[0])
        for seed in range(1, _WILD_WALKS + 1) if wild else ():
            sightings.append(self._sight(case.inputs[0], case, seed)[0])
            if seed == 4 and len({aim_at(s).box for s in sightings[-4:] if s}) > 3:
                break  # outcomes are many, and more walks would only be more of the same
        aims = [aim_at(sighting) for sighting in sightings if sighting]
        aims += away_from(first, second) if first and second else ()
        return list({aim.box: aim for aim in reversed(aims)}.values())[::-1]

    def noise(self, case: Case) -> float:
        """The scale of the widest noise that a run draws."""
        return self._sight(case.inputs[0], case, 0)[1]

    def _scored(self, case: Case, aims: Iterable[Aim], likelier: float, rarer: float) -> Trial:
        rarer = max(rarer, LEAST_LOG) if rarer > -math.inf else rarer
        score = self.goal(self.mechanism.claim_at(case.parameters), likelier, rarer)
        return Trial(case, tuple(aims), score, (likelier, rarer))

    def _allowance(self) -> int:
        if self.effort <= 0 or time.monotonic() > self.deadline:
            raise Spent
        return self.effort_each

    def _estimate(self, case: Case, side: int, box: Box) -> float | None:
        key = repr((case.inputs[side], case.parameters)), box
        if key not in self._estimates:
            run = Run(False, self._allowance())
            try:
                log = self.model.estimate(self.arguments(case, side), box, run)
                self._estimates[key] = None if math.isnan(log) else log
                self.computed += 1
            except CannotCompute:
                self._estimates[key] = None
                self.refused += self.effort_each - run.effort
            self.effort -= self.effort_each - run.effort + 10
        return self._estimates[key]

    def _upper_bound(self, case: Case, aims: Iterable[Aim]) -> float:
        boxes = [aim.box for aim in aims]
        try:
            return self.model.chance(self.arguments(case, 1), boxes, 1.0, self.effort_each).high
        except CannotCompute:
            return 0.0

    def _sight(
        self, inputs: dict[str, Any], case: Case, seed: int
    ) -> tuple[Sighting | None, float]:
        """Seed 0 is the likeliest run, and the others are wild."""
        key = repr((inputs, case.parameters)), seed
        if key not in self._sightings:
            walk = Walk(seed, float(seed > 0), seed > 0, self._allowance())
            arguments = arguments_for(self.mechanism, inputs, case.parameters)
            sighting = None
            try:
                sighting = walk.sight(self.model.interpreter, arguments)
            except CannotCompute:
                self.refused += self.effort_each - walk.effort
            self.effort -= self.effort_each - walk.effort + 10
            self._sightings[key] = sighting, walk.scale
        return self._sightings[key]

    def _listed(self, case: Case) -> Trial | None:
        """The best event of all, where the outcomes are few enough to list."""
        sighting, noise = self._sight(case.inputs[0], case, 0)
        claim = self.mechanism.claim_at(case.parameters)
        needs_union = claim.delta > 0 or claim.rho is not None
        if not sighting or length_of(case) >= self._unlisted or (noise and not needs_union):
            return None
        self._allowance()
        with suppress(CannotCompute):
            sides = [self.arguments(case, side) for side in (0, 1)]
            first, second = (self.model.distribution(a, _LISTING_EFFORT, 0.01) for a in sides)
            self.effort -= 20 * (len(first) + len(second)) + bool(noise) * _LISTING_EFFORT
            self.computed += 1
            rows = [
                (
                    Aim(template, tuple(map(exactly, numbers))),
                    *(_middle(side.get((template, numbers))) for side in (first, second)),
                )
                for template, numbers in first | second
            ]
            swapped = [(aim, rarer, likelier) for aim, likelier, rarer in rows]
            return best_of([*self._unions(case, rows), *self._unions(case.swapped(), swapped)])
        self.effort -= _LISTING_EFFORT
        self._unlisted = length_of(case)
        return None

    def _unions(self, case: Case, rows: list[Any]) -> Iterator[Trial]:
        """By Neyman and Pearson, the best event takes outcomes in the order of their ratios."""
        rows = [row for row in rows if row[1] > LEAST_LOG]
        rows.sort(key=lambda row: (round(max(row[2] - row[1], -1e300), 9), -row[1]))
        claim = self.mechanism.claim_at(case.parameters)
        likelier = rarer = -math.inf
        for count, (_, first, second) in enumerate(rows[:_MOST_UNITED], 1):
            likelier, rarer = log_sum([likelier, first]), log_sum([rarer, second])
            yield self._scored(case, [row[0] for row in rows[:count]], likelier, rarer)
            if not claim.delta and claim.rho is None:
                return


def _middle(chance: tuple[float, float] | None) -> float:
    if chance is None:
        return -math.inf
    low, high = chance
    return (low + high) / 2 if low > -math.inf else high
