"""The IR's operations on values that may be noisy, in exact or in Python's own arithmetic."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from dpverify.compute.chance import CannotCompute
from dpverify.compute.state import Branch, Run
from dpverify.compute.symbols import (
    NUMBERS,
    Mixture,
    Noisy,
    as_float,
    is_finite,
    ordering,
    read,
    rounded,
    settled,
)
from dpverify.lang.ir import Const, Expr, Pure, Var
from dpverify.lang.primitives import MEANING
from dpverify.lang.primitives import Primitive as P

Evaluator: TypeAlias = Callable[[dict[str, Any], Run], Any]
Operation: TypeAlias = Callable[[Run, Sequence[Any]], Any]

_LONGEST_SORT = 6  # of noisy keys: each order is a path
_MOST_BITS = 20_000  # of a number
_LONGEST_LIST = 1_000_000

# These move values about without looking at them, except at the argument given.
_STRUCTURAL = {
    **dict.fromkeys([P.LIST, P.TUPLE, P.APPEND, P.LEN, P.TO_LIST, P.TO_TUPLE, P.VALUES], slice(0)),
    **dict.fromkeys([P.UNPACK, P.FIELD, P.IS], slice(0)),
    **dict.fromkeys([P.ITEM, P.SET_ITEM], slice(1, 2)),
    P.SLICE: slice(1, None),
    P.DICT: slice(0, None, 2),
}
# Python's own operators do these on `Noisy` values.
_OVERLOADED = frozenset(
    {P.ADD, P.SUB, P.MUL, P.NEG, P.ABS, P.LT, P.LE, P.GT, P.GE, P.EQ, P.NE, P.NOT, P.BOOL}
    | {P.MIN, P.MAX, P.CLAMP, P.CONTAINS}
)
_ROUNDING = frozenset({P.ADD, P.SUB, P.MUL, P.DIV, P.FLOOR_DIV, P.MOD, P.POW})


def compile_expression(expression: Expr) -> Evaluator:
    if isinstance(expression, Const):
        value = expression.value
        return lambda values, run: value
    if isinstance(expression, Var):
        name = expression.name
        return lambda values, run: values[name]
    operation = operation_of(expression.function)
    parts = [compile_expression(arg) for arg in expression.args]
    if len(parts) == 2:
        first, second = parts
        return lambda values, run: operation(run, (first(values, run), second(values, run)))
    return lambda values, run: operation(run, [part(values, run) for part in parts])


class Raises(Exception):
    """The program raises `error`. Any other exception is a fault of this engine."""

    def __init__(self, error: Exception) -> None:
        self.error = error


def call(function: Callable[..., Any], args: Sequence[Any]) -> Any:
    """Calls Python's own meaning of something."""
    try:
        return function(*args)
    except CannotCompute:
        raise
    except (MemoryError, RecursionError) as error:
        raise CannotCompute("a value is too large") from error
    except Exception as error:
        if any(type(arg) is Fraction for arg in args):
            call(function, rounded(list(args)))  # for the message that a float gives
        if any(name in str(error) for name in ("Noisy", "Mixture", "Fraction")):
            raise CannotCompute("a noisy value is of the wrong type") from error
        raise Raises(error) from None


def operation_of(function: P | Pure) -> Operation:
    if isinstance(function, Pure):
        return lambda run, args: call(function.function, rounded(settled(list(args), run)))
    meaning = MEANING[function]
    if function in _STRUCTURAL:
        return _structural(meaning, _STRUCTURAL[function])
    if function in (P.ARGMAX, P.ARGMIN, P.ARGSORT):
        return lambda run, args: _ranked(function, run, *read(list(args), run))
    rounds, grows = function in _ROUNDING, function in (P.MUL, P.POW, P.SHIFT_LEFT, P.ADD)

    def operation(run: Run, args: Sequence[Any]) -> Any:
        for arg in args:
            if type(arg) not in NUMBERS:
                return _on_others(function, run, args)
        if grows:
            _limit_size(function, *args)
        if function is P.FLOAT and type(args[0]) is Fraction:
            return args[0]
        result = call(meaning, args)
        if run.exact and rounds and type(result) is not int:
            return _exactly(function, args, result)
        return as_float(result) if type(result) is Fraction else result

    return operation


def _structural(meaning: Callable[..., Any], looked_at: slice) -> Operation:
    def operation(run: Run, args: Sequence[Any]) -> Any:
        for key in args[looked_at]:
            if type(key) is not int:
                args = list(args)
                args[looked_at] = rounded(settled(args[looked_at], run))
                break
        result = call(meaning, args)
        return result.read(run) if type(result) is Mixture else result

    return operation


