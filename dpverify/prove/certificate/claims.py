"""From the cost of a coupling to the claim. Each conversion names its source."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from dpverify.prove.certificate.curves import least_epsilon
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.fractions import over_one_denominator
from dpverify.prove.logic.terms import ONE, ZERO, Op, Term, number, subterms
from dpverify.prove.theory import Theory

SLACK = Fraction(1, 10**9)
_SAFE_SLACK = SLACK / 2  # the other half pays for the grid of the noise, and for float constants


@dataclass(frozen=True)
class Cost:
    """The privacy loss is at most `epsilon` plus a loss that is `rho`-concentrated."""

    epsilon: Term
    rho: Term
    is_normal: bool  # all of `rho` comes from continuous Gaussian noise
    delta: Term = ZERO  # the chance of the runs that this leaves out; then `rho` is 0

    @property
    def as_rho(self) -> Term | None:
        """Pure privacy is concentrated (Bun and Steinke, 2016, Proposition 1.4)."""
        if self.rho is ZERO:
            return a.times(a.power(self.epsilon, 2), Fraction(1, 2))
        return self.rho if self.epsilon is ZERO else None


def at_most(x: Term, y: Term) -> Term:
    return a.le(over_one_denominator(a.sub(x, y))[0], ZERO)


@dataclass(frozen=True)
class Claim:
    limit: Term  # epsilon, or rho
    delta: Term
    is_rho: bool = False

    def allows_chance(self, theory: Theory, cost: Cost) -> bool:
        return cost.delta is ZERO or (
            not self.is_rho and theory.proves(at_most(cost.delta, self.delta))
        )

    def is_met(self, theory: Theory, cost: Cost) -> bool:
        limits = self.limit, a.plus(a.times(self.limit, 1 + _SAFE_SLACK), _SAFE_SLACK)
        if not self.allows_chance(theory, cost):
            return False
        if self.is_rho:
            spent = cost.as_rho
            return spent is not None and any(theory.proves(at_most(spent, x)) for x in limits)
        return theory.proves(a.le(ZERO, self.delta)) and any(
            theory.proves(condition)
            for limit in limits
            for condition in _sufficient(cost, a.sub(limit, cost.epsilon), self.delta)
        )


def claims_of(epsilon: Term | None, delta: Term, rho: Term | None) -> list[Claim]:
    found = [] if epsilon is None else [Claim(epsilon, delta)]
    return found if rho is None else [*found, Claim(rho, ZERO, is_rho=True)]


def _sufficient(cost: Cost, left: Term, delta: Term) -> Iterator[Term]:
    """Conditions, each enough for the concentrated part to fit in `left` at this delta."""
    if cost.rho is ZERO:
        yield at_most(ZERO, left)
        if any(part.op is Op.LOG for part in subterms([left])):
            yield at_most(ONE, a.exp(a.split_content(left)[1]))
        return
    if (needed := least_epsilon(cost.rho, delta, cost.is_normal)) is not None:
        yield a.le(number(needed), left)
        return
    proper = a.and_(a.lt(ZERO, delta), a.lt(delta, ONE), a.le(ZERO, cost.rho))
    if cost.is_normal:
        # Dwork and Roth (2014), Theorem A.1, which holds up to an epsilon of 1.
        spread = a.times(a.log(a.times(a.inverse(delta), Fraction(5, 4))), 4)
        fits = [at_most(a.mul(cost.rho, spread), limit) for limit in (a.power(left, 2), ONE)]
        yield a.and_(proper, a.le(ZERO, left), *fits)
    # Bun and Steinke (2016), Proposition 1.3: rho + 2 sqrt(rho log(1 / delta)).
    room, spread = a.sub(left, cost.rho), a.times(a.log(a.inverse(delta)), 4)
    yield a.and_(proper, a.le(ZERO, room), at_most(a.mul(cost.rho, spread), a.power(room, 2)))
