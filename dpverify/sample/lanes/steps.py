"""The program as a flat list of steps, so that a group of lanes can wait at any of them."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, assert_never

from dpverify.lang import ir
from dpverify.lang.primitives import Primitive
from dpverify.position import Position
from dpverify.sample.lanes.draws import DRAW_OPERATIONS
from dpverify.sample.lanes.expressions import Evaluate, applied, compiled
from dpverify.sample.lanes.operation import Operation


class Action(Enum):
    ASSIGN = auto()
    DRAW = auto()
    BRANCH = auto()  # lanes in which the value is false go to `otherwise`
    JUMP = auto()
    TURN = auto()  # the end of a loop's body: counts `target` up, and jumps back
    END = auto()  # returns the value, unless it raises


@dataclass(slots=True, eq=False)
class Step:
    action: Action
    position: Position
    next: int
    evaluate: Evaluate = lambda group: None
    reads: frozenset[str] = frozenset()
    target: str = ""
    otherwise: int = -1
    live: frozenset[str] = frozenset()  # the variables that this step or a later one may read
    last_stretch: bool = False  # no branch or loop is left, so there is no point in waiting


def steps_of(program: ir.Program) -> list[Step]:
    """Every step leads to later ones, but for the turn of a loop."""
    writer = _Writer()
    writer.body(program.body)
    steps = writer.steps
    for step in reversed(steps):
        if step.action in (Action.ASSIGN, Action.DRAW, Action.JUMP) and step.next < len(steps):
            step.last_stretch = steps[step.next].last_stretch
        else:
            step.last_stretch = step.action is Action.END
    _mark_live(steps)
    return steps


class _Writer:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._leaving: dict[int, list[Step]] = {}

    def body(self, body: ir.Body) -> None:
        for statement in body:
            self._statement(statement)

    def _statement(self, statement: ir.Stmt) -> None:
        at = statement.position
        match statement:
            case ir.Assign(target, value):
                self._add(Action.ASSIGN, at, value, target)
            case ir.Draw(target, distribution, args):
                rule, parts = DRAW_OPERATIONS[distribution].by_rule, list(map(compiled, args))
                step = self._add(Action.DRAW, at, target=target)
                step.evaluate = lambda group: rule(group, *[part(group) for part in parts])
                step.reads = _reads(*args)
            case ir.If(condition, then, otherwise):
                branch = self._add(Action.BRANCH, at, condition)
                self.body(then)
                skip = self._add(Action.JUMP, at) if otherwise else None
                branch.otherwise = len(self.steps)
                self.body(otherwise)
                if skip:
                    skip.next = len(self.steps)
            case ir.Loop():
                self._loop(statement)
            case ir.Scope(label, body):
                self._leaving[label] = []
                self.body(body)
                for step in self._leaving.pop(label):
                    step.next = len(self.steps)
            case ir.Leave(label):
                self._leaving[label].append(self._add(Action.JUMP, at))
            case ir.Return(value):
                self._add(Action.END, at, value)
            case ir.Raise(exception, args):

                def throw(*values: Any) -> None:
                    raise exception(*values)

                step = self._add(Action.END, at)
                step.evaluate = applied(Operation(throw), list(map(compiled, args)))
                step.reads = _reads(*args)
            case _:
                assert_never(statement)

    def _loop(self, loop: ir.Loop) -> None:
        at, count = loop.position, f"{loop.index}#count"
        if loop.count is not None:
            self._add(Action.ASSIGN, at, loop.count, count)
        self._add(Action.ASSIGN, at, ir.Const(0), loop.index)
        head, test = len(self.steps), None
        if loop.count is not None:
            more = ir.Op(Primitive.LT, (ir.Var(loop.index), ir.Var(count)))
            test = self._add(Action.BRANCH, at, more)
        self.body(loop.body)
        following = ir.Op(Primitive.ADD, (ir.Var(loop.index), ir.Const(1)))
        self._add(Action.TURN, at, following, loop.index).next = head
        if test:
            test.otherwise = len(self.steps)

    def _add(
        self, action: Action, position: Position, value: ir.Expr | None = None, target: str = ""
    ) -> Step:
        step = Step(action, position, len(self.steps) + 1, target=target)
        if value is not None:
            step.evaluate, step.reads = compiled(value), _reads(value)
        self.steps.append(step)
        return step


def _reads(*expressions: ir.Expr) -> frozenset[str]:
    names, pending = set(), list(expressions)
    while pending:
        match pending.pop():
            case ir.Var(name):
                names.add(name)
            case ir.Op(args=args):
                pending += args
    return frozenset(names)


def _mark_live(steps: list[Step]) -> None:
    changed = True
    while changed:
        changed = False
        for step in reversed(steps):
            later = () if step.action is Action.END else (step.next, step.otherwise)
            after = [steps[place].live for place in later if 0 <= place < len(steps)]
            live = frozenset().union(*after) - {step.target} | step.reads
            changed |= live != step.live
            step.live = live
