"""JSON that gives back just the value that it was made from.

What JSON lacks is an object with one key that starts with "$": `{"$tuple": [1, 2]}`,
`{"$float": "nan"}`. Reading builds only the dataclasses that the caller lists, and runs nothing.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable
from typing import Any


def encode(value: Any) -> Any:
    match value:
        case float():
            return float(value) if math.isfinite(value) else {"$float": repr(float(value))}
        case None | int() | str():
            return value
        case bytes():
            return {"$bytes": value.hex()}
        case list():
            return [encode(item) for item in value]
        case tuple():
            return {"$tuple": [encode(item) for item in value]}
        case dict() if all(isinstance(key, str) and key[:1] != "$" for key in value):
            return {key: encode(item) for key, item in value.items()}
        case dict():
            return {"$dict": [[encode(key), encode(item)] for key, item in value.items()]}
    fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return {f"${type(value).__name__}": encode(fields)}


def decode(data: Any, classes: Iterable[type]) -> Any:
    """Raises ValueError on data that `encode` cannot have made."""
    try:
        return _decoded(data, {f"${cls.__name__}": cls for cls in classes})
    except (TypeError, RecursionError) as error:
        raise ValueError(str(error)) from None


def _decoded(data: Any, classes: dict[str, type]) -> Any:
    if isinstance(data, list):
        return [_decoded(item, classes) for item in data]
    if not isinstance(data, dict):
        return data
    content = {key: _decoded(item, classes) for key, item in data.items()}
    if not any(key.startswith("$") for key in content):
        return content
    match list(content.items()):
        case [("$float", "inf" | "-inf" | "nan" as text)]:
            return float(text)
        case [("$bytes", str(digits))]:
            return bytes.fromhex(digits)
        case [("$tuple", list(items))]:
            return tuple(items)
        case [("$dict", list(items))]:
            return dict(items)
        case [(tag, dict(fields))] if tag in classes:
            return classes[tag](**fields)
    raise ValueError(f"{min(key for key in content if key.startswith('$'))!r} holds no known value")
