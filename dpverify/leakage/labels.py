"""The names of secrets and observations, and how those of two sources are matched."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from dpverify.grouping import Integers
from dpverify.leakage.figures import LeakageError


def coded(values: Iterable[Hashable]) -> tuple[tuple[Any, ...], Integers]:
    """The distinct values in the order that they come, and the place of each value among them."""
    places: dict[Hashable, int] = {}
    codes = np.array([places.setdefault(value, len(places)) for value in values], int)
    return tuple(places), codes


def classes_of(values: Iterable[Any]) -> tuple[tuple[Any, ...], Integers]:
    """As `coded`, for values that may be lists, dicts or arrays."""
    listed = list(values)
    codes = coded(map(_hashable, listed))[1]
    return tuple([listed[row] for row in np.unique(codes, return_index=True)[1]]), codes


def checked_labels(given: Iterable[Any] | None, count: int, noun: str) -> tuple[Any, ...]:
    if given is None:
        return tuple(range(count))
    labels = tuple(given.tolist() if isinstance(given, np.ndarray) else given)
    if len(labels) != count:
        raise LeakageError(f"there are {len(labels)} labels for {count} {noun}s")
    for label, times in Counter(map(repr, labels)).most_common(1):
        if times > 1:
            raise LeakageError(f"the {noun} {label} is listed {times} times")
    return labels


def places_among(wanted: Sequence[Any], labels: Sequence[Any]) -> list[int]:
    """Where each of `wanted` is among `labels`, or -1. A file's "3" is a program's 3."""
    same = {repr(label): place for place, label in enumerate(labels)}
    places = [same.get(repr(label), -1) for label in wanted]
    if -1 not in places:
        return places
    alike = {_text(label): place for place, label in enumerate(labels)}
    taken = set(places)
    alike = {text: place for text, place in alike.items() if place not in taken}
    return [
        alike.pop(_text(label), -1) if place < 0 else place
        for label, place in zip(wanted, places, strict=True)
    ]


def _text(label: Any) -> str:
    text = str(tuple(label) if isinstance(label, list) else label)
    return text.title() if text.lower() in ("true", "false") else text.replace(", ", ",")


def _hashable(value: Any) -> Hashable:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict | list | tuple):
        return tuple(map(_hashable, value.items() if isinstance(value, dict) else value))
    return frozenset(value) if isinstance(value, set) else value
