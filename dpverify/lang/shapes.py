"""Shapes: the types that a value, and the values inside it, may have."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Flag, auto
from functools import lru_cache, reduce
from typing import Any

from dpverify.lang.constants import fields_of

_DEPTH = 4  # below it, anything may be inside
_PARTS = 12  # a longer tuple has one shape for all its items


class Type(Flag):
    BOOL = auto()
    INT = auto()
    FLOAT = auto()
    STR = auto()
    BYTES = auto()
    NONE = auto()
    OPAQUE = auto()  # a member of an enumeration, or a domain
    RANGE = auto()
    TUPLE = auto()
    RECORD = auto()
    LIST = auto()
    DICT = auto()
    HASHER = auto()
    ARRAY = auto()  # of NumPy; only a parameter that is annotated so brings one in


INTEGER = Type.BOOL | Type.INT
NUMBER = INTEGER | Type.FLOAT
TEXT = Type.STR | Type.BYTES
ATOM = NUMBER | TEXT | Type.NONE | Type.OPAQUE
SEQUENCE = Type.LIST | Type.TUPLE | Type.RANGE | TEXT | Type.ARRAY
MUTABLE = Type.LIST | Type.DICT | Type.HASHER
FIXED = Type.TUPLE | Type.RECORD
HOLDER = FIXED | Type.LIST | Type.DICT | Type.ARRAY


@dataclass(frozen=True)
class Shape:
    types: Type
    # What a container holds (a dict: its values), and a dict's keys. None is anything.
    held: Shape | None = None
    keys: Shape | None = None
    # Of a tuple or record, where they are known.
    parts: tuple[Shape, ...] | None = None
    cls: type | None = None

    def may_be(self, types: Type) -> bool:
        return bool(self.types & types)

    def within(self, types: Type) -> bool:
        return self.types in types

    @property
    def item(self) -> Shape:
        """What indexing gives."""
        found = (self.held or ANYTHING) if self.may_be(HOLDER) else NOTHING
        if self.may_be(Type.STR):
            found = join(found, Shape(Type.STR))
        return join(found, Shape(Type.INT)) if self.may_be(Type.BYTES | Type.RANGE) else found

    @property
    def element(self) -> Shape:
        """What iterating gives."""
        if not self.may_be(Type.DICT):
            return self.item
        keys = self.keys or ANYTHING
        return keys if self.within(Type.DICT) else join(keys, self.item)

    def part(self, index: object) -> Shape:
        parts = self.parts if self.within(FIXED | Type.NONE) else None
        if parts and type(index) is int and -len(parts) <= index < len(parts):
            return parts[index]
        return self.item

    def field(self, name: object) -> Shape:
        if not self.types:
            return NOTHING
        names = fields_of(self.cls) if self.cls and self.within(Type.RECORD | Type.NONE) else None
        return self.part(names.index(name)) if names and name in names else ANYTHING


NOTHING = Shape(Type(0))
ANYTHING = Shape(~(Type.ARRAY | Type.HASHER))


@lru_cache(maxsize=4096)
def join(a: Shape, b: Shape) -> Shape:
    if a == b or not b.types:
        return a
    if not a.types:
        return b

    def inside(x: Shape | None, y: Shape | None, types: Type) -> Shape | None:
        if not (a.may_be(types) and b.may_be(types)):
            return x if a.may_be(types) else y
        if x is None and y is None:
            return None
        return join(x or ANYTHING, y or ANYTHING)

    parts, cls = (a.parts, a.cls) if a.may_be(FIXED) else (b.parts, b.cls)
    if a.may_be(FIXED) and b.may_be(FIXED):
        cls = a.cls if a.cls is b.cls else None
        alike = a.parts and b.parts and len(a.parts) == len(b.parts)
        parts = tuple(map(join, a.parts or (), b.parts or ())) if alike else None
    held, keys = inside(a.held, b.held, HOLDER), inside(a.keys, b.keys, Type.DICT)
    return Shape(a.types | b.types, held, keys, parts, cls)


def join_all(shapes: Iterable[Shape]) -> Shape:
    return reduce(join, shapes, NOTHING)


def holding(types: Type, held: Shape, keys: Shape | None = None) -> Shape:
    return Shape(types, _cut(held, _DEPTH), keys and _cut(keys, _DEPTH))


def of_parts(parts: Iterable[Shape], cls: type | None = None) -> Shape:
    parts = tuple(parts)
    kept = tuple(_cut(part, _DEPTH) for part in parts) if cls or len(parts) <= _PARTS else None
    return Shape(Type.RECORD if cls else Type.TUPLE, _cut(join_all(parts), _DEPTH), None, kept, cls)


@lru_cache(maxsize=4096)
def _cut(shape: Shape, depth: int) -> Shape:
    if depth == 0:
        # A hash object or array further down must not be forgotten: `ANYTHING` leaves them out.
        rare = _types_inside(shape) & ~ANYTHING.types
        below = Shape(ANYTHING.types | rare) if rare and shape.may_be(HOLDER) else None
        return Shape(shape.types, below, cls=shape.cls)
    return dataclasses.replace(
        shape,
        held=shape.held and _cut(shape.held, depth - 1),
        keys=shape.keys and _cut(shape.keys, depth - 1),
        parts=shape.parts and tuple(_cut(part, depth - 1) for part in shape.parts),
    )


def _types_inside(shape: Shape) -> Type:
    return shape.held.types | _types_inside(shape.held) if shape.held else Type(0)


@lru_cache(maxsize=4096)
def mutable_depth(shape: Shape) -> float:
    """How far down the deepest thing that can be changed may lie; -1 if there is none."""
    own = 0 if shape.may_be(MUTABLE) else -1
    if not shape.may_be(HOLDER):
        return own
    below = float("inf") if shape.held is None else mutable_depth(shape.held)
    return below + 1 if below >= 0 else own


_ATOMS = {
    cls: Shape(types)
    for cls, types in (
        (bool, Type.BOOL),
        (int, Type.INT),
        (float, Type.FLOAT),
        (str, Type.STR),
        (bytes, Type.BYTES),
        (type(None), Type.NONE),
        (range, Type.RANGE),
    )
}


def shape_of_value(value: Any) -> Shape:
    cls: type = type(value)
    if cls in _ATOMS:
        return _ATOMS[cls]
    if cls is list:
        return holding(Type.LIST, _of_each(value))
    if cls is dict:
        return holding(Type.DICT, _of_each(value.values()), _of_each(value))
    if cls is tuple:
        if len(value) > _PARTS:
            return holding(Type.TUPLE, _of_each(value))
        return of_parts(map(shape_of_value, value))
    if (names := fields_of(cls)) is not None:
        return of_parts((shape_of_value(getattr(value, name)) for name in names), cls)
    # A member of IntEnum, StrEnum or Flag has operators.
    has_operators = isinstance(value, Flag | int | float | str | bytes | tuple | list | dict)
    return ANYTHING if has_operators else Shape(Type.OPAQUE)


def _of_each(values: Iterable[Any]) -> Shape:
    return join_all({id(shape): shape for shape in map(shape_of_value, values)}.values())
