"""Gaussian noise, under a claim of zCDP and under a claim of (epsilon, delta)."""

import math

import dpverify as dp

__all__ = ["gaussian_classic", "gaussian_zcdp"]


@dp.mechanism(private={"answers": dp.l2(1)})
def gaussian_zcdp(answers: list[float], rho: float = 0.5) -> list[float]:
    """A vector that moves by at most 1 in Euclidean length.

    Source: textbook.
    Expected: proved
    """
    return dp.gaussian(answers, 1 / math.sqrt(2 * rho))


@dp.mechanism(private={"answers": dp.linf(1)})
def wrong_gaussian_zcdp(answers: list[float], rho: float = 0.5) -> list[float]:
    """NOT PRIVATE: every entry may move by 1, so the cost grows with the length.

    Source: `gaussian_zcdp`, altered.
    Expected: violated
    """
    return dp.gaussian(answers, 1 / math.sqrt(2 * rho))


@dp.mechanism(private={"answer": dp.within(1)}, assume=lambda epsilon: epsilon < 1)
def gaussian_classic(answer: float, epsilon: float = 0.5, delta: float = 1e-5) -> float:
    """The classic calibration, which is known to hold for epsilon below 1.

    Source: textbook.
    Expected: proved
    """
    return dp.gaussian(answer, math.sqrt(2 * math.log(1.25 / delta)) / epsilon)


@dp.mechanism(private={"answer": dp.within(1)}, assume=lambda epsilon: epsilon < 1)
def wrong_gaussian_classic(answer: float, epsilon: float = 0.5, delta: float = 1e-5) -> float:
    """NOT PRIVATE: this is the scale for Laplace noise, and takes no account of delta.

    Source: `gaussian_classic`, altered.
    Expected: violated
    """
    return dp.gaussian(answer, 1 / epsilon)
