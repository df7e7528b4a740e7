"""What the rest of a program does with each variable: two backward analyses."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple, TypeAlias, TypeGuard, assert_never

from dpverify.lang import ir
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.traversal import operands, reads, statements, writes


class Place(IntEnum):
    """Where the items of a sequence stand in another. Each implies the ones before it."""

    INSIDE = 0
    START = 1
    WHOLE = 2


class Destination(NamedTuple):
    """If the run returns, the variable's items stand in the part of the result at `path`."""

    name: str
    path: tuple[int, ...]
    place: Place


Facts: TypeAlias = frozenset[Destination] | None  # None: the run cannot return from here


class Flow:
    def __init__(self, program: ir.Program) -> None:
        self.live: dict[ir.Loop, frozenset[str]] = {}  # between two rounds
        self.before: dict[ir.Stmt, frozenset[str]] = {}  # live as the statement starts
        # Lists that the loop reads once, entry by entry, and that nothing reads after it.
        self.consumed: dict[ir.Loop, frozenset[str]] = {}
        self.destination: dict[ir.Assign, Destination] = {}  # of the result of an APPEND
        self.assigned = frozenset(writes(program.body))
        self._live_before(program.body, frozenset(), {})
        self._facts_before(program.body, None, {})

    def _live_before(
        self, body: ir.Body, live: frozenset[str], exits: dict[int, frozenset[str]]
    ) -> frozenset[str]:
        for statement in reversed(body):
            match statement:
                case ir.Assign(target) | ir.Draw(target):
                    live = live - {target}
                case ir.If(_, then, otherwise):
                    live = self._live_before(then, live, exits) | self._live_before(
                        otherwise, live, exits
                    )
                case ir.Loop(index, _, inner):
                    later = live.union(*exits.values())
                    live |= self._live_before(inner, live, exits)
                    self._live_before(inner, live, exits)
                    self.live[statement] = live
                    used = [e for each in statements(inner) for e in operands(each)]
                    others = {name for e in used for name in _read_whole(e, index)}
                    self.consumed[statement] = live - later - others - {index, *writes(inner)}
                case ir.Scope(label, inner):
                    live = self._live_before(inner, live, {**exits, label: live})
                case ir.Leave(label):
                    live = exits[label]
                case ir.Return() | ir.Raise():
                    live = frozenset()
                case _:
                    assert_never(statement)
            live = self.before[statement] = live.union(reads(*operands(statement)))
        return live

    def _facts_before(self, body: ir.Body, facts: Facts, exits: dict[int, Facts]) -> Facts:
        for statement in reversed(body):
            match statement:
                case ir.Assign() | ir.Draw():
                    facts = self._before_assignment(statement, facts)
                case ir.If(_, then, otherwise):
                    facts = _both(
                        self._facts_before(then, facts, exits),
                        self._facts_before(otherwise, facts, exits),
                    )
                case ir.Loop(_, count, inner):
                    facts = None if count is None else facts
                    while (fewer := _both(facts, self._facts_before(inner, facts, exits))) != facts:
                        facts = fewer
                case ir.Scope(label, inner):
                    facts = self._facts_before(inner, facts, {**exits, label: facts})
                case ir.Leave(label):
                    facts = exits[label]
                case ir.Return(value):
                    facts = frozenset(_sources(value, (), Place.WHOLE))
                case ir.Raise():
                    facts = None
                case _:
                    assert_never(statement)
        return facts

    def _before_assignment(self, statement: ir.Assign | ir.Draw, facts: Facts) -> Facts:
        if facts is None:
            return None
        own = {fact for fact in facts if fact.name == statement.target}
        if isinstance(statement, ir.Draw):
            return facts - own
        value = statement.value
        self.destination.pop(statement, None)  # from a round that assumed too much
        if own and isinstance(value, ir.Op) and value.function is P.APPEND:
            self.destination[statement] = max(own, key=lambda fact: (fact.place, fact.path))
        return (facts - own).union(*(_sources(value, fact.path, fact.place) for fact in own))


def _both(first: Facts, second: Facts) -> Facts:
    if first is None or second is None:
        return second if first is None else first
    return first & second


def _sources(value: ir.Expr, path: tuple[int, ...], place: Place) -> Iterator[Destination]:
    """What follows for the variables in `value` if it stands at this place."""
    match value:
        case ir.Var(name):
            yield from (Destination(name, path, weaker) for weaker in Place if weaker <= place)
        case ir.Op(P.APPEND | P.TO_LIST | P.TO_TUPLE, (first, *_)):
            yield from _sources(first, path, min(place, Place.START))
        case ir.Op(P.ADD, (first, second)):
            yield from _sources(first, path, min(place, Place.START))
            yield from _sources(second, path, Place.INSIDE)
        case ir.Op(P.LIST | P.TUPLE | P.DICT as function, items) if place is Place.WHOLE:
            keys = {key.value for key in items[::2] if _is_word(key)}
            if function is not P.DICT or 2 * len(keys) == len(items):
                for position, item in enumerate(items):
                    yield from _sources(item, (*path, position), place)


def _is_word(expression: ir.Expr) -> TypeGuard[ir.Const]:
    return isinstance(expression, ir.Const) and isinstance(expression.value, str)


def _read_whole(expression: ir.Expr, index: str) -> set[str]:
    """The variables read, leaving out lists that are only read at `index`."""
    match expression:
        case ir.Op(P.ITEM, (ir.Var(), ir.Var(name))) if name == index:
            return set()
        case ir.Op(_, args):
            return {name for arg in args for name in _read_whole(arg, index)}
    return set(reads(expression))
