"""The same draws on NumPy arrays. An entry in doubt goes, with its words, to the scalar code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dpverify.api import choices, grid_noise, integer_noise, shapes
from dpverify.api.entropy import current
from dpverify.api.exactness import BAD_PROBABILITY, WHOLE_FLOATS
from dpverify.api.grid_noise import ORDINARY
from dpverify.api.shapes import Shape

Array: TypeAlias = NDArray[Any]

_BLOCK = 8192  # entries at a time, so that the temporaries stay in the cache
_INT64 = np.iinfo(np.int64)


def draw_on_array(values: Any, draw: Callable[..., Any], arguments: tuple[Any, ...]) -> Array:
    """What the scalar `draw` gives for each entry."""
    array = np.asarray(values)
    return _VECTORISED[draw](array.ravel(), *arguments).reshape(array.shape)


def draw_on_list(
    values: Sequence[float], draw: Callable[..., Any], arguments: tuple[Any, ...]
) -> list[Any]:
    """The same for a flat list of floats, integers and booleans."""
    if draw is integer_noise.add_noise:
        noise, scale = arguments
        if float in map(type, values) or scale >= integer_noise.QUICK_SCALE:
            return [draw(value, noise, scale) for value in values]
        steps = _add_integer_noise(np.zeros(len(values), np.int64), noise, scale).tolist()
        return [value + step for value, step in zip(values, steps, strict=True)]
    array = np.array(values)
    if array.dtype.kind == "f" and np.any(abs(array) >= WHOLE_FLOATS) and int in map(type, values):
        array = np.array(values, object)  # or a large integer would be rounded
    return list(draw_on_array(array, draw, arguments).tolist())


def _add_grid_noise(values: Array, shape: Shape, scale: float) -> Array:
    if not (_fits_doubles(values) and 1 / ORDINARY < scale < ORDINARY):
        return np.array([grid_noise.add_noise(x, shape, scale) for x in values.tolist()], float)
    power, steps = grid_noise.grid(scale)

    def noisy(block: Array) -> Array:
        first, second = _words(len(block)), _words(len(block))
        doubles = block.astype(float)
        ordinary = abs(doubles) < (ORDINARY if block.dtype.kind == "f" else WHOLE_FLOATS)
        fraction, whole = np.modf(np.where(ordinary, doubles, 0) * 2.0**-power)
        low, high = shapes.floors(np, shape, steps, fraction, first, second)
        result: Array = (whole + (low + grid_noise.place_in_cell(shape))) * 2.0**power
        for i in np.flatnonzero((low != high) | ~ordinary):
            words = first.item(i), second.item(i)
            result[i] = grid_noise.add_noise_slowly(block.item(i), shape, scale, *words)
        return result

    return _in_blocks(noisy, values, float)


def _add_integer_noise(values: Array, draw: Callable[[float], int], scale: float) -> Array:
    """An array of integers comes back as `int64`, held at that type's ends and not wrapped."""
    integers = values.dtype.kind in "biu"
    small = integers and -(2**62) < int(values.min(initial=0)) <= int(values.max(initial=0)) < 2**62
    if small and scale < integer_noise.QUICK_SCALE:
        many = _laplace if draw is integer_noise.laplace else _gaussian
        return _in_blocks(lambda part: part + many(len(part), scale), values.astype(int), int)
    noisy = [integer_noise.add_noise(value, draw, scale) for value in values.tolist()]
    if integers:
        return np.array([min(max(x, _INT64.min), _INT64.max) for x in noisy], np.int64)
    return np.array(noisy, values.dtype)


def _coins(chances: Array) -> Array:
    if not _fits_doubles(chances):
        return np.array([choices.coin(p) for p in chances.tolist()], bool)
    if not np.all((chances >= 0) & (chances <= 1)):
        raise ValueError(BAD_PROBABILITY)

    def tossed(block: Array) -> Array:
        rest = block.astype(float) * WHOLE_FLOATS - (_words(len(block)) >> 11)
        heads: Array = rest > 0
        for i in np.flatnonzero(heads & (rest < 1)):
            heads[i] = choices.coin(rest.item(i))
        return heads

    return _in_blocks(tossed, chances, bool)


def _geometric(count: int, scale: float) -> Array:
    words = _words(count)
    low, high = shapes.floors(np, shapes.exponential, scale, 0, words, 0)
    result: Array = low.astype(np.int64)
    for i in np.flatnonzero(low != high):
        result[i] = integer_noise.geometric(scale, words.item(i))
    return result


def _laplace(count: int, scale: float) -> Array:
    return _geometric(count, scale) - _geometric(count, scale)


def _gaussian(count: int, sigma: float) -> Array:
    kept = np.empty(0, np.int64)
    while len(kept) < count:
        tries = _laplace(2 * (count - len(kept)), sigma)
        words = _words(len(tries))
        margin, doubt = shapes.estimate(np, shapes.gaussian_trial(abs(tries) / sigma), words, 0)
        keeps = margin > 0
        for i in np.flatnonzero(abs(margin) <= doubt):
            keeps[i] = integer_noise.keeps_gaussian(tries.item(i), sigma, words.item(i))
        kept = np.concatenate([kept, tries[keeps]])
    return kept[:count]


def _fits_doubles(values: Array) -> bool:
    return values.dtype.kind in "biuf" and values.dtype.itemsize <= 8


def _words(count: int) -> Array:
    return np.frombuffer(current().read(8 * count), np.uint64)


def _in_blocks(work: Callable[[Array], Array], values: Array, dtype: type) -> Array:
    result: Array = np.empty(len(values), dtype)
    with np.errstate(all="ignore"):  # a warning of underflow would tell of a tiny value
        for start in range(0, len(values), _BLOCK):
            result[start : start + _BLOCK] = work(values[start : start + _BLOCK])
    return result


_VECTORISED: dict[Callable[..., Any], Callable[..., Array]] = {
    grid_noise.add_noise: _add_grid_noise,
    integer_noise.add_noise: _add_integer_noise,
    choices.coin: _coins,
}
