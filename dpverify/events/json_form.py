"""Events as strict JSON data. Witness files hold this form, so a name in it may never change."""

from __future__ import annotations

import dataclasses
import math
import sys
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from dpverify.events.layout import layout_of
from dpverify.events.nodes import NODES, Event, Matches
from dpverify.events.table import Table
from dpverify.outcomes import Container, Literal, Raised, Slot

_CLASSES = {**NODES, **{cls.__name__: cls for cls in (Container, Literal, Raised)}}
_hints = cache(get_type_hints)


def to_json(node: Any) -> Any:
    """An event as strict JSON data, from which `from_json` makes an equal one."""
    if isinstance(node, Slot):
        return {"is": "Slot", "value": node.value}
    if isinstance(node, tuple):
        return [to_json(item) for item in node]
    if isinstance(node, float) and not math.isfinite(node):
        return {"is": "float", "value": repr(float(node))}
    if dataclasses.is_dataclass(node):
        fields = {f.name: to_json(getattr(node, f.name)) for f in dataclasses.fields(node)}
        return {"is": type(node).__name__, **fields}
    return node


def from_json(data: Any) -> Event:
    """Raises ValueError unless `data` has the form that `to_json` gives."""
    try:
        event = _decoded(data)
        if isinstance(event, Event):
            event.text()
            event.holds(Table.of([]))
            return event
    except (ArithmeticError, LookupError, RecursionError, StopIteration, TypeError, ValueError):
        pass
    raise ValueError("it is not the definition of an event")


def _decoded(data: Any) -> Any:
    if isinstance(data, list):
        return tuple(map(_decoded, data))
    if not isinstance(data, dict):
        return data
    if data["is"] in ("Slot", "float"):
        return (Slot if data["is"] == "Slot" else float)(data["value"])
    cls = _CLASSES[data["is"]]
    fields = {key: _decoded(item) for key, item in data.items() if key != "is"}
    if not all(_fits(value, _hints(cls)[key]) for key, value in fields.items()):
        raise TypeError
    if cls is Matches and len(fields["numbers"]) != len(layout_of(fields["template"]).slots):
        raise ValueError
    return cls(**fields)


def _fits(value: Any, hint: Any) -> bool:
    if isinstance(hint, UnionType):
        return any(_fits(value, option) for option in get_args(hint))
    if get_origin(hint) is tuple:
        return isinstance(value, tuple) and all(_fits(item, get_args(hint)[0]) for item in value)
    if isinstance(value, int) and hint in (int, float):
        return abs(value) <= sys.float_info.max
    return isinstance(value, hint)
