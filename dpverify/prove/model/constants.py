"""Between Python's own values and symbolic ones."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

from dpverify.lang.constants import fields_of
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.terms import ONE, TRUE, Op, Term, number
from dpverify.prove.model.run import Run
from dpverify.prove.model.values import (
    Constant,
    Node,
    Record,
    Sequence,
    Text,
    Value,
    Variant,
    boolean,
    fixed,
    just,
    numeric,
    tabulate,
)

MAX_ITEMS = 400  # of a constant container
MAX_DEPTH = 8


def real(value: float) -> Term:
    """The real number that a float was written for: 0.1 is a tenth, and `1 / 3` a third."""
    if value == math.e:
        return a.exp(ONE)
    if value == int(value):
        return number(int(value))
    short = Fraction(value).limit_denominator(10**6)
    return number(short if float(short) == value else Fraction(repr(value)))


def opaque(value: object) -> Value:
    identity = repr(value) if value is None or type(value) is float else id(value)
    return just(Node(Constant(identity, value)))


NONE = opaque(None)


def symbolic(run: Run, value: Any, depth: int = 0) -> Value:
    def each(values: Any) -> tuple[Value, ...]:
        return tuple(symbolic(run, item, depth + 1) for item in values)

    cls: Any = type(value)
    if cls is bool:
        return boolean(a.truth(value))
    if cls is int:
        return numeric(number(value))
    if cls is float and value == 0 and math.copysign(1, value) < 0:
        return run.unsupported("-0.0, which no real number stands for")
    if cls is float and math.isfinite(value):
        return numeric(real(value), TRUE)
    if cls is str or cls is bytes:
        code = run.codes.setdefault(value, len(run.codes))
        return just(Node(Text(cls.__name__), (number(code),)))
    if cls is range:
        length = max(0, -((value.start - value.stop) // value.step))
        return just(progression(number(length), number(value.start), number(value.step)))
    if depth > MAX_DEPTH or (cls in (list, tuple, dict, set, frozenset) and len(value) > MAX_ITEMS):
        return opaque(value)
    if cls is list or cls is tuple:
        return just(fixed(cls, each(value)))
    if cls is dict:
        return mapping(fixed(list, each(value)), fixed(list, each(value.values())))
    if cls is set or cls is frozenset:
        return just(Node(cls, (), (just(fixed(list, each(sorted(value, key=repr)))),)))
    if (fields := fields_of(cls)) is not None:
        return just(Node(Record(cls, fields), (), each(getattr(value, name) for name in fields)))
    return opaque(value)


def progression(length: Term, start: Term, step: Term) -> Sequence:
    return tabulate(range, length, lambda k: numeric(a.add(start, a.mul(step, k))))


def mapping(keys: Sequence, values: Sequence) -> Value:
    return just(Node(dict, (), (just(keys), just(values))))


def text_of(run: Run, variant: Variant) -> str | bytes | None:
    if isinstance(variant, Node) and isinstance(variant.key, Text) and variant.term.op is Op.NUMBER:
        return next((text for text, code in run.codes.items() if code == variant.term.data), None)
    return None
