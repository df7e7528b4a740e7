"""Continuous noise on one number. docs/noise.md says why it is safe.

The value is a whole number of grid steps plus a fraction. That fraction goes up or down at random,
by the carry from the noise's own fraction, and the noise's whole steps are added. So the result is
the cell of the grid in which the ideal, real-valued sum falls, and shows no more than that sum.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

from dpverify.api import shapes
from dpverify.api.entropy import current
from dpverify.api.exactness import WHOLE_FLOATS, Exact, exact, is_finite, nearest_float
from dpverify.api.shapes import Shape, floors

GRID_BITS = 40  # the scale is between 2**40 and 2**41 steps of the grid
# With the value below this, and the scale within this factor of 1, no double on the way overflows.
ORDINARY = 2.0**450


def grid(scale: float) -> tuple[int, float]:
    """The step of the grid as a power of two, and the scale in steps."""
    mantissa, exponent = math.frexp(scale)
    return exponent - GRID_BITS - 1, mantissa * 2.0 ** (GRID_BITS + 1)


def place_in_cell(shape: Shape) -> float:
    """The middle, which adds no bias; but exponential noise must not take a value down."""
    return 1.0 if shape is shapes.exponential else 0.5


def add_noise(value: Any, shape: Shape, scale: float) -> float:
    word = current().word
    first, second = word(), word()
    if type(value) is not float:
        value = exact(value)
        if type(value) is int and abs(value) <= WHOLE_FLOATS:
            value = float(value)
    if type(value) is float and abs(value) < ORDINARY and 1 / ORDINARY < scale < ORDINARY:
        power, steps = grid(scale)
        fraction, whole = math.modf(math.ldexp(value, -power))
        low, high = floors(math, shape, steps, fraction, first, second)
        if low == high:
            return math.ldexp(whole + (low + place_in_cell(shape)), power)
    return add_noise_slowly(value, shape, scale, first, second)


def add_noise_slowly(value: Exact, shape: Shape, scale: float, first: int, second: int) -> float:
    """The same result from the same words, for any value and scale."""
    if not is_finite(value):
        return float(value)
    from dpverify.api import balls

    power, steps = grid(scale)
    up, down = max(power, 0), max(-power, 0)
    numerator, denominator = value.as_integer_ratio()
    whole, rest = divmod(numerator << down, denominator << up)
    cell = whole + balls.floor(shape, steps, Fraction(rest, denominator << up), first, second)
    return nearest_float((2 * cell + int(2 * place_in_cell(shape))) << up, 2 << down)
