"""Rules for the primitives on numbers."""

from __future__ import annotations

from collections.abc import Callable
from operator import add, mul
from typing import Any

import numpy as np

from dpverify.lang.primitives import Primitive
from dpverify.sample.lanes.blending import select
from dpverify.sample.lanes.group import Group
from dpverify.sample.lanes.operation import Except, Rule
from dpverify.sample.lanes.values import (
    LARGEST_INT,
    NUMERIC,
    Array,
    Mixed,
    Numbers,
    Table,
    Value,
    Varying,
    as_real,
    bound_of,
    kind_of,
    raw,
)

Ufunc = Callable[..., Any]


def _kind(a: Value, b: Value) -> type | None:
    """Whether arithmetic gives int or float. None unless both are numbers and one varies."""
    kind_a, kind_b = kind_of(a), kind_of(b)
    if kind_a in NUMERIC and kind_b in NUMERIC and (type(a) is Numbers or type(b) is Numbers):
        return float if kind_a is float or kind_b is float else int
    return None


def _on_varying(rule: Callable[..., Any]) -> Rule:
    """A rule whose first argument must be a varying number."""
    return lambda group, x, *others: rule(x, *others) if type(x) is Numbers else NotImplemented


def whole_numbers(exact: Array, estimate: Array) -> Except:
    """Ints that may have wrapped around, but not where a float `estimate` of them is small."""
    fits = np.abs(estimate) < LARGEST_INT
    kept = exact * fits
    return Except(Numbers(kept, int, int(np.abs(kept).max())), ~fits)


def _arithmetic(ufunc: Ufunc, bound: Callable[[int, int], int]) -> Rule:
    def rule(group: Group, a: Value, b: Value) -> Any:
        kind = _kind(a, b)
        if kind is None:
            return NotImplemented
        result = ufunc(raw(a), raw(b), dtype=kind)
        if kind is float:
            return Numbers(result, float)
        limit = bound(bound_of(a), bound_of(b))
        if limit <= LARGEST_INT:
            return Numbers(result, int, limit)
        return whole_numbers(result, ufunc(raw(a), raw(b), dtype=float))

    return rule


def _division(ufunc: Ufunc, bound: Callable[[Value, Value], int] | None) -> Rule:
    def rule(group: Group, a: Value, b: Value) -> Any:
        kind = _kind(a, b)
        if kind is None or not (type(b) is Numbers or b):
            return NotImplemented
        if kind is int and bound is not None:
            result = Numbers(ufunc(raw(a), raw(b), dtype=int), int, bound(a, b))
        else:
            result = Numbers(ufunc(raw(a), raw(b), dtype=float), float)
        return Except(result, b.array == 0) if type(b) is Numbers else result

    return rule


def _power(group: Group, base: Value, exponent: Value) -> Any:
    kind = _kind(base, exponent)
    if kind is None:
        return NotImplemented
    result = np.float_power(raw(base), raw(exponent))
    if kind is float:
        return Except(Numbers(result, float), ~np.isfinite(result))
    if type(exponent) is Numbers or exponent < 0:
        return NotImplemented
    return whole_numbers(np.power(base.array, exponent, dtype=int), result)


def _bitwise(ufunc: Ufunc) -> Rule:
    def rule(group: Group, a: Value, b: Value) -> Any:
        if _kind(a, b) is not int:
            return NotImplemented
        if kind_of(a) is kind_of(b) is bool:
            return Numbers(ufunc(raw(a), raw(b)), bool)
        result = ufunc(raw(a), raw(b), dtype=int)
        limit = 1 << max(bound_of(a), bound_of(b)).bit_length()
        return Numbers(result, int, limit) if limit < LARGEST_INT else whole_numbers(result, result)

    return rule


def _shift(ufunc: Ufunc) -> Rule:
    def rule(group: Group, value: Value, places: Value) -> Any:
        if _kind(value, places) is not int:
            return NotImplemented
        steps = np.minimum(np.maximum(raw(places), 0), 63)
        result = ufunc(raw(value), steps, dtype=int)
        estimate = raw(value) * 2.0**steps if ufunc is np.left_shift else result
        shifted, odd = whole_numbers(result, estimate)
        return Except(shifted, odd | (raw(places) < 0))

    return rule


def _signed(ufunc: Ufunc) -> Rule:
    def rule(x: Numbers) -> Value:
        kind = float if x.kind is float else int
        return Numbers(ufunc(x.array, dtype=kind), kind, x.bound)

    return _on_varying(rule)


def _invert(x: Numbers) -> Any:
    if x.kind is float or x.bound == LARGEST_INT:
        return NotImplemented
    return Numbers(np.invert(x.array, dtype=int), int, x.bound + 1)


def _comparison(ufunc: Ufunc) -> Rule:
    def rule(group: Group, a: Value, b: Value) -> Any:
        if kind_of(a) is object or kind_of(b) is object:
            other = a if type(b) is Numbers else b if type(a) is Numbers else 0
            if (other is None or type(other) is str) and ufunc in (np.equal, np.not_equal):
                return ufunc is np.not_equal
            return NotImplemented
        left, right = as_real(a), as_real(b)
        if left is None or right is None or np.ndarray not in (type(left), type(right)):
            return NotImplemented
        return Numbers(ufunc(left, right), bool)

    return rule


