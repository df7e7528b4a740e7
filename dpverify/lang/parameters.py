"""What the annotation or default of a parameter says of its shape."""

from __future__ import annotations

import inspect
import typing
from collections.abc import Mapping
from numbers import Real
from typing import Any

from dpverify.api.annotations import kind_of
from dpverify.api.kinds import Kind, Other, RecordOf, Scalar, SequenceOf, TupleOf
from dpverify.lang.constants import fields_of, is_plain
from dpverify.lang.shapes import (
    ANYTHING,
    NUMBER,
    Shape,
    Type,
    holding,
    join,
    join_all,
    of_parts,
    shape_of_value,
)

_ARRAY = holding(Type.ARRAY, Shape(NUMBER))
# A relation decides what a private parameter gets, so `int` and `list` are not taken literally.
_SEQUENCE = Type.LIST | Type.TUPLE


class _NotPlain(Exception):
    pass


def shape_of_parameter(parameter: inspect.Parameter, names: Mapping[str, Any]) -> Shape | None:
    """None if the parameter does not hold plain data."""
    defaults = [] if parameter.default is parameter.empty else [parameter.default]
    stated = parameter.annotation is not parameter.empty
    kind = kind_of(parameter.annotation if stated else Any, defaults, names)
    try:
        shape = Shape(NUMBER) if kind is Scalar.NUMBER and defaults else _shape(kind)
    except _NotPlain:
        return None
    numeric = shape.within(NUMBER) and isinstance(parameter.default, Real)  # such as `np.log(3)`
    if not defaults or numeric or shape.may_be(Type.ARRAY):
        return shape
    return join(shape, shape_of_value(defaults[0])) if is_plain(defaults[0]) else None


def _shape(kind: Kind) -> Shape:
    match kind:
        case Scalar.BOOL | Scalar.INT | Scalar.FLOAT:
            return Shape(NUMBER)
        case Scalar.STR:
            return Shape(Type.STR)
        case SequenceOf(item, container):
            return holding(_SEQUENCE, _shape(item)) if container in (list, tuple) else _ARRAY
        case TupleOf(items):
            return holding(_SEQUENCE, join_all(map(_shape, items)))
        case RecordOf(cls, fields):
            if fields_of(cls) is None:
                raise _NotPlain
            return of_parts((_shape(inner) for _, inner in fields), cls)
        case Other(annotation):
            origin = typing.get_origin(annotation) or annotation
            if origin is dict:
                return Shape(Type.DICT)
            if str(getattr(origin, "__module__", "")).partition(".")[0] in ("numpy", "pandas"):
                raise _NotPlain
    return ANYTHING
