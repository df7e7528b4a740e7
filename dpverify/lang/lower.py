"""Lowers a Python function to the IR, or says which line leaves the subset."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any

from dpverify.lang import calls, statements
from dpverify.lang.builder import Builder
from dpverify.lang.finish import finish, settle_operators
from dpverify.lang.inference import infer
from dpverify.lang.ir import Body, OutsideSubset, Program, Return, Var
from dpverify.lang.names import Frame, Lowering, names_of
from dpverify.lang.ownership import check_ownership
from dpverify.lang.parameters import shape_of_parameter
from dpverify.lang.shapes import ANYTHING, Shape
from dpverify.lang.simplify import simplify
from dpverify.lang.source import definition_of
from dpverify.lang.streams import NONE
from dpverify.lang.values import Arguments, name_of
from dpverify.position import Position


def lower(function: Callable[..., Any]) -> Program:
    """The program that calling `function` runs. Raises `OutsideSubset` if the IR cannot say it."""
    inner = inspect.unwrap(function)
    code = getattr(inner, "__code__", None)
    position = Position(code.co_filename, code.co_firstlineno) if code else Position("<unknown>", 1)
    parameters = inspect.signature(function).parameters
    module = getattr(inner, "__globals__", {})
    stated = {name: shape_of_parameter(found, module) for name, found in parameters.items()}
    shapes = {name: shape or ANYTHING for name, shape in stated.items()}
    b = Builder(position, shapes, lambda callee, given: calls.call(lowering, callee, given))
    lowering = Lowering(b, statements.inline)
    try:
        _draft(lowering, function, parameters, [n for n, shape in stated.items() if shape is None])
        return Program(tuple(parameters), _finished(tuple(b.block), shapes, b.position), b.position)
    except RecursionError:
        raise OutsideSubset(b.position, "the code is nested too deeply") from None


def _draft(
    lowering: Lowering,
    function: object,
    parameters: Mapping[str, inspect.Parameter],
    not_plain: list[str],
) -> None:
    b = lowering.builder
    while isinstance(function, FunctionType) and (declared := calls.guard_of(function)):
        calls.check_guard(lowering, declared, Arguments((), {n: Var(n) for n in parameters}))
        function = declared.function
    if not isinstance(function, FunctionType):
        b.refuse(f"{name_of(function)} is not a plain Python function")
    definition = definition_of(function)
    frame = Frame(lowering, function, names_of(definition))
    b.position = frame.position(definition)
    given = definition.args
    if given.vararg or given.kwarg:
        b.refuse(f"`{function.__code__.co_name}` takes `*` or `**` arguments; name each parameter")
    own = inspect.signature(function, follow_wrapped=False).parameters
    if list(own) != list(parameters) or not all(_same_default(own[n], parameters[n]) for n in own):
        b.refuse("this wrapper's parameters or defaults are not those of the function it wraps")
    frame.variables.update((name, Var(name)) for name in parameters)
    frame.unreadable.update((name, f"`{name}` is not plain data") for name in not_plain)
    frame.returned = lambda value: b.emit(Return(b.data(value), b.position))
    statements.run(frame, statements.checked_body(frame, definition))
    b.emit(Return(NONE, Position(b.position.file, definition.end_lineno or definition.lineno)))


def _same_default(x: inspect.Parameter, y: inspect.Parameter) -> bool:
    is_atom = type(x.default) in (int, float, str)
    return x.default is y.default or (is_atom and repr(x.default) == repr(y.default))


def _finished(draft: Body, parameters: Mapping[str, Shape], position: Position) -> Body:
    shapes = infer(draft, parameters)
    body = settle_operators(draft, shapes)
    plain = finish(body, shapes)
    check_ownership(Program(tuple(parameters), body, position), shapes)
    return simplify(plain)
