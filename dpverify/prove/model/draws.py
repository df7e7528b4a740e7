"""The noise calls: their checks of the arguments, and an unknown for each draw."""

from __future__ import annotations

import math
from collections.abc import Callable

from dpverify.api.distributions import ADDITIVE, INTEGER_NOISE, Distribution
from dpverify.lang import ir
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import on_leaves
from dpverify.prove.logic.terms import FALSE, ONE, TRUE, ZERO, Sign, Sort, Term, number, variable
from dpverify.prove.model.ancestry import is_fixed
from dpverify.prove.model.constants import NONE
from dpverify.prove.model.integers import whole
from dpverify.prove.model.run import Run
from dpverify.prove.model.trace import Draw, Loop
from dpverify.prove.model.values import (
    NUMBER,
    Node,
    Sequence,
    Value,
    Variant,
    boolean,
    fixed,
    just,
    number_in,
    numeric,
    special,
    tabulate,
    transform,
)


def draw(run: Run, call: ir.Draw, args: list[Value]) -> Value:
    if call.distribution in ADDITIVE:
        scale = _scale(run, args[1])
        return _each(run, args[0], lambda x: _add_noise(run, call, x, scale))
    if call.distribution is Distribution.SELECT:
        scale = _scale(run, args[1])
        return run.lift(lambda run, scores: _select(run, call, scores, scale), args[0])
    if call.distribution is Distribution.FLIP:
        return _each(run, args[0], lambda p: _flip(run, call, p))
    if call.distribution is Distribution.RANDRANGE:
        return run.lift(lambda run, n: numeric(_below(run, call, whole(run, n))), args[0])
    if call.distribution is Distribution.UNIFORM:
        return _uniform(run, call, *(_real(run, arg) for arg in args))
    return run.lift(lambda run, *each: _choice(run, call, *each), *args)


def _finite(run: Run, value: Value) -> tuple[Term, Term]:
    for guard, variant in value:
        if variant.key is not NUMBER and special(variant) is None:
            run.exclude(guard, "a noise call here may be given something that is not a number")
    return number_in(value)


def _real(run: Run, value: Value) -> Term:
    finite, term = number_in(value)
    run.exclude(a.not_(finite), "the prover needs finite numbers for this noise call")
    return term


def _scale(run: Run, value: Value) -> Term:
    finite, scale = _finite(run, value)
    run.learn_sign(scale)
    run.fail(a.not_(a.and_(finite, a.lt(ZERO, scale))), ValueError)
    return scale


def _site(run: Run, call: ir.Draw, sort: Sort) -> Draw:
    site = Draw(call.target.partition("#")[0] or call.distribution.value, sort, run.place())
    site.distribution, site.sources = call.distribution, call.sources
    run.trace.draws.append(site)
    return site


def _each(run: Run, value: Value, on_number: Callable[[Variant], Value]) -> Value:
    """Each entry of a list or tuple gets its own draw."""

    def noisy(value: Value) -> Value:
        return _each(run, value, on_number)

    def rule(run: Run, x: Variant) -> Value:
        if not isinstance(x, Sequence) or x.key is range:
            return on_number(x)
        if x.items is not None and len(x.items) <= run.unroll:
            run.trace.unrolled = True
            return just(fixed(x.key, map(noisy, x.items)))
        loop = Loop(run.place(), variable("i"), x.length, x.length)
        with run.inside(loop):
            element = noisy(x.at(loop.index))
            raising, run.path = a.or_(*(guard for guard, _ in run.conditions(0, 0))), ()
            run.exclude(raising, "the noise call may refuse an item of this list")
        run.trace.loops.append(loop)
        return just(tabulate(x.key, x.length, lambda k: transform(element, loop.at(k))))

    return run.lift(rule, value)


def _flip(run: Run, call: ir.Draw, chance: Variant) -> Value:
    finite, p = _finite(run, just(chance))
    run.fail(a.not_(a.and_(finite, a.le(ZERO, p), a.le(p, ONE))), ValueError)
    return boolean(a.eq(_finite_draw(run, call, number(2), (a.sub(ONE, p), p)), ONE))


