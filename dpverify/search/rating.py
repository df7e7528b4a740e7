"""Quick estimates of what a look would certify. They steer the search and decide nothing."""

from __future__ import annotations

import math
from statistics import NormalDist
from typing import Any

import numpy as np

from dpverify.api.mechanism import Claim
from dpverify.events.table import Numbers

_ORDERS = np.array([1.01, 1.5, 2.5, 5.0, 12.0])
_MANY = 20
_LEAST_CLAIM = 1e-4  # a claim of 0 still needs a unit


def rating(claim: Claim, first: Any, second: Any, runs: float, caution: float) -> Numbers:
    """The loss that counts of an event show, as a multiple of the claim: above 1 breaks it.

    Each count is first moved `caution` standard deviations towards the other. Counts may be arrays.
    """
    likelier = np.maximum(_wilson(first, runs, -caution), 1e-300)
    rarer = np.maximum(_wilson(second, runs, caution), 1e-300)
    ratings = []
    if claim.epsilon is not None:
        loss = np.log(np.maximum(likelier - claim.delta, 1e-3 * likelier) / rarer)
        ratings.append(loss / max(claim.epsilon, _LEAST_CLAIM))
    if claim.rho is not None:
        # The root of rho grows as epsilon does, in step with the distance between the inputs.
        root = np.sqrt(_rho(likelier, rarer) / max(claim.rho, _LEAST_CLAIM**2))
        ratings.append(np.where(likelier > rarer, root, np.log(likelier / rarer)))
    result: Numbers = ratings[0] if len(ratings) == 1 else np.maximum(*ratings)
    return result


def runs_to_refute(claim: Claim, counts: tuple[int, int], runs: int, alpha: float) -> float:
    """The runs a side with which a look at `alpha` would very likely succeed; inf if none."""
    first, second = _wilson(counts[0], runs, -1.0), _wilson(counts[1], runs, 1.0)
    if counts[1] == 0 and counts[0] >= _MANY:  # the second input most likely cannot give the event
        first, second = _wilson(counts[0], runs, -2.0), 0.0
    return _least_runs(claim, first, second, deviations(alpha / 2) + 1)


def runs_if_exact(claim: Claim, counts: tuple[int, int], runs: int, alpha: float) -> float:
    """As `runs_to_refute`, if these counts gave the true chances, and the look's did too."""
    return _least_runs(claim, counts[0] / runs, counts[1] / runs, deviations(alpha / 2))


def _least_runs(claim: Claim, first: float, second: float, caution: float) -> float:
    sizes = np.ceil(16 * 1.25 ** np.arange(100))
    enough = rating(claim, first * sizes, second * sizes, sizes, caution) > 1  # type: ignore[arg-type]
    return float(sizes[enough.argmax()]) if enough.any() else math.inf


def deviations(alpha: float) -> float:
    """How many standard deviations a normal variable exceeds with chance `alpha`."""
    return -NormalDist().inv_cdf(max(alpha, 1e-300))


def _wilson(count: Any, runs: Any, z: float) -> Any:
    spread = z * np.sqrt(np.maximum(count * (runs - count) / runs, 0) + z * z / 4)
    return (count + z * z / 2 + spread) / (runs + z * z)


def _rho(likelier: Numbers, rarer: Numbers) -> Any:
    p, q = (np.minimum(chance, 1 - 1e-12)[..., None] for chance in (likelier, rarer))
    inside = _ORDERS * np.log(p) + (1 - _ORDERS) * np.log(q)
    outside = _ORDERS * np.log1p(-p) + (1 - _ORDERS) * np.log1p(-q)
    return np.maximum(np.logaddexp(inside, outside) / (_ORDERS - 1) / _ORDERS, 0).max(axis=-1)
