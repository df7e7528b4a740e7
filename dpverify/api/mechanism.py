"""A function together with its claim."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from dpverify.api.kinds import Kind
from dpverify.api.neighbours import Formula, Relation
from dpverify.position import Position

NO_DEFAULT = inspect.Parameter.empty


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    default: Any = NO_DEFAULT


@dataclass(frozen=True)
class Claim:
    """A claim at given values of the public parameters."""

    epsilon: float | None
    delta: float = 0.0
    rho: float | None = None


@dataclass(frozen=True, eq=False)
class Mechanism:
    name: str
    position: Position
    function: Callable[..., Any]  # what runs once the public parameters have passed their check
    parameters: Mapping[str, Parameter]  # all but `batch`, in the signature's order
    private: Mapping[str, Relation]
    # A string names the public parameter that holds the figure.
    epsilon: Formula | str | None
    delta: Formula | str | None
    rho: Formula | str | None
    assume: Callable[..., Any] | None
    examples: tuple[Mapping[str, Any], ...]
    proof: bool
    floating_point: bool
    timing: bool
    batch: str | None
