"""Arithmetic on unknowns.

The four operations and the square root round correctly, so they stay monotone on floats: their
values at the corners are the ends of the interval. The other functions get a margin.
"""

from __future__ import annotations

import math
import operator
from functools import partial
from typing import Any

from dpverify.beliefs import limits
from dpverify.beliefs.boxes import length
from dpverify.beliefs.reading.stand_ins import Operation, apply, is_whole, settled
from dpverify.beliefs.reading.unknowns import Unknown, linear

_DEPTH = 24
_MARGIN = 2.0**-48
_EXACT_QUOTIENT = 2.0**48
_MOST_BITS = 4096
_ONE_TO_ONE = (operator.add, operator.sub, operator.mul)


def _ends(x: Any) -> tuple[Any, ...]:
    return (x.low, x.high) if isinstance(x, Unknown) else (x,)


def _result(operation: Operation, operands: tuple[Any, ...], values: Any, lead: Unknown) -> Any:
    """The number that `operation` gives, which lies among `values`."""
    run, low, high = lead.run, min(values), max(values)
    run.tick()
    if type(low) is int:
        if high.bit_length() > _MOST_BITS or low.bit_length() > _MOST_BITS:
            run.give_up(lead.lead)
    elif not -math.inf < low <= high < math.inf:
        run.give_up(lead.lead)
    if low == high and (low != 0 or type(low) is int):  # a float's zero may have either sign
        return low
    fields, names = 0, []
    for x in operands:
        names.append(x.name if isinstance(x, Unknown) else (type(x), x))
        fields |= x.fields if isinstance(x, Unknown) else 0
    return Unknown(run, low, high, run.name(operation, *names), fields, lead.lead)


def _at_corners(operation: Operation, x: Unknown, corners: list[tuple[Any, ...]]) -> list[Any]:
    try:
        return [operation(*corner) for corner in corners]
    except (ArithmeticError, ValueError):  # perhaps for some states only
        x.run.give_up(x.lead)


def _monotone(operation: Operation, *operands: Any) -> Any:
    """For an operation that is monotone in each operand, whatever the other is."""
    first, second = operands[0], operands[-1]
    if len(operands) == 2 and isinstance(first, Unknown) and isinstance(second, Unknown):
        corners = [(a, b) for a in _ends(first) for b in _ends(second)]
        a, b, c, d = values = _at_corners(operation, first, corners)
        wider = first if abs(c - a) + abs(d - b) >= abs(b - a) + abs(d - c) else second
        return _result(operation, operands, values, wider)
    x = first if isinstance(first, Unknown) else second
    before, after = ((), operands[1:]) if x is first else (operands[:1], ())
    values = _at_corners(operation, x, [(*before, end, *after) for end in _ends(x)])
    result = _result(operation, operands, values, x)
    # Floats from a constant zero differ in sign alone, which no cut finds.
    if not isinstance(result, Unknown) or x.depth >= _DEPTH or result.low == result.high:
        return result
    result.depth = x.depth + 1
    if at := x.at:
        result.at = lambda position: operation(*before, at(position), *after)
        result.plateau = x.plateau if result.whole and operation in _ONE_TO_ONE else None
    elif x.terms or x.over:
        line, inner = x.over or (x, int)
        result.over = line, lambda value: operation(*before, inner(value), *after)
    return result


def _form(x: Any) -> tuple[int, dict[int, int]] | None:
    if isinstance(x, Unknown):
        return (x.origin(), x.terms) if x.terms else None
    return None if type(x) is float else (x, {})


def _sum(sign: int, a: Any, b: Any) -> Any:
    if not ((first := _form(a)) and (second := _form(b))):
        return _monotone(operator.add if sign > 0 else operator.sub, a, b)
    terms = dict(first[1])
    for field, step in second[1].items():
        terms[field] = terms.get(field, 0) + sign * step
        if not terms[field]:
            del terms[field]
    return linear((a if isinstance(a, Unknown) else b).run, first[0] + sign * second[0], terms)


