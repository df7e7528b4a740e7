"""Lambdas over public parameters, which may stand wherever a declaration takes a value."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, TypeGuard

from dpverify.api.domains import Reals


def is_formula(value: object) -> TypeGuard[Callable[..., Any]]:
    """`int` and `bool` can be called too, but they are domains."""
    return callable(value) and not isinstance(value, type)


@lru_cache(maxsize=1024)
def arguments_of(formula: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """The arguments of a formula. One with a default need not name a parameter."""
    return inspect.signature(formula).parameters


def resolve(value: Any, parameters: Mapping[str, Any]) -> Any:
    """A number, bounds or domain with every lambda in it, at any depth, replaced by its value."""
    if is_formula(value):
        given = {name: parameters[name] for name in arguments_of(value) if name in parameters}
        return resolve(value(**given), parameters)
    if isinstance(value, Reals):
        return Reals(resolve(value.lo, parameters), resolve(value.hi, parameters), value.nan)
    if isinstance(value, dict):
        return {field: resolve(domain, parameters) for field, domain in value.items()}
    if isinstance(value, tuple):
        return tuple(resolve(item, parameters) for item in value)
    return value
