"""The noise calls that can be recorded, and what their arguments say."""

from __future__ import annotations

import random
from collections.abc import Callable
from enum import Enum
from typing import Any, TypeAlias

import numpy as np

from dpverify.api.distributions import GAUSSIANS, ONE_SIDED, Distribution
from dpverify.api.noise import DRAWS


class Law(Enum):
    """How the cost of a draw grows as its centre moves."""

    LAPLACE = "in proportion"
    ONE_SIDED = "in proportion, at best"
    GAUSSIAN = "with the square"
    CHANCES = "by the largest change of a log-probability"


# Takes the arguments of a call, and gives its law, centre and scale; None if it has no centre.
Reader: TypeAlias = Callable[..., tuple[Law, Any, Any] | None]


def _chances(weights: Any) -> tuple[Law, Any, Any] | None:
    if weights is None:
        return None
    weights = np.array(weights, float)
    return Law.CHANCES, np.log(weights / weights.sum()), 1.0


def _coins(p: Any) -> tuple[Law, Any, Any]:
    return Law.CHANCES, np.log([p, np.subtract(1, p)]), 1.0


def _located(law: Law) -> Reader:
    return lambda loc=0.0, scale=1.0, size=None: (law, loc, scale)


def _standard(law: Law) -> Reader:
    return lambda *_, **__: (law, 0.0, 1.0)


def _additive(distribution: Distribution) -> Reader:
    if distribution in GAUSSIANS:
        return lambda value, sigma: (Law.GAUSSIAN, value, sigma)
    law = Law.ONE_SIDED if distribution in ONE_SIDED else Law.LAPLACE
    return lambda value, scale: (law, value, scale)


def _scores(scores: Any, scale: float) -> tuple[Law, Any, Any]:
    logs = np.array(scores, float) / scale
    return Law.CHANCES, logs - np.logaddexp.reduce(logs), 1.0


# These are methods of NumPy's generators, and functions of `numpy.random`.
NUMPY: dict[str, Reader] = {
    "laplace": _located(Law.LAPLACE),
    "logistic": _located(Law.LAPLACE),
    "gumbel": _located(Law.ONE_SIDED),
    "normal": _located(Law.GAUSSIAN),
    "standard_normal": _standard(Law.GAUSSIAN),
    "randn": _standard(Law.GAUSSIAN),
    "standard_exponential": _standard(Law.ONE_SIDED),
    "exponential": lambda scale=1.0, size=None: (Law.ONE_SIDED, 0.0, scale),
    "geometric": lambda p, size=None: (Law.ONE_SIDED, 0.0, -1 / np.log1p(np.negative(p))),
    "binomial": lambda n, p, size=None: _coins(p) if np.all(np.equal(n, 1)) else None,
    "choice": lambda a, size=None, replace=True, p=None, *_, **__: _chances(p),
}
_RANDOM: dict[str, Reader] = {
    "gauss": lambda mu=0.0, sigma=1.0: (Law.GAUSSIAN, mu, sigma),
    "normalvariate": lambda mu=0.0, sigma=1.0: (Law.GAUSSIAN, mu, sigma),
    "expovariate": lambda lambd=1.0: (Law.ONE_SIDED, 0.0, 1 / lambd),
    "choices": lambda population, weights=None, **_: _chances(weights),
}
_OURS: dict[Distribution, Reader | None] = {
    Distribution.SELECT: _scores,
    Distribution.FLIP: _coins,
    Distribution.CHOICE: lambda values, weights=None: _chances(weights),
    Distribution.RANDRANGE: None,
    Distribution.UNIFORM: None,
}

FUNCTIONS: list[tuple[Callable[..., Any], Reader]] = [
    *((getattr(np.random, name), read) for name, read in NUMPY.items()),
    *((getattr(random, name), read) for name, read in _RANDOM.items()),
    *((draw, read) for draw, kind in DRAWS.items() if (read := _OURS.get(kind, _additive(kind)))),
]
