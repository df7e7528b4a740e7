"""The epsilon of a concentrated loss at a given delta, where both are plain numbers."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from dpverify.prove.logic.terms import Op, Term

_STEPS = 60


def least_epsilon(rho: Term, delta: Term, is_normal: bool) -> Fraction | None:
    """Rounded up. Ball arithmetic checks the figure, so the search for it need not be exact."""
    if rho.mask or delta.mask:
        return None
    from flint import arb, ctx

    with ctx.workprec(200):
        r, d = _ball(rho), _ball(delta)
        if not (r > 0 and d > 0 and d < 1):
            return None

        def normal(epsilon: Any) -> Any:
            """Balle and Wang (2018), Theorem 8."""
            near, far = ((epsilon + side) / (2 * r.sqrt()) for side in (-r, r))
            return (near.erfc() - epsilon.exp() * far.erfc()) / 2

        def concentrated(epsilon: Any) -> Any:
            """Canonne, Kamath and Steinke (2020), Corollary 13, which holds at any order."""
            slope = lambda x: (2 * x - 1) * r - epsilon + (1 - 1 / arb(x)).log() > 0  # noqa: E731
            order = arb(_first(slope, 1 + 2.0**-20, float(((epsilon + 1) / r).upper()) + 2))
            return (
                ((order - 1) * (order * r - epsilon)).exp() * (1 - 1 / order) ** order / (order - 1)
            )

        def is_enough(epsilon: float) -> bool:
            return bool((normal if is_normal else concentrated)(arb(epsilon)) <= d)

        found = _first(is_enough, 0.0, float((r + 2 * (-r * d.log()).sqrt()).upper()) * 1.01)
        return Fraction(found) if is_enough(found) else None


def _first(holds: Callable[[float], bool], low: float, high: float) -> float:
    for _ in range(_STEPS):
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def _ball(term: Term) -> Any:
    """An interval around a term with no unknown in it; NaN where it has no plain meaning."""
    from flint import arb

    def exact(value: Fraction) -> Any:
        return arb(value.numerator) / value.denominator

    if term.op is Op.NUMBER:
        return exact(term.data)
    if term.op is Op.SUM:
        return sum(_ball(x) * exact(f) for x, f in zip(term.args, term.data, strict=True))
    if term.op is Op.PRODUCT:
        value = arb(1)
        for x, exponent in zip(term.args, term.data, strict=True):
            value *= _ball(x) ** exponent
        return value
    if term.op is Op.INVERSE:
        return 1 / _ball(term.args[0])
    if term.op in (Op.EXP, Op.LOG, Op.SQRT):
        return getattr(_ball(term.args[0]), term.op.name.lower())()
    return arb.nan()


def upper_value(term: Term) -> Fraction | None:
    """A number that is at least the term, if the term has no unknown in it."""
    if term.op is Op.NUMBER:
        return Fraction(term.data)
    ball = None if term.mask else _ball(term)
    if ball is None or not ball.is_finite():
        return None
    mantissa, exponent = ball.upper().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)
