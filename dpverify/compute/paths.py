"""Runs a program on fixed arguments along all its paths at once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, assert_never

from dpverify.compute.chance import total
from dpverify.compute.draws import draw
from dpverify.compute.flow import Flow
from dpverify.compute.merging import merge
from dpverify.compute.operations import Evaluator, Raises, call, compile_expression
from dpverify.compute.state import Run, State
from dpverify.compute.symbols import Mixture, read, rounded, settled
from dpverify.compute.targets import Match, Target, may_arrive
from dpverify.lang import ir
from dpverify.outcomes import Raised, raised

# A `while` loop may never run out of paths. After this many rounds, those with a chance below
# exp(_NEGLIGIBLE) are given up, and count towards the upper bound of every event.
_SURE_ROUNDS = 16
_NEGLIGIBLE = -45.0


class Interpreter:
    """What can be worked out about a program before its arguments are known."""

    def __init__(self, program: ir.Program) -> None:
        self.program = program
        self.flow = Flow(program)
        self._compiled: dict[ir.Expr, Evaluator] = {}

    def evaluator(self, expression: ir.Expr) -> Evaluator:
        if expression not in self._compiled:
            self._compiled[expression] = compile_expression(expression)
        return self._compiled[expression]

    def outcomes(self, arguments: Mapping[str, Any], run: Run) -> list[tuple[State, Any]]:
        """Each path, with the value that it returns or with `Raised`."""
        return _Paths(self, run, None).ends(arguments)

    def reaching(self, arguments: Mapping[str, Any], target: Target, run: Run) -> list[State]:
        """The paths, each narrowed to the noise with which it ends in the target."""
        if isinstance(target.template, Raised):
            ends = self.outcomes(arguments, run)
            return [state for state, end in ends if type(end) is Raised and end == target.template]
        ends = _Paths(self, run, target).ends(arguments)
        return [
            arrived
            for state, end in ends
            if type(end) is not Raised
            for arrived in _arrive(state, end, target, run)
        ]


def _arrive(state: State, value: Any, target: Target, run: Run) -> list[State]:
    match = Match()
    bounds = run.narrowed(state.bounds, match.constraints) if match.fits(value, target) else None
    if bounds is None:
        return []
    state.bounds = bounds
    # Read the mixtures one at a time, forgetting each, so that independent ones do not multiply.
    state.values = {"unread": tuple([mixture for mixture, _ in match.unread])}
    states = [state]
    for _, part in match.unread:
        kept: list[State] = []

        def step(state: State, part: Target = part, kept: list[State] = kept) -> None:
            first, *rest = state.values["unread"]
            if Match().fits(first.read(run) if type(first) is Mixture else first, part):
                state.values["unread"] = tuple(rest)
                kept.append(state)

        run.each(states, step)
        states = merge(kept, ["unread"], run) if len(kept) > 1 else kept
    return states


class _Paths:
    def __init__(self, interpreter: Interpreter, run: Run, target: Target | None) -> None:
        self._interpreter = interpreter
        self._flow = interpreter.flow
        self._run = run
        self._target = target
        self._ended: list[tuple[State, Any]] = []
        self._left: dict[int, list[State]] = defaultdict(list)
        self._counts: list[str] = []  # where each enclosing loop keeps its number of rounds

    def ends(self, arguments: Mapping[str, Any]) -> list[tuple[State, Any]]:
        self._body(self._interpreter.program.body, [State(dict(arguments))])
        return self._ended

    def _values(
        self, states: list[State], evaluate: Callable[[dict[str, Any], Run], Any]
    ) -> list[tuple[State, Any]]:
        """The value in each state that results. Those that raise are set aside."""
        results = []
        run = self._run

        def step(state: State) -> None:
            try:
                results.append((state, evaluate(state.values, run)))
            except Raises as stop:
                self._ended.append((state, raised(stop.error)))

        run.each(states, step)
        return results

    def _body(self, body: ir.Body, states: list[State]) -> list[State]:
        for statement in body:
            if not states:
                break
            states = self._statement(statement, states)
        return states

    def _statement(self, statement: ir.Stmt, states: list[State]) -> list[State]:
        evaluator = self._interpreter.evaluator
        match statement:
            case ir.Assign():
                results = self._values(states, evaluator(statement.value))
                destination = self._flow.destination.get(statement)
                if destination and (target := self._target):
                    results = [r for r in results if may_arrive(r[1], destination, target)]
                return _assigned(statement.target, results)
            case ir.If():
                results = self._values(states, evaluator(statement.condition))
                yes = self._body(statement.then, [state for state, held in results if held])
                no = self._body(statement.otherwise, [state for state, held in results if not held])
                return yes + no
            case ir.Draw():
                parts, distribution = [*map(evaluator, statement.args)], statement.distribution
                results = self._values(
                    states, lambda v, run: draw(distribution, [p(v, run) for p in parts], run)
                )
                return _assigned(statement.target, results)
            case ir.Scope():
                return self._body(statement.body, states) + self._left.pop(statement.label, [])
            case ir.Leave():
                self._left[statement.label] += states
            case ir.Loop():
                return self._loop(statement, states)
            case ir.Return():
                value = evaluator(statement.value)
                # With a target, mixtures are read later and more cheaply.
                results = self._values(
                    states, value if self._target else lambda v, run: read(value(v, run), run)
                )
                self._ended += results
            case ir.Raise():
                parts, exception = [*map(evaluator, statement.args)], statement.exception

                def fail(values: dict[str, Any], run: Run) -> None:
                    args = rounded(settled([part(values, run) for part in parts], run))
                    raise Raises(call(exception, args))

                self._values(states, fail)
            case _:
                assert_never(statement)
        return []

    def _loop(self, loop: ir.Loop, states: list[State]) -> list[State]:
        count = f"rounds of {loop.index}"
        if loop.count is not None:
            rounds = self._interpreter.evaluator(loop.count)
            results = self._values(states, lambda v, run: settled(rounds(v, run), run))
            states = _assigned(count, results)
        self._counts.append(count)
        names = [*(self._flow.live[loop] & self._flow.assigned), *self._counts]
        done: list[State] = []
        index = 0
        while True:
            if loop.count is not None:
                done += [state for state in states if state.values[count] <= index]
                states = [state for state in states if state.values[count] > index]
            elif index >= _SURE_ROUNDS:
                faint = [state.weight for state in states if state.weight.high < _NEGLIGIBLE]
                self._run.lost = total([self._run.lost, *faint])
                states = [state for state in states if state.weight.high >= _NEGLIGIBLE]
            if not states:
                self._counts.pop()
                return done
            self._run.spend(1)
            for state in states:
                state.values[loop.index] = index
            states = self._body(loop.body, states)
            index += 1
            if len(states) > 1 or (loop.count is None and index >= _SURE_ROUNDS):
                _forget(states, self._flow.consumed[loop] & self._flow.assigned, index)
                states = merge(states, names, self._run)


def _assigned(name: str, results: list[tuple[State, Any]]) -> list[State]:
    for state, value in results:
        state.values[name] = value
    return [state for state, _ in results]


def _forget(states: list[State], names: frozenset[str], rounds: int) -> None:
    """Blanks the entries that a loop has passed, so that states differing in them can merge."""
    for state in states:
        for name in names:
            items = state.values.get(name)
            if type(items) is list:
                state.values[name] = [None] * min(rounds, len(items)) + items[rounds:]
