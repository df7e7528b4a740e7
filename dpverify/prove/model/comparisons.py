"""Python's order, equality and truth."""

from __future__ import annotations

import operator
from enum import Enum

from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.terms import FALSE, ONE, TRUE, ZERO, Term, symbols_in
from dpverify.prove.model.constants import symbolic
from dpverify.prove.model.numbers import is_number
from dpverify.prove.model.run import Run
from dpverify.prove.model.texts import plain_kind
from dpverify.prove.model.trace import Computed
from dpverify.prove.model.values import (
    NUMBER,
    Constant,
    Node,
    Record,
    Sequence,
    Text,
    Value,
    Variant,
    boolean,
    just,
    special,
)


def _unsupported(run: Run, what: str) -> Term:
    run.unsupported(what)
    return FALSE


def less(run: Run, x: Value, y: Value, strict: bool = True, observed: bool = False) -> Term:
    def rule(run: Run, x: Variant, y: Variant) -> Term:
        if isinstance(x, Sequence) and isinstance(y, Sequence) and x.key is y.key is not range:
            return _lexicographic(run, x, y, strict)
        if not (isinstance(x, Node) and isinstance(y, Node) and is_number(x) and is_number(y)):
            return _unsupported(run, "the order of values of these types")
        if x.key is not NUMBER or y.key is not NUMBER:
            order = operator.lt if strict else operator.le
            return a.truth(order(special(x) or 0.0, special(y) or 0.0))
        result = (a.lt if strict else a.le)(x.term, y.term)
        if observed and any(isinstance(s, Computed) for s in symbols_in(result.mask)):
            run.observe("comparison", a.ite(result, ONE, a.neg(ONE))).excess = a.sub(y.term, x.term)
        return result

    return run.test(rule, x, y)


def _lexicographic(run: Run, x: Sequence, y: Sequence, strict: bool) -> Term:
    if x.items is None or y.items is None:
        return _unsupported(run, "the order of lists of any length")
    result = (a.lt if strict else a.le)(x.length, y.length)
    for p, q in reversed(list(zip(x.items, y.items, strict=False))):
        result = a.ite(same_item(run, p, q), result, less(run, p, q, strict))
    return result


def equal(run: Run, x: Value, y: Value) -> Term:
    return run.test(_equal, x, y)


def same_item(run: Run, x: Value, y: Value) -> Term:
    """Equality inside a container, where a NaN equals itself if it is the same object."""

    def rule(run: Run, x: Variant, y: Variant) -> Term:
        if x.key == y.key and repr(special(x)) == "nan":
            return _unsupported(run, "comparing NaN with NaN inside a container")
        return _equal(run, x, y)

    return run.test(rule, x, y)


def _is_plain(variant: Variant) -> bool:
    """Whether its `==` is one that we know."""
    if isinstance(variant.key, Constant):
        value = variant.key.value
        plain_enum = isinstance(value, Enum) and type(value).__eq__ is object.__eq__
        return value is None or type(value) is float or plain_enum
    if isinstance(variant.key, Text):
        return variant.key.kind != "hasher"
    return variant.key in (NUMBER, list, tuple, range, dict)


def _equal(run: Run, x: Variant, y: Variant) -> Term:
    if not (_is_plain(x) and _is_plain(y)):
        return _unsupported(run, "the equality of values of these types")
    if isinstance(x, Node) and isinstance(y, Node):
        if isinstance(x.key, Text) and isinstance(y.key, Text):
            alike = plain_kind(x.key.kind) == plain_kind(y.key.kind)
            return a.eq(x.term, y.term) if alike else FALSE
        if x.key is y.key is NUMBER:
            return a.eq(x.term, y.term)
    if x.key != y.key:
        return FALSE
    if isinstance(x.key, Constant):
        return a.truth(repr(special(x)) != "nan")
    if isinstance(x, Sequence) and isinstance(y, Sequence):
        known, other = (x, y) if x.items is not None else (y, x)
        if known.items is not None:
            fits = a.eq(x.length, y.length)
            with run.case(fits):
                pairs = [(item, other.at(a.plus(ZERO, n))) for n, item in enumerate(known.items)]
                return a.and_(fits, *(same_item(run, p, q) for p, q in pairs))
    return _unsupported(run, "the equality of containers of any length")


def identical(run: Run, x: Variant, y: Variant) -> Value:
    """`x is y`, where `y` is None, True or False."""
    if isinstance(x, Node) and isinstance(y, Node) and x.key is y.key is NUMBER:
        return boolean(a.and_(x.is_bool, a.eq(x.term, y.term)))
    return boolean(a.truth(x.key == y.key))


def is_instance(run: Run, x: Variant, wanted: Sequence) -> Value:
    keys = [item[0][1].key for item in wanted.items or ()]
    classes = tuple(key.value for key in keys if isinstance(key, Constant))
    match x.key:
        case Constant(value=value):
            return boolean(a.truth(isinstance(value, classes)))
        case Record(cls) | (type() as cls):
            own = {cls: TRUE}
        case Text(kind) if kind != "hasher":
            own = {str if plain_kind(kind) == "str" else bytes: TRUE}
        case key if key is NUMBER and isinstance(x, Node):
            own = {bool: x.is_bool, int: a.not_(x.is_float), float: x.is_float}
        case _:
            return run.unsupported("the class of such a value")
    return boolean(a.or_(*(guard for cls, guard in own.items() if issubclass(cls, classes))))


def is_true(run: Run, value: Value) -> Term:
    return run.test(_is_true, value)


def _is_true(run: Run, x: Variant) -> Term:
    if isinstance(x, Sequence):
        return a.lt(ZERO, x.length)
    if x.key is NUMBER:
        return a.not_(a.eq(x.term, ZERO))
    if x.key in (dict, set, frozenset):
        return is_true(run, x.parts[0])
    if isinstance(x.key, Text) and _is_plain(x):
        empty = "" if plain_kind(x.key.kind) == "str" else b""
        return a.not_(equal(run, just(x), symbolic(run, empty)))
    if isinstance(x.key, Constant) and x.key.value is None:
        return FALSE
    return TRUE if special(x) is not None else _unsupported(run, "the truth of such a value")