_less, _greater, _at_least = map(_comparison, (np.less, np.greater, np.greater_equal))
equal = _comparison(np.equal)


def _extreme(beats: Rule) -> Rule:
    def rule(group: Group, a: Value, b: Value) -> Any:
        second = beats(group, b, a)
        return second if second is NotImplemented else select(second.array, b, a)

    return rule


def _clamp(group: Group, x: Value, lo: Value, hi: Value) -> Any:
    inside, above = _at_least(group, x, lo), _greater(group, x, hi)
    if inside is NotImplemented or above is NotImplemented:
        return NotImplemented
    return select(inside.array, select(above.array, hi, x), lo)


def _is(group: Group, value: Value, constant: Value) -> Any:
    if type(value) in (Mixed, Table) or not isinstance(value, Varying):
        return NotImplemented
    if type(value) is not Numbers or value.kind is not bool or constant is None:
        return False
    return value if constant else _not(value)


def _bool(x: Numbers) -> Value:
    return x if x.kind is bool else Numbers(x.array != 0, bool)


def _not(x: Numbers) -> Value:
    return Numbers(~x.array if x.kind is bool else x.array == 0, bool)


def _to_int(ufunc: Ufunc) -> Callable[[Numbers], Any]:
    def rule(x: Numbers) -> Any:
        if x.kind is not float:
            return Numbers(x.array.astype(int, copy=False), int, x.bound)
        whole = ufunc(x.array)
        return whole_numbers(whole.astype(int), whole)

    return rule


def _round(x: Numbers, digits: Value = None) -> Any:
    if digits is None:
        return _to_int(np.rint)(x)
    if x.kind is not float or type(digits) is not int or not 0 <= digits <= 22:
        return NotImplemented
    # Python rounds the exact decimal, which differs only if the product is close to a tie.
    power = float(10**digits)
    scaled = x.array * power
    whole = np.rint(scaled)
    sure = (np.abs(scaled - whole) < 0.499) & (np.abs(scaled) < 2**40)
    return Except(Numbers(whole / power, float), ~sure)


def _math(ufunc: Ufunc) -> Rule:
    def rule(x: Numbers) -> Any:
        # NumPy's last bit may differ from Python's. On ints, that could show in `int(log(k))`.
        if x.kind is not float:
            return NotImplemented
        result = ufunc(x.array)
        return Except(Numbers(result, float), ~np.isfinite(result))

    return _on_varying(rule)


RULES: dict[Primitive, Rule] = {
    Primitive.ADD: _arithmetic(np.add, add),
    Primitive.SUB: _arithmetic(np.subtract, add),
    Primitive.MUL: _arithmetic(np.multiply, mul),
    Primitive.DIV: _division(np.true_divide, None),
    Primitive.FLOOR_DIV: _division(np.floor_divide, lambda a, b: bound_of(a)),
    Primitive.MOD: _division(np.remainder, lambda a, b: bound_of(b)),
    Primitive.POW: _power,
    Primitive.NEG: _signed(np.negative),
    Primitive.BIT_AND: _bitwise(np.bitwise_and),
    Primitive.BIT_OR: _bitwise(np.bitwise_or),
    Primitive.BIT_XOR: _bitwise(np.bitwise_xor),
    Primitive.SHIFT_LEFT: _shift(np.left_shift),
    Primitive.SHIFT_RIGHT: _shift(np.right_shift),
    Primitive.INVERT: _on_varying(_invert),
    Primitive.LT: _less,
    Primitive.LE: _comparison(np.less_equal),
    Primitive.GT: _greater,
    Primitive.GE: _at_least,
    Primitive.EQ: equal,
    Primitive.NE: _comparison(np.not_equal),
    Primitive.IS: _is,
    Primitive.NOT: _on_varying(_not),
    Primitive.BOOL: _on_varying(_bool),
    Primitive.INT: _on_varying(_to_int(np.trunc)),
    Primitive.FLOAT: _on_varying(lambda x: Numbers(x.array.astype(float, copy=False), float)),
    Primitive.ABS: _signed(np.abs),
    Primitive.MIN: _extreme(_less),
    Primitive.MAX: _extreme(_greater),
    Primitive.CLAMP: _clamp,
    Primitive.ROUND: _on_varying(_round),
    Primitive.FLOOR: _on_varying(_to_int(np.floor)),
    Primitive.CEIL: _on_varying(_to_int(np.ceil)),
    Primitive.EXP: _math(np.exp),
    Primitive.LOG: _math(np.log),
    Primitive.EXPM1: _math(np.expm1),
    Primitive.LOG1P: _math(np.log1p),
    Primitive.LOG2: _math(np.log2),
    Primitive.LOG10: _math(np.log10),
    Primitive.SQRT: _math(np.sqrt),
    Primitive.IS_NAN: _on_varying(lambda x: Numbers(np.isnan(x.array), bool)),
    Primitive.IS_INF: _on_varying(lambda x: Numbers(np.isinf(x.array), bool)),
}
