"""Finds the parameters that the code needs to be integers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from dpverify.api.distributions import INTEGER_NOISE, Distribution
from dpverify.lang.inference import Shapes, infer
from dpverify.lang.ir import (
    Assign,
    Body,
    Draw,
    Expr,
    Leave,
    Loop,
    Op,
    Program,
    Pure,
    Return,
    Scope,
    Stmt,
    Var,
)
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.shapes import ANYTHING, NUMBER, Type
from dpverify.lang.traversal import operands, statements, subexpressions

# A float among the arguments of these makes, or may make, the result a float.
_MAY_DROP = (P.MIN, P.MAX, P.CLAMP)
_KEEP_FLOATS = (P.ADD, P.SUB, P.MUL, P.FLOOR_DIV, P.MOD, P.POW, P.NEG, P.ABS, *_MAY_DROP)
_OF_INTEGERS = (P.BIT_AND, P.BIT_OR, P.BIT_XOR, P.SHIFT_LEFT, P.SHIFT_RIGHT, P.INVERT, P.RANGE)


def integer_parameters(program: Program, on_every_path: bool = False) -> frozenset[str]:
    """The parameters that flow, through arithmetic alone, to where a float raises TypeError.

    With `on_every_path`, only those that no call can return with a float for.
    """
    shapes = infer(program.body, dict.fromkeys(program.parameters, ANYTHING))
    values: dict[str, list[Expr | None]] = defaultdict(list)
    for statement in statements(program.body):
        if isinstance(statement, Assign | Draw):
            values[statement.target].append(statement.value if type(statement) is Assign else None)
    pending: list[Expr | None] = []
    for statement in _certain(program.body) if on_every_path else statements(program.body):
        match statement:
            case Loop(count=count) if count is not None:
                pending.append(count)
            case Draw(_, kind, args) if kind is Distribution.RANDRANGE or kind in INTEGER_NOISE:
                pending.append(args[0])
        for expr in subexpressions(*operands(statement)):
            if isinstance(expr, Op):
                pending += _needed(expr, shapes, on_every_path)

    needed = set()
    while pending:
        match pending.pop():
            case Var(name) if name not in needed:
                needed.add(name)
                is_plain = len(values[name]) == 1 and name not in program.parameters
                pending += values[name] if is_plain or not on_every_path else ()
            case Op(function, args) if function in _KEEP_FLOATS:
                pending += () if on_every_path and function in _MAY_DROP else args
    return frozenset(
        name
        for name in needed.intersection(program.parameters)
        # After `k = int(k)`, the parameter itself may be anything.
        if all(not on_every_path and _keeps(value, name) for value in values[name])
    )


def _certain(body: Body) -> Iterator[Stmt]:
    """The statements that every call gets to, unless it raises first."""
    for statement in body:
        yield from _certain(statement.body) if isinstance(statement, Scope) else [statement]
        inside = list(statements((statement,)))
        own = {inner.label for inner in inside if isinstance(inner, Scope)}
        if any(
            isinstance(x, Return) or (isinstance(x, Leave) and x.label not in own) for x in inside
        ):
            return


def _keeps(value: Expr | None, name: str) -> bool:
    if isinstance(value, Op):
        return value.function in _KEEP_FLOATS and any(_keeps(arg, name) for arg in value.args)
    return isinstance(value, Var) and value.name == name


def _needed(op: Op, shapes: Shapes, surely: bool) -> Iterator[Expr]:
    match op.function, op.args:
        case Pure(accepts=accepts), args:
            yield from (
                a for a, kinds in zip(args, accepts, strict=True) if kinds <= {"bool", "int"}
            )
        case P.ITEM | P.SET_ITEM, [values, index, *_]:
            shape = shapes.of(values)
            if (shape.may_be(Type.LIST) and not surely) or not shape.may_be(Type.DICT):
                yield index
        case P.SLICE | P.ROUND, [_, *rest]:
            yield from rest
        case P.MUL, [a, b]:
            yield from (n for x, n in ((a, b), (b, a)) if not shapes.of(x).may_be(NUMBER))
        case function, args if function in _OF_INTEGERS:
            yield from args
