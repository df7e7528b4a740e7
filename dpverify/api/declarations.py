"""Finds what is wrong with the arguments of `dp.mechanism`."""

from __future__ import annotations

from dpverify.api.mechanism import Mechanism
from dpverify.errors import MechanismError


def declaration_fault(declared: Mechanism) -> MechanismError | None:
    """The first fault of a declaration."""
    for name in declared.private:
        if name not in declared.parameters:
            problem = f"private= names {name!r}, which is not a parameter of {declared.name}"
            return MechanismError(problem, declared.position)
    return None
