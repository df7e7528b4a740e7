"""Discrete Laplace and Gaussian noise on one integer."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from dpverify.api import shapes
from dpverify.api.entropy import current
from dpverify.api.exactness import exact, is_finite

QUICK_SCALE = 2.0**44  # from here up, doubles seldom tell which integer the noise is


def add_noise(value: Any, draw: Callable[[float], int], scale: float) -> Any:
    value = exact(value)
    if type(value) is int:
        return value + draw(scale)
    if is_finite(value):
        raise TypeError("discrete noise needs an integer value")
    return value


def geometric(scale: float, word: int) -> int:
    """k >= 0 with weight `exp(-k / scale)`."""
    if scale < QUICK_SCALE:
        low, high = shapes.floors(math, shapes.exponential, scale, 0, word, 0)
        if low == high:
            return int(low)
    from dpverify.api import balls

    return balls.floor(shapes.exponential, scale, 0, word, 0)


def laplace(scale: float) -> int:
    word = current().word
    return geometric(scale, word()) - geometric(scale, word())


def keeps_gaussian(k: int, sigma: float, word: int) -> bool:
    if sigma < QUICK_SCALE:
        margin, doubt = shapes.estimate(math, shapes.gaussian_trial(abs(k) / sigma), word, 0)
        if abs(margin) > doubt:
            return bool(margin > 0)
    from dpverify.api import balls

    return balls.keeps_gaussian(k, sigma, word)


def gaussian(sigma: float) -> int:
    while True:
        k = laplace(sigma)
        if keeps_gaussian(k, sigma, current().word()):
            return k
