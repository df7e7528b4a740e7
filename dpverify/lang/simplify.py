"""Removes the copies, temporaries and scopes that lowering leaves behind."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Mapping

from dpverify.lang.ir import Assign, Body, Const, Draw, Expr, If, Leave, Loop, Op, Scope, Stmt, Var
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.traversal import (
    falls_through,
    is_left,
    operands,
    reads,
    statements,
    subexpressions,
    with_bodies,
    with_operands,
    writes,
)

_LARGEST_MOVED = 40  # so that moving expressions into one another cannot nest them without end


def simplify(body: Body) -> Body:
    body = _unscoped(body, frozenset())
    body = _Inliner(body).run(body)
    body = _propagated(body, {})
    for _ in range(2):
        body = _Inliner(body).run(body)
    return body


def _unscoped(body: Body, ending: frozenset[int]) -> Body:
    """`ending` holds the scopes that end where `body` does: to leave one there does nothing."""
    result: list[Stmt] = []
    for place, statement in enumerate(body):
        rest = body[place + 1 :]
        if isinstance(statement, If) and len(rest) < 8 and _skips(statement, rest, ending):
            statement, rest = dataclasses.replace(statement, otherwise=rest), ()
        last = frozenset() if rest else ending
        match statement:
            case Leave(label) if label in ending:
                break
            case Scope(label, inner, position):
                inner = _unscoped(inner, last | {label})
                result += [Scope(label, inner, position)] if is_left(label, inner) else inner
            case If(condition, then, otherwise, position):
                branches = _unscoped(then, last), _unscoped(otherwise, last)
                result.append(If(condition, *branches, position))
            case _:
                result.append(with_bodies(statement, lambda b: _unscoped(b, frozenset())))
        if not rest or (result and not falls_through(result[-1])):
            break
    return tuple(result)


def _skips(branch: If, rest: Body, ending: frozenset[int]) -> bool:
    last = branch.then[-1] if branch.then else None
    return bool(rest) and not branch.otherwise and isinstance(last, Leave) and last.label in ending


def _propagated(body: Body, copies: dict[str, Expr]) -> Body:
    """Reads of a copy become reads of its source. `copies` is brought up to date."""
    result = []
    for statement in body:
        statement = with_operands(statement, lambda expr: _substituted(expr, copies))
        written = writes((statement,))
        before = dict(copies) if isinstance(statement, If | Scope) else copies
        for name, source in list(copies.items()) if written else ():
            if name in written or (isinstance(source, Var) and source.name in written):
                del copies[name]
        match statement:
            case Assign(target, Var(name)) if name == target:
                continue
            case Assign(target, Var() as source) if "#" in target:
                copies[target] = source
            case Assign(target, Const() as source) if target.startswith("#"):
                copies[target] = source
            case If() | Loop() | Scope():
                statement = with_bodies(statement, lambda b, c=before: _propagated(b, dict(c)))  # type: ignore[misc]
        result.append(statement)
        if len(copies) > 200:
            del copies[next(iter(copies))]  # keeps the time linear
    return tuple(result)


def _substituted(expr: Expr, values: Mapping[str, Expr]) -> Expr:
    if isinstance(expr, Op):
        return Op(expr.function, tuple(_substituted(arg, values) for arg in expr.args))
    return values.get(expr.name, expr) if isinstance(expr, Var) else expr


class _Inliner:
    """Drops what nothing reads, and moves a temporary into the statement after it."""

    def __init__(self, body: Body) -> None:
        every = list(statements(body))
        self._reads = Counter(name for s in every for name in reads(*operands(s)))

    def run(self, body: Body) -> Body:
        result: list[Stmt] = []
        for statement in body:
            statement = with_bodies(statement, self.run)
            if self._is_idle(statement):
                continue
            while result and (merged := self._merged(result[-1], statement)):
                result.pop()
                statement = merged
            result.append(statement)
        return tuple(result)

    def _is_idle(self, statement: Stmt) -> bool:
        if isinstance(statement, Assign):
            return not self._reads[statement.target] and _cannot_raise(statement.value)
        if isinstance(statement, If):
            return not (statement.then or statement.otherwise) and _cannot_raise(
                statement.condition
            )
        return False

    def _merged(self, first: Stmt, second: Stmt) -> Stmt | None:
        if not isinstance(first, Assign | Draw):
            return None
        name = first.target
        if not name.startswith("#") or self._reads[name] != 1:
            return None
        if isinstance(first, Draw):
            match second:
                case Assign(target, Var(source)) if source == name:
                    return dataclasses.replace(first, target=target)
            return None
        if first.position.file != second.position.file or name in reads(first.value):
            return None
        if sum(1 for _ in subexpressions(first.value)) > _LARGEST_MOVED:
            return None
        if not _comes_first(name, operands(second)):
            return None
        return with_operands(second, lambda expr: _substituted(expr, {name: first.value}))


def _cannot_raise(expr: Expr) -> bool:
    if isinstance(expr, Op):
        return expr.function in (P.LIST, P.TUPLE, P.IS) and all(map(_cannot_raise, expr.args))
    return True


def _comes_first(name: str, exprs: tuple[Expr, ...]) -> bool:
    """Whether `name` is read before anything that could raise is evaluated."""
    for expr in exprs:
        if name in reads(expr):
            return not isinstance(expr, Op) or _comes_first(name, expr.args)
        if not _cannot_raise(expr):
            break
    return False