def _product(a: Any, b: Any) -> Any:
    if not isinstance(a, Unknown):
        a, b = b, a
    if a.terms and isinstance(b, int):
        return linear(a.run, a.origin() * b, {field: n * b for field, n in a.terms.items()})
    if isinstance(b, Unknown) and a.name == b.name:
        size = _magnitude(a)
        return _monotone(_square, size) if isinstance(size, Unknown) else size * size
    return _monotone(operator.mul, a, b)


def _square(x: Any) -> Any:
    return x * x


def _absolute(x: Unknown) -> Any:
    """A linear integer stays linear, so its interval may still reach below 0."""
    if x.terms:
        return x if x.compare(operator.ge, 0) else _product(x, -1)
    return _magnitude(x)


def _magnitude(x: Any) -> Any:
    """The absolute value, with an interval that starts at 0 or above."""
    if not isinstance(x, Unknown):
        return abs(x)
    if x.whole and x.low >= 0:
        return x
    if x.low >= 0 or x.high <= 0:
        return _monotone(abs, x)
    if x.terms:
        return _monotone(max, _absolute(x), 0)
    if x.at:
        x.compare(operator.ge, 0)  # cuts the box
    return _result(abs, (x,), [type(x.low)(0), -x.low, x.high], x)


def _divide(operation: Operation, a: Any, b: Any) -> Any:
    if isinstance(b, Unknown) and b.low <= 0 <= b.high:
        if b.at:
            b.compare(operator.eq, 0)  # cuts the box
        b.run.give_up(b.lead)
    if not isinstance(b, Unknown) and b == 0:
        operation(a.low, b)  # raises for every state
    return _monotone(operation, a, b)


