"""The chance that the finite draws of a view give a result, as a term."""

from __future__ import annotations

from fractions import Fraction

from dpverify.api.distributions import Distribution
from dpverify.prove.coupling import View
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.fractions import quotient
from dpverify.prove.logic.rewriting import decide, replace
from dpverify.prove.logic.terms import ZERO, Op, Sort, Term, number, subterms
from dpverify.prove.model.trace import Draw

MAX_LISTED = 8


class NoFormula(Exception):
    """The chance has no closed form that we can find."""


def chance(view: View, results: tuple[Term, ...]) -> Term:
    """Valid where the run gets to the view. A member that is never drawn counts as its least."""
    value = a.indicator(a.and_(*map(a.eq, view.terms, results)))
    for member in reversed(view.members):
        drawn = a.and_(*(x for x in member.place.path if x not in view.place.path))
        skipped = replace(value, {member.term: member.centre})
        value = a.ite(drawn, _mean(value, member), skipped)
    return value


def _mean(value: Term, draw: Draw) -> Term:
    def at(n: int) -> Term:
        return replace(value, {draw.term: number(n)})

    if draw.distribution is Distribution.SELECT:
        raise NoFormula
    if draw.weights:
        total = a.add(*(a.mul(weight, at(n)) for n, weight in enumerate(draw.weights)))
        return quotient(total, a.add(*draw.weights))
    if draw.distribution is Distribution.UNIFORM:
        width = a.sub(draw.size, draw.centre)
        if not a.sign_of(width) > 1:
            raise NoFormula
        return quotient(_integral(value, draw.term, draw.centre, draw.size), width)
    if draw.size.op is Op.NUMBER and 0 < draw.size.data <= MAX_LISTED:
        return quotient(a.add(*map(at, range(draw.size.data))), draw.size)
    return quotient(_integral(value, draw.term, ZERO, draw.size), draw.size)


def _integral(value: Term, x: Term, start: Term, stop: Term) -> Term:
    """The sum, or for a real `x` the integral, of a step function over `start <= x < stop`."""
    tests = [t for t in subterms([value]) if t.op in (Op.AT_MOST_ZERO, Op.IS_ZERO)]
    for test in tests:
        slope = a.monomials(test.args[0]).get(x, 0)
        edge = a.sub(x, a.times(test.args[0], 1 / Fraction(slope or 1)))
        if not slope or x in edge.applications:
            continue
        holds, fails = decide(value, test, True), decide(value, test, False)
        if test.op is Op.IS_ZERO:
            if x.sort is not Sort.INT or edge.sort is not Sort.INT:
                raise NoFormula
            extra = replace(a.sub(holds, fails), {x: edge})
            inside = a.and_(a.le(start, edge), a.lt(edge, stop))
            return a.add(a.ite(inside, extra, ZERO), _integral(fails, x, start, stop))
        below, above = (holds, fails) if slope > 0 else (fails, holds)
        if x.sort is Sort.INT:
            edge = a.plus(a.floor(edge), 1) if slope > 0 else a.neg(a.floor(a.neg(edge)))
        middle = a.maximum(start, a.minimum(edge, stop))
        return a.add(_integral(below, x, start, middle), _integral(above, x, middle, stop))
    for part in subterms(test.args[0] for test in tests):
        if part.op is Op.ITE and x in part.applications and x not in part.args[0].applications:
            sides = (decide(value, part.args[0], holds) for holds in (True, False))
            return a.ite(part.args[0], *(_integral(side, x, start, stop) for side in sides))
    if x in value.applications:
        raise NoFormula
    return a.mul(value, a.sub(stop, start))
