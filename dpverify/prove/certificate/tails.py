"""Runs that a proof leaves out, and what that costs in delta, by the union bound."""

from __future__ import annotations

from fractions import Fraction

from dpverify.api.distributions import Distribution
from dpverify.prove.coupling import Tail
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.fractions import quotient
from dpverify.prove.logic.terms import FALSE, ZERO, Term
from dpverify.prove.model.ancestry import is_fixed, is_random, variables_in

# Noise of scale b is above t with a chance of at most this times exp(-t / b), whatever t is.
SHARES = {Distribution.LAPLACE: Fraction(1, 2), Distribution.DISCRETE_LAPLACE: Fraction(1)}


def has_bound(tail: Tail) -> Term:
    """The inputs alone pick the draw, so its noise is independent of that choice."""
    is_picked = not any(is_random(x) or variables_in(x) for x in tail.iterations)
    is_plain = tail.draw.distribution in SHARES and tail.side in (1, -1)
    if not (is_picked and is_plain and is_fixed(tail.draw.scale) and is_fixed(tail.distance)):
        return FALSE
    return a.lt(ZERO, tail.draw.scale)


def chance_of(tail: Tail) -> Term:
    exponent = a.neg(quotient(tail.distance, tail.draw.scale))
    return a.times(a.exp(exponent), SHARES[tail.draw.distribution])