def _exactly(function: P, args: Sequence[Any], result: Any) -> Any:
    """The real number of which Python's `result` is a rounding, if it is rational."""
    if type(result) not in (float, Fraction) or not all(map(is_finite, [*args, result])):
        return result
    left, right = map(Fraction, args)
    if function is P.POW and (right.denominator != 1 or abs(right) > 64):
        return float(result)
    exact = Fraction(MEANING[function](left, right))
    if exact.denominator.bit_length() > _MOST_BITS:
        raise CannotCompute("exact arithmetic has grown too long")
    return result if exact == result and type(result) is float else as_float(exact)


def _limit_size(function: P, left: Any, right: Any) -> None:
    if type(left) is not int or type(right) is not int or function is P.ADD:
        return
    bits = left.bit_length()
    if function is P.POW:
        bits = (bits - 1) * right
    else:
        bits += right if function is P.SHIFT_LEFT else right.bit_length()
    if bits > _MOST_BITS:
        raise CannotCompute("an integer is too large")


def _on_others(function: P, run: Run, args: Sequence[Any]) -> Any:
    """An operation with an argument that is noisy, or is not a number."""
    first = args[0]
    if type(first) is Noisy and (result := _on_noise(function, first, args[1:])) is not None:
        return result
    if function in (P.ADD, P.MUL):
        sizes = [len(arg) for arg in args if isinstance(arg, list | tuple | str | bytes)]
        times = [arg for arg in args if type(arg) is int] if function is P.MUL else []
        if sum(sizes) * max(times, default=1) > _LONGEST_LIST:
            raise CannotCompute("a list is too long")
    else:
        args = read(list(args), run)
    if function not in _OVERLOADED or (function is P.CONTAINS and type(first) is range):
        args = settled(list(args), run)
        if all(type(arg) in NUMBERS for arg in args):
            return operation_of(function)(run, args)
        args = rounded(args)
    return call(MEANING[function], args)


def _on_noise(function: P, value: Noisy, rest: Sequence[Any]) -> Any:
    """The result where it can stay noisy, and otherwise None."""
    if function is P.FLOAT:
        return Noisy(value.run, value.terms, value.constant, False)
    if function in (P.IS_NAN, P.IS_INF):
        return False
    if function is P.DIV and type(rest[0]) in NUMBERS:
        return value / rest[0]
    if function is P.FLOOR or (function is P.INT and (value.whole or value >= 0)):
        return value.floor()
    if function in (P.CEIL, P.INT):
        return -(-value).floor()
    if function is P.ROUND and not rest and value.whole:
        return value
    if value.discrete:
        return None
    # Continuous noise never meets a tie.
    if function is P.ROUND and not rest:
        return (value + 0.5).floor()
    if function is P.ROUND and type(rest[0]) is int and abs(rest[0]) < 20:
        step = as_float(value.run.ratio(10 ** max(-rest[0], 0), 10 ** max(rest[0], 0)))
        return (value / step + 0.5).floor() * step
    if function is P.FLOOR_DIV and type(rest[0]) in NUMBERS:
        return (value / rest[0]).floor() * 1.0
    return None


def _ranked(function: P, run: Run, values: Any, reverse: Any = None) -> Any:
    """One fork over the winners or orders, which ties each value to as few others as it can."""
    args = [values] if reverse is None else [values, bool(reverse)]
    numeric = isinstance(values, list | tuple) and all(
        type(v) is Noisy or (type(v) in NUMBERS and v == v) for v in values
    )
    if not numeric or not any(type(value) is Noisy for value in values):
        return call(MEANING[function], args)
    if function is P.ARGMIN or (function is P.ARGSORT and not args[1]):
        values = [-value for value in values]
    places = range(len(values))
    run.spend(len(values) ** 2)
    if function is not P.ARGSORT:
        wins = [[ordering(values[i], values[j], j < i) for j in places if j != i] for i in places]
        return run.fork([Branch(constraints) for constraints in wins])
    if len(values) > _LONGEST_SORT:
        raise CannotCompute("too many noisy values are sorted")
    run.spend(math.factorial(len(values)))
    orders = list(itertools.permutations(places))
    chains = [
        Branch([ordering(values[i], values[j], j < i) for i, j in itertools.pairwise(order)])
        for order in orders
    ]
    return list(orders[run.fork(chains)])
