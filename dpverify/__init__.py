"""Declare that a Python function is differentially private, and find out whether it is."""

import sys
from types import ModuleType
from typing import TYPE_CHECKING

from dpverify.api.arithmetic import argmax, clamp
from dpverify.api.channel import channel
from dpverify.api.decorator import mechanism
from dpverify.api.domains import reals
from dpverify.api.neighbours import (
    add_remove,
    l1,
    l2,
    linf,
    local,
    one_entry,
    pairs,
    replace,
    within,
)
from dpverify.api.noise import (
    choice,
    discrete_gaussian,
    discrete_laplace,
    exponential,
    flip,
    gaussian,
    gumbel,
    laplace,
    randrange,
    select,
    uniform,
)

if TYPE_CHECKING:
    from dpverify.audit import audit
    from dpverify.beliefs import Belief, LooseBound, Policy, QueryError, Refused
    from dpverify.check import check
    from dpverify.leakage.matrix import ChannelMatrix
    from dpverify.leakage.measure import channel_matrix, leakage

__all__ = [
    "Belief",
    "ChannelMatrix",
    "LooseBound",
    "Policy",
    "QueryError",
    "Refused",
    "add_remove",
    "argmax",
    "audit",
    "channel",
    "channel_matrix",
    "check",
    "choice",
    "clamp",
    "discrete_gaussian",
    "discrete_laplace",
    "exponential",
    "flip",
    "gaussian",
    "gumbel",
    "l1",
    "l2",
    "laplace",
    "leakage",
    "linf",
    "local",
    "mechanism",
    "one_entry",
    "pairs",
    "randrange",
    "reals",
    "replace",
    "select",
    "uniform",
    "within",
]

# Names that bring in the engines, and the module of each. A program that only runs its mechanisms
# never loads them.
_LAZY = {
    **dict.fromkeys(
        ["Belief", "LooseBound", "Policy", "QueryError", "Refused"], "dpverify.beliefs"
    ),
    "ChannelMatrix": "dpverify.leakage.matrix",
    "channel_matrix": "dpverify.leakage.measure",
    "leakage": "dpverify.leakage.measure",
    "audit": "dpverify.audit",
    "check": "dpverify.check",
}


class _Package(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return getattr(__import__(_LAZY[name], fromlist=[name]), name)

    def __setattr__(self, name: str, value: object) -> None:
        # Importing a submodule binds it on its package, where it would hide the function.
        if not (name in _LAZY and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_LAZY]


sys.modules[__name__].__class__ = _Package
