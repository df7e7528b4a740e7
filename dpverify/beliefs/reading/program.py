"""Runs the IR with stand-ins. They do the arithmetic, so each primitive keeps its plain meaning."""

from __future__ import annotations

import copy
import itertools
import math
import operator
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeAlias, assert_never

from dpverify.beliefs.errors import QueryError
from dpverify.beliefs.reading.draws import FORKS
from dpverify.beliefs.reading.run import Run
from dpverify.beliefs.reading.stand_ins import StandIn, apply, contains, settled
from dpverify.beliefs.reading.unknowns import Unknown
from dpverify.compute.flow import Flow
from dpverify.lang import ir
from dpverify.lang.primitives import MEANING
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.traversal import operands, reads, statements, writes

Variables: TypeAlias = dict[str, Any]
Evaluator: TypeAlias = Callable[[Variables], Any]
# None at the end of a body, else the label that is left, or a tuple of the result.
Step: TypeAlias = Callable[[Variables, Run], Any]

# These only move a value about, or leave the work to its operators.
_BLIND = (
    *(P.ADD, P.SUB, P.MUL, P.DIV, P.FLOOR_DIV, P.MOD, P.POW, P.NEG, P.BIT_AND, P.BIT_OR, P.BIT_XOR),
    *(P.SHIFT_LEFT, P.SHIFT_RIGHT, P.INVERT, P.LT, P.LE, P.GT, P.GE, P.EQ, P.NE, P.IS, P.NOT),
    *(P.BOOL, P.ABS, P.MIN, P.MAX, P.CLAMP, P.ROUND, P.FLOOR, P.CEIL, P.LIST, P.TUPLE, P.DICT),
    *(P.RANGE, P.TO_LIST, P.TO_TUPLE, P.VALUES, P.UNPACK, P.LEN, P.ITEM, P.SLICE, P.FIELD),
    *(P.RECORD, P.APPEND, P.SET_ITEM, P.ARGMAX, P.ARGMIN, P.ARGSORT),
)


def _is_instance(value: Any, classes: tuple[type, ...]) -> bool:
    if isinstance(value, StandIn):
        return issubclass(int if value.whole else float, classes)
    return isinstance(value, classes)


_MEANING: dict[P, Callable[..., Any]] = {
    **{each: partial(apply, meaning) for each, meaning in MEANING.items()},
    **{each: MEANING[each] for each in _BLIND},
    P.CONTAINS: contains,
    P.IS_INSTANCE: _is_instance,
}


class Compiled:
    def __init__(self, program: ir.Program) -> None:
        self._live = Flow(program).live
        self._assigned = writes(program.body)
        used = (part for statement in statements(program.body) for part in operands(statement))
        self._read = set(reads(*used))
        self._loops: list[str] = []
        self._step = self._body(program.body)

    def __call__(self, variables: Variables, run: Run) -> Any:
        return self._step(variables, run)[0]

    def _body(self, body: ir.Body) -> Step:
        steps = [self._statement(statement) for statement in body]

        def run_all(variables: Variables, run: Run) -> Any:
            for step in steps:
                if (ending := step(variables, run)) is not None:
                    return ending
            return None

        return steps[0] if len(steps) == 1 else run_all

    def _statement(self, statement: ir.Stmt) -> Step:
        step = self._unplaced(statement)

        def placed(variables: Variables, run: Run) -> Any:
            try:
                return step(variables, run)
            except QueryError as error:
                error.position = error.position or statement.position
                raise

        return placed

    def _unplaced(self, statement: ir.Stmt) -> Step:
        parts = [_evaluator(operand) for operand in operands(statement)]
        match statement:
            case ir.Assign(target, ir.Op(P.DICT, (key, ir.Const()))) if target not in self._read:
                item = _evaluator(key)  # `in` on a set asks only that the item can be hashed
                return lambda v, _: _check_hashable(item(v))
            case ir.Assign(target):
                return lambda v, _: v.__setitem__(target, parts[0](v))
            case ir.Draw(target, distribution):
                draw = FORKS[distribution]
                return lambda v, _: v.__setitem__(target, draw(*[part(v) for part in parts]))
            case ir.If(_, then, otherwise):
                yes, no = self._body(then), self._body(otherwise)
                return lambda v, run: (yes if parts[0](v) else no)(v, run)
            case ir.Loop():
                return self._loop(statement, parts)
            case ir.Scope(label, body):
                inner = self._body(body)
                return lambda v, run: None if (ending := inner(v, run)) == label else ending
            case ir.Leave(label):
                return lambda v, _: label
            case ir.Return():
                return lambda v, _: (parts[0](v),)
            case ir.Raise(exception):

                def fail(variables: Variables, _: Run) -> None:
                    raise exception(*[part(variables) for part in parts])

                return fail
            case _:
                assert_never(statement)

    def _loop(self, loop: ir.Loop, count: list[Evaluator]) -> Step:
        rounds = f"rounds of {loop.index}"
        self._loops += [loop.index, rounds]
        names = [*(self._live[loop] & self._assigned), *self._loops]
        body = self._body(loop.body)
        del self._loops[-2:]

        def repeat(variables: Variables, run: Run) -> Any:
            def future() -> Hashable:
                values = [_fingerprint(variables.get(name, ...)) for name in names]
                return None if None in values else (loop, *values)

            total = variables[rounds] = settled(count[0](variables)) if count else None
            for index in itertools.count() if total is None else range(total):
                variables[loop.index] = index
                run.tick()
                run.meet(future)
                if (ending := body(variables, run)) is not None:
                    return ending
            return None

        return repeat


def _check_hashable(item: Any) -> None:
    if type(item) is tuple:
        for part in item:
            _check_hashable(part)
    elif not isinstance(item, StandIn):
        hash(item)


def _fingerprint(value: Any) -> Any:
    """Equal only for values that behave alike. None if there is no telling."""
    if isinstance(value, StandIn):
        return (Unknown, value.name) if isinstance(value, Unknown) else None
    if type(value) is float:
        return value, math.copysign(1, value)
    if value is None or value is ... or type(value) in (bool, int, str, bytes):
        return type(value), value
    if type(value) not in (list, tuple, dict):
        return None
    parts = [*map(_fingerprint, value.items() if type(value) is dict else value)]
    return None if None in parts else (type(value), *parts)


def _evaluator(expression: ir.Expr) -> Evaluator:
    if isinstance(expression, ir.Const):
        value = copy.deepcopy(expression.value)  # a belief outlives the call that made it
        return lambda _: value
    if isinstance(expression, ir.Var):
        return operator.itemgetter(expression.name)
    parts = [_evaluator(arg) for arg in expression.args]
    if isinstance(expression.function, ir.Pure):
        function = expression.function.function
        return lambda v: function(*[settled(part(v)) for part in parts])
    function = _MEANING[expression.function]
    if len(parts) == 2:
        first, second = parts
        return lambda v: function(first(v), second(v))
    return lambda v: function(*[part(v) for part in parts])
