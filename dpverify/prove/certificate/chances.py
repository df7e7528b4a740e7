"""The chance that the finite draws of a view give a result, as a term."""

from __future__ import annotations

from fractions import Fraction

from dpverify.api.distributions import Distribution
from dpverify.prove.coupling import View
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.fractions import quotient
from dpverify.prove.logic.rewriting import decide, first_condition, on_leaves, replace, substitute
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
        if draw.tier is not ZERO:
            raise NoFormula
        position, score = draw.scores
        weight = on_leaves(lambda x: a.exp(quotient(x, draw.scale)), score)
        weight = substitute(weight, position, draw.term)
        sums = (_integral(x, draw.term, ZERO, draw.size) for x in (a.mul(weight, value), weight))
        return quotient(*sums)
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
    tests = [test for test in tests if x in test.applications]
    for test in tests:
        if (choice := first_condition(test.args[0])) is not None and _is_inside_choice(x, test):
            sides = (
                a.compare(test.op, decide(test.args[0], choice, side)) for side in (True, False)
            )
            return _integral(replace(value, {test: a.ite(choice, *sides)}), x, start, stop)
    for test in sorted(tests, key=lambda test: test.op is not Op.IS_ZERO):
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
    if x in value.applications:
        raise NoFormula
    return a.mul(value, a.sub(stop, start))


def _is_inside_choice(x: Term, test: Term) -> bool:
    return any(part.op is Op.ITE and x in part.applications for part in a.monomials(test.args[0]))
