"""A function together with its claim."""

from __future__ import annotations

import inspect
import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal

from dpverify.api.formulas import resolve
from dpverify.api.kinds import Kind
from dpverify.api.neighbours import Formula, Moves, Relation, Replace
from dpverify.errors import MechanismError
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


COMPARISONS: Mapping[str, Callable[[Any, Any], Any]] = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
}


@dataclass(frozen=True)
class Limit:
    """A limit on a public parameter that goes without saying, such as `epsilon > 0`."""

    parameter: str
    comparison: Literal[">", ">=", "<"]
    bound: int

    def holds(self, value: Any) -> bool:
        return bool(COMPARISONS[self.comparison](value, self.bound))

    def __str__(self) -> str:
        return f"{self.parameter} {self.comparison} {self.bound}"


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
    limits: tuple[Limit, ...] = ()
    # What is wrong with the declaration. The verdict is `error`, and the methods below raise it.
    fault: MechanismError | None = None
    origin: str | None = None  # the file that has it under `name`, if it was loaded from one

    @property
    def public(self) -> dict[str, Parameter]:
        return {name: p for name, p in self.parameters.items() if name not in self.private}

    def defaults(self) -> dict[str, Any]:
        """The default of each public parameter that has one."""
        self.raise_fault()
        return {name: p.default for name, p in self.public.items() if p.default is not NO_DEFAULT}

    def allows(self, parameters: Mapping[str, Any]) -> bool:
        """Whether a call with these public parameters gets past the limits and `assume`."""
        values = {**self.defaults(), **parameters}
        try:
            return all(limit.holds(values[limit.parameter]) for limit in self.limits) and (
                self.assume is None or bool(resolve(self.assume, values))
            )
        except (ArithmeticError, IndexError, ValueError):
            return False  # `assume=lambda k: 1 / k < 1` does not allow 0

    def claim_at(self, parameters: Mapping[str, Any]) -> Claim:
        values = {**self.defaults(), **parameters}
        return Claim(
            self._figure("epsilon", values),
            self._figure("delta", values) or 0.0,
            self._figure("rho", values),
        )

    def stated_lengths(self) -> dict[str, Formula]:
        """Of the private lists whose relation fixes one."""
        lists = {n: r for n, r in self.private.items() if isinstance(r, Moves | Replace)}
        return {name: each.length for name, each in lists.items() if each.length is not None}

    def of_any_length(self) -> Mechanism:
        """The stronger claim, with no length fixed."""
        relations: dict[str, Any] = dict(self.private)
        freed = {name: replace(relations[name], length=None) for name in self.stated_lengths()}
        return replace(self, private=relations | freed)

    def raise_fault(self) -> None:
        if self.fault is not None:
            raise MechanismError(str(self.fault), self.fault.position)

    def _figure(self, name: str, values: Mapping[str, Any]) -> float | None:
        formula = getattr(self, name)
        if formula is None:
            return None
        try:
            figure = values[formula] if isinstance(formula, str) else resolve(formula, values)
            if isinstance(figure, Real) and not math.isnan(figure):
                return float(figure)
            problem = f"it is {figure!r}, not a number"
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
        raise MechanismError(f"the claimed {name} has no value: {problem}", self.position)