def _add_noise(run: Run, call: ir.Draw, x: Variant, scale: Term) -> Value:
    discrete = call.distribution in INTEGER_NOISE
    if special(x) is not None and not discrete:
        return just(x)
    if not (isinstance(x, Node) and x.key is NUMBER):
        return run.unsupported("adding noise to a value of this type")
    centre = whole(run, x) if discrete else x.term
    site = _site(run, call, Sort.INT if discrete else Sort.REAL)
    site.centre, site.scale = centre, scale
    if call.distribution is Distribution.EXPONENTIAL:
        site.state(a.le(centre, site.term))
    return numeric(site.term, FALSE if discrete else TRUE)


def _finite_draw(run: Run, call: ir.Draw, size: Term, weights: tuple[Term, ...] = ()) -> Term:
    site = _site(run, call, Sort.INT)
    site.size, site.weights = size, weights
    site.state(a.implies(a.lt(ZERO, size), a.within(site.term, size)))
    return site.term


def _below(run: Run, call: ir.Draw, size: Term) -> Term:
    run.fail(a.le(size, ZERO), ValueError)
    run.learn_sign(size)
    return _finite_draw(run, call, size)


def _select(run: Run, call: ir.Draw, scores: Variant, scale: Term) -> Value:
    if not isinstance(scores, Sequence):
        return run.unsupported("selecting from a value of this type")
    j = variable("j")
    with run.case(a.within(j, scores.length)):
        finite, score = _finite(run, entry := scores.at(j))
    drawn = _scored(run, call, scores.length, (j, a.ite(finite, score, ZERO)), scale)
    signs = [
        (guard, 1 if special(x) == math.inf else -1) for guard, x in entry if x.key is not NUMBER
    ]
    drawn.data.tier = a.combine((a.indicator(guard), sign) for guard, sign in signs)
    return numeric(drawn)


def _scored(run: Run, call: ir.Draw, size: Term, scores: tuple[Term, Term], scale: Term) -> Term:
    drawn = _below(run, call, size)
    site = drawn.data
    site.distribution, site.scores, site.scale = Distribution.SELECT, scores, scale
    return drawn


def _uniform(run: Run, call: ir.Draw, lo: Term, hi: Term) -> Value:
    run.learn_sign(a.sub(hi, lo))
    site = _site(run, call, Sort.REAL)
    site.centre, site.size = lo, hi
    site.state(a.and_(a.le(a.minimum(lo, hi), site.term), a.le(site.term, a.maximum(lo, hi))))
    return numeric(site.term, TRUE)


def _choice(run: Run, call: ir.Draw, values: Variant, weights: Variant) -> Value:
    if not isinstance(values, Sequence):
        return run.unsupported("choosing from a value of this type")
    if weights.key == NONE[0][1].key:
        return values.at(_below(run, call, values.length))
    if not isinstance(weights, Sequence):
        return run.unsupported("weights of this type")
    run.fail(a.le(values.length, ZERO), ValueError)
    reason = "the prover cannot tell that these weights are valid"
    run.exclude(a.not_(a.eq(values.length, weights.length)), reason)
    if weights.items is not None:
        each = tuple(_real(run, weight) for weight in weights.items)
        run.exclude(a.or_(a.le(a.add(*each), ZERO), *(a.lt(w, ZERO) for w in each)), reason)
        run.learn_sign(a.add(*each))
        return values.at(_finite_draw(run, call, weights.length, each))
    j = variable("j")
    with run.case(a.within(j, weights.length)):
        weight = _real(run, weights.at(j))
        run.exclude(a.le(weight, ZERO), reason)
    # A factor that all the weights have, such as one over their sum, changes no chance.
    own = a.product({atom: n for atom, n in a.factors(weight).items() if atom.mask & j.mask})
    score = on_leaves(a.log, own if own.sign is Sign.POSITIVE else weight)
    factor, rest = a.split_content(score)
    score, scale = (rest, a.inverse(factor)) if is_fixed(factor) else (score, ONE)
    return values.at(_scored(run, call, weights.length, (j, score), scale))
