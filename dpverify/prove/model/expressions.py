"""The value of an expression: one rule for each primitive."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import assert_never

from dpverify.api.domains import Reals
from dpverify.lang import ir
from dpverify.lang.constants import fields_of
from dpverify.lang.primitives import Primitive as P
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.terms import FALSE, TRUE
from dpverify.prove.model import containers, numbers, searching, texts
from dpverify.prove.model.comparisons import equal, identical, is_instance, is_true, less
from dpverify.prove.model.constants import symbolic
from dpverify.prove.model.run import Environment, Run
from dpverify.prove.model.values import (
    NUMBER,
    Node,
    Record,
    Sequence,
    Text,
    Value,
    Variant,
    boolean,
    fixed,
    just,
    merge,
    numeric,
)


def evaluate(run: Run, expression: ir.Expr, variables: Environment) -> Value:
    match expression:
        case ir.Const(value):
            return symbolic(run, value)
        case ir.Var(name):
            if name not in variables:
                return run.unsupported("a variable that only some paths assign")
            return variables[name]
        case ir.Op(function, args):
            values = [evaluate(run, arg, variables) for arg in args]
            if not all(values):
                return ()
            if isinstance(function, ir.Pure):
                return run.lift(lambda run, *each: texts.apply(run, function, *each), *values)
            if function in _ON_VALUES:
                return _ON_VALUES[function](run, *values)
            return run.lift(_ON_VARIANTS[function], *values)
        case _:
            assert_never(expression)


def _arithmetic(primitive: P, run: Run, *operands: Variant) -> Value:
    x, y = operands[0], operands[-1]
    if primitive is P.ADD and isinstance(x, Sequence):
        return containers.join(run, x, y)
    if primitive is P.ADD and isinstance(x, Node) and isinstance(x.key, Text):
        return texts.join(run, x, y)
    if primitive is P.MUL and isinstance(x, Sequence):
        return containers.repeat(run, x, y)
    if primitive is P.MUL and isinstance(y, Sequence):
        return containers.repeat(run, y, x)
    return numbers.arithmetic(run, primitive, *operands)


def _clamp(run: Run, x: Value, lo: Value, hi: Value) -> Value:
    return merge(less(run, lo, x, strict=False), merge(less(run, hi, x), hi, x), lo)


def _extreme(run: Run, x: Variant, largest: bool) -> Value:
    if not isinstance(x, Sequence):
        return run.unsupported("the largest or smallest item of such a value")
    return numeric(searching.extreme(run, x, largest))


def _argsort(run: Run, keys: Variant, reverse: Variant) -> Value:
    largest = is_true(run, just(reverse))
    is_flag = isinstance(reverse, Node) and reverse.key is NUMBER and reverse.is_float is FALSE
    if not (isinstance(keys, Sequence) and is_flag and largest in (TRUE, FALSE)):
        return run.unsupported("such a sort")
    return just(searching.ranking(run, keys, largest is TRUE))


def _record(cls: type, fields: tuple[Value, ...]) -> Value:
    return just(Node(Record(cls, fields_of(cls) or ()), (), fields))


def _order(swap: bool, strict: bool, run: Run, x: Value, y: Value) -> Value:
    return boolean(less(run, *((y, x) if swap else (x, y)), strict, observed=True))


_ON_VALUES: dict[P, Callable[..., Value]] = {
    P.LT: partial(_order, False, True),
    P.LE: partial(_order, False, False),
    P.GT: partial(_order, True, True),
    P.GE: partial(_order, True, False),
    P.EQ: lambda run, x, y: boolean(equal(run, x, y)),
    P.NE: lambda run, x, y: boolean(a.not_(equal(run, x, y))),
    P.NOT: lambda run, x: boolean(a.not_(is_true(run, x))),
    P.BOOL: lambda run, x: boolean(is_true(run, x)),
    P.MIN: lambda run, x, y: merge(less(run, y, x, observed=True), y, x),
    P.MAX: lambda run, x, y: merge(less(run, x, y, observed=True), y, x),
    P.CLAMP: _clamp,
    P.LIST: lambda run, *items: just(fixed(list, items)),
    P.TUPLE: lambda run, *items: just(fixed(tuple, items)),
    P.DICT: containers.make_dict,
    P.RECORD: lambda run, cls, *fields: _record(cls[0][1].key.value, fields),
    P.REALS: lambda run, *ends: _record(Reals, ends),
    P.APPEND: lambda run, x, new: run.lift(partial(containers.append, new=new), x),
    P.SET_ITEM: lambda run, x, key, new: run.lift(partial(containers.set_item, new=new), x, key),
}
_ON_VARIANTS: dict[P, Callable[..., Value]] = {
    **{primitive: partial(_arithmetic, primitive) for primitive in numbers.RULES},
    P.IS: identical,
    P.IS_INSTANCE: is_instance,
    P.RANGE: containers.make_range,
    P.TO_LIST: partial(containers.convert, cls=list),
    P.TO_TUPLE: partial(containers.convert, cls=tuple),
    P.VALUES: containers.dict_values,
    P.UNPACK: containers.unpack,
    P.LEN: containers.length,
    P.ITEM: containers.item,
    P.SLICE: containers.cut,
    P.FIELD: containers.field,
    P.CONTAINS: containers.contains,
    P.ARGMAX: partial(_extreme, largest=True),
    P.ARGMIN: partial(_extreme, largest=False),
    P.ARGSORT: _argsort,
}
