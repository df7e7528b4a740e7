"""Turns plain inputs into what a function is annotated to take, and copies them for each call."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpverify.api.domains import Reals
from dpverify.api.formulas import resolve
from dpverify.api.kinds import Kind, Other, RecordOf, Scalar, SequenceOf, TupleOf
from dpverify.api.mechanism import Mechanism
from dpverify.sample.copying import copier

_DTYPES: dict[Kind, type] = {Scalar.BOOL: bool, Scalar.INT: int, Scalar.STR: str}


def arguments_for(
    mechanism: Mechanism, inputs: Mapping[str, Any], parameters: Mapping[str, Any]
) -> dict[str, Any]:
    """All the arguments of one call. `inputs` holds the private ones, as plain lists and rows."""
    arguments = {**mechanism.defaults(), **parameters}
    for name, relation in mechanism.private.items():
        domain = resolve(getattr(relation, "domain", None), arguments)
        arguments[name] = dressed(inputs[name], mechanism.parameters[name].kind, domain)
    return arguments


def dressed(value: Any, kind: Kind, domain: Any) -> Any:
    if (record := _record_class(kind)) and isinstance(value, dict | list | tuple):
        return record(**value) if isinstance(value, dict) else record(*value)
    if not isinstance(value, list | tuple):
        return value
    match kind:
        case SequenceOf(item, np.ndarray):
            return _array(value, domain, _DTYPES.get(item, float))
        case SequenceOf(item, container):
            return container(dressed(record, item, domain) for record in value)
        case TupleOf():
            return tuple(value)
        case Other(np.ndarray):
            return _array(value, domain, float)
        case Other(type() as cls) if cls.__name__ == "Series":
            return cls(_array(value, domain, float))
        case Other(type() as cls) if cls.__name__ == "DataFrame":
            return cls(_columns(value, domain))
    return value


def _record_class(kind: Kind) -> Any:
    if isinstance(kind, Other) and dataclasses.is_dataclass(kind.annotation):  # not frozen
        return kind.annotation
    return kind.cls if isinstance(kind, RecordOf) else None


def _columns(rows: Any, domain: Any) -> Any:
    """By column, so that a frame with no rows has the same columns and types as any other."""
    if not isinstance(domain, dict | tuple):
        return rows
    fields = domain.items() if isinstance(domain, dict) else enumerate(domain)
    return {name: _array([row[name] for row in rows], part, float) for name, part in fields}


def _array(values: Any, domain: Any, otherwise: type) -> NDArray[Any]:
    dtype = _dtype(domain) if domain is not None and otherwise is float else otherwise
    if domain is None and any(isinstance(value, str) for value in values):
        dtype = str
    array: NDArray[Any] = np.array(values, dtype=dtype)
    return array.reshape(0, len(domain)) if isinstance(domain, tuple) and not values else array


def _dtype(domain: Any) -> type:
    """The type of an array's entries depends on the domain alone, or it would itself leak."""
    if isinstance(domain, Reals):
        return float
    if isinstance(domain, range):
        return int
    if isinstance(domain, type):
        return domain
    if isinstance(domain, dict):
        return object
    types = set(map(_dtype if isinstance(domain, tuple) else type, domain))
    if len(types) == 1 and types <= {bool, int, str}:
        return types.pop()
    return float if types <= {bool, int, float} else object


def caller(mechanism: Mechanism, arguments: Mapping[str, Any]) -> Callable[[], Any]:
    """A call of the function on its own copy of the arguments, which it is free to change."""
    function = mechanism.function
    parameters = inspect.signature(function).parameters.values()
    by_place = [p.name for p in parameters if p.kind is p.POSITIONAL_ONLY]
    if by_place:
        function = partial(_call_by_place, function, by_place)
    copiers = {
        name: copy
        for name, value in arguments.items()
        if (copy := copier(value, name in mechanism.private))
    }
    if not copiers:
        return partial(function, **arguments)
    fresh, changing = dict(arguments), tuple(copiers.items())

    def call() -> Any:
        for name, copy in changing:
            fresh[name] = copy()
        return function(**fresh)

    return call


def _call_by_place(function: Callable[..., Any], names: list[str], /, **arguments: Any) -> Any:
    by_place = [arguments.pop(name) for name in names]
    return function(*by_place, **arguments)
