"""`dp.channel`: names a function's secret, so that its leakage can be measured."""

from __future__ import annotations

import dataclasses
import functools
import sys
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, TypeVar, cast

from dpverify.api.declarations import declaration_fault
from dpverify.api.decorator import MECHANISM_MARK, mechanism_of, parameters_of, position_of
from dpverify.api.domains import Domain
from dpverify.api.mechanism import Mechanism
from dpverify.api.neighbours import Local
from dpverify.errors import MechanismError

F = TypeVar("F", bound=Callable[..., Any])

_MARK = "__dpverify_channel__"


def channel(*, secret: Mapping[str, Domain], batch: str | None = None) -> Callable[[F], F]:
    """Mark a function as a channel from its `secret` parameters to what it returns.

    Each secret has a finite domain. No privacy is claimed, so `dpverify check` skips the function.
    """
    domains = secret if isinstance(secret, Mapping) else {}

    def declare(function: F) -> F:
        caller, marked = sys._getframe(1), _copy(function)
        declared = Mechanism(
            name=getattr(function, "__name__", type(function).__name__),
            position=position_of(function, caller),
            function=function,
            parameters=parameters_of(function, (), batch, caller),
            private={name: Local(domain) for name, domain in domains.items()},
            epsilon=None,
            delta=None,
            rho=None,
            assume=None,
            examples=(),
            proof=False,
            floating_point=False,
            timing=False,
            batch=batch,
        )
        setattr(marked, _MARK, (marked, dataclasses.replace(declared, fault=_fault(declared))))
        return cast(F, marked)

    return declare


def channel_of(candidate: object) -> Mechanism | None:
    """The channel that `candidate` is: a marked function, or a mechanism with `dp.local` alone.

    As with a mechanism, under another decorator the wrapper is what gets measured.
    """
    mark = getattr(candidate, "__dict__", {}).get(_MARK)
    if mark is not None and callable(candidate):
        owner, declared = cast(tuple[object, Mechanism], mark)
        return declared if owner is candidate else dataclasses.replace(declared, function=candidate)
    mechanism = mechanism_of(candidate)
    if mechanism and all(isinstance(relation, Local) for relation in mechanism.private.values()):
        return mechanism
    return None


def _copy(function: Callable[..., Any]) -> Callable[..., Any]:
    """One function may be given several domains. A wrapper would hide its code from its callers."""
    if not isinstance(function, FunctionType):
        return functools.wraps(function)(functools.partial(function))
    copy = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    for name in functools.WRAPPER_ASSIGNMENTS:
        setattr(copy, name, getattr(function, name))
    vars(copy).update(vars(function))
    if mechanism := mechanism_of(function):
        setattr(copy, MECHANISM_MARK, (copy, mechanism))
    return copy


def _fault(declared: Mechanism) -> MechanismError | None:
    if not declared.private:
        problem = 'secret= must map a parameter to its domain, as in {"x": range(16)}'
        return MechanismError(problem, declared.position)
    fault = declaration_fault(declared)
    return fault and MechanismError(str(fault).replace("private", "secret", 1), fault.position)
