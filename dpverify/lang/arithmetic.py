"""The builtins and the functions of `math` that work on numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from dpverify.lang import texts
from dpverify.lang.builder import Builder, is_constant, op
from dpverify.lang.ir import Const, Expr, Pure, Raise
from dpverify.lang.operators import number
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.shapes import TEXT
from dpverify.lang.streams import FALSE, NONE, ONE, ZERO, each, stream
from dpverify.lang.values import Value

_FLOAT_ZERO = Const(0.0)


def _plain(primitive: P, b: Builder, x: Value, /) -> Expr:
    return op(primitive, b.data(x))


def _real(b: Builder, x: Value) -> Expr:
    """An argument as `math` reads it: unlike `float`, it takes no string."""
    return b.pin(op(P.FLOAT, number(b, x)))


def _float(b: Builder, x: Value = _FLOAT_ZERO, /) -> Expr:
    if isinstance(x, Const) and isinstance(x.value, str):
        with suppress(ValueError):
            return Const(float(x.value))
    return op(P.FLOAT, b.data(x))


def _int(b: Builder, x: Value = ZERO, /, base: Value | None = None) -> Expr:
    if base is None:
        return op(P.INT, b.data(x))
    if not is_constant(base, 16):
        b.refuse("`int` is only supported with base 16, on the digits of a hash")
    return op(texts.FROM_HEX, b.data(x))


def _round(b: Builder, /, number: Value, ndigits: Value = NONE) -> Expr:
    digits = () if is_constant(ndigits, None) else (b.data(ndigits),)
    return op(P.ROUND, b.data(number), *digits)


def _divmod_complaint(zero: Any) -> str:
    try:
        divmod(zero, 0)
    except ZeroDivisionError as error:
        return str(error)
    raise AssertionError("a division by zero must raise")


_COMPLAINT = Pure("divmod by zero", _divmod_complaint, (texts.NUMBERS,), "str")


def _divmod(b: Builder, dividend: Value, divisor: Value, /) -> Expr:
    x, y = number(b, dividend), number(b, divisor)
    # The message is not that of `//`, and depends on whether either number is a float.
    message = op(_COMPLAINT, op(P.ADD, op(P.MUL, x, ZERO), y))
    b.branch(op(P.EQ, y, ZERO), lambda: b.emit(Raise(ZeroDivisionError, (message,), b.position)))
    return op(P.TUPLE, op(P.FLOOR_DIV, x, y), op(P.MOD, x, y))


def _fold(b: Builder, primitive: P, values: Value, start: Expr) -> Expr:
    source = stream(b, values)
    result = b.assign(b.variable(), start)
    each(b, source, lambda item: b.assign(result, op(primitive, result, b.data(item))))
    return result


def _sum(b: Builder, values: Value, /, start: Value = ZERO) -> Expr:
    first = b.pin(b.data(start))
    b.require(first, ~TEXT, "the start of `sum` may be a string; annotate it, or add it afterwards")
    return _fold(b, P.ADD, values, first)


def _product(b: Builder, values: Value, /, *, start: Value = ONE) -> Expr:
    return _fold(b, P.MUL, values, b.data(start))


def _fsum(b: Builder, values: Value, /) -> Expr:
    source = stream(b, values)
    total, infinite = b.assign(b.variable(), _FLOAT_ZERO), b.assign(b.variable(), _FLOAT_ZERO)

    def add(item: Value) -> None:
        x = b.pin(b.data(item))
        b.branch(op(P.IS_INF, x), lambda: b.assign(infinite, op(P.ADD, infinite, x)))
        b.assign(total, op(P.ADD, total, x))

    each(b, source, add)
    b.raise_if(op(P.IS_NAN, infinite), lambda: math.fsum([math.inf, -math.inf]))
    return total


def _log(b: Builder, x: Value, base: Value | None = None, /) -> Expr:
    natural = op(P.LOG, b.data(x))
    return natural if base is None else op(P.DIV, natural, op(P.LOG, b.data(base)))


def _is_finite(b: Builder, value: Value, /) -> Expr:
    x = b.pin(b.data(value))
    return op(P.NOT, op(P.BIT_OR, op(P.IS_NAN, x), op(P.IS_INF, x)))


def _real_power(b: Builder, base: Value, exponent: Value, /) -> Expr:
    """Where `**` divides by zero or gives a complex number, `math.pow` raises ValueError."""
    x, y = _real(b, base), _real(b, exponent)

    def check() -> None:
        pole = op(P.BIT_AND, op(P.EQ, x, ZERO), op(P.LT, y, ZERO))
        root = op(P.BIT_AND, op(P.LT, x, ZERO), op(P.NE, op(P.FLOOR, y), y))
        b.raise_if(op(P.BIT_OR, pole, root), lambda: math.pow(0, -1))

    b.branch(op(P.BIT_AND, _is_finite(b, x), _is_finite(b, y)), check)
    return op(P.POW, x, y)


FUNCTIONS: dict[object, Callable[..., Value]] = {
    abs: partial(_plain, P.ABS),
    bool: lambda b, x=FALSE, /: b.truth(x),
    divmod: _divmod,
    float: _float,
    int: _int,
    pow: lambda b, /, base, exp: op(P.POW, b.data(base), b.data(exp)),
    round: _round,
    sum: _sum,
    math.ceil: partial(_plain, P.CEIL),
    math.exp: partial(_plain, P.EXP),
    math.expm1: partial(_plain, P.EXPM1),
    math.fabs: lambda b, x, /: op(P.ABS, _real(b, x)),
    math.floor: partial(_plain, P.FLOOR),
    math.fsum: _fsum,
    math.isfinite: _is_finite,
    math.isinf: partial(_plain, P.IS_INF),
    math.isnan: partial(_plain, P.IS_NAN),
    math.log: _log,
    math.log10: partial(_plain, P.LOG10),
    math.log1p: partial(_plain, P.LOG1P),
    math.log2: partial(_plain, P.LOG2),
    math.pow: _real_power,
    math.prod: _product,
    math.sqrt: partial(_plain, P.SQRT),
    math.trunc: lambda b, x, /: op(P.INT, number(b, x)),
}
