"""Rules for the primitives on dicts, where the keys are the same in all lanes that have them."""

from __future__ import annotations

from typing import Any

import numpy as np

from dpverify.lang.primitives import Primitive
from dpverify.sample.lanes import sequences
from dpverify.sample.lanes.group import Group
from dpverify.sample.lanes.operation import Except, Operation, Rule
from dpverify.sample.lanes.values import (
    Numbers,
    Table,
    Value,
    Varying,
    entries_of,
    is_ragged,
    items_of,
    kind_of,
    mapping,
    presence_of,
    ragged,
    raw,
    sequence,
    total_weight,
)


def _places(keys: list[Value]) -> dict[Any, int] | None:
    """Where each key is, if all are plain and different."""
    if total_weight(keys):
        return None
    try:
        places = {key: place for place, key in enumerate(keys)}
    except TypeError:
        return None
    return places if len(places) == len(keys) else None


def _find(group: Group, keys: Value, key: Value) -> Value:
    """The place of `key` among the items of `keys`, or -1. None if that is not easy to say."""
    places = _places(items_of(keys))
    if places is None:
        return None
    if not isinstance(key, Varying):
        return None if _places([key]) is None else places.get(key, -1)
    if is_ragged(keys) or _places(key.objects if type(key) is Table else []) is None:
        return None
    if type(key) is not Table and kind_of(key) not in (int, bool):
        return None
    return Operation(lambda wanted: places.get(wanted, -1)).by_rule(group, key)


def make(group: Group, *parts: Value) -> Any:
    keys = list(parts[::2])
    return (
        NotImplemented if _places(keys) is None else mapping(keys, sequence(list, [*parts[1::2]]))
    )


def _item(group: Group, entries: Value, key: Value) -> Any:
    keys, values = entries_of(entries)
    place = _find(group, keys, key)
    if type(place) is Numbers:
        if not items_of(keys):
            return NotImplemented
        known = Numbers(np.maximum(place.array, 0), int, place.bound)
        return Except(sequences.item(group, values, known), place.array < 0)
    if place is None or place < 0:
        return NotImplemented
    has, value = presence_of(keys)[place], items_of(values)[place]
    return value if has is True else Except(value, ~raw(has))


def _set_item(group: Group, entries: Value, key: Value, new: Value) -> Any:
    keys, values = entries_of(entries)
    place = _find(group, keys, key)
    if type(place) is Numbers:
        known = Numbers(np.maximum(place.array, 0), int, place.bound)
        return Except(mapping(keys, sequences.set_item(group, values, known, new)), place.array < 0)
    if place is None or (place < 0 and isinstance(key, Varying)):
        return NotImplemented
    if place < 0:
        return mapping(sequences.append(group, keys, key), sequences.append(group, values, new))
    if not is_ragged(keys):
        return mapping(keys, sequences.set_item(group, values, place, new))
    items = values.items.copy()
    items[place] = new
    changed, has = (
        mapping(keys, ragged(list, items, keys.present, keys.length)),
        keys.present[place],
    )
    return changed if has is True else Except(changed, ~raw(has))


def _contains(group: Group, entries: Value, key: Value) -> Any:
    keys = entries_of(entries)[0]
    place = _find(group, keys, key)
    if type(place) is Numbers:
        return Numbers(place.array >= 0, bool)
    return NotImplemented if place is None else place >= 0 and presence_of(keys)[place]


def _on_keys(primitive: Primitive) -> Rule:
    return lambda group, entries: sequences.RULES[primitive](group, entries_of(entries)[0])


_ON_KEYS = (Primitive.BOOL, Primitive.NOT, Primitive.LEN, Primitive.TO_LIST, Primitive.TO_TUPLE)

RULES: dict[Primitive, Rule] = {
    **{primitive: _on_keys(primitive) for primitive in _ON_KEYS},
    Primitive.VALUES: lambda group, entries: entries_of(entries)[1],
    Primitive.ITEM: _item,
    Primitive.SET_ITEM: _set_item,
    Primitive.CONTAINS: _contains,
}
