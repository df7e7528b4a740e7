"""Refuses a program that could tell changing a list in place from replacing it.

After a change through one name, every other name that may reach the same object is *stale*: the
IR holds its old value, where Python shows the new one. Reading a stale name is refused, as is
reading one that may not be assigned yet.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

from dpverify.api.distributions import Distribution
from dpverify.lang import limits
from dpverify.lang.draft import Mutate, Part, Require
from dpverify.lang.inference import Shapes
from dpverify.lang.ir import (
    Assign,
    Body,
    Const,
    Draw,
    Expr,
    If,
    Leave,
    Loop,
    OutsideSubset,
    Program,
    Raise,
    Return,
    Scope,
    Stmt,
    Var,
)
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.shapes import mutable_depth
from dpverify.lang.traversal import operands, reads
from dpverify.position import Position

DEEP = 5  # stands for this depth and all below it
NEVER = DEEP + 1
_OUTSIDE = "#outside"  # holds what the caller or a module can reach

# (i, name, j): an object i levels down in a value may be the one j levels down in that variable.
Link: TypeAlias = tuple[int, str, int]


@dataclass(frozen=True)
class _Sharing:
    links: frozenset[Link] = frozenset()
    repeats: int = NEVER  # from this depth on, two places in the value may hold one object

    def __or__(self, other: _Sharing) -> _Sharing:
        return _Sharing(self.links | other.links, min(self.repeats, other.repeats))

    def item(self) -> _Sharing:
        links = {(i - 1, n, j) if i else (0, n, min(j + 1, DEEP)) for i, n, j in self.links}
        links.update(link for link in self.links if link[0] == DEEP)
        repeats = NEVER if self.repeats == NEVER else max(self.repeats - 1, 1)
        return _Sharing(frozenset(links), repeats)

    def sunk(self, levels: int) -> _Sharing:
        links = frozenset((min(i + levels, DEEP), name, j) for i, name, j in self.links)
        return _Sharing(links, NEVER if self.repeats == NEVER else min(self.repeats + levels, DEEP))

    def copied(self) -> _Sharing:
        return _Sharing(self.item().sunk(1).links, self.repeats)

    def beside(self, other: _Sharing) -> _Sharing:
        """The sharing of a value that is made of both."""
        common = {link[1] for link in self.links} & {link[1] for link in other.links}
        both = self | other
        depths = [max(i, 1) for i, name, _ in both.links if name in common]
        return _Sharing(both.links, min([both.repeats, *depths]))


_ALONE = _Sharing()
_FOREIGN = _Sharing(frozenset({(0, _OUTSIDE, 0)}))


@dataclass
class _State:
    assigned: set[str]
    sharing: dict[str, _Sharing] = field(default_factory=dict)
    stale: dict[str, Mutate] = field(default_factory=dict)

    def copy(self) -> _State:
        return _State(set(self.assigned), dict(self.sharing), dict(self.stale))

    def bind(self, name: str, sharing: _Sharing) -> None:
        for other in {link[1] for link in self.sharing.pop(name, _ALONE).links} - {_OUTSIDE}:
            old = self.sharing[other]
            kept = frozenset(link for link in old.links if link[1] != name)
            self.sharing[other] = _Sharing(kept, old.repeats)
        self.assigned.add(name)
        self.stale.pop(name, None)
        links = frozenset(link for link in sharing.links if link[1] != name)
        if links or sharing.repeats < NEVER:
            self.sharing[name] = _Sharing(links, sharing.repeats)
        for i, other, j in links:
            if other != _OUTSIDE:
                back = _Sharing(frozenset({(j, name, i)}))
                self.sharing[other] = self.sharing.get(other, _ALONE) | back


def _merge(a: _State | None, b: _State | None) -> _State | None:
    if a is None or b is None:
        return a or b
    sharing = dict(a.sharing)
    for name, found in b.sharing.items():
        if sharing.setdefault(name, found) is not found:
            sharing[name] |= found
    return _State(a.assigned & b.assigned, sharing, b.stale | a.stale)


def check_ownership(program: Program, shapes: Shapes) -> None:
    state = _State(set())
    for name in program.parameters:
        state.bind(name, _FOREIGN if mutable_depth(shapes.of(Var(name))) >= 0 else _ALONE)
    _Checker(shapes).run(program.body, state)


class _Checker:
    def __init__(self, shapes: Shapes) -> None:
        self._shapes = shapes
        self._leaving: dict[int, _State | None] = {}
        self._heads: dict[Loop, _State | None] = {}  # kept, or nested loops take exponential time
        self._steps = 0

    def run(self, body: Body, state: _State | None) -> _State | None:
        for statement in body:
            if state is None:
                break
            for name in reads(*operands(statement)):
                _check_read(name, state, statement.position)
            self._spend(1, statement)
            state = self._step(statement, state)
        return state

    def _spend(self, steps: int, statement: Stmt) -> None:
        self._steps += steps
        if self._steps > limits.ANALYSIS_STEPS:
            reason = "it takes too long to work out which names share a list here"
            raise OutsideSubset(statement.position, reason)

    def _step(self, statement: Stmt, state: _State) -> _State | None:
        if not isinstance(statement, Assign | Draw):
            self._spend(len(state.sharing) + len(state.assigned) // 16, statement)
        match statement:
            case Require():
                pass
            case Assign(target) | Draw(target):
                sharing = self._assigned(statement, state)
                self._spend(len(sharing.links) ** 2 // 16 + 4 * len(sharing.links), statement)
                state.bind(target, sharing)
            case If(_, then, otherwise):
                return _merge(self.run(then, state.copy()), self.run(otherwise, state))
            case Loop():
                return self._loop(statement, state)
            case Scope(label, body):
                return _merge(self.run(body, state), self._leaving.pop(label, None))
            case Leave(label):
                self._leaving[label] = _merge(self._leaving.get(label), state)
                return None
            case Return() | Raise():
                return None
        return state

    def _loop(self, loop: Loop, state: _State) -> _State | None:
        state.assigned.add(loop.index)
        head = _merge(self._heads.get(loop), state)
        while True:
            assert head is not None
            end = self.run(loop.body, head.copy())
            before, head = head, _merge(head, end)
            if head == before:
                break
        self._heads[loop] = before
        match loop.count:
            case None:
                return None
            case Const(int(count)) if count > 0:
                return end
        return before.copy()

    def _assigned(self, statement: Assign | Draw, state: _State) -> _Sharing:
        if isinstance(statement, Draw):
            chosen = statement.distribution is Distribution.CHOICE
            found = self._sharing(statement.args[0], state).item() if chosen else _ALONE
            return self._trimmed(found, Var(statement.target))
        if isinstance(statement, Mutate):
            return self._mutate(statement, state)
        found = self._sharing(statement.value, state)
        if isinstance(statement, Part):
            whole = state.sharing.get(reads(statement.value)[0], _ALONE)
            if whole.repeats == NEVER:
                apart = (link for link in found.links if link[1] not in statement.siblings)
                return _Sharing(frozenset(apart), found.repeats)
        return found

    def _mutate(self, change: Mutate, state: _State) -> _Sharing:
        name, depth = change.target, change.depth
        own = state.sharing.get(name, _ALONE)
        added = self._sharing(change.added, state).copied().sunk(depth) if change.added else _ALONE
        reached = {other for i, other, _ in own.links if i <= depth}
        if _OUTSIDE in reached:
            reason = f"this changes {_called(name)}, which the caller or the module may hold too"
            if change.operands:
                reason += "; if it is a number, annotate the parameter that it comes from"
            raise OutsideSubset(change.position, f"{reason}; work on a copy")
        if own.repeats <= depth:
            reason = f"{_called(name)} may hold one list in several places, as `[[0] * k] * n` does"
            raise OutsideSubset(change.position, reason)
        if any(other == name and j <= depth for _, other, j in added.links):
            raise OutsideSubset(change.position, f"this may put {_called(name)} inside itself")
        for other in reached - change.spared:
            state.stale.setdefault(other, change)
        inside = [i for i, other, j in added.links if other == name for i in (i, j)]
        return own.beside(added) | _Sharing(
            repeats=min([NEVER, *(min(depth, DEEP) for depth in inside)])
        )

    def _sharing(self, expr: Expr, state: _State) -> _Sharing:
        if mutable_depth(self._shapes.of(expr)) < 0:
            return _ALONE
        if isinstance(expr, Const):
            return _FOREIGN
        if isinstance(expr, Var):
            return state.sharing.get(expr.name, _ALONE) | _Sharing(frozenset({(0, expr.name, 0)}))
        args = [self._sharing(arg, state) for arg in expr.args]
        match expr.function:
            case P.ITEM | P.FIELD:
                found = args[0].item()
            case P.LIST | P.TUPLE | P.DICT | P.RECORD:
                found = _together(arg.sunk(1) for arg in args)
            case P.APPEND | P.SET_ITEM:
                found = args[0].copied().beside(args[-1].sunk(1))
            case P.MIN | P.MAX | P.CLAMP:
                found = _together(args)
            case P.MUL:
                found = _together(arg.copied() for arg in args) | _Sharing(repeats=1)
            case _:
                found = _together(arg.copied() for arg in args)
        return self._trimmed(found, expr)

    def _trimmed(self, sharing: _Sharing, expr: Expr) -> _Sharing:
        """Without the levels at which nothing can be changed."""
        depth = mutable_depth(self._shapes.of(expr))
        links = frozenset(link for link in sharing.links if link[0] <= depth)
        return _Sharing(links, sharing.repeats if sharing.repeats <= depth else NEVER)


def _together(parts: Iterable[_Sharing]) -> _Sharing:
    whole = _ALONE
    for part in parts:
        whole = whole.beside(part)
    return whole


def _check_read(name: str, state: _State, position: Position) -> None:
    if name not in state.assigned:
        raise OutsideSubset(position, f"{_called(name)} may not have a value yet")
    if name in state.stale:
        change = state.stale[name]
        where = f"line {position.line}"
        if position.file != change.position.file:
            where += f" of {position.file}"
        if name.startswith("#"):
            reason = f"this changes {_called(change.target)} while {where} is still using it"
        else:
            reason = f"this changes {_called(change.target)}, and {where} may see that"
            reason += f" through {_called(name)}; work on a copy"
        raise OutsideSubset(change.position, reason)


def _called(name: str) -> str:
    spelling = name.partition("#")[0]
    return f"`{spelling}`" if spelling else "a value"
