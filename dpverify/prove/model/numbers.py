"""Python's arithmetic, with floats read as reals. Infinities and NaN keep their own rules."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from dpverify.lang.primitives import MEANING
from dpverify.lang.primitives import Primitive as P
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.fractions import quotient
from dpverify.prove.logic.terms import FALSE, ONE, TRUE, ZERO, Op, Sort, Term, number
from dpverify.prove.model import integers
from dpverify.prove.model.constants import symbolic
from dpverify.prove.model.run import Run
from dpverify.prove.model.values import (
    NUMBER,
    Node,
    Value,
    Variant,
    boolean,
    just,
    numeric,
    select,
    special,
)

MAX_EXPONENT = 8
_HALF = number(Fraction(1, 2))
# What these give for an infinity or NaN depends only on the sign of the other operand.
_BY_SIGN = {P.ADD, P.SUB, P.MUL, P.DIV, P.NEG, P.ABS, P.FLOAT, P.IS_NAN, P.IS_INF}
_BY_SIGN |= {P.EXP, P.LOG, P.SQRT, P.INT, P.FLOOR, P.CEIL}
_BY_SIGN |= {P.EXPM1, P.LOG1P, P.LOG2, P.LOG10}


def is_number(variant: Variant) -> bool:
    return variant.key is NUMBER or special(variant) is not None


def arithmetic(run: Run, primitive: P, *operands: Variant) -> Value:
    nodes = [x for x in operands if isinstance(x, Node) and is_number(x)]
    if len(nodes) == len(operands):
        if all(x.key is NUMBER for x in nodes):
            return RULES[primitive](run, *nodes)
        if primitive in _BY_SIGN:
            return _with_special(run, MEANING[primitive], nodes)
    return run.unsupported(f"{primitive.name.lower().replace('_', ' ')} on values of these types")


def _with_special(run: Run, function: Callable[..., Any], operands: list[Node]) -> Value:
    finite = next((x for x in operands if x.key is NUMBER), None)
    term = finite.term if finite else ONE
    options = []
    for sample, guard in (
        (1.0, a.lt(ZERO, term)),
        (-1.0, a.lt(term, ZERO)),
        (0.0, a.eq(term, ZERO)),
    ):
        try:
            result = function(*(sample if x is finite else special(x) for x in operands))
        except (ArithmeticError, ValueError) as error:
            run.fail(guard, type(error))
        else:
            with run.case(guard):
                options.append((guard, symbolic(run, result)))
    return select(options)


def _either(x: Node, y: Node) -> Term:
    return a.or_(x.is_float, y.is_float)


def _divisor(run: Run, x: Node, y: Node) -> None:
    run.learn_sign(y.term)
    run.fail(a.eq(y.term, ZERO), ZeroDivisionError, boolean(_either(x, y)))


def _divide(run: Run, x: Node, y: Node) -> Value:
    _divisor(run, x, y)
    return numeric(quotient(x.term, y.term), TRUE)


def _floor_divide(run: Run, x: Node, y: Node) -> Value:
    _divisor(run, x, y)
    return numeric(integers.floor_divide(run, x.term, y.term), _either(x, y))


def _modulo(run: Run, x: Node, y: Node) -> Value:
    _divisor(run, x, y)
    return numeric(integers.modulo(run, x.term, y.term), _either(x, y))


def _power(run: Run, x: Node, y: Node) -> Value:
    base, exponent = x.term, y.term
    run.learn_sign(base)
    negative = run.settle(a.lt(exponent, ZERO))
    run.fail(a.and_(negative, a.eq(base, ZERO)), ZeroDivisionError, boolean(_either(x, y)))
    is_float = a.or_(_either(x, y), negative)
    limit = 4096 if base.op is Op.NUMBER else MAX_EXPONENT
    if exponent.op is Op.NUMBER and exponent.sort is Sort.INT and abs(exponent.data) <= limit:
        return numeric(a.power(base, exponent.data), is_float)
    if exponent.sort is Sort.INT:
        up = integers.raised(run, base, exponent)
        down = a.inverse(integers.raised(run, base, a.neg(exponent)))
        return numeric(a.ite(negative, down, up), is_float)
    if exponent is _HALF:
        run.exclude(a.lt(base, ZERO), "the root of a negative number is complex")
        return numeric(a.sqrt(base), TRUE)
    run.exclude(a.le(base, ZERO), "the prover has no rule for such a power, unless its base is > 0")
    return numeric(a.exp(a.mul(exponent, a.log(base))), is_float)


def _nearest(term: Term) -> Term:
    shifted = a.add(term, _HALF)
    up = a.floor(shifted)
    odd = a.not_(a.eq(a.times(a.floor(a.mul(up, _HALF)), 2), up))
    return a.sub(up, a.indicator(a.and_(a.eq(up, shifted), odd)))


def _round(run: Run, x: Node, digits: Node | None = None) -> Value:
    if digits is None:
        return numeric(_nearest(x.term))
    places = integers.whole(run, digits)
    if places.op is Op.NUMBER and abs(places.data) < 400:
        unit = number(Fraction(10) ** places.data)
    else:
        unit = a.ite(
            a.lt(places, ZERO),
            a.inverse(integers.raised(run, number(10), a.neg(places))),
            integers.raised(run, number(10), places),
        )
    return numeric(a.mul(_nearest(a.mul(x.term, unit)), a.inverse(unit)), x.is_float)


def _ceiling(term: Term) -> Term:
    return a.neg(a.floor(a.neg(term)))


def _log(run: Run, x: Node, added: int = 0, base: int | None = None) -> Value:
    argument = a.plus(x.term, added)
    run.learn_sign(argument)
    run.fail(a.le(argument, ZERO), ValueError, just(x))
    natural = a.log(argument)
    return numeric(quotient(natural, a.log(number(base))) if base else natural, TRUE)


def _sqrt(run: Run, x: Node) -> Value:
    run.learn_sign(x.term)
    run.fail(a.lt(x.term, ZERO), ValueError, just(x))
    return numeric(a.sqrt(x.term), TRUE)


def _both_whole(run: Run, x: Node, y: Node) -> tuple[Term, Term]:
    types = [boolean(flag) for node in (x, y) for flag in (node.is_float, node.is_bool)]
    return integers.whole(run, x, *types), integers.whole(run, y, *types)


def _bitwise(operation: Callable[[Run, Term, Term], Term]) -> Callable[..., Value]:
    def rule(run: Run, x: Node, y: Node) -> Value:
        result = operation(run, *_both_whole(run, x, y))
        return just(Node(NUMBER, (result, FALSE, a.and_(x.is_bool, y.is_bool))))

    return rule


def _shift(operation: Callable[[Run, Term, Term], Term]) -> Callable[..., Value]:
    def rule(run: Run, x: Node, y: Node) -> Value:
        value, places = _both_whole(run, x, y)
        run.fail(a.lt(places, ZERO), ValueError)
        return numeric(operation(run, value, places))

    return rule


RULES: dict[P, Callable[..., Value]] = {
    P.ADD: lambda run, x, y: numeric(a.add(x.term, y.term), _either(x, y)),
    P.SUB: lambda run, x, y: numeric(a.sub(x.term, y.term), _either(x, y)),
    P.MUL: lambda run, x, y: numeric(a.mul(x.term, y.term), _either(x, y)),
    P.DIV: _divide,
    P.FLOOR_DIV: _floor_divide,
    P.MOD: _modulo,
    P.POW: _power,
    P.NEG: lambda run, x: numeric(a.neg(x.term), x.is_float),
    P.BIT_AND: _bitwise(integers.bit_and),
    P.BIT_OR: _bitwise(integers.bit_or),
    P.BIT_XOR: _bitwise(integers.bit_xor),
    P.SHIFT_LEFT: _shift(integers.shift_left),
    P.SHIFT_RIGHT: _shift(integers.shift_right),
    P.INVERT: lambda run, x: numeric(a.plus(a.neg(integers.whole(run, x)), -1)),
    P.INT: lambda run, x: numeric(a.ite(a.le(ZERO, x.term), a.floor(x.term), _ceiling(x.term))),
    P.FLOAT: lambda run, x: numeric(x.term, TRUE),
    P.ABS: lambda run, x: numeric(a.absolute(x.term), x.is_float),
    P.ROUND: _round,
    P.FLOOR: lambda run, x: numeric(a.floor(x.term)),
    P.CEIL: lambda run, x: numeric(_ceiling(x.term)),
    P.EXP: lambda run, x: numeric(a.exp(x.term), TRUE),
    P.LOG: _log,
    P.EXPM1: lambda run, x: numeric(a.plus(a.exp(x.term), -1), TRUE),
    P.LOG1P: lambda run, x: _log(run, x, added=1),
    P.LOG2: lambda run, x: _log(run, x, base=2),
    P.LOG10: lambda run, x: _log(run, x, base=10),
    P.SQRT: _sqrt,
    P.IS_NAN: lambda run, x: boolean(FALSE),
    P.IS_INF: lambda run, x: boolean(FALSE),
}
