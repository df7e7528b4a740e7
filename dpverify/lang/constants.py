"""Which Python objects are plain data: the values that the IR can hold."""

from __future__ import annotations

import dataclasses
import inspect
from collections import namedtuple
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache
from types import FunctionType
from typing import Any

from dpverify.lang import limits

_ATOMS = (bool, int, float, str, bytes, type(None), range)
_TUPLE_FIELD = type(vars(namedtuple("Single", "field"))["field"])
_DOMAINS = (bool, int, float, str)
# No operation of the IR calls these.
_HARMLESS = frozenset(
    f"__{name}__"
    for name in (
        *("init", "new", "post_init", "repr", "call", "setattr", "delattr", "replace"),
        *("getnewargs", "getstate", "setstate", "annotate", "annotate_func"),
    )
)


def is_plain(value: object) -> bool:
    level = [value]
    seen = 0
    for _ in range(limits.CONSTANT_DEPTH):
        below: list[object] = []
        for item in level:
            inside = _contents(item)
            if inside is None:
                return False
            below += inside
            if seen + len(below) > limits.CONSTANT_VALUES:
                return False
        if not below:
            return True
        seen += len(below)
        level = below
    return False


def _contents(value: Any) -> Iterable[object] | None:
    cls: Any = type(value)
    if cls in _ATOMS or any(value is domain for domain in _DOMAINS):
        return ()
    if cls in (list, tuple):
        return list(value)
    if cls is dict:
        return [*value, *value.values()]
    if issubclass(cls, Enum):
        return None if _overloads(cls) else [value.value]
    fields = fields_of(cls)
    if fields is None or not all(hasattr(value, name) for name in fields):
        return None
    if not set(getattr(value, "__dict__", ())) <= set(fields):
        return None  # it has state beside its fields, which may hide what its class has
    return [getattr(value, name) for name in fields]


@lru_cache(maxsize=256)
def fields_of(cls: type) -> tuple[str, ...] | None:
    """The fields of a frozen dataclass or named tuple that overloads no operator."""
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        names = tuple(cls._fields)
    elif dataclasses.is_dataclass(cls) and cls.__dataclass_params__.frozen:  # type: ignore[attr-defined]
        names = tuple(field.name for field in dataclasses.fields(cls))
    else:
        return None
    members = [inspect.getattr_static(cls, name, None) for name in names]
    if issubclass(cls, tuple):
        computed = any(type(member) is not _TUPLE_FIELD for member in members)
    else:
        own = [member for member in members if not inspect.ismemberdescriptor(member)]
        computed = any(map(inspect.isdatadescriptor, own))
    return None if computed or _overloads(cls) else names


def is_generated(method: object) -> bool:
    """Whether `dataclass` or `namedtuple` wrote this method."""
    return isinstance(method, FunctionType) and method.__code__.co_filename == "<string>"


def _overloads(cls: type) -> bool:
    return any(
        name.startswith("__")
        and name.endswith("__")
        and name not in _HARMLESS
        and callable(member)
        and not isinstance(member, type)
        and not is_generated(member)
        and getattr(member, "__module__", None) != "enum"
        for base in cls.__mro__
        if base.__module__ not in ("builtins", "enum", "typing")
        for name, member in vars(base).items()
        if not hasattr(member, "__objclass__")
    )
