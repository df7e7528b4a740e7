"""A function to measure: its public parameters fixed, and its secrets listed."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from dpverify.api.channel import channel_of
from dpverify.api.formulas import resolve
from dpverify.api.mechanism import Mechanism
from dpverify.errors import MechanismError
from dpverify.lang.ir import OutsideSubset, Program
from dpverify.lang.lower import lower
from dpverify.running.pinning import pinned_for
from dpverify.sample.arguments import dressed

MAX_SECRETS = 1 << 20
NOT_A_CHANNEL = (
    "is not a channel: mark it with @dp.channel(secret={...}), or make it a mechanism with "
    "dp.local over a finite domain"
)


@dataclass(frozen=True)
class Subject:
    declared: Mechanism
    parameters: dict[str, Any]  # the public ones
    secrets: Sequence[Any]  # with several secret parameters, a tuple of their values
    inputs: dict[str, Sequence[Any]]  # what each secret parameter receives, secret by secret

    @classmethod
    def of(cls, function: object, pinned: Mapping[str, Any]) -> Subject:
        """Raises MechanismError."""
        declared = channel_of(function)
        if declared is None:
            raise MechanismError(f"{getattr(function, '__name__', function)} {NOT_A_CHANNEL}")
        parameters = _parameters(declared, pinned)
        domains = {
            name: resolve(getattr(relation, "domain", None), parameters)
            for name, relation in declared.private.items()
        }
        try:
            rows = _members(tuple(domains.values()))
        except ValueError as error:
            raise MechanismError(str(error), declared.position) from None
        inputs: dict[str, Sequence[Any]] = {
            name: [dressed(row[place], declared.parameters[name].kind, domain) for row in rows]
            for place, (name, domain) in enumerate(domains.items())
        }
        return cls(declared, parameters, rows if len(inputs) > 1 else [r[0] for r in rows], inputs)

    def arguments(self, secret: int) -> dict[str, Any]:
        return {**self.parameters, **{name: each[secret] for name, each in self.inputs.items()}}

    def program(self) -> Program:
        """Raises OutsideSubset."""
        if self.declared.batch is not None:
            raise OutsideSubset(self.declared.position, "it does its runs in batches")
        return lower(self.declared.function)


def _parameters(declared: Mechanism, pinned: Mapping[str, Any]) -> dict[str, Any]:
    examples = {name: value for each in reversed(declared.examples) for name, value in each.items()}
    given = {**examples, **declared.defaults(), **pinned_for(declared, pinned)}
    if missing := [name for name in declared.public if name not in given]:
        problem = f"the parameter {missing[0]!r} has no default; give it one, or use --set"
        raise MechanismError(problem, declared.position)
    parameters = {name: given[name] for name in declared.public}
    if not declared.allows(parameters):
        raise MechanismError("assume= does not allow these parameters", declared.position)
    return parameters


def _members(domain: Any) -> Sequence[Any]:
    if domain is bool:
        return False, True
    if isinstance(domain, dict):
        return [dict(zip(domain, row, strict=True)) for row in _members(tuple(domain.values()))]
    if isinstance(domain, tuple):
        parts = [_members(part) for part in domain]
        _limit(math.prod(map(len, parts)))
        return list(product(*parts))
    if not isinstance(domain, range | list):
        shown = getattr(domain, "__name__", None) or type(domain).__name__.lower()
        raise ValueError(
            f"a secret needs a finite domain, not {shown}: use a range, a list of values, bool, "
            "or a dict or tuple of these"
        )
    _limit(len(domain[: MAX_SECRETS + 1]))
    if not domain:
        raise ValueError("the secret's domain is empty")
    return domain if isinstance(domain, range) else list({repr(v): v for v in domain}.values())


def _limit(secrets: int) -> None:
    if secrets > MAX_SECRETS:
        raise ValueError(f"there are more than {MAX_SECRETS:,} secrets; narrow the domain")
