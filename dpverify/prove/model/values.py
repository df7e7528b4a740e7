"""Python values whose contents are terms.

A value is a list of variants, each under a guard, since one variable may hold None on one path and
a number on another. On a real run just one guard holds. No variants at all means "never made".
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import substitution
from dpverify.prove.logic.terms import FALSE, TRUE, ZERO, Op, Term, number, variable

NUMBER = "number"


@dataclass(frozen=True)
class Constant:
    """The key of a value with nothing unknown in it, such as None or infinity."""

    identity: Hashable
    value: Any = field(compare=False)


@dataclass(frozen=True)
class Record:
    cls: type
    fields: tuple[str, ...]


@dataclass(frozen=True)
class Text:
    """The key of a string, bytes or hash object. Its one term is a code, equal for equal ones."""

    kind: str


@dataclass(frozen=True, eq=False)
class Node:
    """A number, text, constant, record, exception, set, or dict (its keys, then its values)."""

    key: Hashable
    terms: tuple[Term, ...] = ()
    parts: tuple[Value, ...] = ()

    @property
    def term(self) -> Term:
        return self.terms[0]

    @property
    def is_float(self) -> Term:
        return self.terms[1]

    @property
    def is_bool(self) -> Term:
        return self.terms[2]


@dataclass(frozen=True, eq=False)
class Layout:
    """A list as slots of which some are present, so that both runs can walk it in step."""

    slots: Term
    slot: Term  # the variable of the next three
    present: Term
    rank: Term  # how many slots before this one are present
    element: Value


@dataclass(frozen=True, eq=False)
class Sequence:
    key: type  # list, tuple or range
    length: Term
    items: tuple[Value, ...] | None = None  # if their number is known; else the next two
    binder: Term = ZERO
    element: Value = ()
    layout: Layout | None = None

    def at(self, index: Term) -> Value:
        if self.items is None:
            return transform(self.element, substitution({self.binder: index}))
        if index.op is Op.NUMBER:
            return self.items[index.data] if 0 <= index.data < len(self.items) else ()
        return select((a.eq(index, number(n)), item) for n, item in enumerate(self.items))


Variant: TypeAlias = Node | Sequence
Value: TypeAlias = tuple[tuple[Term, Variant], ...]


def just(variant: Variant) -> Value:
    return ((TRUE, variant),)


def numeric(term: Term, is_float: Term = FALSE) -> Value:
    return just(Node(NUMBER, (term, is_float, FALSE)))


def boolean(condition: Term) -> Value:
    return just(Node(NUMBER, (a.indicator(condition), FALSE, TRUE)))


def fixed(cls: type, items: Iterable[Value]) -> Sequence:
    items = tuple(items)
    return Sequence(cls, number(len(items)), items)


def tabulate(cls: type, length: Term, element: Callable[[Term], Value]) -> Sequence:
    binder = variable("k")
    return Sequence(cls, length, None, binder, element(binder))


def variant_of(value: Value, key: Hashable) -> tuple[Term, Variant | None]:
    return next(((guard, v) for guard, v in value if v.key == key), (FALSE, None))


def number_in(value: Value) -> tuple[Term, Term]:
    """When the value is a finite number, and which."""
    guard, variant = variant_of(value, NUMBER)
    return guard, variant.term if isinstance(variant, Node) else ZERO


def merge(condition: Term, x: Value, y: Value) -> Value:
    if x is y or not y or (condition is TRUE and x):
        return x
    if not x or condition is FALSE:
        return y
    merged = []
    for key in dict.fromkeys(variant.key for _, variant in (*x, *y)):
        (first_guard, first), (second_guard, second) = variant_of(x, key), variant_of(y, key)
        variant = _merge(condition, first, second) if first and second else first or second
        assert variant is not None
        merged.append((a.ite(condition, first_guard, second_guard), variant))
    return _tidy(merged)


def _tidy(variants: list[tuple[Term, Variant]]) -> Value:
    possible = tuple(pair for pair in variants if pair[0] is not FALSE)
    return just(possible[0][1]) if len(possible) == 1 else possible


def _merge(condition: Term, x: Variant, y: Variant) -> Variant:
    def each(xs: tuple[Value, ...], ys: tuple[Value, ...]) -> tuple[Value, ...]:
        return tuple(merge(condition, p, q) for p, q in zip(xs, ys, strict=True))

    if x is y:
        return x
    if isinstance(x, Node) and isinstance(y, Node):
        terms = tuple(a.ite(condition, p, q) for p, q in zip(x.terms, y.terms, strict=True))
        return Node(x.key, terms, each(x.parts, y.parts))
    assert isinstance(x, Sequence) and isinstance(y, Sequence)
    if x.items is not None and y.items is not None and x.length is y.length:
        return fixed(x.key, each(x.items, y.items))
    length = a.ite(condition, x.length, y.length)
    if x.items is None and x.binder is y.binder:
        return Sequence(x.key, length, None, x.binder, merge(condition, x.element, y.element))
    return tabulate(x.key, length, lambda k: merge(condition, x.at(k), y.at(k)))


def select(options: Iterable[tuple[Term, Value]]) -> Value:
    """The value of the first option whose guard holds, given that one does."""
    result: Value = ()
    for guard, value in reversed(list(options)):
        result = merge(guard, value, result)
    return result


def transform(value: Value, function: Callable[[Term], Term]) -> Value:
    """The value with a function applied to each term in it; the same object if none changes."""
    changed = [(function(guard), _transform(variant, function)) for guard, variant in value]
    same = all(g is h and v is w for (g, v), (h, w) in zip(changed, value, strict=True))
    return value if same else _tidy(changed)


def _transform(variant: Variant, function: Callable[[Term], Term]) -> Variant:
    def each(values: tuple[Value, ...]) -> tuple[Value, ...]:
        return tuple(transform(value, function) for value in values)

    if isinstance(variant, Node):
        terms, parts = tuple(map(function, variant.terms)), each(variant.parts)
        same = terms == variant.terms and parts == variant.parts
        return variant if same else Node(variant.key, terms, parts)
    if variant.items is not None:
        items = each(variant.items)
        return variant if items == variant.items else fixed(variant.key, items)
    length, element = function(variant.length), transform(variant.element, function)
    if length is variant.length and element is variant.element:
        return variant
    if layout := variant.layout:
        slots, present, rank = map(function, (layout.slots, layout.present, layout.rank))
        layout = Layout(slots, layout.slot, present, rank, transform(layout.element, function))
    return replace(variant, length=length, element=element, layout=layout)


def leaves(value: Value, guard: Term = TRUE) -> Iterator[tuple[Term, Term]]:
    """Each term that a caller can see, with when it can. Binders are left free."""
    for own, variant in value:
        yield guard, own
        inside = a.and_(guard, own)
        if isinstance(variant, Node):
            yield from ((inside, term) for term in variant.terms)
            parts = variant.parts
        elif variant.items is not None:
            parts = variant.items
        else:
            yield inside, variant.length
            inside = a.and_(inside, a.within(variant.binder, variant.length))
            parts = (variant.element,)
        for part in parts:
            yield from leaves(part, inside)


def special(variant: Variant) -> float | None:
    """The infinity or NaN that a variant is, if it is one."""
    if isinstance(variant.key, Constant) and type(variant.key.value) is float:
        return variant.key.value
    return None


def holds_range(value: Value) -> bool:
    def parts(variant: Variant) -> tuple[Value, ...]:
        return variant.parts if isinstance(variant, Node) else variant.items or (variant.element,)

    return any(x.key is range or any(map(holds_range, parts(x))) for _, x in value)
