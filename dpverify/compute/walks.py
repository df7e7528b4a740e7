"""Single runs that suggest outcomes to compute with, including those too rare to sample."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, NamedTuple

from dpverify.api.distributions import Distribution
from dpverify.compute.chance import CannotCompute, Chance
from dpverify.compute.laws import Law
from dpverify.compute.paths import Interpreter
from dpverify.compute.state import Bounds, Branch, Constraint, Floor, Run, Terms
from dpverify.compute.symbols import Noisy, mapped
from dpverify.outcomes import Raised, Template, split


class Sighting(NamedTuple):
    template: Template
    numbers: tuple[Any, ...]
    scales: tuple[float, ...]  # of the noise in each number; 0 where the path fixes it


class Walk(Run):
    """Follows one path. Noise is `spread` times its usual size, so at 0 it sits at its mode.

    A `wild` walk takes every possible branch as often as any other.
    """

    def __init__(self, seed: int, spread: float, wild: bool, effort: int) -> None:
        super().__init__(False, effort)
        self._random = Random(seed)
        self._spread = spread
        self._wild = wild
        self._point: list[float] = []
        self._scales: list[float] = []

    @property
    def scale(self) -> float:
        """Of the widest noise drawn."""
        return max(self._scales, default=0.0)

    def sight(self, interpreter: Interpreter, arguments: Mapping[str, Any]) -> Sighting:
        ends = interpreter.outcomes(arguments, self)
        if not ends:
            raise CannotCompute("the run did not end")
        value = ends[0][1]
        if type(value) is Raised:
            return Sighting(value, (), ())
        template, numbers = split(mapped(value, self._plain))
        _, marked = split(mapped(value, lambda x: self._scale(x.terms) if type(x) is Noisy else x))
        # Only noisy numbers differ between the two.
        _, other = split(mapped(value, lambda x: -1 if type(x) is Noisy else x))
        scales = [m if o == -1 and m > 0 else 0.0 for m, o in zip(marked, other, strict=True)]
        return Sighting(template, numbers, tuple(scales))

    def variable(self, law: Law | Floor) -> int:
        name = super().variable(law)
        if isinstance(law, Floor):
            self._point.append(math.floor(self._at(law.terms) + law.constant))
            self._scales.append(self._scale(law.terms))
        else:
            self._point.append(self._sample(law))
            self._scales.append(law.scale)
        return name

    def follow(
        self, possible: list[tuple[int, Bounds, Chance]], branches: Sequence[Branch]
    ) -> list[tuple[int, Bounds, Chance]]:
        held = [p for p in possible if all(map(self._holds, branches[p[0]].constraints))]
        if self._wild or not held:
            return [self._random.choice(possible)]
        if self._spread == 0:
            return [max(held, key=lambda each: each[2].high)]
        top = max(chance.high for _, _, chance in held)
        return self._random.choices(held, [math.exp(chance.high - top) for _, _, chance in held])

    def _sample(self, law: Law) -> float:
        low, high = law.support
        if law.family in (Distribution.UNIFORM, Distribution.RANDRANGE):
            size = self._random.random() * law.scale * (self._spread > 0)
        else:
            size = self._random.expovariate(1) * law.scale * self._spread
            size *= 1 if low == 0 else self._random.choice((-1, 1))
        return min(round(size), high) if law.discrete else size

    def _at(self, terms: Terms) -> float:
        return sum(coefficient * self._point[name] for name, coefficient in terms)

    def _scale(self, terms: Terms) -> float:
        return math.hypot(*(coefficient * self._scales[name] for name, coefficient in terms))

    def _holds(self, constraint: Constraint) -> bool:
        value = self._at(constraint.terms) + constraint.constant
        return value > 0 if constraint.strict else value >= 0

    def _plain(self, leaf: Any) -> Any:
        if type(leaf) is not Noisy:
            return leaf
        value = self._at(leaf.terms) + leaf.constant
        return int(value) if leaf.whole else float(value)
