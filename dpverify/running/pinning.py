"""Fits the values of `--set` to the parameters of one mechanism."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

from dpverify.api.kinds import Kind, RecordOf, Scalar, SequenceOf, TupleOf
from dpverify.api.mechanism import Mechanism
from dpverify.errors import MechanismError
from dpverify.results import Record


def pinned_for(mechanism: Mechanism, pinned: Mapping[str, Any]) -> dict[str, Any]:
    """The pinned values that name public parameters of this mechanism, each in its type."""
    fitted = {}
    for name, value in pinned.items():
        if name not in mechanism.public:
            continue
        try:
            fitted[name] = _fitted(value, mechanism.public[name].kind)
        except ValueError as error:
            problem = f"{name} cannot be set to {value!r}: {error}"
            raise MechanismError(problem, mechanism.position) from None
    for limit in mechanism.limits:
        if limit.parameter in fitted and not limit.holds(fitted[limit.parameter]):
            problem = f"{limit.parameter} cannot be set to {fitted[limit.parameter]!r}"
            raise MechanismError(f"{problem}: the claim needs {limit}", mechanism.position)
    return fitted


def _fitted(value: Any, kind: Kind) -> Any:
    match kind, value:
        case (Scalar.BOOL, bool()) | (Scalar.STR, str()):
            return value
        case Scalar.STR, int() | float():
            return str(value)
        case Scalar.INT, int() if not isinstance(value, bool):
            return value
        case Scalar.FLOAT | Scalar.NUMBER, int() | float() if abs(value) <= sys.float_info.max:
            return float(value) if kind is Scalar.FLOAT else value
        case Scalar(), _:
            raise ValueError(f"it takes a value of type {kind.value}")
        case SequenceOf(item, container), list() | tuple():
            items = [_fitted(part, item) for part in value]
            return container(items) if container in (list, tuple) else _array(items)
        case TupleOf(kinds), list() | tuple() if len(kinds) == len(value):
            return tuple(map(_fitted, value, kinds))
        case RecordOf(), Record():
            return _fitted(value.fields, kind)
        case RecordOf(cls, fields), dict() if value.keys() == dict(fields).keys():
            return cls(**{name: _fitted(value[name], field) for name, field in fields})
        case RecordOf(cls, fields), _ if not isinstance(value, cls):
            raise ValueError(f"it takes a dict of {', '.join(dict(fields))}")
        case TupleOf(kinds), _:
            raise ValueError(f"it takes a tuple of {len(kinds)}")
        case SequenceOf(), _ if not hasattr(value, "__array__"):
            raise ValueError("it takes a list")
    return value


def _array(items: list[Any]) -> Any:
    import numpy as np

    return np.array(items)
