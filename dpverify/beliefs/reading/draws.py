"""The noise calls, as forks of the run."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any, NoReturn

from dpverify.api.distributions import ADDITIVE, INTEGER_NOISE
from dpverify.api.distributions import Distribution as D
from dpverify.api.exactness import checked_scale, exact, is_finite
from dpverify.api.noise import DRAWS
from dpverify.beliefs import limits
from dpverify.beliefs.errors import QueryError
from dpverify.beliefs.probability import meant, shares
from dpverify.beliefs.reading.containers import Range
from dpverify.beliefs.reading.laws import Law, exponential
from dpverify.beliefs.reading.noise import Noise
from dpverify.beliefs.reading.noisy import Noisy
from dpverify.beliefs.reading.run import CURRENT
from dpverify.beliefs.reading.stand_ins import StandIn, is_whole, settled
from dpverify.beliefs.reading.unknowns import Unknown

_REAL = {distribution: call for call, distribution in DRAWS.items()}


def _refuse(distribution: D, *args: Any) -> NoReturn:
    """Raises what the real call raises."""
    _REAL[distribution](*settled(args))
    raise QueryError(f"dp.{distribution.value} is given numbers that are not finite")


def _noisy(centre: Any, gain: Any, law: Law) -> Noisy:
    return Noisy(centre, gain, Noise.of(CURRENT.get(), law))


def _additive(distribution: D, value: Any, scale: Any) -> Any:
    scale = checked_scale(settled(scale))
    if isinstance(value, list | tuple):
        drawn = [_additive(distribution, item, scale) for item in value]
        return drawn if isinstance(value, list) else tuple(drawn)
    if distribution is D.DISCRETE_GAUSSIAN and scale > limits.SIGMA:
        raise QueryError(f"dp.discrete_gaussian can be analysed up to a sigma of {limits.SIGMA}")
    value = value.drawn() if isinstance(value, Noisy) else value
    value = value if isinstance(value, StandIn) else exact(value)
    if not isinstance(value, StandIn) and not is_finite(value):
        return value
    if distribution in INTEGER_NOISE and not is_whole(value):
        _refuse(distribution, value, scale)
    return _noisy(value, 1, Law(distribution, scale))


def _flip(p: Any) -> Any:
    if isinstance(p, list | tuple):
        return [*map(_flip, p)] if isinstance(p, list) else tuple(map(_flip, p))
    run, tied = CURRENT.get(), None
    if isinstance(p, Unknown) and not run.exact and p >= 0 and p <= 1:  # type: ignore[operator]
        low, high, tied = meant(max(p.low, 0))[0], meant(min(p.high, 1))[1], p.lead
    else:
        p = exact(settled(p))
        if not 0 <= p <= 1:
            _refuse(D.FLIP, p)
        low, high = meant(p)
    return run.pick(lambda: [(True, (low, high)), (False, (1 - high, 1 - low))], tied)


def _randrange(n: Any) -> Any:
    n = exact(settled(n))
    if type(n) is not int or n <= 0:
        _refuse(D.RANDRANGE, n)
    return _noisy(0, 1, Law(D.RANDRANGE, n))


def _uniform(lo: Any, hi: Any) -> Any:
    lo, hi = exact(settled(lo)), exact(settled(hi))
    if not (is_finite(lo) and is_finite(hi)):
        _refuse(D.UNIFORM, lo, hi)
    return float(lo) if lo == hi else _noisy(lo, Fraction(hi) - Fraction(lo), Law(D.UNIFORM, 1))


def _choice(values: Any, weights: Any = None) -> Any:
    values = values.plain if isinstance(values, Range) else values
    if len(values) == 0 or (weights is not None and len(weights) != len(values)):
        _refuse(D.CHOICE, values, weights)
    if weights is None:
        index = _randrange(len(values))
        return index * values.step + values.start if type(values) is range else values[index]
    weights = [exact(settled(weight)) for weight in weights]
    if not (all(0 <= weight < math.inf for weight in weights) and any(weights)):
        _refuse(D.CHOICE, weights, weights)
    return values[CURRENT.get().pick(lambda: [*enumerate(shares([*map(meant, weights)]))])]


def _select(scores: Any, scale: Any) -> Any:
    scale, scores = checked_scale(settled(scale)), [exact(settled(score)) for score in scores]
    if not (scores and all(map(is_finite, scores))):
        _refuse(D.SELECT, scores, scale)

    def options() -> list[Any]:
        top = Fraction(max(scores))
        powers = [(Fraction(score) - top) / Fraction(scale) for score in scores]
        return [*enumerate(shares([*map(exponential, powers)]))]

    return CURRENT.get().pick(options)


FORKS: dict[D, Callable[..., Any]] = {
    **{distribution: partial(_additive, distribution) for distribution in ADDITIVE},
    D.FLIP: _flip,
    D.RANDRANGE: _randrange,
    D.UNIFORM: _uniform,
    D.CHOICE: _choice,
    D.SELECT: _select,
}
