"""Runs the IR on plain Python values, as directly as its definition allows."""

import itertools

from dpverify.api.noise import DRAWS
from dpverify.lang import ir
from dpverify.lang.primitives import MEANING

CALLS = {distribution: call for call, distribution in DRAWS.items()}


class BrokenProgram(BaseException):
    """The program breaks a rule of the IR. No outcome is mistaken for this."""


def interpret(program, arguments):
    ending = _run(program.body, {name: arguments[name] for name in program.parameters})
    if not isinstance(ending, tuple):
        raise BrokenProgram("a path does not end in a return")
    return ending[0]


def _value(expr, variables):
    if type(expr) is ir.Const:
        return expr.value
    if type(expr) is ir.Var:
        if expr.name not in variables:
            raise BrokenProgram(f"{expr.name} is read before it is assigned")
        return variables[expr.name]
    if type(expr) is not ir.Op:
        raise BrokenProgram(f"{type(expr).__name__} is not a node of the IR")
    pure = isinstance(expr.function, ir.Pure)
    function = expr.function.function if pure else MEANING[expr.function]
    return function(*[_value(arg, variables) for arg in expr.args])


def _run(body, variables):
    """None at the end of the body, else the label that is left or a tuple of the result."""
    for statement in body:
        if (ending := _step(statement, variables)) is not None:
            return ending
    return None


def _step(statement, variables):
    match statement:
        case ir.Assign(target, value) if type(statement) is ir.Assign:
            variables[target] = _value(value, variables)
        case ir.Draw(target, distribution, args):
            variables[target] = CALLS[distribution](*[_value(arg, variables) for arg in args])
        case ir.If(condition, then, otherwise):
            holds = _value(condition, variables)
            if type(holds) is not bool:
                raise BrokenProgram(f"the condition {holds!r} is not a bool")
            return _run(then if holds else otherwise, variables)
        case ir.Loop():
            return _loop(statement, variables)
        case ir.Scope(label, body):
            ending = _run(body, variables)
            return None if ending == label else ending
        case ir.Leave(label):
            return label
        case ir.Return(value):
            return (_value(value, variables),)
        case ir.Raise(exception, args):
            raise exception(*[_value(arg, variables) for arg in args])
        case _:
            raise BrokenProgram(f"{type(statement).__name__} is not a node of the IR")
    return None


def _loop(loop, variables):
    count = None if loop.count is None else _value(loop.count, variables)
    if not isinstance(count, int | None):
        raise BrokenProgram(f"the count {count!r} is not an int")
    ending = None
    for index in itertools.count() if count is None else range(count):
        variables[loop.index] = index
        if (ending := _run(loop.body, variables)) is not None:
            break
    variables.pop(loop.index, None)
    return ending
