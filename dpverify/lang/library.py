"""The functions that are lowered by rule, looked up by identity and never by name."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from types import FunctionType

from dpverify.api.arithmetic import argmax, clamp
from dpverify.api.domains import reals
from dpverify.lang import arithmetic, containers, orderings, streams, texts
from dpverify.lang.builder import Builder, is_constant, op
from dpverify.lang.ir import Expr, Leave
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.streams import FALSE, NONE, derived, each, search
from dpverify.lang.values import Stream, Value, View


def _map(b: Builder, function: Value, values: Value, /) -> Stream:
    return derived(b, values, lambda item, give: give(b.apply(function, item)))


def _filter(b: Builder, test: Value, values: Value, /) -> Stream:
    def sift(item: Value, give: Callable[[Value], None]) -> None:
        kept = b.keep(item)
        passed = kept if is_constant(test, None) else b.apply(test, kept)
        b.branch(b.truth(passed), lambda: give(kept))

    return derived(b, values, sift)


def _next(b: Builder, values: Value, default: Value | None = None, /) -> Expr:
    if not isinstance(values, Stream) or isinstance(values, View) or default is None:
        b.refuse("`next` needs a generator and a default")
    result = b.assign(b.variable(), b.data(default))
    with b.scope() as label:

        def take(item: Value) -> None:
            b.assign(result, b.data(item))
            b.emit(Leave(label, b.position))

        each(b, values, take)
    return result


def _item_getter(b: Builder, key: Value, /) -> Value:
    kept = b.keep(b.data(key))
    return b.function("itemgetter", lambda values, /: op(P.ITEM, b.data(values), kept))


def _reals(b: Builder, /, lo: Value = NONE, hi: Value = NONE, nan: Value = FALSE) -> Expr:
    return op(P.REALS, *map(b.data, (lo, hi, nan)))


_FUNCTIONS: dict[object, Callable[..., Value]] = {
    **arithmetic.FUNCTIONS,
    **texts.FUNCTIONS,
    all: lambda b, values, /: search(b, values, lambda x: op(P.NOT, b.truth(x)), found=False),
    any: lambda b, values, /: search(b, values, b.truth),
    dict: containers.make_dict,
    enumerate: streams.enumerated,
    filter: _filter,
    len: containers.length,
    list: containers.make_list,
    map: _map,
    max: partial(orderings.extreme, P.MAX),
    min: partial(orderings.extreme, P.MIN),
    next: _next,
    range: streams.make_range,
    reversed: streams.backwards,
    set: streams.make_set,
    sorted: orderings.sort,
    tuple: containers.make_tuple,
    zip: streams.zipped,
    operator.itemgetter: _item_getter,
    argmax: lambda b, /, values: op(P.ARGMAX, b.data(values)),
    clamp: lambda b, /, x, lo, hi: op(P.CLAMP, *map(b.data, (x, lo, hi))),
    reals: _reals,
}
# A module may have put a function of its own in the place of `math.exp` before we got to look.
_RULES = {
    id(function): rule
    for function, rule in _FUNCTIONS.items()
    if not isinstance(function, FunctionType)
    or function.__globals__["__name__"].partition(".")[0] in ("dpverify", "hashlib")
}
CLASS_METHODS: dict[tuple[type, str], Callable[..., Value]] = {
    (int, "from_bytes"): texts.from_bytes,
    (dict, "fromkeys"): containers.from_keys,
}


def rule_for(function: object) -> Callable[..., Value] | None:
    return _RULES.get(id(function))
