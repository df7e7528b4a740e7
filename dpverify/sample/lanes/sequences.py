"""Rules for the primitives on lists and tuples: the first argument is one."""

from __future__ import annotations

from functools import reduce
from typing import Any

import numpy as np

from dpverify.lang.primitives import Primitive
from dpverify.sample.lanes.blending import pick, pick_rows, select, stack, without_gaps
from dpverify.sample.lanes.group import Group
from dpverify.sample.lanes.limits import MAX_ITEMS, check_room
from dpverify.sample.lanes.operation import Except, Rule
from dpverify.sample.lanes.values import (
    Array,
    Items,
    Mask,
    Numbers,
    Value,
    Varying,
    as_real,
    is_ragged,
    items_of,
    kind_of,
    length_of,
    presence_of,
    ragged,
    raw,
    sequence,
    weight_of,
    with_lengths,
)


def _join(group: Group, a: Value, b: Value) -> Any:
    kind = kind_of(a)
    if kind_of(b) is not kind or len(items_of(a)) + len(items_of(b)) > MAX_ITEMS:
        return NotImplemented
    items, weight = items_of(a) + items_of(b), weight_of(a) + weight_of(b)
    if not is_ragged(a) and not is_ragged(b):
        return sequence(kind, items, weight)
    length = Numbers(raw(length_of(a)) + raw(length_of(b)), int, len(items))
    weight -= is_ragged(a) and is_ragged(b)
    return Items(kind, items, weight, presence_of(a) + presence_of(b), length)


def append(group: Group, values: Value, item: Value) -> Any:
    if kind_of(values) is not list:
        return NotImplemented
    return _join(group, values, sequence(list, [item], weight_of(item)))


def _repeat(group: Group, values: Value, times: Value) -> Any:
    if type(times) is not int or is_ragged(values) or times * length_of(values) > MAX_ITEMS:
        return NotImplemented
    return sequence(kind_of(values), items_of(values) * times)


def _convert(kind: type) -> Rule:
    def rule(group: Group, values: Value) -> Value:
        if is_ragged(values):
            return ragged(kind, values.items, values.present, values.length)
        return sequence(kind, items_of(values), weight_of(values))

    return rule


def _unpack(group: Group, values: Value, length: int) -> Any:
    values = without_gaps(values, group.width)
    items = items_of(values)
    if not is_ragged(values):
        return sequence(tuple, items) if len(items) == length else NotImplemented
    if len(items) < length:
        return NotImplemented
    return Except(sequence(tuple, items[:length]), values.length.array != length)


def _places(values: Value, index: Value) -> tuple[Any, Mask | None] | None:
    """Where `index` points in a list without gaps, and the lanes in which it is out of range."""
    size = len(items_of(values))
    if kind_of(index) not in (int, bool) or not size:
        return None
    length, index = raw(length_of(values)), raw(index)
    if type(index) is not np.ndarray:
        if not -size <= index < size:
            return None
        if not is_ragged(values):
            return index % size, None
        if index >= 0:
            return index, length <= index
    elif not is_ragged(values) and index.min() >= 0 and index.max() < size:
        return index.astype(int, copy=False), None
    places = index + (index < 0) * length
    odd = (places < 0) | (places >= np.minimum(length, size))
    return places * ~odd, odd


def item(group: Group, values: Value, index: Value) -> Any:
    values = without_gaps(values, group.width)
    found = _places(values, index)
    if found is None:
        return NotImplemented
    places, odd = found
    if type(places) is np.ndarray:
        result = pick(values, places, group.width)
    else:
        result = items_of(values)[places]
    return result if odd is None else Except(result, odd)


def set_item(group: Group, values: Value, index: Value, new: Value) -> Any:
    values = without_gaps(values, group.width)
    found = _places(values, index) if kind_of(values) is list else None
    if found is None:
        return NotImplemented
    places, odd = found
    items, weight = items_of(values).copy(), weight_of(values)
    if type(places) is np.ndarray:
        check_room(len(items) * max(weight_of(new), 1), group.width)
        used = np.bincount(places).nonzero()[0].tolist()
        changes = [(place, select(places == place, new, items[place])) for place in used]
    else:
        changes = [(places, new)]
    for place, changed in changes:
        weight += weight_of(changed) - weight_of(items[place])
        items[place] = changed
    if is_ragged(values):
        result = Items(list, items, weight, values.present, values.length, gapless=True)
    else:
        result = sequence(list, items, weight)
    return result if odd is None else Except(result, odd)


