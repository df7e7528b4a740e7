"""Probabilities as intervals of logarithms, rounded outward."""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

# Each step that rounds moves its result outward by this share of 1 + |result|. That is 4,096
# units in the last place, where a step is a few calls of `exp`, `log` or `log_ndtr`.
SLACK = 2.0**-40


class CannotCompute(Exception):
    """The probability is beyond these methods, or beyond the effort allowed. Sample instead."""


class Chance(NamedTuple):
    """exp(low) <= the probability <= exp(high). It is zero for certain if `high` is -inf."""

    low: float
    high: float

    @staticmethod
    def around(low: float, high: float) -> Chance:
        """From two logarithms that have each been rounded once."""
        return Chance(_outward(low, -1), _outward(high, 1))

    @staticmethod
    def of(probability: Fraction | float) -> Chance:
        if probability == 0:
            return NEVER
        top, bottom = probability.as_integer_ratio()
        shift = bottom.bit_length() - top.bit_length()  # the ratio itself may underflow
        scaled = (top << max(shift, 0)) / (bottom << max(-shift, 0))
        log = math.log(scaled) - shift * math.log(2)
        return Chance.around(log, log)

    @property
    def value(self) -> float:
        """The middle of the interval, as a plain probability."""
        return min(1.0, (math.exp(self.low) + math.exp(self.high)) / 2)

    def times(self, other: Chance) -> Chance:
        return Chance.around(self.low + other.low, self.high + other.high)

    def over(self, whole: Chance) -> Chance:
        """The share of `whole` that this part is."""
        low, high = Chance.around(self.low - whole.high, self.high - whole.low)
        return Chance(low, min(high, 0.0))

    def complement(self) -> Chance:
        return Chance.around(_log_rest(self.high), _log_rest(self.low))


NEVER = Chance(-math.inf, -math.inf)
ALWAYS = Chance(0.0, 0.0)


def total(chances: Iterable[Chance]) -> Chance:
    """The chance of any of some disjoint events."""
    parts = [chance for chance in chances if chance != NEVER]  # adding zero rounds nothing
    if len(parts) == 1:
        return parts[0]
    return Chance.around(log_sum([c.low for c in parts]), log_sum([c.high for c in parts]))


def log_sum(logs: list[float]) -> float:
    top = max(logs, default=-math.inf)
    if top == -math.inf:
        return top
    return top + math.log(math.fsum([math.exp(log - top) for log in logs]))


def _outward(log: float, side: int) -> float:
    return log + side * SLACK * (1 + abs(log)) if math.isfinite(log) else log


def _log_rest(log: float) -> float:
    return math.log(-math.expm1(log)) if log < 0 else -math.inf
