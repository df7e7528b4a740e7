"""Mechanisms that are right over the reals and leak in floating point, and their repairs."""

import decimal
import math
import random

import numpy as np

import dpverify as dp

__all__ = ["offset_sum", "snapping"]

EARLIEST = 1e15  # such as a time in microseconds
WINDOW = dp.reals(EARLIEST, EARLIEST + 1)

_PRECISE = decimal.Context(prec=40)


@dp.mechanism(private={"answer": dp.within(1)})
def wrong_textbook_laplace(answer: float, epsilon: float = 1.0) -> float:
    """NOT PRIVATE: near zero, the sum keeps to a grid that depends on the answer.

    Source: textbook; the attack is Mironov's (2012).
    Expected: violated
    """
    return answer + np.random.laplace(0.0, 1 / epsilon)


@dp.mechanism(private={"answer": dp.within(1)}, assume=lambda epsilon: epsilon < 1)
def wrong_textbook_gaussian(answer: float, epsilon: float = 0.5, delta: float = 1e-5) -> float:
    """NOT PRIVATE: normal noise leaks through the low bits as Laplace noise does.

    Source: textbook.
    Expected: violated
    """
    return answer + random.gauss(0.0, math.sqrt(2 * math.log(1.25 / delta)) / epsilon)


@dp.mechanism(private={"answer": dp.within(1)})
def wrong_added_noise(answer: float, epsilon: float = 1.0) -> float:
    """NOT PRIVATE: the noise is safe, but the answer's own low bits pass through the sum.

    Source: `wrong_textbook_laplace`, altered.
    Expected: violated
    """
    return answer + dp.laplace(0.0, 1 / epsilon)


@dp.mechanism(private={"values": dp.replace(WINDOW)})
def wrong_large_sum(values: list[float], epsilon: float = 1.0) -> float:
    """NOT PRIVATE: the sum is so large that it moves in steps of more than 1.

    Source: textbook; the attack is that of Casacuberta and others (2022).
    Expected: violated
    """
    return dp.laplace(sum(values), 1 / epsilon)


@dp.mechanism(private={"values": dp.replace(WINDOW)})
def offset_sum(values: list[float], epsilon: float = 1.0) -> float:
    """The same sum, with the public offset taken out before the noise and put back after it.

    Source: `wrong_large_sum`, repaired.
    Expected: proved
    """
    total = sum(value - EARLIEST for value in values)
    return dp.laplace(total, 1 / epsilon) + len(values) * EARLIEST


@dp.mechanism(
    private={"answer": dp.within(1)},
    epsilon=lambda scale, bound: (1 + 2.0**-49 * bound) / scale,
    assume=lambda scale, bound: 0 < scale < bound < 2.0**46 * scale,
    proof=False,
)
def snapping(answer: float, scale: float = 1.0, bound: float = 1000.0) -> float:
    """Laplace noise in plain doubles, made safe by clamping and by rounding to a power of two.

    Its proof is about doubles, so the prover cannot repeat it. It needs a uniform draw that can be
    any double, and a logarithm that is rounded correctly, which `math.log` does not promise.

    Source: Mironov (2012).
    Expected: unproved
    """
    logarithm = float(_PRECISE.ln(decimal.Decimal(dp.uniform(0.0, 1.0))))
    sign = 1.0 if dp.flip(0.5) else -1.0
    noisy = dp.clamp(answer, -bound, bound) + sign * scale * logarithm
    fraction, exponent = math.frexp(scale)
    step = scale if fraction == 0.5 else math.ldexp(1.0, exponent)
    # The sign of a zero would tell which way the sum was rounded; adding 0.0 drops it.
    return dp.clamp(round(noisy / step, 0) * step, -bound, bound) + 0.0