def _slice(group: Group, values: Value, start: Value, stop: Value, step: Value) -> Any:
    if any(end is not None and kind_of(end) is not int for end in (start, stop, step)):
        return NotImplemented
    if isinstance(step, Varying) or step == 0:
        return NotImplemented
    kind, values = kind_of(values), without_gaps(values, group.width)
    if not (is_ragged(values) or isinstance(start, Varying) or isinstance(stop, Varying)):
        return sequence(kind, items_of(values)[start:stop:step])
    step = step or 1
    length = np.broadcast_to(raw(length_of(values)), group.width)
    low, high = (0, length) if step > 0 else (-1, length - 1)

    def clipped(end: Value, default: Any) -> Any:
        return default if end is None else np.clip(raw(end) + (raw(end) < 0) * length, low, high)

    first, last = (low, high) if step > 0 else (high, low)
    first, last = clipped(start, first), clipped(stop, last)
    lengths = np.maximum(-((first - last) // step), 0)
    check_room(int(lengths.max()), group.width)
    ranks = np.arange(lengths.max())[:, np.newaxis]
    places = (first + ranks * step) * (ranks < lengths)
    return with_lengths(kind, pick_rows(values, places), lengths)


def _contains(group: Group, values: Value, wanted: Value) -> Any:
    target, reals = as_real(wanted), list(map(as_real, items_of(values)))
    if target is None or any(real is None for real in reals):
        return NotImplemented
    found = np.zeros(group.width, bool)
    for real, has in zip(reals, presence_of(values), strict=True):
        found |= real == target if has is True else (real == target) & raw(has)
    return Except(Numbers(found, bool), np.broadcast_to(target != target, group.width))


def real_rows(values: Value, filler: float) -> list[Any] | None:
    """The numbers of a list without gaps, with `filler` in the lanes that are too short."""
    rows = list(map(as_real, items_of(values)))
    if not rows or any(row is None for row in rows):
        return None
    if not is_ragged(values):
        return rows
    pairs = zip(rows, values.present, strict=True)
    return [row if has is True else np.where(raw(has), row, filler) for row, has in pairs]


def first_equal(rows: list[Any], best: Array) -> Numbers:
    """In each lane, the first row that holds `best`, or else the last."""
    places = np.zeros(len(best), np.min_scalar_type(len(rows)))
    looking = np.ones(len(best), bool)
    for row in rows[:-1]:
        looking &= row != best
        places += looking.view(np.uint8)
    return Numbers(places.astype(int), int, len(rows))


def _arg_extreme(largest: bool) -> Rule:
    def rule(group: Group, values: Value) -> Any:
        values = without_gaps(values, group.width)
        rows = real_rows(values, -np.inf if largest else np.inf)
        if rows is None:
            order = NotImplemented if is_ragged(values) else _argsort(group, values, largest)
            if order is NotImplemented:
                return order
            return Except(items_of(order.value)[0], order.odd)
        best = np.broadcast_to(reduce(np.maximum if largest else np.minimum, rows), group.width)
        odd = best != best
        if is_ragged(values):
            odd |= values.length.array == 0
        return Except(first_equal(rows, best), odd)

    return rule


def _argsort(group: Group, values: Value, reverse: Value) -> Any:
    """Of numbers, or of tuples of numbers that are all as long."""
    values = without_gaps(values, group.width)
    items = items_of(values)
    if type(reverse) is not bool or not items:
        return NotImplemented
    columns = [items]
    if all(kind_of(key) is tuple and not is_ragged(key) for key in items):
        if len(set(map(length_of, items))) > 1:
            return NotImplemented
        columns = list(map(list, zip(*map(items_of, items), strict=True)))
    reals = [list(map(as_real, column)) for column in columns]
    if not reals or any(real is None for column in reals for real in column):
        return NotImplemented
    check_room(len(items) * len(reals), group.width)
    keys = [stack(column, float, group.width) for column in reals]
    odd: Any = reduce(np.logical_or, [np.isnan(key).any(axis=0) for key in keys])
    if reverse:  # equal keys keep their order, as in `sorted`
        keys = [-key for key in keys]
    if is_ragged(values):
        keys.insert(0, ~stack(list(map(raw, values.present)), bool, group.width))
    order = np.lexsort(keys[::-1], axis=0) if keys[1:] else keys[0].argsort(axis=0, kind="stable")
    places = [Numbers(row, int, len(items)) for row in order]
    if is_ragged(values):
        return Except(with_lengths(list, places, values.length.array), odd)
    return Except(sequence(list, places), odd)


def _truth(ufunc: np.ufunc) -> Rule:
    def rule(group: Group, values: Value) -> Value:
        truth = ufunc(raw(length_of(values)), 0)
        return Numbers(truth, bool) if is_ragged(values) else bool(truth)

    return rule


RULES: dict[Primitive, Rule] = {
    Primitive.ADD: _join,
    Primitive.MUL: _repeat,
    Primitive.BOOL: _truth(np.not_equal),
    Primitive.NOT: _truth(np.equal),
    Primitive.TO_LIST: _convert(list),
    Primitive.TO_TUPLE: _convert(tuple),
    Primitive.UNPACK: _unpack,
    Primitive.LEN: lambda group, values: length_of(values),
    Primitive.ITEM: item,
    Primitive.SLICE: _slice,
    Primitive.CONTAINS: _contains,
    Primitive.APPEND: append,
    Primitive.SET_ITEM: set_item,
    Primitive.ARGMAX: _arg_extreme(largest=True),
    Primitive.ARGMIN: _arg_extreme(largest=False),
    Primitive.ARGSORT: _argsort,
}