def _quotient(a: Any, b: Any) -> Any:
    is_linear = isinstance(a, Unknown) and a.terms and isinstance(b, int) and b
    if is_linear and not any(step % b for step in a.terms.values()):
        return linear(a.run, a.origin() // b, {field: n // b for field, n in a.terms.items()})
    result = _divide(operator.floordiv, a, b)
    if not is_whole(result) and max(map(abs, _ends(result))) > _EXACT_QUOTIENT:
        return NotImplemented
    if is_linear and isinstance(result, Unknown):
        result.quotient = a, b
        if result.at:
            width, step = abs(b), abs(a.terms[a.lead])
            result.plateau = max(width // step, 1), -(-width // step)
    return result


def _remainder(a: Any, b: Any) -> Any:
    if not (is_whole(a) and is_whole(b)):
        return NotImplemented
    if isinstance(b, Unknown):
        if b.low <= 0 or b.is_few():
            return a % b.settle()
        return _result(operator.mod, (a, b), [0, b.high - 1], b)
    a.low % b  # raises if `b` is 0
    if a.terms and not any(step % b for step in a.terms.values()):
        return a.origin() % b
    rounds = _quotient(a, b)
    if not isinstance(rounds, Unknown):
        return a - rounds * b
    # Each class of a field's residues gives one remainder; each round gives a linear one.
    line, modulus = (a.quotient[0], a.quotient[1] * b) if a.quotient else (a, b)
    classes = {
        field: min(abs(modulus) // math.gcd(modulus, step), length(a.run.box[field]))
        for field, step in (line.terms or {}).items()
    }
    parts = math.prod(classes.values()) if classes else math.inf
    if rounds.is_few() and rounds.count() < parts and rounds.at:
        rounds.settle()  # cuts the box
    if 1 < parts <= limits.RESIDUES:
        field = max(classes, key=classes.__getitem__)
        side, count = a.run.box[field], classes[field]
        a.run.cut(field, [side[start::count] for start in range(count)])
    result = _result(operator.mod, (a, b), [0, b - 1 if b > 0 else b + 1], a)
    if a.terms and a.at and isinstance(result, Unknown):
        result.repeats = length(a.run.box[a.lead]) // classes[a.lead]
    return result


def _rising(operation: Operation, *operands: Any) -> Any:
    """For a function of the C library that rises with each operand."""
    unknowns = [x for x in operands if isinstance(x, Unknown)]
    if not unknowns:
        return operation(*operands)
    widest = max(unknowns, key=lambda x: x.high - x.low)
    corners = [tuple(_ends(x)[end] for x in operands) for end in (0, -1)]
    low, high = _at_corners(operation, widest, corners)
    tiny = math.ulp(0.0) * 4
    lowest = low - abs(low) * _MARGIN - tiny
    ends = [max(lowest, 0.0) if operation in _NOT_NEGATIVE else lowest]
    return _result(operation, operands, [*ends, high + abs(high) * _MARGIN + tiny], widest)


def _power(operation: Operation, base: Any, exponent: Any, *modulus: Any) -> Any:
    if modulus or isinstance(exponent, Unknown) or not 0 < exponent <= 64:
        return NotImplemented
    is_whole_power = operation is pow and base.whole and isinstance(exponent, int)
    if exponent % 2 == 0 and not (is_whole_power and base.high <= 0):
        base = _magnitude(base)
    if not isinstance(base, Unknown):
        return operation(base, exponent)
    if is_whole_power:
        return _monotone(pow, base, exponent)
    return _rising(operation, base, exponent) if base.low >= 0 else NotImplemented


def _logarithm(x: Any, *base: Any) -> Any:
    if base and (isinstance(base[0], Unknown) or base[0] <= 1):
        return NotImplemented
    return _rising(math.log, x, *base)


def _rounded(operation: Operation, x: Any, *digits: Any) -> Any:
    if digits and (isinstance(digits[0], Unknown) or type(digits[0]) is float):
        return NotImplemented
    if x.whole and not (digits and digits[0] < 0):
        return x
    result = _monotone(operation, x, *digits)
    if x.terms and isinstance(result, Unknown) and result.at:
        width, step = 10 ** -digits[0], abs(x.terms[x.lead])  # a tie goes to either side
        result.plateau = max((width - 1) // step, 1), width // step + 1
    return result


def _shift(operation: Operation, a: Any, bits: Any) -> Any:
    if isinstance(bits, int) and 0 <= bits <= _MOST_BITS and a.whole:
        return operation(a, 1 << bits)
    return NotImplemented


def _masked(a: Any, b: Any) -> Any:
    a, mask = (a, b) if isinstance(a, Unknown) else (b, a)
    if not (a.whole and isinstance(mask, int) and mask > 0):
        return NotImplemented
    unit = mask & -mask
    kept = apply(operator.mod, a // unit, (1 << mask.bit_length()) // unit) * unit
    return kept if (mask + unit) & mask == 0 else settled(kept) & mask


_NOT_NEGATIVE = (pow, math.pow, math.exp, math.hypot)
RULES: dict[Operation, Operation] = {
    operator.add: partial(_sum, 1),
    operator.sub: partial(_sum, -1),
    operator.mul: _product,
    operator.truediv: partial(_divide, operator.truediv),
    operator.floordiv: _quotient,
    operator.mod: _remainder,
    divmod: lambda a, b: (a // b, a % b) if is_whole(a) and is_whole(b) else NotImplemented,
    operator.neg: lambda x: _product(x, -1),
    operator.pos: lambda x: x,
    operator.lshift: partial(_shift, operator.mul),
    operator.rshift: partial(_shift, operator.floordiv),
    operator.and_: _masked,
    abs: _absolute,
    math.fabs: lambda x: _magnitude(x * 1.0),
    math.hypot: lambda *sides: _rising(math.hypot, *map(_magnitude, sides)),
    math.log: _logarithm,
    math.isnan: lambda x: math.isnan(x.low) or math.isnan(x.high),
    math.isinf: lambda x: math.isinf(x.low) or math.isinf(x.high),
    **{each: partial(_power, each) for each in (pow, math.pow)},
    **{each: partial(_monotone, each) for each in (float, math.sqrt)},
    **{each: partial(_rising, each) for each in (math.exp, math.log2, math.log10)},
    **{each: partial(_rounded, each) for each in (int, round, math.floor, math.ceil, math.trunc)},
}
Unknown.rules = RULES
