"""A number with noise in it. The noise is drawn only as far as the function looks at it."""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from dpverify.beliefs import limits
from dpverify.beliefs.errors import QueryError
from dpverify.beliefs.probability import Chance
from dpverify.beliefs.reading.laws import Law, share
from dpverify.beliefs.reading.run import Run
from dpverify.beliefs.reading.stand_ins import Operation, StandIn, is_whole, settled
from dpverify.beliefs.reading.unknowns import Unknown

_CONTINUOUS = (
    "continuous noise can be added to, scaled, compared with a number that has none, or rounded; "
    "to release it or use it otherwise, `round` it first or use discrete noise"
)
_ROUNDINGS = {round: Fraction(1, 2), math.floor: Fraction(1), math.ceil: Fraction(0)}


@dataclass(slots=True, eq=False)
class Noise:
    """One draw, which on this path is above `low` and at most `high`."""

    run: Run
    law: Law
    low: Any
    high: Any

    def at_most(self, bound: Any) -> bool:
        bound = math.floor(bound) if self.law.whole else bound
        if not self.low < bound < self.high:
            return bool(bound >= self.high)
        return self.interval([self.low, bound, self.high]) == 0

    def interval(self, edges: Any) -> int:
        """Which of the intervals between the edges holds the draw."""
        whole = self.low, self.high

        def options() -> list[tuple[int, Chance]]:
            self.run.spend(len(edges))
            places = range(len(edges) - 1)
            return [(n, share(self.law, (edges[n], edges[n + 1]), whole)) for n in places]

        index: int = self.run.pick(options)
        self.low, self.high = edges[index], edges[index + 1]
        return index

    def bucket(self, offset: Any, width: Any) -> int:
        """The k for which the draw is above `offset + (k - 1) * width` and at most a width more."""
        reach = self.law.reach()
        start = min(self.high, 0) - reach if self.low == -math.inf else self.low
        stop = max(self.low, 0) + reach if self.high == math.inf else self.high
        if not (self.at_most(math.ceil(stop)) and not self.at_most(math.floor(start))):
            self.run.give_up(None)
        while True:
            first = (self.low - offset) // width + 1
            last = -((offset - self.high) // width)
            if first == last:
                return int(first)
            if self.law.whole and width == 1 and last - first < limits.FEW:
                self.interval(range(self.low, self.high + 1))
            else:
                self.at_most(offset + (first + last) // 2 * width)


class Noisy(StandIn):
    """`centre + gain * noise`, over the real numbers."""

    __slots__ = ("centre", "gain", "noise")
    rank = 1

    def __init__(self, centre: Any, gain: Any, noise: Noise) -> None:
        self.run, self.centre, self.gain, self.noise = noise.run, centre, gain, noise
        self.run.has_noise = True

    @property
    def whole(self) -> bool:
        return self.noise.law.whole

    def settle(self) -> Any:
        if not self.whole:
            raise QueryError(_CONTINUOUS)
        return settled(self.centre) + self.gain * self.noise.bucket(0, 1)

    def drawn(self) -> Any:
        """Without the noise, but still for all the states."""
        return self.centre + self.gain * self.noise.bucket(0, 1) if self.whole else self.settle()

    def apply(self, operation: Operation, *operands: Any) -> Any:
        noisy = [x for x in operands if isinstance(x, Noisy)]
        if len(noisy) > 1:
            first = min(noisy, key=lambda x: (not x.whole, x.noise.high - x.noise.low))
            return operation(*[x.drawn() if x is first else x for x in operands])
        other = operands[0] if operands[-1] is self else operands[-1]
        fits = not self.whole or is_whole(other)
        if operation is operator.neg or operation is operator.pos:
            return Noisy(operation(self.centre), operation(self.gain), self.noise)
        if operation in (operator.add, operator.sub) and fits:
            centre = operation(*[self.centre if x is self else x for x in operands])
            turned = operation is operator.sub and operands[1] is self
            return Noisy(centre, -self.gain if turned else self.gain, self.noise)
        scales = operation is operator.mul or (
            operation is operator.truediv and operands[0] is self and not self.whole
        )
        if scales and fits and not isinstance(other, StandIn) and other != 0:
            gain = operation(self.gain, other if self.whole else Fraction(other))
            return Noisy(operation(self.centre, other), gain, self.noise)
        if operation is abs:
            return self if self.compare(operator.ge, 0) else self.apply(operator.neg, self)
        if operation in (int, math.trunc, *_ROUNDINGS) and len(operands) == 1:
            return self if self.whole else self._rounded(operation)
        return operation(*[self.drawn() if x is self else x for x in operands])

    def _rounded(self, operation: Operation) -> int:
        if operation not in _ROUNDINGS:
            operation = math.floor if self.compare(operator.ge, 0) else math.ceil
        # Ties have no chance, so each rounding is a ceiling of something.
        shifted = Fraction(settled(self.centre)) - _ROUNDINGS[operation]
        k = self.noise.bucket(-shifted / self.gain, 1 / abs(Fraction(self.gain)))
        return k if self.gain > 0 else 1 - k

    def compare(self, operation: Operation, other: Any) -> bool:
        if isinstance(other, Noisy):
            return bool(self.apply(operation, self, other))
        if operation is operator.le or operation is operator.gt:
            return self._below(other, True) == (operation is operator.le)
        if operation is operator.lt or operation is operator.ge:
            return self._below(other, False) == (operation is operator.lt)
        equal = self.whole and not self._below(other, False) and self._below(other, True)
        return equal == (operation is operator.eq)

    def _below(self, other: Any, or_equal: bool) -> bool:
        if is_whole(other) and is_whole(self.centre):
            gap = other - self.centre
            room, unknowns = list(_ends(gap)), [gap]
        else:
            (a, b), (c, d) = _ends(other), _ends(self.centre)
            room, unknowns = [a - d, b - c], [other, self.centre]
        if self.gain < 0:
            room, or_equal = [-room[1], -room[0]], not or_equal
        surely, perhaps = (Fraction(end) / abs(self.gain) for end in room)
        if self.whole and not or_equal:
            surely, perhaps = Fraction(math.ceil(surely) - 1), Fraction(math.ceil(perhaps) - 1)
        holds = self.noise.at_most(surely)
        if not holds and self.noise.at_most(perhaps):
            unknowns = [x for x in unknowns if isinstance(x, Unknown)]
            widest = max(unknowns, key=lambda x: x.high - x.low)
            if self.run.exact:
                widest.settle()
            holds = self.run.either(widest.lead)
        return holds == (self.gain > 0)


def _ends(x: Any) -> tuple[Fraction, Fraction]:
    return (Fraction(x.low), Fraction(x.high)) if isinstance(x, Unknown) else (Fraction(x),) * 2
