"""Outcomes in columns: the form in which samplers hand them to the search.

An outcome splits into a template and numbers. The template is the outcome with every bool, int
and float replaced by a `Slot`; the numbers fill the slots from left to right. Templates can be
hashed, and two outcomes look the same to a caller just when templates and numbers are the same.
"""

from __future__ import annotations

import dataclasses
import datetime
import math
import sys
from collections import deque
from collections.abc import Iterable, Mapping, Set, ValuesView
from dataclasses import dataclass
from enum import Enum
from numbers import Number
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any, Protocol, TypeAlias
from uuid import UUID

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from dpverify.errors import MechanismError

MAX_DEPTH = 64
MAX_SIZE = 2_000_000


class Slot(Enum):
    BOOL = "bool"
    INT = "int"
    FLOAT = "float"


@dataclass(frozen=True)
class Literal:
    """A value with no numbers to take out, such as None or a string, held as its `repr`."""

    text: str


@dataclass(frozen=True)
class Container:
    """A "list", "tuple" or "dict" (key, value, key, value, ...), or another type by its name."""

    type: str
    items: tuple[Template, ...]
    # How Python reaches each item, such as "{}.mean", where that is not by index or key.
    access: tuple[str, ...] = ()


@dataclass(frozen=True)
class Raised:
    type: str
    message: str


Template: TypeAlias = Slot | Literal | Container | Raised


@dataclass(frozen=True)
class Block:
    """`count` outcomes that share a template. Several blocks may have the same one."""

    template: Template
    count: int
    # One a slot: an array of `count` values, or one Python number that stands for them all.
    columns: tuple[NDArray[Any] | bool | int | float, ...]


class Sampler(Protocol):
    def sample(self, arguments: dict[str, Any], count: int, rng: Generator) -> list[Block]:
        """The outcomes of `count` independent runs, in no particular order."""


@dataclass(frozen=True)
class Box:
    """The outcomes with this template whose every number is in its range, ends included."""

    template: Template
    ranges: tuple[tuple[float, float], ...]  # one a slot; False is 0 and True is 1


SLOTS: dict[type, Slot] = {bool: Slot.BOOL, int: Slot.INT, float: Slot.FLOAT}
_WORDS = (
    str,
    bytes,
    bytearray,
    range,
    Enum,
    datetime.date,
    datetime.time,
    datetime.timedelta,
    PurePath,
    UUID,
)


def raised(error: BaseException) -> Raised:
    """The template of a run that ends in `error`. It has no numbers."""
    message = str(error)
    ensure_within_limit(len(message))
    return Raised(type(error).__name__, message)


def split(outcome: object) -> tuple[Template, tuple[Any, ...]]:
    """The template of a returned value, and the numbers that fill its slots."""
    splitter = _Splitter()
    return splitter.split(outcome, 0), tuple(splitter.numbers)


def ensure_within_limit(size: int) -> None:
    if size > MAX_SIZE:
        raise MechanismError(
            f"the outcome has more than {MAX_SIZE:,} values or characters: return a part of it"
        )


class _Splitter:
    def __init__(self) -> None:
        self.numbers: list[Any] = []
        self._size = 0

    def split(self, value: Any, depth: int) -> Template:
        slot = SLOTS.get(type(value))
        if slot is not None:
            self.numbers.append(value)
            return slot
        if isinstance(value, np.ndarray):
            ensure_within_limit(value.size)
        elif isinstance(value, list | tuple | dict | set | str | bytes):
            self._size += len(value)
            ensure_within_limit(self._size)
        if value is None or isinstance(value, _WORDS):
            return Literal(repr(value))
        if depth > MAX_DEPTH:
            raise MechanismError(f"the returned value is nested more than {MAX_DEPTH} deep")
        name, items, access = _parts(value)
        self._size += len(access)
        ensure_within_limit(self._size)
        return Container(name, tuple([self.split(item, depth + 1) for item in items]), access)


def _parts(value: Any) -> tuple[str, Iterable[Any], tuple[str, ...]]:
    """The type's name, the items and the way to each, for anything but a plain scalar."""
    name = type(value).__name__
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return _attributes(value, value._fields)
    if isinstance(value, list | tuple | deque | ValuesView):
        return name, value, ()
    if isinstance(value, Mapping):
        items = [part for item in value.items() for part in item]
        return ("dict", items, ()) if type(value) is dict else (name, [dict(value)], ("{}",))
    if isinstance(value, np.ndarray):
        return f"{value.dtype} array", [value.tolist()], ("{}",)
    if isinstance(value, np.generic):
        plain = value.item()  # a long double stays one
        return f"numpy.{name}", [float(plain) if isinstance(plain, np.floating) else plain], ("{}",)
    if isinstance(value, Set):
        return name, [_in_order(value)], ("sorted({})",)
    if isinstance(value, BaseException):
        return name, [str(value)], ("str({})",)
    if isinstance(value, complex):
        return _attributes(value, ("real", "imag"))
    if isinstance(value, Number):
        number: Any = value
        return name, [float(number)], ("float({})",)
    if dataclasses.is_dataclass(value):
        return _attributes(value, [field.name for field in dataclasses.fields(value)])
    if isinstance(value, SimpleNamespace):
        return _attributes(value, list(vars(value)))
    return name, *_table_parts(value)


def _table_parts(value: Any) -> tuple[list[Any], tuple[str, ...]]:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(value, pandas.DataFrame):
        labels = [value.columns.tolist(), value.index.tolist()]
        cells = [column.tolist() for _, column in value.items()]
        return [*labels, cells], ("list({}.columns)", "list({}.index)", "{}.values.T")
    if pandas and isinstance(value, pandas.Series):
        return [value.index.tolist(), value.tolist()], ("list({}.index)", "list({})")
    if pandas and value is pandas.NA:
        return [], ()
    if pandas and isinstance(value, pandas.Interval):
        return _attributes(value, ("left", "right", "closed"))[1:]
    if pandas and isinstance(value, pandas.Period):
        return [str(value)], ("str({})",)
    if hasattr(value, "toarray"):  # a sparse matrix
        ensure_within_limit(math.prod(value.shape))
        return [value.toarray().tolist()], ("{}.toarray()",)
    if hasattr(value, "__array__"):
        return [np.asarray(value).tolist()], ("np.asarray({})",)
    raise MechanismError(
        f"outcomes of type {type(value).__name__} cannot be compared: return what is released, as "
        "numbers, strings, lists, tuples, dicts, sets, dataclasses, arrays or data frames"
    )


def _attributes(value: Any, names: Iterable[str]) -> tuple[str, list[Any], tuple[str, ...]]:
    items = [getattr(value, name) for name in names]
    return type(value).__name__, items, tuple(f"{{}}.{name}" for name in names)


def _in_order(members: Iterable[Any]) -> list[Any]:
    try:
        return sorted(members)
    except TypeError:
        return sorted(members, key=repr)
