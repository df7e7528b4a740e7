"""Lowers calls: a noise call is a draw, a builtin has a rule, and all other code is inlined."""

from __future__ import annotations

import ast
import dataclasses
import inspect
import os
from collections.abc import Callable, Mapping
from functools import partial
from types import FunctionType
from typing import Any

from dpverify.api.decorator import OUTSIDE_ASSUMPTION, mechanism_of
from dpverify.api.formulas import arguments_of
from dpverify.api.mechanism import Mechanism
from dpverify.api.noise import DRAWS
from dpverify.lang import limits
from dpverify.lang.builder import Builder, op
from dpverify.lang.constants import fields_of, is_generated
from dpverify.lang.ir import Const, Draw, Expr, OutsideSubset, Raise
from dpverify.lang.library import rule_for
from dpverify.lang.names import Frame, Lowering, Names, names_of
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.shapes import FIXED
from dpverify.lang.source import Definition, definition_of
from dpverify.lang.values import Arguments, Function, Known, Record, Value, name_of

_Parameter = inspect.Parameter
_LIMITS = {">": P.GT, ">=": P.GE, "<": P.LT}
_STANDARD_LIBRARY = os.path.dirname(inspect.__file__) + os.sep
_NOISE = "use the noise calls of dpverify"
_HINTS = {"random": _NOISE, "secrets": _NOISE, "numpy": "NumPy is outside the subset"}


def is_draw(callee: Value) -> bool:
    return isinstance(callee, Known) and any(callee.value is draw for draw in DRAWS)


def call(lowering: Lowering, callee: Value, arguments: Arguments) -> Value:
    """The arguments are pinned."""
    b = lowering.builder
    if isinstance(callee, Function):
        return callee.call(arguments)
    if not isinstance(callee, Known | Const):
        b.refuse("which function this calls is not known before the run")
    function: Any = callee.value
    if is_draw(callee):
        return _draw(lowering, function, arguments)
    if rule := rule_for(function):
        return b.function(function.__name__, rule, b).call(arguments)
    if isinstance(function, type) and fields_of(function) is not None:
        return _construct(lowering, function, arguments)
    if not isinstance(function, FunctionType):
        b.refuse(_unsupported(function))
    if (guarded := guard_of(function)) is not None:
        check_guard(lowering, guarded, arguments)
        return call(lowering, Known(guarded.function), arguments)
    return _inline(lowering, function, arguments)


def _unsupported(function: object) -> str:
    if function is print:
        return "`print` is an effect that a caller can see"
    owner = getattr(function, "__self__", None)
    module = getattr(function, "__module__", None) or type(owner).__module__
    hint = _HINTS.get(module.partition(".")[0])
    return f"a call of {name_of(function)} is not supported{f'; {hint}' if hint else ''}"


def _inline(lowering: Lowering, function: FunctionType, arguments: Arguments) -> Value:
    b, code = lowering.builder, function.__code__
    if code.co_filename.startswith(_STANDARD_LIBRARY) and "-packages" not in code.co_filename:
        b.refuse(_unsupported(function))  # a line in there would tell the user nothing
    if str(function.__globals__.get("__name__")).startswith("numpy."):
        b.refuse(_unsupported(function))
    try:
        definition = definition_of(function)
    except OutsideSubset as outside:
        b.refuse(outside.reason)
    named = reversed(code.co_varnames[: code.co_argcount])
    given = dict(zip(named, reversed(function.__defaults__ or ()), strict=False))
    given |= function.__kwdefaults__ or {}
    defaults = {name: lowering.known(value) for name, value in given.items()}
    return enter(lowering, partial(Frame, lowering, function), definition, defaults, arguments)


def enter(
    lowering: Lowering,
    new_frame: Callable[[Names], Frame],
    definition: Definition,
    defaults: Mapping[str, Value],
    arguments: Arguments,
) -> Value:
    b, name = lowering.builder, getattr(definition, "name", "lambda")
    if lowering.depth >= limits.CALL_DEPTH:
        b.refuse(f"`{name}` is recursive, or calls go more than {limits.CALL_DEPTH} deep")
    if definition.args.kwarg:
        b.refuse(f"`{name}` takes `**{definition.args.kwarg.arg}`, which is not supported")
    bound = b.bind(name, _signature(definition.args, defaults), arguments)
    bound.apply_defaults()
    frame = new_frame(names_of(definition))
    for parameter, value in bound.arguments.items():
        rest = isinstance(value, tuple)
        frame.receive(parameter, op(P.TUPLE, *map(b.data, value)) if rest else value)
    lowering.depth += 1
    result = lowering.inline(frame, definition)
    lowering.depth -= 1
    return result


