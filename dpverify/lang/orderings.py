"""`max`, `min` and `sorted`: each finds positions by the keys, then fetches the items there."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

from dpverify.lang.builder import Builder, is_constant, op
from dpverify.lang.ir import Expr
from dpverify.lang.primitives import MEANING
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.streams import (
    FALSE,
    NONE,
    ZERO,
    collect,
    derived,
    each,
    indexable,
    stream,
    table_of,
)
from dpverify.lang.values import EXPRESSIONS, Members, Range, Stream, Table, Value


def _keyed(b: Builder, values: Value, key: Value) -> tuple[Callable[[Expr], Value], Expr]:
    """The item at a position, and the list of keys."""
    if is_constant(key, None):
        items = indexable(b, values) if isinstance(values, EXPRESSIONS) else collect(b, values)
        return table_of(items).item, items
    source = stream(b, values)
    if isinstance(source.source, Table):
        keys = collect(b, derived(b, source, lambda item, give: give(b.apply(key, item))))
        return source.source.item, keys
    # A generator makes its next item only after the key of the last.
    made, keys = b.assign(b.variable(), op(P.LIST)), b.assign(b.variable(), op(P.LIST))

    def note(item: Value) -> None:
        pinned = b.pin(b.data(item))
        b.append(made, pinned)
        b.append(keys, b.data(b.apply(key, pinned)))

    each(b, source, note)
    return table_of(made).item, keys


def extreme(
    which: P, b: Builder, /, *given: Value, key: Value = NONE, default: Value | None = None
) -> Value:
    """`max` if `which` is MAX, else `min`."""
    if not given or (len(given) > 1 and default is not None):
        b.refuse(f"`{which.name.lower()}` cannot take these arguments")
    if len(given) > 1 and is_constant(key, None):
        return reduce(lambda x, y: b.pin(op(which, x, y)), map(b.data, given))
    values = given[0] if len(given) == 1 else b.pin(op(P.TUPLE, *map(b.data, given)))
    item, keys = _keyed(b, values, key)
    best = op(P.ARGMAX if which is P.MAX else P.ARGMIN, keys)
    empty = op(P.EQ, op(P.LEN, keys), ZERO)
    if default is not None:
        return b.choose(empty, lambda: default, lambda: item(b.pin(best)))
    b.raise_if(empty, lambda: MEANING[which](()))
    return item(b.pin(best))


def sort(b: Builder, values: Value, /, *, key: Value = NONE, reverse: Value = FALSE) -> Expr:
    if isinstance(values, Members) and is_constant(key, None):
        values = values.items  # no two are equal, so their order in the set does not show
    if not isinstance(values, Range):
        values = b.pin(collect(b, values))  # Python has all the items before it asks for a key
    item, keys = _keyed(b, values, key)
    order = b.pin(op(P.ARGSORT, keys, b.data(reverse)))
    ranked = Table(op(P.LEN, order), lambda rank: item(b.pin(op(P.ITEM, order, rank))))
    return collect(b, Stream(ranked, b.loops))
