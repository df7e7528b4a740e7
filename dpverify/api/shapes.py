"""Each continuous noise at scale 1, as a formula in two uniform numbers from (0, 1).

One formula serves floats, arrays and rigorous balls: `lib` is `math`, NumPy or their like. With the
noise comes its doubt, a bound on how far a result in doubles can be from the true one. It covers
the bits of the uniforms that are not yet drawn, four roundings in each uniform, four units in the
last place for each call of `lib`, and the roundings in `floors`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias

Shape: TypeAlias = Callable[[Any, Any, Any], tuple[Any, Any]]

ROUNDING = 2.0**-53  # the relative error of one operation
_UNDRAWN = 2.0**-62  # four times the width of all the uniforms that start with one word
_WORD_STEP = math.nextafter(2.0**-64, 0)  # just short, so that no uniform rounds to 1


def laplace(lib: Any, u: Any, v: Any) -> tuple[Any, Any]:
    z = lib.log(u / v)
    return z, 16 * ROUNDING * (1 + abs(z)) + _UNDRAWN / u + _UNDRAWN / v


def gaussian(lib: Any, u: Any, v: Any) -> tuple[Any, Any]:
    """The method of Box and Muller, on half a circle."""
    radius = lib.sqrt(-2 * lib.log(u))
    doubt = 40 * ROUNDING * radius + (8 * ROUNDING + _UNDRAWN / u) / radius
    return radius * lib.cos(lib.pi * v), doubt


def exponential(lib: Any, u: Any, v: Any) -> tuple[Any, Any]:
    z = -lib.log(u)
    return z, 16 * ROUNDING * (1 + z) + _UNDRAWN / u


def gumbel(lib: Any, u: Any, v: Any) -> tuple[Any, Any]:
    inner = -lib.log(u)
    z = -lib.log(inner)
    return z, 16 * ROUNDING * (1 + abs(z)) + (8 * ROUNDING + _UNDRAWN / u) / inner


def estimate(lib: Any, shape: Shape, first: Any, second: Any) -> tuple[Any, Any]:
    """The noise and its doubt, if the two uniforms start with these words."""
    return shape(lib, (first + 0.5) * _WORD_STEP, (second + 0.5) * _WORD_STEP)


def floors(
    lib: Any, shape: Shape, stretch: float, shift: Any, first: Any, second: Any
) -> tuple[Any, Any]:
    """Two integers around `floor(shift + stretch * noise)`. Mostly they are equal.

    The shift is 0, or so small beside the stretch that the doubt covers its rounding.
    """
    z, doubt = estimate(lib, shape, first, second)
    place, doubt = shift + stretch * z, stretch * doubt
    return lib.floor(place - doubt), lib.floor(place + doubt)


def gaussian_trial(ratio: Any) -> Shape:
    """Is positive with chance `exp(-(ratio - 1)**2 / 2)`.

    Keep a discrete Laplace draw `k` of scale `sigma` when this is positive at `abs(k) / sigma`, and
    it is a discrete Gaussian (Canonne, Kamath and Steinke, 2020).
    """
    bar = (ratio - 1) * (ratio - 1) / 2

    def margin(lib: Any, u: Any, v: Any) -> tuple[Any, Any]:
        z, doubt = exponential(lib, u, v)
        return z - bar, doubt + 16 * ROUNDING * (1 + bar)

    return margin
