"""Bounds on the chance that a draw of noise falls in an interval, in ball arithmetic."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from flint import arb, ctx, fmpq

from dpverify.api.distributions import GAUSSIANS, INTEGER_NOISE
from dpverify.api.distributions import Distribution as D
from dpverify.beliefs import limits
from dpverify.beliefs.probability import ONE, ZERO, Chance, Mass, rational

_PRECISION = 96
_SMALLEST = -20_000  # a chance below 2 to this power is only known to be that small


class Law(NamedTuple):
    """Noise around 0. `RANDRANGE` has its count as the scale, and `UNIFORM` is on [0, 1]."""

    distribution: D
    scale: Any

    @property
    def whole(self) -> bool:
        return self.distribution in INTEGER_NOISE or self.distribution is D.RANDRANGE

    def reach(self) -> int:
        """A draw further than this from 0 has only a faint chance."""
        scales = -math.log(limits.FAINT)
        scales = math.sqrt(2 * scales) if self.distribution in GAUSSIANS else scales
        return math.ceil(Fraction(self.scale) * math.ceil(scales))

    def support(self) -> tuple[Any, Any]:
        """Every draw is above the first and at most the second."""
        ends = {
            D.RANDRANGE: (-1, self.scale - 1),
            D.UNIFORM: (0, 1),
            D.EXPONENTIAL: (0, math.inf),
        }
        return ends.get(self.distribution, (-math.inf, math.inf))


@lru_cache(maxsize=65_536)
def share(law: Law, part: tuple[Any, Any], whole: tuple[Any, Any]) -> Chance:
    """The chance of `part` given `whole`. Each interval holds its upper end alone."""
    if law.distribution in (D.RANDRANGE, D.UNIFORM):
        return (rational(Fraction(part[1] - part[0]) / (whole[1] - whole[0])),) * 2
    with ctx.workprec(_PRECISION):
        return _bounds(_between(law, *part) / _between(law, *whole))


def exponential(power: Fraction) -> Chance:
    """Of a power that is not positive."""
    with ctx.workprec(_PRECISION):
        return _bounds(_ball(power).exp())


def _between(law: Law, low: Any, high: Any) -> Any:
    if law.distribution is D.DISCRETE_GAUSSIAN and high - low == 1:
        return (-((_ball(high) / law.scale) ** 2) / 2).exp() / _gaussian_total(law.scale)
    # From the nearer tail, where nothing cancels.
    if low >= 0:
        return _above(law, low) - _above(law, high)
    return _at_most(law, high) - _at_most(law, low)


def _at_most(law: Law, x: Any) -> Any:
    if law.distribution is D.GUMBEL and abs(x) != math.inf:
        return (-(-_ball(x) / law.scale).exp()).exp()
    return _above(law, -x - 1 if law.whole else -x)  # by symmetry; `EXPONENTIAL` never comes here


def _above(law: Law, x: Any) -> Any:
    if abs(x) == math.inf:
        return arb(int(x < 0))
    if x < 0:
        return 1 - _at_most(law, x)
    scaled = _ball(x) / law.scale
    match law.distribution:
        case D.LAPLACE:
            return (-scaled).exp() / 2
        case D.EXPONENTIAL:
            return (-scaled).exp()
        case D.GAUSSIAN:
            return (scaled / arb(2).sqrt()).erfc() / 2
        case D.GUMBEL:
            return -(-(-scaled).exp()).expm1()
        case D.DISCRETE_LAPLACE:
            return (-scaled).exp() / (1 + (1 / arb(law.scale)).exp())
    return _gaussian_tail(law.scale, x + 1) / _gaussian_total(law.scale)


def _gaussian_total(sigma: float) -> Any:
    return 2 * _gaussian_tail(sigma, 1) + 1


@lru_cache(maxsize=65_536)
def _gaussian_tail(sigma: float, start: int) -> Any:
    """The sum of the weights from `start` up, which is positive."""
    rate = 1 / (2 * arb(sigma) ** 2)
    total = arb(0)
    with ctx.workprec(2 * _PRECISION):
        weight, shrink = (-rate * start**2).exp(), (-rate * (2 * start + 1)).exp()
        faster = (-2 * rate).exp()
        for _ in range(math.ceil(12 * sigma) + 1):
            total += weight
            weight, shrink = weight * shrink, shrink * faster
        return total + arb(0).union(weight / (1 - shrink))  # the rest shrinks faster than this


def _ball(x: Any) -> Any:
    return arb(rational(x))


def _bounds(ball: Any) -> Chance:
    if not ball.is_finite():
        return ZERO, ONE
    with ctx.workprec(64):  # short mantissas keep later products small
        low, high = ball.lower(), ball.upper()
    low = _exact(low, ZERO) if low > 0 else ZERO
    return low, _exact(high, fmpq(2) ** _SMALLEST) if high < 1 else ONE


def _exact(end: Any, if_tiny: Mass) -> Mass:
    mantissa, exponent = end.man_exp()
    return if_tiny if exponent < _SMALLEST - 64 else mantissa * fmpq(2) ** int(exponent)
