"""Reads what a parameter ranges over from its annotation or, failing that, from a value."""

from __future__ import annotations

import dataclasses
import sys
import typing
from collections import abc
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from types import UnionType
from typing import Any

from dpverify.api.kinds import Kind, Other, RecordOf, Scalar, SequenceOf, TupleOf

_SCALARS = {bool: Scalar.BOOL, int: Scalar.INT, float: Scalar.FLOAT, str: Scalar.STR}
_LISTS = (list, abc.Sequence, abc.MutableSequence, abc.Iterable, abc.Collection)


def kind_of(
    annotation: Any, values: Iterable[Any], names: Mapping[str, Any], inside: tuple[type, ...] = ()
) -> Kind:
    """The kind that an annotation states. What it leaves open is read from `values`.

    `names` gives meaning to an annotation that is a string. `inside` holds the records that are
    being read, so that a record which holds itself ends.
    """
    values = list(values)
    annotation = _evaluated(annotation, names)
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if annotation is Any:
        return _kind_of_values(values, inside)
    if origin is typing.Annotated:
        return kind_of(arguments[0], values, names, inside)
    if isinstance(annotation, typing.NewType):
        return kind_of(annotation.__supertype__, values, names, inside)
    if origin in (typing.Union, UnionType) and set(arguments) == {int, float}:
        return Scalar.NUMBER
    if not isinstance(origin, type):
        return Other(annotation)
    if origin in _SCALARS:
        return _SCALARS[origin]
    if origin is tuple and arguments and arguments[-1] is not Ellipsis:
        return TupleOf(
            tuple(
                kind_of(item, _column(values, place), names, inside)
                for place, item in enumerate(arguments)
            )
        )
    if origin is tuple or origin in _LISTS:
        item = kind_of(arguments[0] if arguments else Any, _items(values), names, inside)
        as_tuple = origin is tuple or (origin is not list and values and type(values[0]) is tuple)
        return SequenceOf(item, tuple if as_tuple else list)
    if _is_record(origin) and origin not in inside:
        return _record(origin, values, inside)
    return _numpy_kind(origin, arguments, values) or Other(annotation)


def _evaluated(annotation: Any, names: Mapping[str, Any]) -> Any:
    if isinstance(annotation, typing.ForwardRef):
        annotation = annotation.__forward_arg__
    if not isinstance(annotation, str):
        return annotation
    try:
        # Twice, for a quoted annotation under `from __future__ import annotations`.
        value = eval(annotation, {}, names)
        return eval(value, {}, names) if isinstance(value, str) else value
    except Exception:
        return annotation


def _kind_of_values(values: list[Any], inside: tuple[type, ...]) -> Kind:
    if all(isinstance(value, Real) and not isinstance(value, bool) for value in values):
        return Scalar.NUMBER
    cls = type(values[0])
    if any(type(value) is not cls for value in values):
        return Other(object)
    if cls is tuple and len({type(item) for item in _items(values)} - {int, float}) > 0:
        columns = [_kind_of_values([item], inside) for item in values[0]]
        if len(set(columns)) > 1:
            return TupleOf(tuple(columns))
    return kind_of(cls, values, {}, inside)


def _is_record(cls: type) -> bool:
    if dataclasses.is_dataclass(cls):
        return bool(cls.__dataclass_params__.frozen)  # type: ignore[attr-defined]
    return issubclass(cls, tuple) and hasattr(cls, "_fields")


def _record(cls: Any, values: list[Any], inside: tuple[type, ...]) -> RecordOf:
    if dataclasses.is_dataclass(cls):
        annotations = {field.name: field.type for field in dataclasses.fields(cls)}
    else:
        annotations = {name: cls.__annotations__.get(name, Any) for name in cls._fields}
    names = getattr(sys.modules.get(cls.__module__), "__dict__", {})
    instances = [value for value in values if type(value) is cls]
    return RecordOf(
        cls,
        tuple(
            (name, kind_of(hint, (getattr(v, name) for v in instances), names, (*inside, cls)))
            for name, hint in annotations.items()
        ),
    )


def _numpy_kind(origin: type, arguments: tuple[Any, ...], values: list[Any]) -> Kind | None:
    numpy = sys.modules.get("numpy")  # if nobody has loaded it, this is none of its types
    if numpy is None:
        return None
    if origin is numpy.ndarray:
        arrays = [value for value in values if isinstance(value, origin)]
        if any(array.ndim != 1 for array in arrays):
            return None
        stated = typing.get_args(arguments[1]) if len(arguments) == 2 else ()
        scalar = typing.get_origin(stated[0]) or stated[0] if stated else None
        if not isinstance(scalar, type):
            scalar = arrays[0].dtype.type if arrays else numpy.float64
        return SequenceOf(_numpy_kind(scalar, (), []) or Other(scalar), origin)
    if issubclass(origin, numpy.generic) and issubclass(origin, Real):
        return Scalar.INT if issubclass(origin, Integral) else Scalar.FLOAT
    return Scalar.BOOL if origin is numpy.bool_ else None


def _items(values: list[Any]) -> list[Any]:
    return [item for value in values if isinstance(value, list | tuple) for item in value]


def _column(values: list[Any], place: int) -> list[Any]:
    return [value[place] for value in values if isinstance(value, tuple) and place < len(value)]
