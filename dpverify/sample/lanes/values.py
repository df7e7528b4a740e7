"""The value of a variable in all lanes at once.

A value that is the same in every lane is the plain Python value. Any other is a `Varying`, whose
arrays have one entry a lane. Idle lanes hold junk, but junk that is safe to compute with (codes
in range, ints within their bound), so whole arrays are worked on without a mask. No array is
written to once a value holds it.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Value: TypeAlias = Any  # a plain value or a `Varying`
Array: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[np.bool_]

# Ints up to here are floats too, so NumPy compares and divides them just as Python does.
# Larger ones are kept as Python's own, in a `Table`.
LARGEST_INT = 2**53


class Varying:
    __slots__ = ()
    weight: int  # how many arrays it holds


@dataclass(slots=True, eq=False)
class Numbers(Varying):
    array: Array
    kind: type  # bool, int or float
    bound: int = 1  # no int is further from zero; at most LARGEST_INT
    weight: int = 1


@dataclass(slots=True, eq=False)
class Table(Varying):
    """Values with no array form, such as strings: a lane holds `objects[code]`."""

    codes: Array
    objects: list[Any]
    weight: int = 1


@dataclass(slots=True, eq=False)
class Items(Varying):
    """A list or tuple. It is ragged if it has `present`, which says what lanes have each item.

    A ragged list may have gaps, so that appending costs the same however the lengths differ.
    """

    kind: type
    items: list[Value]
    weight: int
    present: list[Value] | None = None
    length: Value = None  # of a ragged list
    gapless: bool = False
    packed: Value = None  # the same list without gaps, kept between look-ups
    matrix: Numbers | None = None  # the items as rows of one array, kept likewise


@dataclass(slots=True, eq=False)
class Entries(Varying):
    """A dict, as the list of its keys and the list of its values."""

    keys: Value
    values: Value
    weight: int


@dataclass(slots=True, eq=False)
class Mixed(Varying):
    """A value whose kind differs by lane. The masks do not overlap, and no kind comes twice."""

    cases: list[tuple[Mask, Value]]
    weight: int


NUMERIC = frozenset({bool, int, float})
SEQUENCES = frozenset({list, tuple})
CONTAINERS = SEQUENCES | {dict}
_KINDS = NUMERIC | CONTAINERS | {Mixed}


def kind_of(value: Value) -> type:
    """bool, int, float, list, tuple or dict; `object` for what goes in a `Table`; or `Mixed`."""
    kind = type(value)
    if kind is Numbers or kind is Items:
        kind = value.kind
    elif kind is int:
        return int if abs(value) <= LARGEST_INT else object
    elif kind is Entries:
        return dict
    return kind if kind in _KINDS else object


def weight_of(value: Value) -> int:
    return value.weight if isinstance(value, Varying) else 0


def total_weight(values: list[Value]) -> int:
    return sum([value.weight for value in values if isinstance(value, Varying)])


def raw(number: Value) -> Any:
    """What NumPy takes for a number, varying or not."""
    return number.array if type(number) is Numbers else number


def bound_of(integer: Value) -> int:
    return integer.bound if type(integer) is Numbers else abs(int(integer))


def as_real(value: Value) -> Any:
    """A number of any kind as an array or scalar that compares as it does; else None."""
    kind = kind_of(value)
    if kind in NUMERIC:
        return raw(value)
    if isinstance(value, np.float64):
        return float(value)
    if kind is not Mixed or any(kind_of(case) not in NUMERIC for _, case in value.cases):
        return None
    real = raw(value.cases[0][1])
    for mask, case in value.cases[1:]:
        real = np.where(mask, raw(case), real)
    return real


def sequence(kind: type, items: list[Value], weight: int | None = None) -> Value:
    """A list or tuple of these items, which weigh `weight` together if that is known."""
    if weight is None:
        weight = total_weight(items)
    if weight:
        return Items(kind, items, weight)
    return items if kind is list else tuple(items)


def ragged(kind: type, items: list[Value], present: list[Value], length: Value) -> Value:
    masks = [has.array for has in present if type(has) is Numbers]
    if not masks:
        return sequence(kind, list(compress(items, present)))
    if type(length) is not Numbers:
        length = Numbers(np.full(len(masks[0]), length), int, len(items))
    return Items(kind, items, total_weight(items) + len(masks) + 1, present, length)


def with_lengths(kind: type, items: list[Value], lengths: Array) -> Value:
    """A list or tuple in which each lane has only its own number of the first items."""
    shortest, longest = int(lengths.min()), int(lengths.max())
    present = [place < shortest or Numbers(lengths > place, bool) for place in range(longest)]
    values = ragged(kind, items[:longest], present, Numbers(lengths, int, longest))
    if is_ragged(values):
        values.gapless = True
    return values


def is_ragged(values: Value) -> bool:
    return type(values) is Items and values.present is not None


def items_of(values: Value) -> list[Value]:
    """The items of a list or tuple, with those that only some lanes have."""
    if type(values) is Items:
        return values.items
    return values if type(values) is list else list(values)


def presence_of(values: Value) -> list[Value]:
    return values.present if is_ragged(values) else [True] * len(items_of(values))


def length_of(values: Value) -> Value:
    if type(values) is not Items:
        return len(values)
    return len(values.items) if values.present is None else values.length


def mapping(keys: Value, values: Value) -> Value:
    weight = weight_of(keys) + weight_of(values)
    return Entries(keys, values, weight) if weight else dict(zip(keys, values, strict=True))


def entries_of(value: Value) -> tuple[Value, Value]:
    """The keys and values of a dict, varying or not."""
    if type(value) is Entries:
        return value.keys, value.values
    return list(value), list(value.values())


def mixed(cases: list[tuple[Mask, Value]]) -> Value:
    if len(cases) == 1:
        return cases[0][1]
    return Mixed(cases, sum(1 + weight_of(case) for _, case in cases))


def take(value: Value, lanes: Array | slice) -> Value:
    """The value in these lanes alone, made plain where that is cheap to see."""
    if not isinstance(value, Varying):
        return value
    if type(value) is Numbers:
        array = value.array[lanes]
        if value.kind is not float and _is_constant(array):
            return array.item(0)
        return Numbers(array, value.kind, value.bound)
    if type(value) is Items:
        if value.present is None:
            return sequence(value.kind, _take_each(value.items, lanes))
        present = _take_each(value.present, lanes)
        items = _take_each(list(compress(value.items, present)), lanes)
        return ragged(value.kind, items, list(filter(None, present)), take(value.length, lanes))
    if type(value) is Table:
        codes = value.codes[lanes]
        return value.objects[codes.item(0)] if _is_constant(codes) else Table(codes, value.objects)
    if type(value) is Entries:
        return mapping(take(value.keys, lanes), take(value.values, lanes))
    assert type(value) is Mixed
    cases = [(mask[lanes], case) for mask, case in value.cases]
    held = [(mask, case) for mask, case in cases if np.count_nonzero(mask)] or cases[:1]
    return mixed([(mask, take(case, lanes)) for mask, case in held])


def _take_each(values: list[Value], lanes: Array | slice) -> list[Value]:
    return [take(value, lanes) if isinstance(value, Varying) else value for value in values]


def _is_constant(array: Array) -> bool:
    first = array.item(0)
    if first != array.item(-1):
        return False
    if first is True:
        return bool(np.count_nonzero(array) == len(array))
    return not np.count_nonzero(array if first is False else array != first)


def arrays_of(value: Value) -> Iterator[Array]:
    """All the arrays in a value: lanes that agree on them hold the same thing."""
    match value:
        case Numbers(array) | Table(array):
            yield array
        case Items(items=items, present=present):
            for item in items + (present or []):
                yield from arrays_of(item)
        case Entries(keys, values):
            yield from arrays_of(keys)
            yield from arrays_of(values)
        case Mixed(cases):
            for mask, case in cases:
                yield mask
                yield from arrays_of(case)


def plain_values(value: Value, lanes: Array) -> list[Any]:
    """The Python value that each of these lanes holds."""
    match value:
        case Numbers(array):
            return list(array[lanes].tolist())
        case Table(codes, objects):
            return [objects[code] for code in codes[lanes].tolist()]
        case Items(kind, items, present=present):
            rows: Iterator[Any] = _rows(items, lanes)
            if present is not None:
                rows = map(compress, rows, _rows(present, lanes))
            return list(map(kind, rows))
        case Entries(keys, values):
            pairs = zip(plain_values(keys, lanes), plain_values(values, lanes), strict=True)
            return [dict(zip(*pair, strict=True)) for pair in pairs]
        case Mixed(cases):
            results: list[Any] = [None] * len(lanes)
            for mask, case in cases:
                places = mask[lanes].nonzero()[0]
                held = plain_values(case, lanes[places])
                for place, result in zip(places.tolist(), held, strict=True):
                    results[place] = result
            return results
    return [value] * len(lanes)


def _rows(items: list[Value], lanes: Array) -> Iterator[tuple[Any, ...]]:
    return zip(*[plain_values(item, lanes) for item in items], strict=True)
