"""Finds the parameters that the code needs to be integers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from dpverify.api.distributions import INTEGER_NOISE, Distribution
from dpverify.lang.inference import Shapes, infer
from dpverify.lang.ir import Assign, Draw, Expr, Loop, Op, Program, Pure, Var
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.shapes import ANYTHING, NUMBER, Type
from dpverify.lang.traversal import operands, statements, subexpressions

# A float among the arguments of these makes, or may make, the result a float.
_KEEP_FLOATS = (P.ADD, P.SUB, P.MUL, P.FLOOR_DIV, P.MOD, P.POW, P.NEG, P.ABS, P.MIN, P.MAX, P.CLAMP)
_OF_INTEGERS = (P.BIT_AND, P.BIT_OR, P.BIT_XOR, P.SHIFT_LEFT, P.SHIFT_RIGHT, P.INVERT, P.RANGE)


def integer_parameters(program: Program) -> frozenset[str]:
    """The parameters that flow, through arithmetic alone, to where a float raises TypeError."""
    shapes = infer(program.body, dict.fromkeys(program.parameters, ANYTHING))
    values = defaultdict(list)
    pending: list[Expr] = []
    for statement in statements(program.body):
        match statement:
            case Assign(target, value):
                values[target].append(value)
            case Loop(count=count) if count is not None:
                pending.append(count)
            case Draw(_, kind, args) if kind is Distribution.RANDRANGE or kind in INTEGER_NOISE:
                pending.append(args[0])
        for expr in subexpressions(*operands(statement)):
            if isinstance(expr, Op):
                pending += _needed(expr, shapes)

    needed = set()
    while pending:
        match pending.pop():
            case Var(name) if name not in needed:
                needed.add(name)
                # After `k = int(k)`, the parameter itself may be anything.
                pending += values[name]
            case Op(function, args) if function in _KEEP_FLOATS:
                pending += args
    return frozenset(
        name
        for name in needed.intersection(program.parameters)
        if all(_keeps(value, name) for value in values[name])
    )


def _keeps(value: Expr, name: str) -> bool:
    if isinstance(value, Op):
        return value.function in _KEEP_FLOATS and any(_keeps(arg, name) for arg in value.args)
    return isinstance(value, Var) and value.name == name


def _needed(op: Op, shapes: Shapes) -> Iterator[Expr]:
    match op.function, op.args:
        case Pure(accepts=accepts), args:
            yield from (
                a for a, kinds in zip(args, accepts, strict=True) if kinds <= {"bool", "int"}
            )
        case P.ITEM | P.SET_ITEM, [values, index, *_]:
            shape = shapes.of(values)
            if shape.may_be(Type.LIST) or not shape.may_be(Type.DICT):
                yield index
        case P.SLICE | P.ROUND, [_, *rest]:
            yield from rest
        case P.MUL, [a, b]:
            yield from (n for x, n in ((a, b), (b, a)) if not shapes.of(x).may_be(NUMBER))
        case function, args if function in _OF_INTEGERS:
            yield from args
