"""The additive noises as arrays: each takes a generator, a scale and a shape."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from dpverify.sample.lanes.values import Array

Scale: TypeAlias = float | Array  # an array has one entry a column
Shape: TypeAlias = tuple[int, int]
Noise: TypeAlias = Callable[[Generator, Scale, Shape], Array]


def exponential(rng: Generator, scale: Scale, shape: Shape) -> Array:
    noise = rng.standard_exponential(shape)
    noise *= scale
    return noise


def laplace(rng: Generator, scale: Scale, shape: Shape) -> Array:
    # NumPy's own takes a logarithm for each draw; its exponential is a much faster ziggurat.
    noise = exponential(rng, scale, shape)
    signs = rng.bit_generator.random_raw(noise.size // 64 + 1).view(np.uint8)
    noise *= 1 - 2 * np.unpackbits(signs, count=noise.size).view(np.int8).reshape(shape)
    return noise


def gaussian(rng: Generator, sigma: Scale, shape: Shape) -> Array:
    noise = rng.standard_normal(shape)
    noise *= sigma
    return noise


def gumbel(rng: Generator, scale: Scale, shape: Shape) -> Array:
    noise = rng.standard_exponential(shape)
    np.log(noise, out=noise)
    noise *= -scale
    return noise


def discrete_laplace(rng: Generator, scale: Scale, shape: Shape) -> Array:
    """The difference of two geometric draws."""
    noise = exponential(rng, scale, shape).astype(int)
    noise -= exponential(rng, scale, shape).astype(int)
    return noise


def discrete_gaussian(rng: Generator, sigma: Scale, shape: Shape) -> Array:
    """By rejection from discrete Laplace noise, of a scale that keeps most draws."""
    noise = np.empty(shape, int).ravel()
    pending = np.arange(noise.size)
    while size := len(pending):
        spread = sigma[pending % shape[1]] if isinstance(sigma, np.ndarray) else sigma
        # The ratio of the two weights is largest at |k| = sigma^2 / scale, and the scale is sigma.
        drawn = discrete_laplace(rng, spread, (1, size))[0]
        noise[pending] = drawn
        surprise = (np.abs(drawn) / spread - 1) ** 2 / 2
        pending = pending.compress(rng.standard_exponential(size) < surprise)
    return noise.reshape(shape)
