"""Rebuilds a distribution from counts, the cells that were never seen included.

The method is that of Chao, Hsieh, Chazdon, Colwell and Gotelli (Ecology, 2015).
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from dpverify.grouping import Integers
from dpverify.leakage.shannon import Floats

_MAX_UNSEEN = 4_000_000


def rebuild(counts: Integers, empty: int) -> tuple[Floats, Floats]:
    """The masses of the seen cells, and of at most `empty` unseen ones.

    `counts` are positive and do not rise, and neither do the masses.
    """
    n = int(counts.sum())
    f1, f2, f3 = (int(np.count_nonzero(counts == times)) for times in (1, 2, 3))
    unseen = math.ceil((n - 1) / n * (f1 * f1 / (2 * f2) if f2 else f1 * (f1 - 1) / 2))
    unseen = min(unseen, empty, _MAX_UNSEEN)
    as_seen = counts / n, np.empty(0)
    if unseen == 0 or f1 == n:
        return as_seen
    missing = f1 / n * (n - 1) * f1 / ((n - 1) * f1 + 2 * f2)
    values, places, repeats = np.unique(counts, return_inverse=True, return_counts=True)
    shares = values / n
    powers = np.arange(1, unseen + 1)

    if f2 == 0:
        rate = _root(lambda t: repeats @ (shares * np.exp(-t * values)) - missing, 0, 1)
        ratio = _root(lambda b: b * (1 - b**unseen) / (1 - b) - missing, 0, 0.5)
        if rate is None or ratio is None:
            return as_seen
        seen, rest = shares * -np.expm1(-rate * values), ratio**powers
    else:
        squares = 2 * f2 / (n * (n - 1)) * ((n - 2) * f2 / ((n - 2) * f2 + 3 * f3)) ** 2
        seen_squares = float(repeats @ (values * (values - 1.0))) / (n * (n - 1)) - squares

        def shrunk(t: float) -> Floats:
            taken: Floats = shares * np.exp(-t * values)
            return shares - taken * (missing / float(repeats @ taken))

        def misfit(t: float) -> float:
            return float(repeats @ shrunk(t) ** 2) - seen_squares

        def concentration(b: float) -> float:
            """The sum of squares of b, b^2, ... once they are scaled to sum to 1."""
            return (1 - b) / (1 + b) * (1 + b**unseen) / (1 - b**unseen)

        rate = _root(misfit, 0, 1)
        seen = shrunk(min(0, 1, key=lambda t: abs(misfit(t))) if rate is None else rate)
        ratio = _root(lambda b: concentration(b) - squares / missing**2, 1e-9, 1 - 1e-9)
        rest = (ratio or 1.0) ** powers
        rest *= missing / rest.sum()

    masses = np.sort(np.maximum(np.concatenate([seen[places], rest]), 0))[::-1]
    masses /= masses.sum()
    return masses[: len(counts)], masses[len(counts) :]


def _root(function: Callable[[float], float], low: float, high: float) -> float | None:
    """Bisects. Importing `scipy.optimize` takes longer than all the calls of this."""
    at_low = function(low)
    if at_low * function(high) > 0:
        return None
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if function(middle) * at_low > 0 else (low, middle)
    return (low + high) / 2
