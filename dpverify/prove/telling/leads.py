"""Reads parameters and inputs off a model in which a proof fails, for the search to try."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from dpverify.api.mechanism import NO_DEFAULT
from dpverify.proofs import Lead
from dpverify.prove.coupling import twin
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.solver import Model
from dpverify.prove.logic.terms import ONE, TRUE, Op, Term, number, symbols_in
from dpverify.prove.model.constants import real
from dpverify.prove.model.problem import Problem
from dpverify.prove.model.trace import Given
from dpverify.prove.model.values import (
    NUMBER,
    Constant,
    Record,
    Sequence,
    Text,
    Value,
    leaves,
    number_in,
    transform,
)
from dpverify.prove.theory import Theory

LENGTHS = (2, 8, 64, 1024)
SIZES = (4, 64, 10**6)


class _Unreadable(Exception):
    pass


def lead(problem: Problem, theory: Theory, failure: Term, with_inputs: bool) -> Iterator[Lead]:
    """A model of the failure that is as close to the defaults, and as small, as we can get."""
    if theory.ask(failure).model is None:
        return
    for wishes in _wishes(problem, with_inputs):
        kept = (x for x in wishes if theory.ask(a.and_(failure, x)).model is not None)
        failure = a.and_(failure, next(kept, TRUE))
    model = theory.ask(failure).model
    assert model is not None
    private = {name: problem.arguments[name] for name in problem.mechanism.private}
    if with_inputs:
        # The entries that the failure says nothing of must still be those of two neighbours.
        values = [x for v in private.values() for x in (v, transform(v, twin))]
        entries = [x for value in values for x in _entries(value, model)]
        sizes = [
            a.eq(x.length, number(model.value(x.length)))
            for v in values
            for _, x in v
            if isinstance(x, Sequence)
        ]
        formulas = [theory.resolve(a.and_(failure, *sizes)), *theory.facts([failure, *entries])]
        model = theory.solver.ask(formulas).model or model
    parameters = {}
    for name in problem.mechanism.public.keys() - problem.pinned.keys():
        try:
            parameters[name] = _plain(problem, problem.arguments[name], model)
        except _Unreadable:
            continue
    try:
        first = {name: _plain(problem, value, model) for name, value in private.items()}
        second = {name: _plain(problem, transform(v, twin), model) for name, v in private.items()}
        yield Lead(parameters, (first, second) if with_inputs else None)
    except _Unreadable:
        yield Lead(parameters, None)


def _wishes(problem: Problem, with_inputs: bool) -> Iterator[list[Term]]:
    for name, parameter in problem.mechanism.public.items():
        is_number, x = number_in(problem.arguments[name])
        if is_number is TRUE and x.op is Op.APPLY:
            default = parameter.default
            known = (
                default is not NO_DEFAULT
                and type(default) in (int, float)
                and math.isfinite(default)
            )
            near = [
                a.and_(a.le(number(Fraction(1, n)), a.absolute(x)), a.le(a.absolute(x), number(n)))
                for n in SIZES
            ]
            yield [a.eq(x, real(default) if known else ONE), *near]
    mask = 0
    for value in problem.arguments.values() if with_inputs else ():
        for _, term in leaves(value):
            mask |= term.mask
    for symbol in symbols_in(mask):
        if isinstance(symbol, Given) and symbol.is_length and not symbol.variables:
            yield [a.le(symbol.term, number(n)) for n in LENGTHS]


def _items(values: Sequence, model: Model) -> list[Value]:
    if (length := int(model.value(values.length))) > LENGTHS[-1]:
        raise _Unreadable
    return [values.at(number(n)) for n in range(length)]


def _entries(value: Value, model: Model) -> Iterator[Term]:
    for _, variant in value:
        is_short = isinstance(variant, Sequence) and model.value(variant.length) <= LENGTHS[2]
        for item in (
            _items(variant, model) if isinstance(variant, Sequence) and is_short else [value]
        ):
            yield from (term for _, term in leaves(item))


def _plain(problem: Problem, value: Value, model: Model) -> Any:
    variant = next((variant for guard, variant in value if model.holds(guard)), None)
    if variant is None:
        raise _Unreadable
    if isinstance(variant, Sequence):
        items = [_plain(problem, item, model) for item in _items(variant, model)]
        return tuple(items) if variant.key is tuple else items
    parts = [_plain(problem, part, model) for part in variant.parts]
    if variant.key is NUMBER:
        cls = (
            bool
            if model.holds(variant.is_bool)
            else float
            if model.holds(variant.is_float)
            else int
        )
        found = model.value(variant.term)
        if not -1e300 < found < 1e300:
            raise _Unreadable
        return cls(found) if found.denominator == 1 else float(found)
    if isinstance(variant.key, Text):
        code = model.value(variant.term)
        return next((text for text, own in problem.texts.items() if own == code), f"x{code}")
    if isinstance(variant.key, Constant):
        return variant.key.value
    if variant.key is dict:
        return dict(zip(*parts, strict=True))
    if isinstance(variant.key, Record):
        try:
            return variant.key.cls(**dict(zip(variant.key.fields, parts, strict=True)))
        except Exception:
            raise _Unreadable from None  # its own checks refuse these fields
    raise _Unreadable
