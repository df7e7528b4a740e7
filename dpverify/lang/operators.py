"""Python's operators, on operands that are already lowered."""

from __future__ import annotations

import ast
from enum import Enum

from dpverify.lang.builder import Builder, op
from dpverify.lang.draft import Same
from dpverify.lang.ir import Const, Expr
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.shapes import NUMBER
from dpverify.lang.streams import FALSE, ONE, has_member, search
from dpverify.lang.values import EXPRESSIONS, Members, Stream, Value, View

_BINARY = {
    ast.Add: P.ADD,
    ast.Sub: P.SUB,
    ast.Mult: P.MUL,
    ast.Div: P.DIV,
    ast.FloorDiv: P.FLOOR_DIV,
    ast.Mod: P.MOD,
    ast.Pow: P.POW,
    ast.BitAnd: P.BIT_AND,
    ast.BitOr: P.BIT_OR,
    ast.BitXor: P.BIT_XOR,
    ast.LShift: P.SHIFT_LEFT,
    ast.RShift: P.SHIFT_RIGHT,
}
_COMPARISONS = {
    ast.Lt: P.LT,
    ast.LtE: P.LE,
    ast.Gt: P.GT,
    ast.GtE: P.GE,
    ast.Eq: P.EQ,
    ast.NotEq: P.NE,
}


def binary(b: Builder, operator: ast.operator) -> P:
    if type(operator) not in _BINARY:
        b.refuse("the operator `@` is not supported")
    return _BINARY[type(operator)]


def unary(b: Builder, operator: ast.unaryop, operand: Expr) -> Expr:
    if isinstance(operator, ast.UAdd):
        return op(P.MUL, number(b, operand), ONE)
    return op(P.NEG if isinstance(operator, ast.USub) else P.INVERT, operand)


def number(b: Builder, value: Value) -> Expr:
    """`value`, after a TypeError if it is not a number."""
    pinned = b.pin(b.data(value))
    b.require(pinned, NUMBER, probe=op(P.NEG, pinned))
    return pinned


def compare(b: Builder, comparison: ast.cmpop, left: Value, right: Value) -> Expr:
    """Both operands are pinned."""
    if type(comparison) in _COMPARISONS:
        return op(_COMPARISONS[type(comparison)], b.data(left), b.data(right))
    if isinstance(comparison, ast.Is | ast.IsNot):
        result = _identical(b, left, right)
    else:
        result = _contains(b, right, b.pin(b.data(left)))
    return op(P.NOT, result) if isinstance(comparison, ast.IsNot | ast.NotIn) else result


def _identical(b: Builder, left: Value, right: Value) -> Expr:
    for value, other in (left, right), (right, left):
        if not isinstance(other, Const):
            continue
        if other.value is None or type(other.value) is bool:
            return op(P.IS, value, other) if isinstance(value, EXPRESSIONS) else FALSE
        if isinstance(other.value, Enum) and type(other.value).__eq__ is object.__eq__:
            return op(P.EQ, b.data(value), other)
    b.refuse("`is` can only compare with None, True, False or a member of a plain Enum")


def _contains(b: Builder, values: Value, item: Expr) -> Expr:
    match values:
        case Members():
            return has_member(b, values, item)
        case View(searched=searched):
            if searched is None:
                b.refuse("`in` on `items()` is not supported; look the key up")
            return op(P.CONTAINS, searched, item)
        case Stream():
            return search(b, values, lambda found: Same(P.EQ, (b.data(found), item)))
    return op(P.CONTAINS, b.data(values), item)
