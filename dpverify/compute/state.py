"""One path through a program so far, and the forking of paths."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from dpverify.compute.chance import ALWAYS, NEVER, CannotCompute, Chance
from dpverify.compute.laws import Law

Number: TypeAlias = int | float | Fraction
# A sum of multiples of noise variables, in the order of the variables.
Terms: TypeAlias = tuple[tuple[int, Number], ...]
# The range of each sum, with its ends. Sums are scaled by `normalise`.
Bounds: TypeAlias = dict[Terms, tuple[Number, Number]]


class Constraint(NamedTuple):
    """terms + constant >= 0, or > 0 if `strict`."""

    terms: Terms
    constant: Number
    strict: bool


class Floor(NamedTuple):
    """An integer variable that is the floor of a continuous sum."""

    terms: Terms
    constant: Number
    support: tuple[Number, Number]

    @property
    def discrete(self) -> bool:
        return True


class Branch(NamedTuple):
    """One way for a run to go on. The branches of a fork are disjoint, and cover everything."""

    constraints: Sequence[Constraint] = ()
    chance: Chance = ALWAYS


@dataclass(slots=True, eq=False)
class State:
    """Its probability is `weight` times that of the noise lying within `bounds`."""

    values: dict[str, Any]
    weight: Chance = ALWAYS
    bounds: Bounds = field(default_factory=dict)  # shared between states, so never changed
    settled: dict[object, int] = field(default_factory=dict)  # the row of each `Mixture` read
    replay: list[int] = field(default_factory=list)  # branches to take again, the next one last


class Run:
    """Follows every path. A step that forks is run again from its start for each other branch."""

    def __init__(self, exact: bool, effort: int) -> None:
        self.exact = exact  # rational arithmetic, where Python's would round
        self.effort = effort  # steps left
        self.variables: list[Law | Floor] = []
        self.state = State({})
        self.lost = NEVER  # the chance of the paths that were given up
        self.mixtures = False  # whether any value holds one
        self.reading: dict[object, int] = {}  # what this step adds to the state's `settled`
        self._waiting: list[State] = []
        self._taken: list[int] = []
        self._drawn = 0
        self._names: dict[tuple[int, Law | Floor], int] = {}

    def spend(self, steps: int) -> None:
        self.effort -= steps
        if self.effort < 0:
            raise CannotCompute("the program has too many paths or steps")

    def each(self, states: list[State], step: Callable[[State], None]) -> None:
        """Calls `step` on each state and on each that forks from it. It assigns only at its end."""
        waiting = self._waiting = states[::-1]
        self._names = {}
        while waiting:
            self.spend(1)
            self.state = waiting.pop()
            self._taken = []
            self._drawn = 0
            step(self.state)
            if self.reading:
                self.state.settled = self.state.settled | self.reading
                self.reading = {}

    def variable(self, law: Law | Floor) -> int:
        """A fresh variable. States share the name within a step, so that they can merge later."""
        self._drawn += 1
        name = self._names.setdefault((self._drawn, law), len(self.variables))
        if name == len(self.variables):
            self.variables.append(law)
        return name

    def fork(self, branches: Sequence[Branch]) -> int:
        """The position of the branch that the current state takes."""
        state = self.state
        if state.replay:
            self._taken.append(state.replay.pop())
            return self._taken[-1]
        self.spend(len(branches))
        possible = [
            (position, bounds, branch.chance)
            for position, branch in enumerate(branches)
            if branch.chance.high > -math.inf
            and (bounds := self.narrowed(state.bounds, branch.constraints)) is not None
        ]
        if not possible:
            raise CannotCompute("rounding has left no branch to take")
        (taken, state.bounds, chance), *others = self.follow(possible, branches)
        for position, bounds, share in others:
            weight = state.weight if share is ALWAYS else state.weight.times(share)
            replay = [position, *reversed(self._taken)]
            self._waiting.append(State(dict(state.values), weight, bounds, state.settled, replay))
        if chance is not ALWAYS:
            state.weight = state.weight.times(chance)
        self._taken.append(taken)
        return taken

    def follow(
        self, possible: list[tuple[int, Bounds, Chance]], branches: Sequence[Branch]
    ) -> list[tuple[int, Bounds, Chance]]:
        """Which of the possible branches to follow."""
        return possible

    def narrowed(self, bounds: Bounds, constraints: Iterable[Constraint]) -> Bounds | None:
        """The bounds with the constraints added; None if that plainly leaves no probability."""
        bounds = dict(bounds) if constraints else bounds
        return bounds if all(self._add(bounds, each) for each in constraints) else None

    def range_of(self, terms: Terms, bounds: Bounds) -> tuple[Number, Number]:
        known = bounds.get(terms)
        if known is not None:
            return known
        return self.variables[terms[0][0]].support if len(terms) == 1 else (-math.inf, math.inf)

    def discrete(self, terms: Terms) -> bool:
        return all(self.variables[name].discrete for name, _ in terms)

    def number(self, value: Number) -> Number:
        """A finite number, ready for this run's arithmetic."""
        if self.exact and type(value) is float:
            return int(value) if value.is_integer() else Fraction(value)
        return value

    def ratio(self, top: Number, bottom: Number) -> Number:
        if bottom == 1 or bottom == -1:
            return top if bottom == 1 else -top
        return Fraction(top) / bottom if self.exact else top / bottom

    def normalise(self, terms: Terms) -> tuple[Terms, Number]:
        """The sum in its standard scale, and the factor that gives the original back.

        The first coefficient becomes 1, or for a discrete sum all become coprime integers.
        """
        factor = terms[0][1]
        if len(terms) > 1 and self.discrete(terms):
            shares = [Fraction(c) / Fraction(factor) for _, c in terms]
            common = math.lcm(*(share.denominator for share in shares))
            whole = [(name, int(s * common)) for (name, _), s in zip(terms, shares, strict=True)]
            return tuple(whole), self.ratio(factor, common)
        if factor == 1:
            return terms, 1
        return tuple([(name, self.ratio(c, factor)) for name, c in terms]), factor

    def _add(self, bounds: Bounds, constraint: Constraint) -> bool:
        if not constraint.terms:
            return constraint.constant > 0 if constraint.strict else constraint.constant >= 0
        terms, factor = self.normalise(constraint.terms)
        end = self.ratio(-constraint.constant, factor)
        low, high = self.range_of(terms, bounds)
        discrete = self.discrete(terms)
        if discrete and factor > 0:
            end = math.floor(end) + 1 if constraint.strict else math.ceil(end)
        elif discrete:
            end = math.ceil(end) - 1 if constraint.strict else math.floor(end)
        if end <= low if factor > 0 else end >= high:
            return True
        low, high = bounds[terms] = (end, high) if factor > 0 else (low, end)
        if low > high or (low == high and not discrete):
            return False
        for name, _ in terms:
            inner = self.variables[name]
            if not isinstance(inner, Floor):
                continue
            if len(terms) > 1:
                raise CannotCompute("rounded noise is combined with other noise")
            if factor > 0:
                return self._add(bounds, Constraint(inner.terms, inner.constant - end, False))
            negated = tuple([(other, -c) for other, c in inner.terms])
            return self._add(bounds, Constraint(negated, end + 1 - inner.constant, True))
        return True
