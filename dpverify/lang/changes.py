"""Changes in place, each lowered to a new value for the variable that holds the object."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Callable
from dataclasses import dataclass

from dpverify.lang import containers, texts
from dpverify.lang.builder import Builder, op
from dpverify.lang.draft import Mutate
from dpverify.lang.ir import Const, Expr, Op, Var
from dpverify.lang.orderings import sort
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.shapes import FIXED, INTEGER, Type
from dpverify.lang.streams import FALSE, NONE, ONE, ZERO, collect, each
from dpverify.lang.traversal import operands, reads, statements, writes
from dpverify.lang.values import Function, Stream, Table, Value

_LAST = Const(-1)


@dataclass(frozen=True)
class Place:
    """The object `root[keys[0]][keys[1]]...`."""

    b: Builder
    root: Var
    keys: tuple[Expr, ...] = ()
    since: int = 0  # how long the builder's block was when Python last fetched the object

    @staticmethod
    def of(b: Builder, name: str, value: Value) -> Place:
        if not isinstance(root := b.data(value), Var):
            b.refuse(f"this changes `{name}`, which outlives the call; work on a copy")
        return Place(b, root)

    @property
    def value(self) -> Expr:
        found: Expr = self.root
        for key in self.keys:
            found = op(P.ITEM, found, key)
        return found

    def inside(self, key: Expr) -> Place:
        self.check_unmoved()
        reason = "this may change something inside a tuple or array; hold it in a list"
        self.b.require(self.value, ~(FIXED | Type.ARRAY), reason)
        self.b.pin(op(P.ITEM, self.value, key))
        return Place(self.b, self.root, (*self.keys, key), len(self.b.block))

    def as_list(self) -> Place:
        containers.expect_list(self.b, self.value)
        return self

    def as_dict(self) -> Place:
        containers.expect_dict(self.b, self.value)
        return self

    def check_unmoved(self) -> None:
        if self.keys and self.root.name in writes(tuple(self.b.block[self.since :])):
            self.b.refuse("this statement changes one container twice; split it in two")

    def become(
        self,
        new: Expr,
        added: Expr | None = None,
        spared: frozenset[str] = frozenset(),
        operands: tuple[Expr, Expr] | None = None,
    ) -> None:
        self.check_unmoved()
        for depth in reversed(range(len(self.keys))):
            outer = Place(self.b, self.root, self.keys[:depth])
            new = op(P.SET_ITEM, outer.value, self.keys[depth], new)
        at = self.b.position
        self.b.emit(Mutate(self.root.name, new, at, len(self.keys), added, spared, operands))

    def set_item(self, key: Expr, new: Expr, spared: frozenset[str] = frozenset()) -> None:
        self.b.require(self.value, ~Type.ARRAY, "this changes a NumPy array in place")
        self.become(op(P.SET_ITEM, self.value, key, new), op(P.LIST, new), spared)

    def augment(self, operator: P, right: Expr, spared: frozenset[str] = frozenset()) -> None:
        result = Op(operator, (self.value, right))
        self.become(result, result if operator is P.MUL else right, spared, (self.value, right))

    def augment_item(
        self, key: Expr, operator: P, right: Callable[[], Expr], spared: frozenset[str]
    ) -> None:
        b = self.b
        self.check_unmoved()
        b.require(self.value, ~Type.ARRAY, "this changes a NumPy array in place")
        item = Place(b, self.root, (*self.keys, key), len(b.block))
        # Python fetches the item before it evaluates the right side.
        _, operand = b.in_order((lambda: item.value, right))
        item.augment(operator, b.data(operand), spared)


def method(place: Place, name: str) -> Function:
    """Python looks the method up before it evaluates the arguments."""
    b, shape = place.b, place.b.guess.of(place.value)
    if name == "update" and shape.may_be(Type.HASHER):
        return b.function(name, _feed, place)
    if name in ("update", "setdefault"):
        return b.function(name, METHODS[name], place.as_dict())
    if name == "pop":
        b.require(place.value, ~Type.DICT, "`pop` on a dict is not supported")
    return b.function(name, METHODS[name], place.as_list())


def _append(place: Place, item: Value, /) -> Value:
    new = place.b.data(item)
    place.become(op(P.APPEND, place.value, new), op(P.LIST, new))
    return NONE


def extend(place: Place, values: Value, /) -> Value:
    b = place.b
    if isinstance(values, Stream) and not (place.keys and isinstance(values.source, Table)):
        if place.keys:
            b.refuse("an inner list is extended by a generator; make that a list first")
        # The generator may look at the list as it grows.
        each(b, values, lambda item: _append(place, item))
    else:
        more = b.pin(collect(b, values))
        place.become(op(P.ADD, place.value, more), more)
    return NONE


def _index(b: Builder, value: Value, values: Expr) -> Expr:
    index = b.data(value)
    b.require(index, INTEGER, probe=op(P.RANGE, index, index, ONE))
    if not (isinstance(index, Const) and type(index.value) is int and abs(index.value) < 2**31):
        # Python refuses an index that no list could have. Proofs know of no limit on lengths.
        above = op(P.GT, index, op(P.MAX, op(P.LEN, values), Const(sys.maxsize)))
        below = op(P.LT, index, Const(-sys.maxsize - 1))
        b.raise_if(op(P.BIT_OR, above, below), lambda: [0].pop(sys.maxsize + 1))
    return index


def _before(values: Expr, index: Expr) -> Expr:
    return op(P.SLICE, values, NONE, index, NONE)


def _onward(values: Expr, index: Expr) -> Expr:
    return op(P.SLICE, values, index, NONE, NONE)


def _insert(place: Place, where: Value, item: Value, /) -> Value:
    index, new = _index(place.b, where, place.value), place.b.data(item)
    start = op(P.APPEND, _before(place.value, index), new)
    place.become(op(P.ADD, start, _onward(place.value, index)), op(P.LIST, new))
    return NONE


def _pop(place: Place, where: Value = _LAST, /) -> Value:
    b, values, index = place.b, place.value, _index(place.b, where, place.value)
    size = op(P.LEN, values)
    b.raise_if(op(P.EQ, size, ZERO), [].pop)
    rest = _before(values, index)
    if where is not _LAST:
        outside = op(P.BIT_OR, op(P.GE, index, size), op(P.LT, index, op(P.NEG, size)))
        b.raise_if(outside, lambda: [0].pop(1))
        rest = op(P.ADD, rest, _onward(_onward(values, index), ONE))
    item = b.pin(op(P.ITEM, values, index))
    place.become(rest)
    return item


def _reverse(place: Place, /) -> Value:
    place.become(op(P.SLICE, place.value, NONE, NONE, _LAST))
    return NONE


def _sort(place: Place, /, *, key: Value = NONE, reverse: Value = FALSE) -> Value:
    b = place.b
    items = b.pin(op(P.TO_LIST, place.value))
    # Python empties the list while it sorts, so the key may not read it under any name.
    place.become(place.value)
    start = len(b.block)
    ordered = sort(b, items, key=key, reverse=reverse)
    if any(place.root.name in reads(*operands(s)) for s in statements(tuple(b.block[start:]))):
        b.refuse("the key reads the list that is being sorted; use `sorted`")
    dataclasses.replace(place, since=start).become(ordered)
    return NONE


def _setdefault(place: Place, key: Value, default: Value = NONE, /) -> Value:
    b = place.b
    name, new = b.pin(b.data(key)), b.pin(b.data(default))
    place.check_unmoved()
    b.branch(op(P.NOT, op(P.CONTAINS, place.value, name)), lambda: place.set_item(name, new))
    return op(P.ITEM, place.value, name)


def _update(place: Place, other: Value, /) -> Value:
    b = place.b
    if place.keys:
        b.refuse("`update` on an inner dict is not supported; assign each entry")

    def put(pair: Value) -> None:
        key, new = containers.entry_of(b, pair)
        place.set_item(key, new)

    each(b, containers.pairs_of(b, other), put)
    return NONE


def _feed(place: Place, more: Value, /) -> Value:
    place.b.require(place.value, Type.HASHER, "this may be a hash or something else")
    place.become(op(texts.UPDATE, place.value, place.b.data(more)))
    return NONE


METHODS: dict[str, Callable[..., Value]] = {
    "append": _append,
    "extend": extend,
    "insert": _insert,
    "pop": _pop,
    "reverse": _reverse,
    "sort": _sort,
    "setdefault": _setdefault,
    "update": _update,
}
