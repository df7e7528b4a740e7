"""The noise calls. Each draws exactly from its distribution and rounds at most once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from dpverify.api import choices, grid_noise, integer_noise, shapes
from dpverify.api.distributions import Distribution
from dpverify.api.exactness import checked_scale, exact

T = TypeVar("T")

_LONG = 200  # from this many entries, a list is worth turning into an array
_NOTHING = "there is nothing to choose from"


def laplace(value: Any, scale: float) -> Any:
    """`value` plus Laplace noise. Each entry of a list, tuple or array gets its own."""
    return _each(value, grid_noise.add_noise, shapes.laplace, checked_scale(scale))


def gaussian(value: Any, sigma: float) -> Any:
    """`value` plus normal noise with standard deviation `sigma`."""
    return _each(value, grid_noise.add_noise, shapes.gaussian, checked_scale(sigma))


def exponential(value: Any, scale: float) -> Any:
    """`value` plus exponential noise, which is never negative and has mean `scale`."""
    return _each(value, grid_noise.add_noise, shapes.exponential, checked_scale(scale))


def gumbel(value: Any, scale: float) -> Any:
    """`value` plus noise with the CDF `exp(-exp(-x / scale))`."""
    return _each(value, grid_noise.add_noise, shapes.gumbel, checked_scale(scale))


def discrete_laplace(value: Any, scale: float) -> Any:
    """The integer `value` plus an integer k, with weight `exp(-abs(k) / scale)`."""
    return _each(value, integer_noise.add_noise, integer_noise.laplace, checked_scale(scale))


def discrete_gaussian(value: Any, sigma: float) -> Any:
    """The integer `value` plus an integer k, with weight `exp(-k * k / (2 * sigma**2))`."""
    return _each(value, integer_noise.add_noise, integer_noise.gaussian, checked_scale(sigma))


def select(scores: Sequence[float], scale: float) -> int:
    """An index `i`, with a chance in proportion to `exp(scores[i] / scale)`."""
    scale = checked_scale(scale)
    if len(scores) == 0:
        raise ValueError(_NOTHING)
    return choices.selected_index(scores, scale)


def flip(p: Any) -> Any:
    """True with probability `p`. Each entry of a list, tuple or array gets its own coin."""
    return choices.coin(p) if type(p) is float else _each(p, choices.coin)


def randrange(n: int) -> int:
    """One of 0, 1, ..., n - 1, each as likely."""
    count = exact(n)
    if not isinstance(count, int):
        raise TypeError("randrange needs an integer")
    if count <= 0:
        raise ValueError(_NOTHING)
    return choices.below(count)


def uniform(lo: float, hi: float) -> float:
    """A number between `lo` and `hi`, spread evenly."""
    return choices.between(exact(lo), exact(hi))


def choice(values: Sequence[T], weights: Sequence[float] | None = None) -> T:
    """One of `values`: each as likely, or with a chance in proportion to its weight."""
    if len(values) == 0:
        raise ValueError(_NOTHING)
    if weights is None:
        return values[choices.below(len(values))]
    if len(weights) != len(values):
        raise ValueError("there must be one weight for each value")
    return values[choices.weighted_index(weights)]


def _each(value: Any, draw: Callable[..., Any], *arguments: Any) -> Any:
    """`draw` on a number, or on each number of a list, tuple or array, which keeps its shape."""
    if type(value) is float or type(value) is int:
        return draw(value, *arguments)
    if isinstance(value, list | tuple):
        if len(value) >= _LONG and set(map(type, value)) <= {float, int, bool}:
            from dpverify.api.array_noise import draw_on_list

            drawn = draw_on_list(value, draw, arguments)
        else:
            drawn = [_each(item, draw, *arguments) for item in value]
        return drawn if isinstance(value, list) else tuple(drawn)
    if getattr(value, "ndim", 0):
        from dpverify.api.array_noise import draw_on_array

        return draw_on_array(value, draw, arguments)
    return draw(value, *arguments)


DRAWS: dict[Callable[..., Any], Distribution] = {
    laplace: Distribution.LAPLACE,
    gaussian: Distribution.GAUSSIAN,
    discrete_laplace: Distribution.DISCRETE_LAPLACE,
    discrete_gaussian: Distribution.DISCRETE_GAUSSIAN,
    exponential: Distribution.EXPONENTIAL,
    gumbel: Distribution.GUMBEL,
    select: Distribution.SELECT,
    flip: Distribution.FLIP,
    randrange: Distribution.RANDRANGE,
    uniform: Distribution.UNIFORM,
    choice: Distribution.CHOICE,
}
