"""Collects the statements of a draft.

An `Op` that lowering hands back is *pending*: it is not evaluated yet. It must be used exactly
once, and before any other statement is emitted, or else be pinned first.
"""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, NoReturn, TypeVar

from dpverify.lang import limits
from dpverify.lang.draft import Mutate, Require
from dpverify.lang.inference import Shapes
from dpverify.lang.ir import (
    Assign,
    Const,
    Expr,
    If,
    Loop,
    Op,
    OutsideSubset,
    Pure,
    Raise,
    Scope,
    Stmt,
    Var,
)
from dpverify.lang.primitives import MEANING
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.shapes import Shape, Type
from dpverify.lang.values import (
    Arguments,
    Function,
    Known,
    Members,
    Range,
    Record,
    Stream,
    Value,
    name_of,
)
from dpverify.position import Position

V = TypeVar("V", bound=Value)

# Folding these rounds nothing, so proofs over the reals lose nothing by it.
_EXACT = (P.NEG, P.NOT, P.BOOL, P.IS, P.EQ, P.NE, P.LT, P.LE, P.GT, P.GE, P.LEN, P.ITEM, P.FIELD)
_EXACT_ON_INTEGERS = (P.ADD, P.SUB, P.MUL, P.MIN, P.MAX, P.FLOOR_DIV)
_signature = lru_cache(maxsize=256)(inspect.signature)


def op(function: P | Pure, *args: Expr) -> Expr:
    values = [arg.value for arg in args if isinstance(arg, Const)]
    if isinstance(function, P) and len(values) == len(args):
        small = all(type(value) is int and abs(value) < 2**64 for value in values)
        if function in _EXACT or (small and function in _EXACT_ON_INTEGERS):
            with suppress(ArithmeticError, LookupError, TypeError, AttributeError):
                return Const(MEANING[function](*values))
    return Op(function, args)


def is_constant(value: Value, constant: object) -> bool:
    return (
        isinstance(value, Const) and type(value.value) is type(constant) and value.value == constant
    )


