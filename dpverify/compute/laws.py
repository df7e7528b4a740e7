"""The mass that each kind of noise gives to an interval, as a logarithm.

`side` is -1 for a lower bound, 1 for an upper bound and 0 for a plain estimate. Arguments are taken
as exact. Infinities are ordinary here, so callers silence NumPy's warnings.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dpverify.api.distributions import INTEGER_NOISE, Distribution
from dpverify.compute.chance import SLACK, CannotCompute

Floats: TypeAlias = NDArray[np.float64]

_LOG_HALF = -math.log(2)
_FAR = 1e9  # scales from the centre, past which a tail is only known to be smaller
_LARGEST_TABLED_SIGMA = 20_000
_DISCRETE = INTEGER_NOISE | {Distribution.RANDRANGE}


class Law(NamedTuple):
    """Noise around 0. UNIFORM lies in [0, 1], and RANDRANGE in range(scale)."""

    family: Distribution
    scale: float
    copies: int = 1  # Laplace noise only: the sum of this many independent draws

    @property
    def discrete(self) -> bool:
        return self.family in _DISCRETE

    @property
    def support(self) -> tuple[float, float]:
        if self.family is Distribution.RANDRANGE:
            return 0, int(self.scale) - 1
        if self.family is Distribution.UNIFORM:
            return 0, 1
        return (0 if self.family is Distribution.EXPONENTIAL else -math.inf), math.inf


def outward(logs: Any, side: int, steps: float = 1) -> Any:
    if side == 0:
        return logs
    slack = side * steps * SLACK
    return logs * (1 + slack * np.sign(logs)) + slack


def log_difference(larger: Any, smaller: Any) -> Any:
    """log(exp(larger) - exp(smaller)), or -inf where that is not positive."""
    return larger + np.log(-np.expm1(np.fmin(smaller - larger, 0.0)))


def log_mass(law: Law, low: Any, high: Any, side: int) -> Any:
    """Of low <= noise <= high. The ends are numbers or arrays."""
    if law.discrete:
        low, high = np.ceil(low) - 0.5, np.floor(high) + 0.5
    if law.family is Distribution.UNIFORM or law.family is Distribution.RANDRANGE:
        start = -0.5 if law.discrete else 0.0
        length = np.minimum(high, start + law.scale) - np.maximum(low, start)
        return outward(np.log(np.fmax(length, 0.0) / law.scale), side)
    if np.ndim(high) == 0 and high == math.inf:
        return _tail(law, low, 1, side)
    if np.ndim(low) == 0 and low == -math.inf:
        return _tail(law, high, -1, side)
    # Subtract within the nearer tail, where both terms are small.
    way = np.where(low > 0, 1.0, -1.0)
    near, far = np.where(low > 0, low, high), np.where(low > 0, high, low)
    mass = log_difference(_tail(law, near, way, side), _tail(law, far, way, -side))
    return np.where(low < high, outward(mass, side), -np.inf)


def log_peak(law: Law, low: Any, high: Any) -> Any:
    """An upper bound on the density of continuous noise between two ends."""
    z = np.clip(np.clip(0.0, low, high) / law.scale, -_FAR, _FAR)  # every mode is at 0
    match law.family:
        case Distribution.GAUSSIAN:
            density = -z * z / 2 - math.log(2 * math.pi) / 2
        case Distribution.GUMBEL:
            density = -z - np.exp(np.minimum(-z, 700.0))
        case Distribution.UNIFORM:
            density = np.zeros_like(z)
        case _:  # these have a hazard rate of at most 1
            density = _TAILS[law.family](law, np.abs(z), 1, 1)
    return outward(outward(density, 1) - math.log(law.scale), 1)


def _tail(law: Law, x: Any, way: Any, side: int) -> Any:
    """The mass above `x` where `way` is 1, and below it where `way` is -1."""
    z = x / law.scale
    logs = _TAILS[law.family](law, np.minimum(np.maximum(z, -_FAR), _FAR), way, side)
    nothing = way * z > _FAR if side < 0 else way * x == np.inf
    return np.where(nothing, -np.inf, outward(logs, side))


def _symmetric(
    beyond: Callable[[Law, Floats, int], Any],
) -> Callable[[Law, Any, Any, int], Any]:
    """Both tails of symmetric noise, from its tail beyond points that are not negative."""

    def tail(law: Law, z: Any, way: Any, side: int) -> Any:
        small = beyond(law, np.abs(z), side)
        rest = beyond(law, np.abs(z), -side) if side and law.discrete else small
        return np.where(way * z >= 0, small, np.log1p(-np.exp(rest)))

    return tail


def _laplace(law: Law, z: Floats, side: int) -> Any:
    if law.copies == 1:
        return _LOG_HALF - z
    # The sum is a race of two chains of exponential stages. When the negative chain ends, the
    # positive one passes z if a Poisson count of mean z falls short of its remaining stages.
    n = law.copies
    ended = np.cumsum([math.comb(n - 1 + done, done) / 2 ** (n + done) for done in range(n)])
    series = np.full_like(z, _LOG_HALF)
    for count in range(1, n):
        term = math.log(ended[n - 1 - count]) + count * np.log(z) - math.lgamma(count + 1)
        series = np.logaddexp(series, term)
    return series - z


def _discrete_laplace(law: Law, z: Floats, side: int) -> Any:
    return -z - 0.5 / law.scale - math.log1p(math.exp(-1 / law.scale))


def _discrete_gaussian(law: Law, z: Floats, side: int) -> Any:
    tails = _discrete_gaussian_tails(law.scale)
    first = np.rint(z * law.scale + 0.5)  # z stands halfway between two integers
    tabled = tails[np.minimum(np.nan_to_num(first), len(tails) - 1).astype(int)]
    # Past the table, the tail is at least its first term and at most the Gaussian bound.
    term = -((first / law.scale) ** 2) / 2
    bound = term if side > 0 else term - math.log(1 + math.sqrt(2 * math.pi) * law.scale)
    return np.where(first < len(tails), outward(tabled, side, len(tails) / 1000), bound)


@lru_cache(maxsize=16)
def _discrete_gaussian_tails(sigma: float) -> Floats:
    if sigma > _LARGEST_TABLED_SIGMA:
        raise CannotCompute("discrete Gaussian noise this wide is not tabled")
    # Terms past 37 sigma change no entry up to 35 sigma by a unit in the last place of a double.
    kept, summed = int(35 * sigma) + 1, int(37 * sigma) + 3
    terms = np.exp(-((np.arange(summed) / sigma) ** 2) / 2)
    tails = np.cumsum(terms[::-1])[::-1]
    return np.asarray(np.log(tails[:kept] / (2 * tails[0] - 1)), dtype=np.float64)


def _gaussian(law: Law, z: Any, way: Any, side: int) -> Any:
    from scipy.special import log_ndtr

    return log_ndtr(-way * z)


def _exponential(law: Law, z: Any, way: Any, side: int) -> Any:
    z = np.maximum(z, 0.0)
    return np.where(way > 0, -z, np.log(-np.expm1(-z)))


def _gumbel(law: Law, z: Any, way: Any, side: int) -> Any:
    rate = np.exp(-z)
    below = -rate if side < 0 else np.maximum(-rate, -1e300)  # an overflow is not a zero
    return np.where(way > 0, np.where(z > 40, -z, np.log(-np.expm1(-rate))), below)


_TAILS: dict[Distribution, Callable[[Law, Any, Any, int], Any]] = {
    Distribution.LAPLACE: _symmetric(_laplace),
    Distribution.DISCRETE_LAPLACE: _symmetric(_discrete_laplace),
    Distribution.DISCRETE_GAUSSIAN: _symmetric(_discrete_gaussian),
    Distribution.GAUSSIAN: _gaussian,
    Distribution.EXPONENTIAL: _exponential,
    Distribution.GUMBEL: _gumbel,
}
