"""The distributions that a mechanism can draw from. Each engine has one table keyed by these."""

from __future__ import annotations

from enum import Enum


class Distribution(Enum):
    # Additive noise: the arguments are a value, or a list or tuple of values, and a scale.
    LAPLACE = "laplace"
    GAUSSIAN = "gaussian"
    DISCRETE_LAPLACE = "discrete_laplace"
    DISCRETE_GAUSSIAN = "discrete_gaussian"
    EXPONENTIAL = "exponential"
    GUMBEL = "gumbel"

    SELECT = "select"  # scores, scale
    FLIP = "flip"  # p
    RANDRANGE = "randrange"  # n
    UNIFORM = "uniform"  # lo, hi
    CHOICE = "choice"  # values, weights or None


ADDITIVE = frozenset(
    {
        Distribution.LAPLACE,
        Distribution.GAUSSIAN,
        Distribution.DISCRETE_LAPLACE,
        Distribution.DISCRETE_GAUSSIAN,
        Distribution.EXPONENTIAL,
        Distribution.GUMBEL,
    }
)
INTEGER_NOISE = frozenset({Distribution.DISCRETE_LAPLACE, Distribution.DISCRETE_GAUSSIAN})
GAUSSIANS = frozenset({Distribution.GAUSSIAN, Distribution.DISCRETE_GAUSSIAN})
# A move down changes the density of these without bound.
ONE_SIDED = frozenset({Distribution.EXPONENTIAL, Distribution.GUMBEL})
