"""Walks over the IR."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator

from dpverify.lang.ir import (
    Assign,
    Body,
    Draw,
    Expr,
    If,
    Leave,
    Loop,
    Op,
    Raise,
    Return,
    Scope,
    Stmt,
    Var,
)


def bodies(statement: Stmt) -> tuple[Body, ...]:
    if isinstance(statement, If):
        return statement.then, statement.otherwise
    return (statement.body,) if isinstance(statement, Loop | Scope) else ()


def statements(body: Body) -> Iterator[Stmt]:
    """Every statement at any depth, in the order of the text."""
    pending = list(reversed(body))
    while pending:
        statement = pending.pop()
        yield statement
        for inner in reversed(bodies(statement)):
            pending += reversed(inner)


def operands(statement: Stmt) -> tuple[Expr, ...]:
    """The expressions that a statement evaluates itself, in order."""
    match statement:
        case Assign() | Return():
            return (statement.value,)
        case Draw() | Raise():
            return statement.args
        case If():
            return (statement.condition,)
        case Loop(count=count) if count is not None:
            return (count,)
    return ()


def subexpressions(*roots: Expr) -> Iterator[Expr]:
    pending = list(roots)
    while pending:
        expr = pending.pop()
        yield expr
        if isinstance(expr, Op):
            pending += expr.args


def reads(*roots: Expr) -> list[str]:
    return [expr.name for expr in subexpressions(*roots) if isinstance(expr, Var)]


def writes(body: Body) -> set[str]:
    return {s.target for s in statements(body) if isinstance(s, Assign | Draw)}


def with_operands(statement: Stmt, change: Callable[[Expr], Expr]) -> Stmt:
    match statement:
        case Assign():
            return Assign(statement.target, change(statement.value), statement.position)
        case Return():
            return Return(change(statement.value), statement.position)
        case Draw() | Raise():
            return dataclasses.replace(statement, args=tuple(map(change, statement.args)))
        case If():
            return dataclasses.replace(statement, condition=change(statement.condition))
        case Loop(count=count) if count is not None:
            return dataclasses.replace(statement, count=change(count))
    return statement


def with_bodies(statement: Stmt, change: Callable[[Body], Body]) -> Stmt:
    match statement:
        case If(condition, then, otherwise, position):
            return If(condition, change(then), change(otherwise), position)
        case Loop(index, count, body, position):
            return Loop(index, count, change(body), position)
        case Scope(label, body, position):
            return Scope(label, change(body), position)
    return statement


def is_left(label: int, body: Body) -> bool:
    return any(isinstance(s, Leave) and s.label == label for s in statements(body))


def falls_through(statement: Stmt) -> bool:
    """Whether the statement after this one can be reached."""
    match statement:
        case Leave() | Return() | Raise():
            return False
        case If():
            return any(not body or falls_through(body[-1]) for body in bodies(statement))
        case Loop():
            return statement.count is not None
        case Scope(label, body):
            return not body or falls_through(body[-1]) or is_left(label, body)
    return True
