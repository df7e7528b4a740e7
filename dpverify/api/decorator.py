"""`dp.mechanism`: attaches a claim to a function, and guards its public parameters."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import linecache
import re
import sys
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import FrameType
from typing import Any, TypeVar, cast

from dpverify.api.annotations import kind_of
from dpverify.api.declarations import declaration_fault
from dpverify.api.formulas import arguments_of
from dpverify.api.kinds import Other, Scalar
from dpverify.api.mechanism import COMPARISONS, NO_DEFAULT, Limit, Mechanism, Parameter
from dpverify.api.neighbours import Formula, Relation
from dpverify.errors import MechanismError
from dpverify.position import Position

F = TypeVar("F", bound=Callable[..., Any])

MECHANISM_MARK = "__dpverify_mechanism__"
_FIGURES = ("epsilon", "delta", "rho")
_DEF = re.compile(r"\s*(async\s+)?def\s")
OUTSIDE_ASSUMPTION = "the public parameters are outside what the mechanism assumes"


def mechanism(
    *,
    private: Mapping[str, Relation],
    epsilon: Formula | str | None = None,
    delta: Formula | str | None = None,
    rho: Formula | str | None = None,
    assume: Callable[..., Any] | None = None,
    examples: Iterable[Mapping[str, Any]] = (),
    proof: bool = True,
    floating_point: bool = True,
    timing: bool = False,
    batch: str | None = None,
) -> Callable[[F], F]:
    """Claim that a function is differentially private in its `private` parameters.

    The claim is `epsilon` (with `delta`), `rho`, or both; one that is omitted is the parameter of
    that name. It is made for all values of the public parameters that `assume` allows.
    """
    # What is not a collection of examples becomes one bad example, for the checks to report.
    listed = isinstance(examples, Iterable) and not isinstance(examples, str | Mapping)
    examples = tuple(examples) if listed else (cast(Any, None),)
    hidden = private if isinstance(private, Mapping) else {}

    def declare(function: F) -> F:
        caller = sys._getframe(1)
        parameters = parameters_of(function, examples, batch, caller)
        figures = {
            name: name if given is None and name in parameters and name not in hidden else given
            for name, given in zip(_FIGURES, (epsilon, delta, rho), strict=True)
        }
        declared = Mechanism(
            name=getattr(function, "__name__", type(function).__name__),
            position=position_of(function, caller),
            function=function,
            parameters=parameters,
            private=dict(hidden),
            **figures,  # type: ignore[arg-type]
            assume=assume,
            examples=examples,
            proof=proof,
            floating_point=floating_point,
            timing=timing,
            batch=batch,
        )
        fault = declaration_fault(declared)
        limits = () if fault else tuple(_limits(declared))
        declared = dataclasses.replace(declared, limits=limits, fault=fault)
        guarded = functools.wraps(function)(_guarded(declared))
        # Only a check needs a claim, so this fault comes after the guard and does not stop a call.
        if declared.fault is None and declared.epsilon is None and declared.rho is None:
            problem = "no claim: pass epsilon= or rho=, or give the function a parameter so named"
            declared = dataclasses.replace(
                declared, fault=MechanismError(problem, declared.position)
            )
        setattr(guarded, MECHANISM_MARK, (guarded, declared))
        return cast(F, guarded)

    return declare


def mechanism_of(candidate: object) -> Mechanism | None:
    """The mechanism that `candidate` is, if it is one. Look at its `fault` first.

    `functools.wraps` copies the mark to another decorator's wrapper. The claim is then about that
    wrapper, which is what ships: it is the result's `function`, and no guard stands before it.
    """
    mark = getattr(candidate, "__dict__", {}).get(MECHANISM_MARK)
    if mark is None or not callable(candidate):
        return None
    owner, declared = cast(tuple[object, Mechanism], mark)
    return declared if owner is candidate else dataclasses.replace(declared, function=candidate)


def position_of(function: Callable[..., Any], caller: FrameType) -> Position:
    """The line of the `def`; a code object only knows that of its first decorator."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None or code.co_name == "<lambda>":
        return Position(caller.f_code.co_filename, caller.f_lineno)
    lines = linecache.getlines(code.co_filename)
    defs = (n for n in range(code.co_firstlineno, len(lines) + 1) if _DEF.match(lines[n - 1]))
    return Position(code.co_filename, next(defs, code.co_firstlineno))


def parameters_of(
    function: Callable[..., Any],
    examples: tuple[Mapping[str, Any], ...],
    batch: str | None,
    caller: FrameType,
) -> dict[str, Parameter]:
    names = ChainMap(dict(caller.f_locals), getattr(inspect.unwrap(function), "__globals__", {}))
    parameters = {}
    for name, found in inspect.signature(function).parameters.items():
        if name == batch or found.kind in (found.VAR_POSITIONAL, found.VAR_KEYWORD):
            continue
        if found.default is not NO_DEFAULT:
            values = [found.default]
        else:
            values = [e[name] for e in examples if isinstance(e, Mapping) and name in e]
        if found.annotation is not found.empty:
            kind = kind_of(found.annotation, values, names)
        elif values or name in _FIGURES:
            kind = kind_of(Any, values, names)
        else:
            kind = Other(found.empty)
        parameters[name] = Parameter(name, kind, found.default)
    return parameters


def _limits(declared: Mechanism) -> Iterator[Limit]:
    for name, parameter in declared.public.items():
        if parameter.kind not in (Scalar.INT, Scalar.FLOAT, Scalar.NUMBER):
            continue
        if name in ("epsilon", "rho", declared.epsilon, declared.rho):
            yield Limit(name, ">", 0)
        elif name in ("delta", declared.delta):
            yield Limit(name, ">=" if parameter.default == 0 else ">", 0)
            yield Limit(name, "<", 1)


def _guarded(declared: Mechanism) -> Callable[..., Any]:
    """The function behind its guard. All that can be looked up before a call is."""
    function, assume = declared.function, declared.assume
    if declared.fault is not None:
        return lambda *args, **kwargs: declared.raise_fault()

    signature = inspect.signature(function).parameters

    def source(name: str) -> tuple[str, int, Any]:
        by_keyword = signature[name].kind is inspect.Parameter.KEYWORD_ONLY
        place = sys.maxsize if by_keyword else list(signature).index(name)
        return name, place, signature[name].default

    limits = [
        (*source(limit.parameter), COMPARISONS[limit.comparison], limit.bound)
        for limit in declared.limits
    ]
    assumed = [source(name) for name in arguments_of(assume) if name in signature] if assume else []

    def guarded(*args: Any, **kwargs: Any) -> Any:
        # A missing argument is left for the function itself to complain of.
        count = len(args)
        for name, place, default, compare, bound in limits:
            value = args[place] if place < count else kwargs.get(name, default)
            if value is not NO_DEFAULT and not compare(value, bound):
                raise ValueError(OUTSIDE_ASSUMPTION)
        if assume is not None:
            values = {}
            for name, place, default in assumed:
                values[name] = value = args[place] if place < count else kwargs.get(name, default)
                if value is NO_DEFAULT:
                    return function(*args, **kwargs)
            if not assume(**values):
                raise ValueError(OUTSIDE_ASSUMPTION)
        return function(*args, **kwargs)

    return guarded
