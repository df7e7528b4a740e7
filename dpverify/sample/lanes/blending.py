"""One varying value out of several: where branches rejoin, and where an index differs by lane."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import compress, count, zip_longest
from operator import is_not
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from dpverify.sample.lanes.limits import check_room
from dpverify.sample.lanes.values import (
    NUMERIC,
    Array,
    Items,
    Mask,
    Mixed,
    Numbers,
    Table,
    Value,
    Varying,
    bound_of,
    entries_of,
    is_ragged,
    items_of,
    kind_of,
    length_of,
    mapping,
    mixed,
    presence_of,
    ragged,
    raw,
    sequence,
    take,
    weight_of,
    with_lengths,
)

ABSENT = object()  # in place of a value that no lane will look at


class Mixer(ABC):
    """Says which of several sources each lane of the result comes from."""

    def __init__(self, width: int) -> None:
        self.width = width
        self._arrays = 0

    def mix(self, sources: Sequence[Any], kind: type) -> Array:
        """One array out of arrays and scalars."""
        self._arrays += 1
        check_room(self._arrays, self.width)
        return self._mix(sources, kind)

    @abstractmethod
    def _mix(self, sources: Sequence[Any], kind: type) -> Array: ...


class Either(Mixer):
    """The first source in the lanes of a mask, and the second in the others."""

    def __init__(self, mask: Mask) -> None:
        super().__init__(len(mask))
        self._mask = mask

    def _mix(self, sources: Sequence[Any], kind: type) -> Array:
        mask, (a, b) = self._mask, sources
        chosen: Array
        if kind is not bool:
            chosen = np.where(mask, a, b)
        # Logic on two arrays is many times faster than `np.where`, or than logic with a scalar.
        elif isinstance(a, bool) and isinstance(b, bool):
            chosen = np.full(len(mask), a) if a is b else mask if a else ~mask
        elif isinstance(a, bool):
            chosen = mask | b if a else b & ~mask
        elif isinstance(b, bool):
            chosen = a | ~mask if b else a & mask
        else:
            chosen = (a & mask) | (b & ~mask)
        return chosen


class Chain(Mixer):
    """The lanes of each source, one source after another."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__(sum(widths))
        self._widths = widths

    def _mix(self, sources: Sequence[Any], kind: type) -> Array:
        return chain(sources, self._widths, kind)


class Pick(Mixer):
    """The source that a code names. With more codes than the sources have lanes, they go round."""

    def __init__(self, codes: Array, lanes: int) -> None:
        super().__init__(codes.size)
        self._codes = codes
        self._lanes = lanes

    def _mix(self, sources: Sequence[Any], kind: type) -> Array:
        if np.ndarray not in set(map(type, sources)):
            return np.array(sources, kind).take(self._codes)
        return self.from_rows(stack(sources, kind, self._lanes))

    def from_rows(self, matrix: Array) -> Array:
        cells = self._codes.reshape(-1, self._lanes) * self._lanes
        cells += np.arange(self._lanes)
        return matrix.take(cells.ravel())


def chain(sources: Sequence[Any], widths: Sequence[int], kind: DTypeLike) -> Array:
    """Arrays and scalars end to end, each as long as its width."""
    chained: Array = np.empty(sum(widths), kind)
    start = 0
    for source, width in zip(sources, widths, strict=True):
        chained[start : start + width] = source
        start += width
    return chained


def stack(rows: Sequence[Any], kind: type, width: int) -> Array:
    """Arrays and scalars as the rows of a matrix."""
    check_room(len(rows), width)
    matrix: Array = np.empty((len(rows), width), kind)
    for place, row in enumerate(rows):
        matrix[place] = row
    return matrix


def select(mask: Mask, a: Value, b: Value) -> Value:
    """`a` in the lanes of `mask` and `b` in the others."""
    return blend(Either(mask), (a, b))


def blend(mixer: Mixer, values: Sequence[Value]) -> Value:
    held = [value for value in values if value is not ABSENT]
    first = held[0]
    if isinstance(first, Varying):
        if type(mixer) is Either and first is held[-1]:
            return first
    elif all(_same(first, other) for other in held):
        return first
    kinds = set(map(kind_of, held))
    kind = kinds.pop()
    if kinds or kind is Mixed:
        return _blend_kinds(mixer, values)
    if kind in NUMERIC:
        sources = [kind() if value is ABSENT else raw(value) for value in values]
        return Numbers(
            mixer.mix(sources, kind), kind, max(map(bound_of, held)) if kind is int else 1
        )
    if kind is dict:
        halves = [(ABSENT, ABSENT) if value is ABSENT else entries_of(value) for value in values]
        return mapping(*[blend(mixer, half) for half in zip(*halves, strict=True)])
    if kind is object:
        return _blend_objects(mixer, values)
    if type(mixer) is Either:
        return _select_items(mixer, kind, *values)
    return _blend_items(mixer, kind, values)


def _same(a: Value, b: Value) -> bool:
    """Whether `b` is surely the plain value `a`. Containers are compared as they are blended."""
    if a is b:
        return True
    kind = type(a)
    if kind is not type(b):
        return False
    if kind is float:
        return bool(a == b) and math.copysign(1, a) == math.copysign(1, b)
    return kind in (int, str, bytes) and bool(a == b)


