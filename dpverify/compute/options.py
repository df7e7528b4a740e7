"""Every value of a finite draw, with its chance."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

from dpverify.api.distributions import Distribution
from dpverify.compute.chance import CannotCompute
from dpverify.compute.draws import CALLS
from dpverify.compute.operations import call

MAX_OPTIONS = 1 << 20
TINY = 1e-300  # a smaller chance counts as this, so that what is possible never seems impossible


def options(distribution: Distribution, args: Sequence[Any]) -> list[tuple[Any, float]]:
    """Raises `Raises` where the real call raises."""
    call(CALLS[distribution], args)
    first = args[0]
    match distribution:
        case Distribution.FLIP if type(first) in (list, tuple):
            coins = [options(distribution, [p]) for p in first]
            _limit(math.prod(map(len, coins)))
            return [
                (type(first)([side for side, _ in sides]), math.prod([p for _, p in sides]))
                for sides in product(*coins)
            ]
        case Distribution.FLIP if isinstance(first, int | float):
            return _weighted((False, True), (1 - first, first))
        case Distribution.RANDRANGE:
            return _even(range(first))
        case Distribution.CHOICE:
            return _even(first) if args[1] is None else _weighted(first, args[1])
        case Distribution.SELECT if all(abs(score) < 2**53 for score in first):
            top = max(first)
            weights = [max(math.exp((score - top) / args[1]), TINY) for score in first]
            return _weighted(range(len(first)), weights)
    raise CannotCompute(f"dp.{distribution.value} has too many values to list")


def _even(values: Sequence[Any]) -> list[tuple[Any, float]]:
    _limit(len(values[: MAX_OPTIONS + 1]))
    return [(value, 1 / len(values)) for value in values]


def _weighted(values: Sequence[Any], weights: Sequence[float]) -> list[tuple[Any, float]]:
    top = max(weights)
    whole = math.fsum([weight / top for weight in weights])
    return [(v, weight / top / whole) for v, weight in zip(values, weights, strict=True) if weight]


def _limit(count: int) -> None:
    if count > MAX_OPTIONS:
        raise CannotCompute(f"a draw has more than {MAX_OPTIONS:,} values")
