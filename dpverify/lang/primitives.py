"""The operations of the IR, and what each means on plain Python values."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any

from dpverify.api.arithmetic import argmax, clamp
from dpverify.api.domains import reals
from dpverify.lang.constants import fields_of


class Primitive(Enum):
    ADD = auto()  # also joins two sequences
    SUB = auto()
    MUL = auto()  # also repeats a sequence
    DIV = auto()
    FLOOR_DIV = auto()
    MOD = auto()
    POW = auto()
    NEG = auto()
    BIT_AND = auto()
    BIT_OR = auto()
    BIT_XOR = auto()
    SHIFT_LEFT = auto()
    SHIFT_RIGHT = auto()
    INVERT = auto()

    LT = auto()
    LE = auto()
    GT = auto()
    GE = auto()
    EQ = auto()
    NE = auto()
    IS = auto()  # the second argument is the constant None, True or False
    IS_INSTANCE = auto()  # the second argument is a constant tuple of classes
    NOT = auto()

    BOOL = auto()
    INT = auto()
    FLOAT = auto()
    ABS = auto()
    MIN = auto()  # of two values
    MAX = auto()
    CLAMP = auto()
    ROUND = auto()  # of a value, or of a value and a number of digits
    FLOOR = auto()
    CEIL = auto()
    EXP = auto()
    LOG = auto()  # natural
    # Over the reals these four are made of the two above. In floats they round otherwise.
    EXPM1 = auto()
    LOG1P = auto()
    LOG2 = auto()
    LOG10 = auto()
    SQRT = auto()
    IS_NAN = auto()
    IS_INF = auto()

    LIST = auto()  # of its arguments
    TUPLE = auto()
    DICT = auto()  # key, value, key, value, ...
    RECORD = auto()  # a constant frozen dataclass or named tuple, then its fields in order
    RANGE = auto()  # start, stop, step
    REALS = auto()  # lo, hi, nan: a domain, in a lambda of the decorator
    TO_LIST = auto()  # of a dict: its keys
    TO_TUPLE = auto()
    VALUES = auto()  # of a dict, as a list
    UNPACK = auto()  # a sequence and a constant length: a tuple, or Python's ValueError
    LEN = auto()
    ITEM = auto()
    SLICE = auto()  # sequence, start, stop, step; each may be None
    FIELD = auto()  # a frozen dataclass or named tuple, and a constant name
    CONTAINS = auto()  # container, item
    APPEND = auto()
    SET_ITEM = auto()  # list or dict, key, value
    ARGMAX = auto()  # of a sequence that is not empty: where `max` finds its result
    ARGMIN = auto()
    ARGSORT = auto()  # keys, reverse: the positions in the order that `sorted` gives


def _unpack(values: Sequence[Any], length: int) -> tuple[Any, ...]:
    if len(values) > length:
        raise ValueError(f"too many values to unpack (expected {length})")
    if len(values) < length:
        raise ValueError(f"not enough values to unpack (expected {length}, got {len(values)})")
    return tuple(values)


def _record(cls: Any, *fields: Any) -> Any:
    return cls(**dict(zip(fields_of(cls) or (), fields, strict=True)))


def _set_item(container: Any, key: Any, value: Any) -> Any:
    changed = container.copy() if isinstance(container, list | dict) else container
    changed[key] = value
    return changed


def _append(values: Any, item: Any) -> Any:
    changed = values.copy() if isinstance(values, list) else values
    changed.append(item)
    return changed


MEANING: dict[Primitive, Callable[..., Any]] = {
    Primitive.ADD: operator.add,
    Primitive.SUB: operator.sub,
    Primitive.MUL: operator.mul,
    Primitive.DIV: operator.truediv,
    Primitive.FLOOR_DIV: operator.floordiv,
    Primitive.MOD: operator.mod,
    Primitive.POW: operator.pow,
    Primitive.NEG: operator.neg,
    Primitive.BIT_AND: operator.and_,
    Primitive.BIT_OR: operator.or_,
    Primitive.BIT_XOR: operator.xor,
    Primitive.SHIFT_LEFT: operator.lshift,
    Primitive.SHIFT_RIGHT: operator.rshift,
    Primitive.INVERT: operator.invert,
    Primitive.LT: operator.lt,
    Primitive.LE: operator.le,
    Primitive.GT: operator.gt,
    Primitive.GE: operator.ge,
    Primitive.EQ: operator.eq,
    Primitive.NE: operator.ne,
    Primitive.IS: operator.is_,
    Primitive.IS_INSTANCE: isinstance,
    Primitive.NOT: operator.not_,
    Primitive.BOOL: bool,
    Primitive.INT: int,
    Primitive.FLOAT: float,
    Primitive.ABS: abs,
    Primitive.MIN: min,
    Primitive.MAX: max,
    Primitive.CLAMP: clamp,
    Primitive.ROUND: round,
    Primitive.FLOOR: math.floor,
    Primitive.CEIL: math.ceil,
    Primitive.EXP: math.exp,
    Primitive.LOG: math.log,
    Primitive.EXPM1: math.expm1,
    Primitive.LOG1P: math.log1p,
    Primitive.LOG2: math.log2,
    Primitive.LOG10: math.log10,
    Primitive.SQRT: math.sqrt,
    Primitive.IS_NAN: math.isnan,
    Primitive.IS_INF: math.isinf,
    Primitive.LIST: lambda *items: list(items),
    Primitive.TUPLE: lambda *items: items,
    Primitive.DICT: lambda *items: dict(zip(items[::2], items[1::2], strict=True)),
    Primitive.RECORD: _record,
    Primitive.RANGE: range,
    Primitive.REALS: reals,
    Primitive.TO_LIST: list,
    Primitive.TO_TUPLE: tuple,
    Primitive.VALUES: lambda mapping: list(mapping.values()),
    Primitive.UNPACK: _unpack,
    Primitive.LEN: len,
    Primitive.ITEM: operator.getitem,
    Primitive.SLICE: lambda values, start, stop, step: values[start:stop:step],
    Primitive.FIELD: getattr,
    Primitive.CONTAINS: operator.contains,
    Primitive.APPEND: _append,
    Primitive.SET_ITEM: _set_item,
    Primitive.ARGMAX: argmax,
    Primitive.ARGMIN: lambda values: min(range(len(values)), key=values.__getitem__),
    Primitive.ARGSORT: lambda keys, reverse: sorted(
        range(len(keys)), key=keys.__getitem__, reverse=reverse
    ),
}
