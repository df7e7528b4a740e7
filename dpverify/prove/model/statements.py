"""Runs statements on symbolic values, joining the paths again after each."""

from __future__ import annotations

from typing import assert_never

from dpverify.lang import ir
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.terms import FALSE, TRUE, Term
from dpverify.prove.model.comparisons import is_true
from dpverify.prove.model.draws import draw
from dpverify.prove.model.expressions import evaluate
from dpverify.prove.model.loops import last_set, run_loop
from dpverify.prove.model.run import OUT, RESULT, Environment, Raised, Run, join
from dpverify.prove.model.values import Node, Value, just, numeric


def call(run: Run, program: ir.Program, arguments: Environment) -> Value:
    """What the program returns or raises."""
    run.path, run.exits = (), []
    try:
        run_block(run, program.body, arguments)
        endings = run.conditions(0, 0)
    finally:
        run.path, run.exits = (), []  # what follows a call that gave up must not assume its path
    run.trace.endings = [(guard, exit.position) for guard, exit in endings]
    outcome = join([(guard, exit.variables) for guard, exit in endings])
    return outcome[RESULT] if outcome else ()


def run_block(run: Run, body: ir.Body, variables: Environment) -> Environment | None:
    """The variables after the block, or None if no run gets to its end."""
    current: Environment | None = dict(variables)
    for statement in body:
        if current is None or FALSE in run.path:
            return None
        run.position = statement.position
        current = _run(run, statement, current)
    return None if FALSE in run.path else current


def _run(run: Run, statement: ir.Stmt, variables: Environment) -> Environment | None:
    def values(*expressions: ir.Expr) -> list[Value]:
        return [evaluate(run, expression, variables) for expression in expressions]

    match statement:
        case ir.Assign(target, value):
            return _assign(run, variables, target, *values(value))
        case ir.Draw(target, _, args):
            given = values(*args)
            return _assign(
                run, variables, target, draw(run, statement, given) if all(given) else ()
            )
        case ir.If(condition):
            [tested] = values(condition)
            return _branch(run, statement, is_true(run, tested), variables) if tested else None
        case ir.Loop():
            return run_loop(run, statement, variables, run_block)
        case ir.Scope(label, body):
            return _scope(run, label, body, variables)
        case ir.Leave(label):
            run.leave(label, variables)
        case ir.Return(value):
            if result := values(value)[0]:
                run.leave(OUT, {RESULT: result})
        case ir.Raise(exception, args):
            if all(shown := values(*args)):
                key = Raised(exception, statement)
                run.leave(OUT, {RESULT: just(Node(key, (), tuple(shown)))})
        case _:
            assert_never(statement)
    return None


def _assign(run: Run, variables: Environment, target: str, value: Value) -> Environment | None:
    variables[target] = value
    if run.loop and (marker := last_set(target, run.loop.index)) in variables:
        variables[marker] = numeric(run.loop.index)
    return variables if value else None


def _branch(
    run: Run, statement: ir.If, condition: Term, variables: Environment
) -> Environment | None:
    condition = run.simplify(condition)
    if condition is TRUE or condition is FALSE:
        return run_block(
            run, statement.then if condition is TRUE else statement.otherwise, variables
        )
    path, start, ends = run.path, len(run.exits), []
    for guard, body in (condition, statement.then), (a.not_(condition), statement.otherwise):
        run.path = (*path, guard)
        if (end := run_block(run, body, variables)) is not None:
            ends.append((guard, end))
    run.rejoin(path, start)
    return join(ends)


def _scope(run: Run, label: int, body: ir.Body, variables: Environment) -> Environment | None:
    path, start = run.path, len(run.exits)
    end = run_block(run, body, variables)
    found = run.conditions(len(path), start)
    ends = [(guard, exit.variables) for guard, exit in found if exit.label == label]
    run.exits[start:] = [exit for exit in run.exits[start:] if exit.label != label]
    run.rejoin(path, start)
    return join([*ends, *([] if end is None else [(TRUE, end)])])
