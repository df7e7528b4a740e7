"""The noise calls."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from dpverify.api.distributions import Distribution
from dpverify.api.entropy import current


def _check(scale: Any) -> None:
    if not 0 < scale < math.inf:
        raise ValueError("the scale must be positive and finite")


def _each(value: Any, draw: Callable[[Any], Any]) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_each(item, draw) for item in value)
    if getattr(value, "ndim", 0):
        import numpy as np

        return np.array(_each(value.tolist(), draw))
    return draw(value)


def _add(value: Any, scale: Any, unit: Callable[[], float]) -> Any:
    _check(scale)

    def draw(x: Any) -> float:
        if not math.isfinite(x):
            return float(x)
        fine = Fraction(unit()) + Fraction(current().getrandbits(128), 1 << 170)
        return float(Fraction(float(x)) + Fraction(float(scale)) * fine)

    return _each(value, draw)


def _exp() -> float:
    return current().expovariate(1.0)


def laplace(value: Any, scale: float) -> Any:
    return _add(value, scale, lambda: _exp() - _exp())


def gaussian(value: Any, sigma: float) -> Any:
    return _add(value, sigma, lambda: current().normalvariate(0.0, 1.0))


def exponential(value: Any, scale: float) -> Any:
    return _add(value, scale, _exp)


def gumbel(value: Any, scale: float) -> Any:
    return _add(value, scale, lambda: -math.log(_exp()))


def discrete_laplace(value: Any, scale: float) -> Any:
    _check(scale)
    return _each(value, lambda x: operator.index(x) + int(_exp() * scale) - int(_exp() * scale))


def discrete_gaussian(value: Any, sigma: float) -> Any:
    _check(sigma)
    t = int(sigma) + 1

    def draw(x: Any) -> int:
        while True:
            k: int = discrete_laplace(0, t)
            if _exp() > (abs(k) - sigma * sigma / t) ** 2 / (2 * sigma * sigma):
                return operator.index(x) + k

    return _each(value, draw)


def select(scores: Sequence[float], scale: float) -> int:
    _check(scale)
    top = max(scores)
    return int(choice(range(len(scores)), [math.exp((s - top) / scale) for s in scores]))


def flip(p: float) -> bool:
    if not 0 <= p <= 1:
        raise ValueError("the probability must be between 0 and 1")
    return bool(current().random() < p)


def randrange(n: int) -> int:
    return current().randrange(n)


def uniform(lo: float, hi: float) -> float:
    return current().uniform(lo, hi)


def choice(values: Sequence[Any], weights: Sequence[float] | None = None) -> Any:
    if len(values) == 0:
        raise ValueError("there is nothing to choose from")
    return current().choices(values, weights)[0]


DRAWS: dict[Callable[..., Any], Distribution] = {
    laplace: Distribution.LAPLACE,
    gaussian: Distribution.GAUSSIAN,
    discrete_laplace: Distribution.DISCRETE_LAPLACE,
    discrete_gaussian: Distribution.DISCRETE_GAUSSIAN,
    exponential: Distribution.EXPONENTIAL,
    gumbel: Distribution.GUMBEL,
    select: Distribution.SELECT,
    flip: Distribution.FLIP,
    randrange: Distribution.RANDRANGE,
    uniform: Distribution.UNIFORM,
    choice: Distribution.CHOICE,
}
