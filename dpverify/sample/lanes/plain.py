"""The primitives on plain values, refusing those calls that would eat the machine."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from dpverify.lang.primitives import MEANING, Primitive
from dpverify.sample.lanes.limits import MAX_BITS, MAX_ITEMS, Unsupported

Meaning = Callable[..., Any]

_REPEATABLE = (list, tuple, str, bytes)


def _check_items(count: int) -> None:
    if count > MAX_ITEMS:
        raise Unsupported(f"it makes a sequence of more than {MAX_ITEMS:,} items")


def _check_bits(count: int) -> None:
    if count > MAX_BITS:
        raise Unsupported(f"it makes an integer of more than {MAX_BITS:,} bits")


def _add(a: Any, b: Any) -> Any:
    total = a + b
    if type(total) in _REPEATABLE:
        _check_items(len(total))
    return total


def _multiply(a: Any, b: Any) -> Any:
    if type(a) is not float and type(b) is not float:
        for factor, other in ((a, b), (b, a)):
            if isinstance(factor, int) and isinstance(other, int):
                _check_bits(factor.bit_length() + other.bit_length())
            elif isinstance(factor, int) and isinstance(other, _REPEATABLE):
                _check_items(factor * len(other))
    return a * b


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and exponent > 0:
        _check_bits((base.bit_length() - 1) * exponent)
    return base**exponent


def _shift_left(value: Any, places: Any) -> Any:
    if isinstance(value, int) and isinstance(places, int) and value:
        _check_bits(value.bit_length() + places)
    return value << places


def _round(value: Any, *digits: Any) -> Any:
    if isinstance(value, int) and digits and isinstance(digits[0], int):
        _check_bits(-3 * digits[0])
    return round(value, *digits)


def _contains(container: Any, item: Any) -> bool:
    if type(container) is range and not isinstance(item, int):
        _check_items(len(container))  # Python compares with each member
    return item in container


def _walking(meaning: Meaning) -> Meaning:
    def checked(values: Any, *others: Any) -> Any:
        if type(values) is range:
            _check_items(len(values))
        return meaning(values, *others)

    return checked


def _changing(meaning: Meaning, copied: type | tuple[type, ...], method: str) -> Meaning:
    def checked(container: Any, *others: Any) -> Any:
        if not isinstance(container, copied) and hasattr(container, method):
            raise Unsupported(f"it changes a {type(container).__name__} in place")
        return meaning(container, *others)

    return checked


_WALKS = (
    Primitive.TO_LIST,
    Primitive.TO_TUPLE,
    Primitive.ARGMAX,
    Primitive.ARGMIN,
    Primitive.ARGSORT,
)

PLAIN: dict[Primitive, Meaning] = {
    **MEANING,
    **{primitive: _walking(MEANING[primitive]) for primitive in _WALKS},
    Primitive.ADD: _add,
    Primitive.MUL: _multiply,
    Primitive.POW: _power,
    Primitive.SHIFT_LEFT: _shift_left,
    Primitive.ROUND: _round,
    Primitive.CONTAINS: _contains,
    Primitive.APPEND: _changing(MEANING[Primitive.APPEND], list, "append"),
    Primitive.SET_ITEM: _changing(MEANING[Primitive.SET_ITEM], (list, dict), "__setitem__"),
}