def _blend_kinds(mixer: Mixer, values: Sequence[Value]) -> Value:
    by_kind: dict[type, tuple[list[Any], list[Value]]] = {}
    for place, value in enumerate(values):
        if value is ABSENT:
            continue
        for mask, case in value.cases if type(value) is Mixed else [(True, value)]:
            kind = kind_of(case)
            if kind not in by_kind:
                by_kind[kind] = [False] * len(values), [ABSENT] * len(values)
            masks, cases = by_kind[kind]
            masks[place], cases[place] = mask, case
    blended = [(mixer.mix(masks, bool), cases) for masks, cases in by_kind.values()]
    used = [(mask, cases) for mask, cases in blended if np.count_nonzero(mask)] or blended[:1]
    return mixed([(mask, blend(mixer, cases)) for mask, cases in used])


def _blend_objects(mixer: Mixer, values: Sequence[Value]) -> Value:
    places: dict[object, int] = {}
    objects: list[Any] = []

    def code(item: Any) -> int:
        key = (type(item), item) if type(item) in (str, bytes, int) else id(item)
        if places.setdefault(key, len(objects)) == len(objects):
            objects.append(item)
        return places[key]

    def codes(value: Value) -> Any:
        if type(value) is not Table:
            return 0 if value is ABSENT else code(value)
        # Only the objects in use, or a table that is blended at each turn would grow for ever.
        used = np.bincount(value.codes).nonzero()[0]
        recoded = np.zeros(len(value.objects), int)
        recoded[used] = [code(value.objects[place]) for place in used.tolist()]
        return recoded.take(value.codes)

    return Table(mixer.mix(list(map(codes, values)), int), objects)


def _blend_items(mixer: Mixer, kind: type, values: Sequence[Value]) -> Value:
    rows = [() if value is ABSENT else items_of(value) for value in values]
    items = [blend(mixer, column) for column in zip_longest(*rows, fillvalue=ABSENT)]
    held = [value for value in values if value is not ABSENT]
    if not any(is_ragged(value) or length_of(value) != len(items) for value in held):
        return sequence(kind, items)
    filled = [() if value is ABSENT else value for value in values]
    columns = zip_longest(*map(presence_of, filled), fillvalue=False)
    present = [blend(mixer, column) for column in columns]
    return ragged(kind, items, present, blend(mixer, list(map(length_of, filled))))


def _select_items(mixer: Either, kind: type, a: Value, b: Value) -> Value:
    """As `_blend_items`, in time that depends on how far the two differ: lists grow in loops."""
    items_a, items_b = items_of(a), items_of(b)
    longer = a if len(items_a) >= len(items_b) else b
    items, growth = _select_each(mixer, items_a, items_b, ABSENT)
    weight = weight_of(longer) + growth
    if len(items_a) == len(items_b) and not is_ragged(a) and not is_ragged(b):
        return sequence(kind, items, weight)
    present, growth = _select_each(mixer, presence_of(a), presence_of(b), False)
    length = blend(mixer, (length_of(a), length_of(b)))
    if type(length) is not Numbers:
        return ragged(kind, items, present, length)
    weight += growth + 1 - weight_of(length_of(longer))
    return Items(kind, items, weight, present, length)


def _select_each(
    mixer: Either, a: list[Value], b: list[Value], filler: Value
) -> tuple[list[Value], int]:
    """The blended items, and how much more they weigh than those of the longer list."""
    items = (a if len(a) >= len(b) else b).copy()
    a, b = a + [filler] * (len(items) - len(a)), b + [filler] * (len(items) - len(b))
    growth = 0
    for place in compress(count(), map(is_not, a, b)):
        item = blend(mixer, (a[place], b[place]))
        growth += weight_of(item) - weight_of(items[place])
        items[place] = item
    return items, growth


def pick(values: Value, codes: Array, width: int) -> Value:
    """In each lane, the item of a list or tuple that its code names."""
    mixer = Pick(codes, width)
    matrix = matrix_of(values, width)
    if matrix is None:
        return blend(mixer, items_of(values))
    check_room(codes.size // width, width)
    return Numbers(mixer.from_rows(matrix.array), matrix.kind, matrix.bound)


def pick_rows(values: Value, codes: Array) -> list[Value]:
    """`pick` for each row of a matrix of codes."""
    if not len(codes):
        return []
    width = codes.shape[1]
    picked = pick(values, codes.ravel(), width)
    return [take(picked, slice(start, start + width)) for start in range(0, codes.size, width)]


def matrix_of(values: Value, width: int) -> Numbers | None:
    """The items as the rows of one array, if some vary and all are numbers of one kind."""
    if type(values) is not Items:
        return None
    if values.matrix is None:
        kinds = set(map(kind_of, values.items))
        kind = kinds.pop()
        if not kinds and kind in NUMERIC and Numbers in map(type, values.items):
            bound = max(map(bound_of, values.items)) if kind is int else 1
            values.matrix = Numbers(stack(list(map(raw, values.items)), kind, width), kind, bound)
    return values.matrix


def without_gaps(values: Value, width: int) -> Value:
    """The same list or tuple, with each lane's items at the front."""
    if not is_ragged(values) or values.gapless:
        return values
    if values.packed is None:
        values.packed = _pack(values, width)
    return values.packed


def _pack(values: Items, width: int) -> Value:
    present = presence_of(values)
    check_room(len(present) + 1, width)
    # Each item is written to each lane's next free place, and stays there if the lane has it.
    sources = np.zeros((len(present) + 1) * width, int)
    free = np.arange(width)
    for place, has in enumerate(present):
        sources[free] = place
        free += raw(has) * width
    lengths = free // width
    places = sources.reshape(-1, width)[: lengths.max()]
    return with_lengths(values.kind, pick_rows(values, places), lengths)
