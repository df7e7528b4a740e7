"""The public parameters, and the lambdas over them in the decorator."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from dpverify.api.formulas import arguments_of, is_formula
from dpverify.api.kinds import Kind, RecordOf, Scalar, SequenceOf, TupleOf
from dpverify.api.mechanism import NO_DEFAULT, Mechanism
from dpverify.lang import ir
from dpverify.lang.integers import integer_parameters
from dpverify.lang.lower import lower
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.terms import FALSE, TRUE, Sign, Sort, Term, number, variable
from dpverify.prove.model.ancestry import variables_in
from dpverify.prove.model.comparisons import is_true
from dpverify.prove.model.constants import symbolic
from dpverify.prove.model.run import Environment, Raised, Run
from dpverify.prove.model.statements import call
from dpverify.prove.model.trace import Given, Hazard
from dpverify.prove.model.values import (
    Constant,
    Node,
    Record,
    Sequence,
    Text,
    Value,
    boolean,
    fixed,
    just,
    number_in,
    numeric,
)


class Declarations:
    def __init__(
        self, run: Run, mechanism: Mechanism, program: ir.Program, pinned: Mapping[str, Any]
    ) -> None:
        self.run = run
        self.mechanism = mechanism
        self.pinned: dict[str, Any] = {}
        self.values: Environment = {}
        integers = integer_parameters(program, on_every_path=True)
        for name, parameter in mechanism.public.items():
            kind = (
                Scalar.INT
                if parameter.kind is Scalar.NUMBER and name in integers
                else parameter.kind
            )
            value = None if name in pinned else _any(name, kind, ())
            if value and kind is Scalar.FLOAT and type(parameter.default) is int:
                value = _or_whole(name, value, parameter.default)
            if value is None:
                self.pinned[name] = pinned.get(name, parameter.default)
                if self.pinned[name] is NO_DEFAULT:
                    reason = f"the parameter {name} needs an annotation or a default"
                    raise ir.OutsideSubset(mechanism.position, reason)
                value = symbolic(run, self.pinned[name])
            self.values[name] = value
        for limit in mechanism.limits:
            if self.pinned.get(limit.parameter) == math.inf and limit.holds(math.inf):
                continue
            x, bound = number_in(self.values[limit.parameter])[1], number(limit.bound)
            run.assume(
                {">": a.lt(bound, x), ">=": a.le(bound, x), "<": a.lt(x, bound)}[limit.comparison]
            )
        self._learn_signs()
        if mechanism.assume is not None:
            with suppress(ir.OutsideSubset):  # to assume less is safe
                run.assume(self._allowed(mechanism.assume))
            self._learn_signs()

    def _allowed(self, formula: Any) -> Term:
        """Where `assume` holds, or may for all that we can tell."""
        run = self.run
        with self._hazards() as hazards:
            result = [pair for pair in self._call(formula) if not isinstance(pair[1].key, Raised)]
            holds = []
            for guard, variant in result:
                with run.case(guard):
                    holds.append(a.and_(guard, is_true(run, just(variant))))
        unknown = [a.and_(hazard.place.reach, hazard.condition) for hazard in hazards]
        return TRUE if any(map(variables_in, unknown)) else a.or_(*holds, *unknown)

    @contextmanager
    def _hazards(self) -> Iterator[list[Hazard]]:
        """Takes out those met inside: a proof could rule them out by what they let us assume."""
        found: list[Hazard] = []
        known = len(self.run.trace.hazards)
        try:
            yield found
        finally:
            found += self.run.trace.hazards[known:]
            del self.run.trace.hazards[known:]

    def _learn_signs(self) -> None:
        def visit(value: Value) -> None:
            if number_in(value)[0] is TRUE:
                self.run.learn_sign(number_in(value)[1])
            for _, variant in value:
                for part in variant.parts if isinstance(variant, Node) else variant.items or ():
                    visit(part)

        for value in self.values.values():
            visit(value)

    def _call(self, formula: Any) -> Value:
        arguments = {
            name: self.values[name] if name in self.values else symbolic(self.run, found.default)
            for name, found in arguments_of(formula).items()
        }
        return call(self.run, lower(formula), arguments)

    def value(self, declared: Any) -> Value:
        return self.resolved(symbolic(self.run, declared))

    def resolved(self, value: Value) -> Value:
        """The value, or its result if it is a lambda. Where that raises, nothing is claimed."""
        key = value[0][1].key if len(value) == 1 else None
        if not (isinstance(key, Constant) and is_formula(key.value)):
            return value
        with self._hazards() as hazards:
            result = [pair for pair in self._call(key.value) if not isinstance(pair[1].key, Raised)]
        if hazards:
            raise ir.OutsideSubset(hazards[0].place.position, hazards[0].reason)
        return self.resolved(just(result[0][1]) if len(result) == 1 else tuple(result))

    def figure(self, formula: Any) -> Term:
        value = self.values[formula] if isinstance(formula, str) else self.value(formula)
        finite, term = number_in(value)
        if finite is not TRUE:
            reason = "the prover needs each figure in the decorator to be a plain, finite number"
            raise ir.OutsideSubset(self.mechanism.position, reason)
        return term


def stray_defaults(mechanism: Mechanism) -> dict[str, Any]:
    """The defaults that their parameters do not range over, as in `cap: float = None`."""
    return {
        name: x.default
        for name, x in mechanism.public.items()
        if x.default is not NO_DEFAULT and not _is_among(x.default, x.kind)
        if not (x.kind is Scalar.FLOAT and type(x.default) is int)  # see `_or_whole`
    }


def _is_among(value: Any, kind: Kind) -> bool:
    match kind:
        case Scalar.NUMBER:
            return _is_among(value, Scalar.INT) or _is_among(value, Scalar.FLOAT)
        case Scalar.FLOAT:
            return isinstance(value, float) and math.isfinite(value)
        case Scalar():
            return type(value) is {Scalar.BOOL: bool, Scalar.INT: int, Scalar.STR: str}[kind]
        case SequenceOf(item, container) if container in (list, tuple):
            return type(value) is container and all(_is_among(x, item) for x in value)
        case TupleOf(items):
            fits = type(value) is tuple and len(value) == len(items)
            return fits and all(map(_is_among, value, items))
        case RecordOf(cls, fields):
            return type(value) is cls and all(_is_among(getattr(value, n), k) for n, k in fields)
    return True  # such a parameter is pinned to its default


def _or_whole(name: str, any_float: Value, default: int) -> Value:
    """Any float, or the int of `lo: float = 0`."""
    x, is_float = number_in(any_float)[1], Given(f"isinstance({name}, float)", Sort.BOOL)
    is_float.public = True
    is_float.state(a.or_(is_float.term, a.eq(x, number(default))))
    return numeric(x, is_float.term)


def _any(name: str, kind: Kind, position: tuple[Term, ...]) -> Value | None:
    """Any value of the kind, or None if we cannot range over it."""

    def unknown(sort: Sort, text: str = name, sign: Sign = Sign.UNKNOWN) -> Term:
        symbol = Given(text, sort, position, sign)
        symbol.public, symbol.is_length = True, text.startswith("len(")
        return symbol.term

    def each(parts: list[tuple[str, Kind]]) -> tuple[Value, ...] | None:
        values = [_any(text, inner, position) for text, inner in parts]
        return None if None in values else tuple(value for value in values if value)

    match kind:
        case Scalar.BOOL:
            return boolean(unknown(Sort.BOOL))
        case Scalar.INT | Scalar.FLOAT:
            is_float = kind is Scalar.FLOAT
            return numeric(
                unknown(Sort.REAL if is_float else Sort.INT), TRUE if is_float else FALSE
            )
        case Scalar.NUMBER:
            x, flag = unknown(Sort.REAL), unknown(Sort.BOOL, f"isinstance({name}, float)")
            flag.data.state(a.or_(flag, a.eq(x, a.floor(x))))
            return numeric(x, flag)
        case Scalar.STR:
            return just(Node(Text("str"), (unknown(Sort.INT),)))
        case SequenceOf(item, container) if container in (list, tuple):
            k = variable("k")
            element = _any(name + "[{}]", item, (*position, k))
            length = unknown(Sort.INT, f"len({name})", Sign.NONNEGATIVE)
            return element and just(Sequence(container, length, None, k, element))
        case TupleOf(items):
            parts = each([(f"{name}[{n}]", item) for n, item in enumerate(items)])
            return None if parts is None else just(fixed(tuple, parts))
        case RecordOf(cls, fields):
            parts = each([(f"{name}.{field}", inner) for field, inner in fields])
            key = Record(cls, tuple(field for field, _ in fields))
            return None if parts is None else just(Node(key, (), parts))
    return None
