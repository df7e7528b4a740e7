"""The noise calls, with the noise left as a variable and finite choices as forks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NoReturn

from dpverify.api.distributions import ADDITIVE, INTEGER_NOISE, Distribution
from dpverify.api.noise import DRAWS
from dpverify.compute.chance import CannotCompute, Chance, total
from dpverify.compute.laws import Law
from dpverify.compute.operations import call
from dpverify.compute.state import Branch, Run
from dpverify.compute.symbols import NUMBERS, Noisy, is_finite, mapped, read, rounded, settled

CALLS = {distribution: function for function, distribution in DRAWS.items()}
_MOST_FORKED = 8  # values of `randrange`; more stay a variable


def draw(distribution: Distribution, args: Sequence[Any], run: Run) -> Any:
    if distribution in ADDITIVE:
        return _additive(distribution, read(args[0], run), settled(args[1], run), run)
    if distribution is Distribution.CHOICE:
        return _choice(read(args[0], run), settled(args[1], run), run)
    args = settled(list(args), run)
    first = args[0]
    if distribution is Distribution.FLIP and type(first) in (list, tuple):
        return type(first)([draw(distribution, [each], run) for each in first])
    if distribution is Distribution.FLIP and _is_number(first) and 0 <= first <= 1:
        chances = [Chance.of(1 - Fraction(first)), Chance.of(first)]
        return bool(_pick(chances, run))
    if distribution is Distribution.RANDRANGE and type(first) is int and 0 < first < 2**50:
        if first <= _MOST_FORKED:
            return _pick([Chance.of(Fraction(1, first))] * first, run)
        return Noisy(run, ((run.variable(Law(distribution, first)), 1),), 0, True)
    if distribution is Distribution.UNIFORM and all(map(_is_number, args)) and first < args[1]:
        low, high = map(run.number, args)
        return Noisy(run, ((run.variable(Law(distribution, 1.0)), high - low),), low, False)
    if distribution is Distribution.SELECT and _is_scale(args[1]) and _are_numbers(first):
        top, scale = Fraction(max(first)), Fraction(args[1])
        logs = [call(float, [(Fraction(score) - top) / scale]) for score in first]
        weights = [Chance.around(log, log) for log in logs]
        whole = total(weights)
        return _pick([weight.over(whole) for weight in weights], run)
    _refuse(distribution, args)


def _additive(distribution: Distribution, value: Any, scale: Any, run: Run) -> Any:
    whole = distribution in INTEGER_NOISE
    if not _is_scale(scale):
        _refuse(distribution, [mapped(value, _stand_in), scale])
    law = Law(distribution, float(scale))

    def add(x: Any) -> Any:
        if type(x) is list or type(x) is tuple:
            run.spend(len(x))
            return type(x)([add(item) for item in x])
        plain = _stand_in(x)
        if type(plain) not in NUMBERS or (whole and not isinstance(plain, int)):
            _refuse(distribution, [plain, scale])
        return Noisy(run, ((run.variable(law), 1),), 0, whole) + x

    return add(value)


def _choice(values: Any, weights: Any, run: Run) -> Any:
    if not isinstance(values, list | tuple | range | str) or len(values) == 0:
        _refuse(Distribution.CHOICE, [mapped(values, _stand_in), weights])
    run.spend(len(values))
    if weights is None:
        return values[_pick([Chance.of(Fraction(1, len(values)))] * len(values), run)]
    fitting = _are_numbers(weights) and len(weights) == len(values)
    if not fitting or min(weights) < 0 or max(weights) == 0:
        _refuse(Distribution.CHOICE, [mapped(values, _stand_in), weights])
    whole = sum(map(Fraction, weights))
    return values[_pick([Chance.of(Fraction(weight) / whole) for weight in weights], run)]


def _pick(chances: list[Chance], run: Run) -> int:
    return run.fork([Branch((), chance) for chance in chances])


def _refuse(distribution: Distribution, args: Sequence[Any]) -> NoReturn:
    """Raises what the real call raises on these arguments."""
    call(CALLS[distribution], rounded(list(args)))
    raise CannotCompute(f"dp.{distribution.value} has unusual arguments")


def _stand_in(value: Any) -> Any:
    return (0 if value.whole else 0.0) if type(value) is Noisy else value


def _is_number(value: Any) -> bool:
    return type(value) in NUMBERS and is_finite(value)


def _are_numbers(values: Any) -> bool:
    return (
        isinstance(values, list | tuple | range) and bool(values) and all(map(_is_number, values))
    )


def _is_scale(value: Any) -> bool:
    return _is_number(value) and math.ldexp(1, -500) < value < math.ldexp(1, 500)