class Builder:
    def __init__(
        self,
        position: Position,
        parameters: Mapping[str, Shape],
        call: Callable[[Value, Arguments], Value],
    ) -> None:
        self.call = call
        self.position = position
        self.block: list[Stmt] = []
        self.loops: tuple[str, ...] = ()
        # From the statements so far, so only a guess: `require` makes sure.
        self.guess = Shapes(parameters)
        self.origins: dict[str, Expr] = {}  # of the variables that are assigned in one place
        self._numbers = itertools.count(1)
        self._depth = self._size = 0

    def bind(
        self, name: str, signature: inspect.Signature, arguments: Arguments
    ) -> inspect.BoundArguments:
        try:
            return signature.bind(*arguments.positional, **arguments.keywords)
        except TypeError as error:
            self.refuse(f"`{name}` is not supported with these arguments: {error}")

    def function(self, name: str, rule: Callable[..., Value], *first: Any) -> Function:
        """A function that `rule` lowers. The rule's own signature says what it takes."""

        def call(arguments: Arguments) -> Value:
            given = Arguments([*first, *arguments.positional], arguments.keywords)
            self.bind(name, _signature(rule), given)
            return rule(*given.positional, **given.keywords)

        return Function(call)

    def apply(self, function: Value, argument: Value) -> Value:
        return self.call(function, Arguments([self.pin(argument)]))

    def refuse(self, reason: str) -> NoReturn:
        raise OutsideSubset(self.position, reason)

    @contextmanager
    def at(self, position: Position) -> Iterator[None]:
        outer, self.position = self.position, position
        self._depth += 1
        if self._depth > limits.NESTING:
            self.refuse(f"the code is nested more than {limits.NESTING} deep")
        self._grow()
        yield
        self._depth -= 1
        self.position = outer

    def _grow(self) -> None:
        self._size += 1
        if self._size > limits.SIZE:
            self.refuse(f"with its helpers inlined, the code has more than {limits.SIZE:,} parts")

    def label(self) -> int:
        return next(self._numbers)

    def variable(self, spelling: str = "") -> Var:
        return Var(f"{spelling}#{next(self._numbers)}")

    def emit(self, statement: Stmt) -> None:
        self._grow()
        self.guess.learn(statement)
        self.block.append(statement)

    def assign(self, target: Var, value: Expr) -> Var:
        self.emit(Assign(target.name, value, self.position))
        return target

    def append(self, target: Var, item: Expr) -> None:
        value, added = op(P.APPEND, target, item), op(P.LIST, item)
        self.emit(Mutate(target.name, value, self.position, 0, added))

    def pin(self, value: V) -> V | Var:
        """Evaluates a pending value. The result is good until the user's statement ends."""
        return self._copy(value) if isinstance(value, Op) else value

    def keep(self, value: V) -> V | Var:
        """Like `pin`, but the result outlasts assignments to the user's variables."""
        if isinstance(value, Var) and not value.name.startswith("#"):
            return self._copy(value)
        return self.pin(value)

    def _copy(self, value: Expr) -> Var:
        copy = self.assign(self.variable(), value)
        self.origins[copy.name] = value
        return copy

    def origin(self, value: Expr) -> Expr:
        """What was evaluated to give `value`. Its variables may have changed since."""
        while isinstance(value, Var) and value.name in self.origins:
            value = self.origins[value.name]
        return value

    def in_order(self, steps: Iterable[Callable[[], Value]]) -> list[Value]:
        """Lowers operands from left to right. All the results are pending, in that order."""
        values: list[Value] = []
        pinned = 0
        for step in steps:
            with self.aside() as needed:
                value = step()
            if not all(isinstance(x, Require) and x.probe is None for x in needed):
                values[pinned:] = [self.pin(earlier) for earlier in values[pinned:]]
                pinned = len(values)
            self.block += needed
            values.append(value)
        return values

    def require(
        self,
        value: Expr,
        wanted: Type | Callable[[Shape], bool],
        reason: str = "",
        probe: Expr | None = None,
    ) -> None:
        holds = (lambda shape: shape.within(wanted)) if isinstance(wanted, Type) else wanted
        self.emit(Require(self.variable().name, value, self.position, holds, reason, probe))

    def touch(self, value: Expr) -> None:
        """Counts as a read of `value`, which must be assigned and unchanged."""
        self.require(value, lambda _: True)

    @contextmanager
    def aside(self) -> Iterator[list[Stmt]]:
        outer, self.block = self.block, []
        yield self.block
        self.block = outer

    def branch(
        self,
        condition: Expr,
        then: Callable[[], object],
        otherwise: Callable[[], object] = lambda: None,
    ) -> None:
        if isinstance(condition, Const):
            (then if condition.value else otherwise)()
            return
        with self.aside() as first:
            then()
        with self.aside() as second:
            otherwise()
        self.emit(If(condition, tuple(first), tuple(second), self.position))

    def choose(
        self, condition: Expr, then: Callable[[], Value], other: Callable[[], Value]
    ) -> Value:
        if isinstance(condition, Const):
            return then() if condition.value else other()
        result = self.variable()
        self.branch(
            condition,
            lambda: self.assign(result, self.data(then())),
            lambda: self.assign(result, self.data(other())),
        )
        return result

    def raise_if(self, condition: Expr, failing: Callable[[], Any]) -> None:
        """Raises what `failing` does, in the words of the Python that is running."""
        try:
            failing()
        except (ValueError, LookupError, ArithmeticError) as error:
            raised = Raise(type(error), tuple(map(Const, error.args)), self.position)
            self.branch(condition, lambda: self.emit(raised))
        else:
            raise AssertionError("the example must raise")

    @contextmanager
    def loop(self, count: Expr | None) -> Iterator[Var]:
        index = self.variable()
        self.guess.learn(Loop(index.name, count, (), self.position))
        outer, self.loops = self.loops, (*self.loops, index.name)
        with self.aside() as body:
            yield index
        self.loops = outer
        self.emit(Loop(index.name, count, tuple(body), self.position))

    @contextmanager
    def scope(self) -> Iterator[int]:
        label = self.label()
        with self.aside() as body:
            yield label
        self.emit(Scope(label, tuple(body), self.position))

    def data(self, value: Value) -> Expr:
        """`value` as an expression of the IR."""
        match value:
            case Range(start, stop, step):
                return op(P.RANGE, start, stop, step)
            case Known(found):
                hint = "; convert it with `float`" if hasattr(found, "__float__") else ""
                self.refuse(f"{name_of(found)} is not plain data{hint}")
            case Function():
                self.refuse("a function can be called or given one name, but not stored")
            case Record(cls, fields):
                return op(P.RECORD, Const(cls), *map(self.data, fields.values()))
            case Members():
                self.refuse("a set can only be used with `in`, `add` and `len`, under one name")
            case Stream():
                self.refuse("an iterator is used as a value; put `list(...)` around it")
        return value

    def truth(self, value: Value) -> Expr:
        return op(P.BOOL, value.items if isinstance(value, Members) else self.data(value))
