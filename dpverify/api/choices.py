"""Coins, uniform numbers and weighted choices, each with exactly its stated chances."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Iterable
from fractions import Fraction
from itertools import accumulate
from typing import Any

from dpverify.api.entropy import current
from dpverify.api.exactness import (
    BAD_PROBABILITY,
    WHOLE_FLOATS,
    Exact,
    exact,
    is_finite,
    nearest_float,
)
from dpverify.api.shapes import ROUNDING


def coin(p: Any) -> bool:
    """Whether a uniform number is below `p`, comparing 53 bits at a time."""
    if type(p) is not float:
        p = exact(p)
    if not 0 <= p <= 1:
        raise ValueError(BAD_PROBABILITY)
    while True:
        p = p * WHOLE_FLOATS - (current().word() >> 11)  # exact if it lands between 0 and 1
        if not 0 < p < 1:
            return bool(p > 0)


def below(n: int) -> int:
    bits, count = current().bits, (n - 1).bit_length()
    while True:
        drawn = bits(count)
        if drawn < n:
            return drawn


def between(lo: Exact, hi: Exact) -> float:
    """The float nearest to a uniform real number, so its low bits do not show the ends."""
    if not (is_finite(lo) and is_finite(hi)):
        return float(sum(end for end in (lo, hi) if not is_finite(end)))
    (a, b), (c, d) = lo.as_integer_ratio(), hi.as_integer_ratio()
    start, width, denominator = a * d, c * b - a * d, b * d
    while True:
        start = (start << 64) + width * current().word()
        denominator <<= 64
        nearest = nearest_float(start, denominator)
        if nearest == nearest_float(start + width, denominator):
            return nearest


def weighted_index(given: Any) -> int:
    weights = _exact_list(given)
    if not (all(0 <= weight < math.inf for weight in weights) and any(weights)):
        raise ValueError("the weights must be finite, not negative and not all zero")
    word = current().word()
    if 2.0**-900 < max(weights) < 2.0**900:
        index = _quick_index(map(float, weights), word)
        if index is not None:
            return index
    from dpverify.api import balls

    return balls.weighted_index(weights, word)


def selected_index(given: Any, scale: float) -> int:
    scores = _exact_list(given)
    word = current().word()
    if all(type(s) is not Fraction and -WHOLE_FLOATS <= s <= WHOLE_FLOATS for s in scores):
        top = max(scores)
        index = _quick_index([math.exp((score - top) / scale) for score in scores], word)
        if index is not None:
            return index
    elif not all(map(is_finite, scores)):
        return _selected_among_best(scores, scale)
    from dpverify.api import balls

    return balls.selected_index(scores, scale, word)


def _selected_among_best(scores: list[Exact], scale: float) -> int:
    """Infinity beats every number, and every number beats -inf and NaN. Equals share the chance."""
    ranks = [1 if is_finite(score) else 2 if score > 0 else 0 for score in scores]
    top = max(ranks)
    best = [index for index, rank in enumerate(ranks) if rank == top]
    if top == 1:
        return best[selected_index([scores[index] for index in best], scale)]
    return best[below(len(best))]


def _quick_index(weights: Iterable[float], word: int) -> int | None:
    """Where a uniform number falls among the weights, unless rounding leaves that in doubt.

    Each weight may be off by 16 roundings of the largest.
    """
    totals = list(accumulate(weights))
    total = totals[-1]
    point, doubt = word * 2.0**-64 * total, 64 * ROUNDING * len(totals) * total
    index = bisect(totals, point - doubt)
    return index if index == bisect(totals, point + doubt) else None


def _exact_list(numbers: Any) -> list[Exact]:
    plain = numbers.tolist() if hasattr(numbers, "tolist") else list(numbers)
    return plain if set(map(type, plain)) <= {float, int} else [*map(exact, plain)]
