"""Numbers into the noise calls without rounding, and out of them with one.

An error's message is a constant: a caller sees it, so it must not hold a private value.
"""

from __future__ import annotations

import math
import sys
from fractions import Fraction
from typing import Any, TypeAlias

Exact: TypeAlias = float | int | Fraction

WHOLE_FLOATS = 2**53  # every integer up to here is a float
BAD_PROBABILITY = "the probability must be between 0 and 1"


def exact(value: Any) -> Exact:
    """A number of Python, NumPy or `decimal` as a plain one of the same value."""
    if type(value) is float or type(value) is int:
        return value
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if isinstance(value, float):
        return float(value)
    if isinstance(value, int):
        return int(value)
    if not hasattr(value, "as_integer_ratio"):
        raise TypeError("a noise call was given something that is not a number")
    try:
        return Fraction(*value.as_integer_ratio())
    except (OverflowError, ValueError):  # an infinity or NaN
        return float(value)


def is_finite(number: Exact) -> bool:
    return -math.inf < number < math.inf  # `math.isfinite` overflows on a huge integer


def checked_scale(scale: Any) -> float:
    if type(scale) is not float:
        scale = exact(scale)
        scale = float(scale) if abs(scale) <= sys.float_info.max else math.inf
    if not 0 < scale < math.inf:
        raise ValueError("the scale must be positive and finite")
    return float(scale)


def nearest_float(numerator: int, denominator: int) -> float:
    """The finite float nearest to a ratio whose denominator is positive. Never -0.0."""
    try:
        return numerator / denominator + 0.0
    except OverflowError:
        return sys.float_info.max if numerator > 0 else -sys.float_info.max