def _signature(given: ast.arguments, defaults: Mapping[str, Value]) -> inspect.Signature:
    groups = (
        (given.posonlyargs, _Parameter.POSITIONAL_ONLY),
        (given.args, _Parameter.POSITIONAL_OR_KEYWORD),
        ([given.vararg] if given.vararg else [], _Parameter.VAR_POSITIONAL),
        (given.kwonlyargs, _Parameter.KEYWORD_ONLY),
    )
    return inspect.Signature(
        [
            _Parameter(name.arg, kind, default=defaults.get(name.arg, _Parameter.empty))
            for names, kind in groups
            for name in names
        ]
    )


def spread(b: Builder, values: Expr) -> list[Value]:
    """The arguments that `*values` stands for."""
    whole = b.pin(values)
    count = len(b.guess.of(whole).parts or ())
    b.require(
        whole,
        lambda shape: shape.within(FIXED) and shape.parts is not None and len(shape.parts) == count,
        "`*` in a call needs a tuple whose length is known",
    )
    whole = b.pin(op(P.UNPACK, whole, Const(count)))
    return [b.pin(op(P.ITEM, whole, Const(n))) for n in range(count)]


def _draw(lowering: Lowering, function: FunctionType, arguments: Arguments) -> Value:
    b, signature = lowering.builder, inspect.signature(function)
    given = b.bind(function.__name__, signature, arguments).arguments
    args, sources = [], []
    for place, (name, parameter) in enumerate(signature.parameters.items()):
        args.append(b.data(given[name]) if name in given else Const(parameter.default))
        sources.append(arguments.sources.get(place) or arguments.sources.get(name, name))
    result = b.variable()
    b.emit(Draw(result.name, DRAWS[function], tuple(args), b.position, tuple(sources)))
    return result


def _construct(lowering: Lowering, cls: Any, arguments: Arguments) -> Value:
    b, names = lowering.builder, fields_of(cls) or ()
    if not issubclass(cls, tuple):
        made = is_generated(inspect.getattr_static(cls, "__init__"))
        plain = made and inspect.getattr_static(cls, "__new__") is object.__new__
        plain &= all(f.default_factory is dataclasses.MISSING for f in dataclasses.fields(cls))
    else:
        plain = is_generated(cls.__new__) and cls.__init__ is object.__init__
    signature = inspect.signature(cls)
    plain &= type(cls) is type and set(signature.parameters) == set(names)
    if not plain or hasattr(cls, "__post_init__"):
        b.refuse(f"making a {name_of(cls)} runs code of its own")
    given = b.bind(cls.__name__, signature, arguments).arguments
    fields = {
        name: b.keep(given[name]) if name in given else lowering.known(parameter.default)
        for name, parameter in ((name, signature.parameters[name]) for name in names)
    }
    return Record(cls, fields)


def guard_of(function: FunctionType) -> Mechanism | None:
    """The mechanism whose guard `function` is. Another decorator's wrapper is ordinary code."""
    declared = mechanism_of(function)
    return declared if declared is not None and declared.function is not function else None


def check_guard(lowering: Lowering, declared: Mechanism, arguments: Arguments) -> None:
    """Does what the wrapper of `dp.mechanism` does before it calls the function."""
    b = lowering.builder
    if declared.fault is not None:
        b.refuse(f"the declaration of `{declared.name}` is wrong: {declared.fault}")
    signature = inspect.signature(declared.function)
    given = b.bind(declared.name, signature, arguments).arguments

    def value(name: str) -> Value:
        return given[name] if name in given else lowering.known(signature.parameters[name].default)

    def demand(holds: Expr) -> None:
        refusal = Raise(ValueError, (Const(OUTSIDE_ASSUMPTION),), b.position)
        b.branch(op(P.NOT, holds), lambda: b.emit(refusal))

    for limit in declared.limits:
        demand(op(_LIMITS[limit.comparison], b.data(value(limit.parameter)), Const(limit.bound)))
    if declared.assume is not None:
        names = [name for name in arguments_of(declared.assume) if name in signature.parameters]
        assumed = Arguments((), {name: value(name) for name in names})
        demand(b.truth(call(lowering, Known(declared.assume), assumed)))
