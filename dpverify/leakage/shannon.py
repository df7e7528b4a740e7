"""Entropy, and the largest mutual information of any prior."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]

CAPACITY_TOLERANCE = 1e-6
_CAPACITY_WORK = 6 * 10**8  # matrix entries visited, over all steps
_MAX_STEPS = 10_000


def surprise(masses: Floats) -> Floats:
    """`-q log2 q` of each entry."""
    return -masses * np.log2(masses, out=np.zeros_like(masses), where=masses > 0)


def entropy(masses: Floats) -> float:
    return max(0.0, float(surprise(masses).sum()))


def capacity_bounds(matrix: Floats) -> tuple[float, float]:
    """Bounds on the Shannon capacity, by Blahut-Arimoto with momentum.

    Under any prior the mutual information is a lower bound, and the largest divergence of a row
    from the output's distribution is an upper one. So no step, however bold, can make them wrong.
    """
    row_entropy = surprise(matrix).sum(axis=1)
    weights = ahead = np.zeros(len(matrix))  # log2 of the prior, up to a constant
    lower, upper, last, run = 0.0, np.inf, 0.0, 0
    for _ in range(min(_MAX_STEPS, max(100, _CAPACITY_WORK // matrix.size))):
        prior = np.exp2(np.maximum(ahead - ahead.max(), -200))
        prior /= prior.sum()
        output = np.maximum(prior @ matrix, np.finfo(float).tiny)
        divergence = -(matrix @ np.log2(output)) - row_entropy
        information = float(prior @ divergence)
        lower, upper = max(lower, information), min(upper, float(divergence.max()))
        if upper - lower <= CAPACITY_TOLERANCE:
            break
        run = run + 1 if information >= last else 0
        last, before, weights = information, weights, ahead + divergence
        ahead = weights + run / (run + 3) * (weights - before)
    return lower, max(lower, upper)
