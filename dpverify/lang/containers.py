"""The builtins and methods that read lists and dicts, or make new ones."""

from __future__ import annotations

from collections.abc import Callable

from dpverify.lang import texts
from dpverify.lang.builder import Builder, op
from dpverify.lang.draft import Copy, Mutate, Same
from dpverify.lang.ir import Const, Expr, Leave, Op, Raise
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.shapes import MUTABLE, TEXT, Type
from dpverify.lang.streams import (
    NONE,
    ONE,
    ZERO,
    collect,
    derived,
    each,
    indexable,
    stream,
    table_of,
    unpacked,
)
from dpverify.lang.values import EXPRESSIONS, Members, Stream, Table, Value, View

_ANNOTATE = "annotate the parameter that it comes from"


def expect_list(b: Builder, value: Expr) -> None:
    b.require(value, Type.LIST, probe=op(P.APPEND, value, NONE))


def expect_dict(b: Builder, value: Expr) -> None:
    b.require(value, Type.DICT, probe=op(P.VALUES, value))


def length(b: Builder, values: Value, /) -> Expr:
    match values:
        case View(source=Table() as table):
            for watched in table.watched:
                b.touch(watched)
            return table.count
        case Members(items):
            return op(P.LEN, items)
    return op(P.LEN, b.data(values))


def make_list(b: Builder, values: Value | None = None, /) -> Expr:
    return op(P.LIST) if values is None else collect(b, values)


def make_tuple(b: Builder, values: Value | None = None, /) -> Expr:
    if values is None:
        return op(P.TUPLE)
    return op(P.TO_TUPLE, values if isinstance(values, EXPRESSIONS) else collect(b, values))


def _is_dict(b: Builder, value: Value) -> bool:
    if not isinstance(value, EXPRESSIONS):
        return False
    found = b.guess.of(value).may_be(Type.DICT)
    reason = f"this may be a dict or a list of pairs; {_ANNOTATE}"
    b.require(value, Type.DICT if found else ~Type.DICT, reason)
    return found


def pairs_of(b: Builder, source: Value) -> Stream:
    """The entries that `dict` and `update` take from their argument."""
    return items(b, b.data(source)) if _is_dict(b, source) else stream(b, source)


def entry_of(b: Builder, pair: Value) -> list[Expr]:
    """A key and its value. Python's complaint about any other item would tell its position."""
    if not (isinstance(pair, Op) and pair.function is P.TUPLE and len(pair.args) == 2):
        pair = b.pin(b.data(pair))
        reason = "each entry for a dict must plainly be a tuple of a key and a value"
        b.require(
            pair,
            lambda x: not x.types or (x.within(Type.TUPLE) and len(x.parts or ()) == 2),
            reason,
        )
    return unpacked(b, pair, 2)


def make_dict(b: Builder, source: Value | None = None, /, **entries: Value) -> Expr:
    if source is None:
        return op(P.DICT, *(x for k, v in entries.items() for x in (Const(k), b.data(v))))
    if not entries and _is_dict(b, source):
        return Copy(P.TO_LIST, (b.data(source),))
    pairs = pairs_of(b, source)
    made = b.assign(b.variable(), op(P.DICT))

    def put(key: Expr, value: Expr) -> None:
        changed = op(P.SET_ITEM, made, key, value)
        b.emit(Mutate(made.name, changed, b.position, 0, op(P.LIST, value)))

    each(b, pairs, lambda pair: put(*entry_of(b, pair)))
    for name, value in entries.items():
        put(Const(name), b.data(value))
    return made


def from_keys(b: Builder, names: Value, value: Value = NONE, /) -> Expr:
    entry = b.pin(b.data(value))
    return make_dict(b, derived(b, names, lambda key, give: give(op(P.TUPLE, b.data(key), entry))))


def _get(b: Builder, mapping: Expr, key: Value, default: Value = NONE, /) -> Value:
    name = b.pin(b.data(key))
    found = op(P.CONTAINS, mapping, name)
    return b.choose(found, lambda: op(P.ITEM, mapping, name), lambda: default)


def _keys(b: Builder, mapping: Expr, /) -> View:
    held = b.keep(mapping)
    return View(table_of(indexable(b, held), held), b.loops, True, searched=held)


def _values(b: Builder, mapping: Expr, /) -> View:
    held = b.keep(mapping)
    table = table_of(b.pin(op(P.VALUES, held)), held)
    return View(table, b.loops, True, searched=op(P.VALUES, held))


def items(b: Builder, mapping: Expr, /) -> View:
    held = b.keep(mapping)
    keys, values = indexable(b, held), b.pin(op(P.VALUES, held))

    def pair(index: Expr) -> Expr:
        return op(P.TUPLE, op(P.ITEM, keys, index), op(P.ITEM, values, index))

    return View(Table(op(P.LEN, keys), pair, (held,)), b.loops, True)


def _copy(b: Builder, original: Expr, /) -> Expr:
    if b.guess.of(original).may_be(Type.DICT | Type.HASHER):
        b.require(original, MUTABLE, f"this may not have a `copy`; use `list(...)`, or {_ANNOTATE}")
    else:
        b.require(original, ~(Type.DICT | Type.HASHER | Type.ARRAY), "this may not be a list")
        expect_list(b, original)
    return Copy(P.TO_LIST, (original,))


def _count(b: Builder, values: Expr, sought: Value, /) -> Expr:
    item = b.pin(b.data(sought))
    b.require(
        op(P.TUPLE, values, item),
        lambda both: (
            not both.part(0).may_be(Type.ARRAY)
            and not (both.part(0).may_be(TEXT) and both.part(1).may_be(TEXT))
        ),
        f"`count` needs a list or tuple here; {_ANNOTATE}",
    )
    # A string only counts strings.
    b.require(values, ~TEXT, probe=op(P.CONTAINS, values, item))
    source = stream(b, values)
    total = b.assign(b.variable(), ZERO)
    each(b, source, lambda x: b.assign(total, op(P.ADD, total, Same(P.EQ, (b.data(x), item)))))
    return total


def _index(b: Builder, values: Expr, sought: Value, /) -> Expr:
    item = b.pin(b.data(sought))
    others = TEXT | Type.DICT | Type.ARRAY | Type.RANGE
    b.require(values, ~others, f"`index` needs a list or tuple here; {_ANNOTATE}")
    position = b.variable()

    def missing(cls: type) -> None:
        b.emit(Raise(ValueError, (texts.not_found(b, cls, item),), b.position))

    with b.scope() as label:
        with b.loop(op(P.LEN, values)) as index:

            def stop() -> None:
                b.assign(position, index)
                b.emit(Leave(label, b.position))

            b.branch(Same(P.EQ, (op(P.ITEM, values, index), item)), stop)
        if b.guess.of(values).within(Type.LIST):
            b.require(values, Type.LIST, "this may be a list or a tuple")
            missing(list)
        else:
            is_list = op(P.EQ, op(P.SLICE, values, ZERO, ZERO, ONE), op(P.LIST))
            b.branch(is_list, lambda: missing(list), lambda: missing(tuple))
    return position


DICT_METHODS: dict[str, Callable[..., Value]] = {
    "get": _get,
    "keys": _keys,
    "values": _values,
    "items": items,
}
METHODS: dict[str, Callable[..., Value]] = {
    **DICT_METHODS,
    "copy": _copy,
    "count": _count,
    "index": _index,
    "__getitem__": lambda b, values, key, /: op(P.ITEM, values, b.data(key)),
}
