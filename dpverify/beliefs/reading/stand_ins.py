"""What a function is given in place of a number that differs from state to state or draw to draw.

Each operation either has a rule that holds for all the values, or first settles on one of them.
"""

from __future__ import annotations

import math
import operator
from bisect import bisect_left
from collections.abc import Callable
from typing import Any

from dpverify.beliefs.reading.run import Run

Operation = Callable[..., Any]
NUMBERS = (int, bool, float)
_COLLECTIONS = (tuple, list, dict, set, frozenset)


class StandIn:
    __slots__ = ("run",)
    run: Run
    rank = 0  # of two operands, the higher has the rule

    @property
    def whole(self) -> bool:
        """Whether the value is an int. Otherwise it is a finite float."""
        raise NotImplementedError

    def settle(self) -> Any:
        """The plain value on this path."""
        raise NotImplementedError

    def compare(self, operation: Operation, other: Any) -> bool:
        """`other` is a finite number or a stand-in of no higher rank."""
        raise NotImplementedError

    def apply(self, operation: Operation, *operands: Any) -> Any:
        """The result if there is a rule, else `NotImplemented`. One operand is this stand-in."""
        raise NotImplementedError

    def __bool__(self) -> bool:
        return not self.compare(operator.eq, 0)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.settle(), name)


def settled(value: Any) -> Any:
    if isinstance(value, StandIn):
        return value.settle()
    if type(value) is list or type(value) is tuple:
        return type(value)(map(settled, value))
    return value


def is_whole(number: Any) -> bool:
    return number.whole if isinstance(number, StandIn) else isinstance(number, int)


def apply(operation: Operation, *operands: Any) -> Any:
    ruler, numeric = None, True
    for operand in operands:
        if isinstance(operand, StandIn):
            ruler = operand if ruler is None or operand.rank > ruler.rank else ruler
        elif type(operand) not in NUMBERS or not -math.inf < operand < math.inf:
            numeric = False
    if ruler is not None and numeric:
        result = ruler.apply(operation, *operands)
        if result is not NotImplemented:
            return result
    return operation(*map(settled, operands))


def contains(container: Any, item: Any) -> bool:
    """`item in container`, without hashing a stand-in or walking a long range."""
    if isinstance(item, StandIn) and item.whole:
        number: Any = item
        if type(container) is range:
            if not container:
                return False
            low, high = sorted((container[0], container[-1]))
            return bool(
                low <= number <= high and (low == high or not (number - low) % container.step)
            )
        if isinstance(container, _COLLECTIONS) and set(map(type, container)) == {int}:
            members = sorted(container)
            item.run.spend(len(members) // 256)
            place = bisect_left(members, number)
            return place < len(members) and bool(members[place] == number)
    return item in container


def _comparison(operation: Operation, mirrored: Operation) -> Operation:
    def compare(self: StandIn, other: Any) -> Any:
        if type(other) in NUMBERS:
            finite = -math.inf < other < math.inf
            return self.compare(operation, other) if finite else operation(0, other)
        if isinstance(other, StandIn):
            if other.rank > self.rank:
                return other.compare(mirrored, self)
            return self.compare(operation, other)
        if other is None or type(other) in (str, bytes, tuple, list):
            return NotImplemented
        return operation(self.settle(), other)

    return compare


def _define(name: str, operation: Operation) -> None:
    setattr(StandIn, f"__{name}__", lambda self, *rest: apply(operation, self, *rest))


def _define_reflected(name: str, operation: Operation) -> None:
    setattr(StandIn, f"__r{name}__", lambda self, other: apply(operation, other, self))


_BINARY: dict[str, Operation] = {
    name: getattr(operator, f"__{name}__")
    for name in "add sub mul truediv floordiv mod lshift rshift and or xor".split()  # noqa: SIM905
}
_BINARY |= {"pow": pow, "divmod": divmod}
_UNARY: dict[str, Operation] = {
    **{name: getattr(operator, name) for name in ("neg", "pos", "invert")},
    **{name: getattr(math, name) for name in ("floor", "ceil", "trunc")},
    "abs": abs,
    "round": round,
}
_PLAIN: dict[str, Operation] = {"index": operator.index, "int": int, "float": float}
_PLAIN |= {"hash": hash, "repr": repr, "str": str, "format": format}
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}

for _name, _operation in (_BINARY | _UNARY).items():
    _define(_name, _operation)
for _name, _operation in _BINARY.items():
    _define_reflected(_name, _operation)
for _name, _operation in _PLAIN.items():  # Python insists on a plain result from these
    _define(_name, lambda *operands, plain=_operation: plain(*operands))
for _name, _mirror in _MIRRORED.items():
    _compare = _comparison(getattr(operator, _name), getattr(operator, _mirror))
    setattr(StandIn, f"__{_name}__", _compare)
