"""The mean of bounded numbers, from one bit a person."""

import math
from collections.abc import Sequence

import dpverify as dp
from dpverify.mechanisms.randomized_response import estimate_randomized_response

__all__ = ["estimate_one_bit_mean", "one_bit_mean"]

VALUE = {"value": dp.local(lambda top: dp.reals(0, top))}


@dp.mechanism(private=VALUE, assume=lambda top: top > 0)
def one_bit_mean(value: float, top: float = 10.0, epsilon: float = 1.0) -> bool:
    """A bit whose chance rises in a straight line as the value goes from 0 to `top`.

    Source: Ding, Kulkarni and Yekhanin, 2017.
    Expected: proved
    """
    least = 1 / (math.exp(epsilon) + 1)
    return dp.flip(least + value / top * (1 - 2 * least))


@dp.mechanism(private=VALUE, assume=lambda top, epsilon: top > 0 and epsilon < 2)
def wrong_one_bit_mean(value: float, top: float = 10.0, epsilon: float = 1.0) -> bool:
    """NOT PRIVATE: the least chance is right to first order in epsilon, and always too small.

    Source: `one_bit_mean`, altered.
    Expected: violated
    """
    least = 0.5 - epsilon / 4
    return dp.flip(least + value / top * (1 - 2 * least))


def estimate_one_bit_mean(bits: Sequence[bool], top: float = 10.0, epsilon: float = 1.0) -> float:
    """The mean of the values, without bias."""
    return top * estimate_randomized_response(bits, epsilon) / len(bits)
