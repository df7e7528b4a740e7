"""A number with noise in it."""

from __future__ import annotations

import math
import operator
from fractions import Fraction
from typing import Any

from dpverify.api.distributions import INTEGER_NOISE
from dpverify.beliefs.errors import QueryError
from dpverify.beliefs.reading.noise import Noise
from dpverify.beliefs.reading.stand_ins import Operation, StandIn, is_whole, settled
from dpverify.beliefs.reading.unknowns import Unknown

_CONTINUOUS = (
    "continuous noise can be added to, scaled, compared with a number that has none, or rounded; "
    "to release it or use it otherwise, `round` it first or use discrete noise"
)
_ROUNDINGS = {round: Fraction(1, 2), math.floor: Fraction(1), math.ceil: Fraction(0)}


class Noisy(StandIn):
    """`centre + gain * noise`, over the real numbers."""

    __slots__ = ("centre", "gain", "noise")
    rank = 1

    def __init__(self, centre: Any, gain: Any, noise: Noise) -> None:
        self.run, self.centre, self.gain, self.noise = noise.draw.run, centre, gain, noise

    @property
    def whole(self) -> bool:
        return self.noise.width is not None

    def settle(self) -> Any:
        if not self.whole:
            raise QueryError(_CONTINUOUS)
        return settled(self.centre) + self.gain * self.noise.value()

    def drawn(self) -> Any:
        """Without the noise, but still for all the states."""
        return self.centre + self.gain * self.noise.value() if self.whole else self.settle()

    def apply(self, operation: Operation, *operands: Any) -> Any:
        noisy = [x for x in operands if isinstance(x, Noisy)]
        if len(noisy) > 1:
            first = _simplest(noisy)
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

    def _rounded(self, operation: Operation) -> Noisy:
        if operation not in _ROUNDINGS:
            operation = math.floor if self.compare(operator.ge, 0) else math.ceil
        # Ties have no chance, so each rounding is the ceiling of a shifted value.
        whole = self.centre if is_whole(self.centre) else 0
        rest = 0 if is_whole(self.centre) else Fraction(settled(self.centre))
        start, part = divmod(rest - _ROUNDINGS[operation], 1)
        noise = Noise(self.noise.draw, -part / self.gain, 1 / abs(Fraction(self.gain)))
        if self.gain > 0:
            return Noisy(whole + start, 1, noise)
        return Noisy(whole + start + 1, -1, noise)

    def compare(self, operation: Operation, other: Any) -> bool:
        if isinstance(other, Noisy):
            first = _simplest([self, other])
            if first.whole and first.noise.count() == math.inf and first.noise.is_faint():
                return self.run.either(None)
            return bool(self.apply(operation, self, other))
        if operation is operator.le or operation is operator.gt:
            return self._below(other, True) == (operation is operator.le)
        if operation is operator.lt or operation is operator.ge:
            return self._below(other, False) == (operation is operator.lt)
        equal = self.whole and not self._below(other, False) and self._below(other, True)
        return equal == (operation is operator.eq)

    def ends_at(self, seen: int) -> bool:
        """`==`, with closer bounds on a wide box. Nothing may look at the noise afterwards."""
        centre, draw = self.centre, self.noise.draw
        is_peaked = draw.law.distribution in INTEGER_NOISE and self.noise.is_untouched()
        if self.run.exact or not (is_peaked and isinstance(centre, Unknown) and self.gain == 1):
            return self.compare(operator.eq, seen)
        nearest = max(centre.low - seen, seen - centre.high, 0)
        furthest = max(seen - centre.low, centre.high - seen)
        low, high = self.noise.chance(furthest)[0], self.noise.chance(nearest)[1]
        options = [(True, (low, high)), (False, (1 - high, 1 - low))]
        return bool(self.run.pick(lambda: options, centre.lead))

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
        return holds == bool(self.gain > 0)


def _simplest(numbers: list[Noisy]) -> Noisy:
    return min(numbers, key=lambda x: (not x.whole, x.noise.count()))


def _ends(x: Any) -> tuple[Fraction, Fraction]:
    return (Fraction(x.low), Fraction(x.high)) if isinstance(x, Unknown) else (Fraction(x),) * 2
