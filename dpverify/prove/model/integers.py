"""Division, powers and bit operators. Where no term is exact, an unknown function has bounds."""

from __future__ import annotations

import sys

from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.terms import ONE, TRUE, ZERO, Op, Sort, Term, number
from dpverify.prove.model.ancestry import is_parametric
from dpverify.prove.model.run import Run
from dpverify.prove.model.values import NUMBER, Node, Value, Variant

_TWO = number(2)
_MAX_SHIFT = 4096


def whole(run: Run, variant: Variant, *beside: Value) -> Term:
    """The value of what Python needs to be an int."""
    reason = "the prover cannot tell that a value here is an int, as Python needs it to be"
    if not (isinstance(variant, Node) and variant.key is NUMBER):
        run.exclude(TRUE, reason)
        return ZERO
    if variant.is_float is not TRUE and is_parametric(variant.is_float):
        # An unannotated parameter. The message may name the other operand's type too.
        run.fail(variant.is_float, TypeError, *beside)
    else:
        run.exclude(variant.is_float, reason)
    return a.floor(variant.term)


def is_machine_sized(index: Term) -> Term:
    return a.within(a.plus(index, sys.maxsize + 1), number(2 * (sys.maxsize + 1)))


def _sort(*terms: Term) -> Sort:
    return Sort.INT if all(term.sort is Sort.INT for term in terms) else Sort.REAL


def floor_divide(run: Run, x: Term, y: Term) -> Term:
    if y.op is Op.NUMBER:
        return a.floor(a.mul(x, a.inverse(y)))

    def facts(q: Term, x: Term, y: Term) -> Term:
        rest = a.sub(x, a.mul(q, y))
        signs = a.eq(a.le(ZERO, x), a.le(ZERO, q)), a.eq(a.lt(x, y), a.le(q, ZERO))
        return a.implies(a.lt(ZERO, y), a.and_(a.within(rest, y), *signs))

    return run.function("//", Sort.INT, (x, y), facts)


def modulo(run: Run, x: Term, y: Term) -> Term:
    if y.op is Op.NUMBER:
        return a.sub(x, a.mul(y, floor_divide(run, x, y)))

    def facts(r: Term, x: Term, y: Term) -> Term:
        near = [a.sub(x, a.times(y, turns)) for turns in (-1, 0, 1)]
        exact = [a.implies(a.within(rest, y), a.eq(r, rest)) for rest in near]
        return a.implies(a.lt(ZERO, y), a.and_(a.within(r, y), *exact))

    return run.function("%", _sort(x, y), (x, y), facts)


def raised(run: Run, base: Term, exponent: Term) -> Term:
    """`base ** exponent`, where the exponent is a whole number that is not negative."""

    def facts(r: Term, base: Term, n: Term) -> Term:
        return a.and_(
            a.implies(a.eq(n, ZERO), a.eq(r, ONE)),
            a.implies(a.eq(n, ONE), a.eq(r, base)),
            a.implies(a.lt(ZERO, base), a.lt(ZERO, r)),
            a.implies(a.and_(a.le(ONE, base), a.lt(ZERO, n)), a.le(base, r)),
            a.implies(a.and_(a.le(ZERO, base), a.le(base, ONE), a.lt(ZERO, n)), a.le(r, base)),
        )

    return run.function("**", _sort(base), (base, exponent), facts)


def shift_left(run: Run, x: Term, places: Term) -> Term:
    if places.op is Op.NUMBER and 0 <= places.data <= _MAX_SHIFT:
        return a.times(x, 2**places.data)
    return a.mul(x, raised(run, _TWO, places))


def shift_right(run: Run, x: Term, places: Term) -> Term:
    if places.op is Op.NUMBER and 0 <= places.data <= _MAX_SHIFT:
        return floor_divide(run, x, number(2**places.data))

    def facts(r: Term, x: Term, places: Term) -> Term:
        return a.implies(a.le(ZERO, x), a.and_(a.le(ZERO, r), a.le(r, x)))

    return run.function(">>", Sort.INT, (x, places), facts)


def _is_bit(term: Term) -> bool:
    if term.op is Op.ITE:
        return _is_bit(term.args[1]) and _is_bit(term.args[2])
    return term is ZERO or term is ONE


def _set(term: Term) -> Term:
    return a.eq(term, ONE)


def _bitwise(run: Run, name: str, x: Term, y: Term) -> Term:
    def on_bits(x: Term, y: Term) -> Term:
        both, either = a.and_(_set(x), _set(y)), a.or_(_set(x), _set(y))
        return a.indicator({"&": both, "|": either, "^": a.not_(a.eq(_set(x), _set(y)))}[name])

    def facts(r: Term, x: Term, y: Term) -> Term:
        exact = a.implies(a.and_(a.within(x, _TWO), a.within(y, _TWO)), a.eq(r, on_bits(x, y)))
        if name == "&":
            below = [a.implies(a.le(ZERO, z), a.and_(a.le(ZERO, r), a.le(r, z))) for z in (x, y)]
            return a.and_(exact, *below)
        least = a.maximum(x, y) if name == "|" else a.absolute(a.sub(x, y))
        between = a.and_(a.le(least, r), a.le(r, a.add(x, y)))
        return a.and_(exact, a.implies(a.and_(a.le(ZERO, x), a.le(ZERO, y)), between))

    if x.op is Op.NUMBER and y.op is Op.NUMBER:
        return number({"&": x.data & y.data, "|": x.data | y.data, "^": x.data ^ y.data}[name])
    if _is_bit(x) and _is_bit(y):
        return on_bits(x, y)
    return run.function(name, Sort.INT, (x, y), facts)


def bit_and(run: Run, x: Term, y: Term) -> Term:
    return _bitwise(run, "&", x, y)


def bit_or(run: Run, x: Term, y: Term) -> Term:
    return _bitwise(run, "|", x, y)


def bit_xor(run: Run, x: Term, y: Term) -> Term:
    return _bitwise(run, "^", x, y)
