"""Turns a draft into plain IR, now that the shape of every variable is known."""

from __future__ import annotations

import dataclasses
import math

from dpverify.lang.draft import Copy, Indexable, Mutate, Require, Same
from dpverify.lang.inference import Shapes
from dpverify.lang.ir import Assign, Body, Const, Expr, Op, OutsideSubset, Stmt
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.shapes import NUMBER, SEQUENCE, Type
from dpverify.lang.traversal import with_bodies, with_operands

_IDENTITIES = {P.BOOL: Type.BOOL, P.TO_LIST: Type.LIST}


def finish(body: Body, shapes: Shapes) -> Body:
    finished: list[Stmt] = []
    for statement in body:
        if isinstance(statement, Require):
            if statement.holds(shapes.of(statement.value)):
                continue
            if statement.probe is None:
                raise OutsideSubset(statement.position, statement.reason)
            statement = Assign(statement.target, statement.probe, statement.position)
        statement = with_operands(statement, lambda expr: _plain(expr, shapes))
        finished.append(with_bodies(statement, lambda inner: finish(inner, shapes)))
    return tuple(finished)


def _plain(expr: Expr, shapes: Shapes) -> Expr:
    if not isinstance(expr, Op):
        return expr
    args = tuple(_plain(arg, shapes) for arg in expr.args)
    if isinstance(expr, Copy):
        return args[0]
    match expr.function, args:
        case P.NOT | P.BOOL, [Op(P.BOOL, inner)]:
            return Op(expr.function, inner)
    if isinstance(expr, Same) and all(_may_be_nan(arg, shapes) for arg in expr.args):
        return Op(P.CONTAINS, (Op(P.LIST, args[:1]), args[1]))
    if isinstance(expr.function, P) and expr.function in _IDENTITIES:
        unchanged = SEQUENCE if isinstance(expr, Indexable) else _IDENTITIES[expr.function]
        if shapes.of(expr.args[0]).within(unchanged):
            return args[0]
    return Op(expr.function, args)


def _may_be_nan(expr: Expr, shapes: Shapes) -> bool:
    if isinstance(expr, Const):
        return isinstance(expr.value, float) and math.isnan(expr.value)
    return shapes.of(expr).may_be(Type.FLOAT)


def settle_operators(body: Body, shapes: Shapes) -> Body:
    """Decides for each `+=` and its kin whether it changes an object or only makes a new one."""
    return tuple(
        _settled(statement, shapes)
        if isinstance(statement, Mutate) and statement.operands
        else with_bodies(statement, lambda inner: settle_operators(inner, shapes))
        for statement in body
    )


def _settled(change: Mutate, shapes: Shapes) -> Stmt:
    assert change.operands is not None
    left, right = map(shapes.of, change.operands)
    path, operation = change.innermost()
    if left.may_be(Type.ARRAY):
        raise OutsideSubset(change.position, "this changes a NumPy array in place")
    changes = {
        P.ADD: left.may_be(Type.LIST) and not right.within(NUMBER),
        P.MUL: left.may_be(Type.LIST),
        P.BIT_OR: left.may_be(Type.DICT) and not right.within(NUMBER),
    }
    if not (isinstance(operation.function, P) and changes.get(operation.function)):
        if not path:
            return Assign(change.target, change.value, change.position)
        added = Op(P.LIST, (operation,))
        return dataclasses.replace(change, depth=change.depth - 1, added=added, operands=None)
    if operation.function is P.BIT_OR and not right.within(Type.DICT):
        raise OutsideSubset(change.position, "`|=` may be given something other than a dict")
    if operation.function is P.ADD and left.within(Type.LIST):
        return dataclasses.replace(change, value=change.extended())
    if operation.function is P.ADD and not right.within(Type.LIST | NUMBER):
        reason = "`+=` may add numbers or extend a list here; annotate the parameters, or use `+`"
        raise OutsideSubset(change.position, reason)
    return change
