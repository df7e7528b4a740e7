"""Settles the draws that doubles leave in doubt, in ball arithmetic.

A uniform number is an endless string of bits of which only the start is drawn. Nothing is drawn
again: more bits are added until every number that starts with them gives the same answer.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import accumulate
from types import SimpleNamespace
from typing import Any, TypeVar

from flint import arb, ctx

from dpverify.api.entropy import WORD_BITS, current
from dpverify.api.exactness import Exact
from dpverify.api.shapes import Shape, gaussian_trial

T = TypeVar("T")


def floor(shape: Shape, stretch: float, shift: Exact, first: int, second: int) -> int:
    """`floor(shift + stretch * noise)`, where the noise's uniforms start with these words."""

    def answer(u: Any, v: Any) -> Any:
        return (_ball(shift) + stretch * shape(_lib(), u, v)[0]).floor().unique_fmpz()

    return int(_settle(answer, first, second))


def keeps_gaussian(k: int, sigma: float, word: int) -> bool:
    """Whether `gaussian_trial` is positive."""

    def answer(u: Any) -> bool | None:
        margin = gaussian_trial(_ball(abs(k)) / sigma)(_lib(), u, None)[0]
        return True if margin > 0 else False if margin < 0 else None

    return _settle(answer, word)


def weighted_index(weights: Sequence[Exact], word: int) -> int:
    return _settle(lambda u: _index([*map(_ball, weights)], u), word)


def selected_index(scores: Sequence[Exact], scale: float, word: int) -> int:
    top = Fraction(max(scores))
    powers = [(Fraction(score) - top) / Fraction(scale) for score in scores]
    return _settle(lambda u: _index([_ball(power).exp() for power in powers], u), word)


def _index(weights: list[Any], u: Any) -> int | None:
    totals = list(accumulate(weights))
    point = u * totals.pop()
    for index, total in enumerate(totals):
        if not point > total:  # a comparison of balls is true only if it is certain
            return index if point < total else None
    return len(totals)


def _settle(answer: Callable[..., T | None], *starts: int) -> T:
    known = WORD_BITS
    while True:
        with ctx.workprec(known + 32):
            half = -known - 1  # each ball is a middle and a radius, as multiples of 2**half
            found = answer(*[arb((2 * start + 1, half), (1, half)) for start in starts])
        if found is not None:
            return found
        starts = tuple(start << known | current().bits(known) for start in starts)
        known *= 2


def _ball(number: Exact) -> Any:
    numerator, denominator = number.as_integer_ratio()
    return arb(numerator) / denominator


def _lib() -> SimpleNamespace:
    return SimpleNamespace(log=arb.log, sqrt=arb.sqrt, cos=arb.cos, pi=arb.pi())
