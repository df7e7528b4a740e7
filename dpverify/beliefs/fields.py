"""The fields of a secret."""

from __future__ import annotations

from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from dpverify.beliefs import limits
from dpverify.beliefs.boxes import point


@dataclass(frozen=True)
class Field:
    """A side of a box holds the field's integers themselves, or positions among its labels."""

    name: str
    extent: range
    labels: tuple[Any, ...] | None = None

    def value(self, coordinate: int) -> Any:
        return coordinate if self.labels is None else self.labels[coordinate]

    def coordinate(self, value: Any) -> int | None:
        """None if the field has no such value. As in a CSV file, text may spell one."""
        if self.labels is not None:
            return self._positions.get(value)
        try:
            number = int(value)
        except (TypeError, ValueError, OverflowError):
            return None
        exact = isinstance(value, str) or number == value
        return number if exact and number in self.extent else None

    @cached_property
    def _positions(self) -> dict[Any, int]:
        labels = [*enumerate(self.labels or ())]
        return {str(label): n for n, label in labels} | {label: n for n, label in labels}


def plain_number(value: Any) -> Any:
    """A NumPy scalar as Python's own."""
    return (
        value.item()
        if type(value).__module__ == "numpy" and getattr(value, "shape", None) == ()
        else value
    )


def field_of(name: str, values: Any) -> Field:
    if type(values) is range and values:
        return Field(name, values if values.step > 0 else values[::-1])
    if values is bool:
        values = False, True
    elif isinstance(values, str | bytes) or not isinstance(values, Iterable):
        if callable(values) or type(values).__module__.startswith("dpverify"):
            raise TypeError(f"`{name}` needs finitely many values: give a range or a list")
        values = [values]
    labels = tuple(map(plain_number, islice(values, limits.PIECES + 1)))
    if not 0 < len(labels) <= limits.PIECES:
        raise ValueError(f"`{name}` needs from 1 to {limits.PIECES:,} listed values, or a range")
    try:
        distinct = set(labels)
    except TypeError:
        raise TypeError(f"the values of `{name}` must be hashable; use tuples for lists") from None
    if len(distinct) < len(labels):
        raise ValueError(f"`{name}` has a value twice; for uneven weights use `Belief.mixture`")
    if all(type(label) is int for label in labels):
        labels = tuple(sorted(labels))
        evenly = range(labels[0], labels[-1] + 1, labels[1] - labels[0]) if labels[1:] else None
        if evenly is None or tuple(evenly[: len(labels) + 1]) == labels:
            return Field(name, evenly or point(labels[0]))
    elif isinstance(values, Set):
        labels = tuple(sorted(labels, key=repr))
    return Field(name, range(len(labels)), labels)
