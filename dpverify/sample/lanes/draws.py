"""Rules for the noise calls."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import numpy as np

from dpverify.api.distributions import Distribution
from dpverify.api.noise import DRAWS
from dpverify.sample.lanes import noise
from dpverify.sample.lanes.blending import pick, stack, without_gaps
from dpverify.sample.lanes.group import Group
from dpverify.sample.lanes.limits import Unsupported, check_room
from dpverify.sample.lanes.operation import Except, Operation, Rule
from dpverify.sample.lanes.plain import Meaning
from dpverify.sample.lanes.sequences import real_rows
from dpverify.sample.lanes.values import (
    LARGEST_INT,
    SEQUENCES,
    Array,
    Items,
    Numbers,
    Value,
    as_real,
    is_ragged,
    items_of,
    kind_of,
    length_of,
    ragged,
    raw,
    sequence,
)

_LARGEST_SCALE = 1e280  # below it, adding noise to a float cannot overflow
_LARGEST_DISCRETE_SCALE = 2.0**32  # below it, a float draw is fine enough for each integer
_FEW_WEIGHTS = 48  # up to here, comparing with each total beats bisection


def _unless(fine: Any, draw: Callable[[], Value]) -> Any:
    """A rule's result, where `fine` says in which lanes the arguments are ordinary."""
    if type(fine) is np.ndarray:
        return Except(draw(), ~fine)
    return draw() if fine else NotImplemented


def _leaves(value: Value) -> list[Any]:
    """The numbers in nested lists; None for each thing that is no number."""
    if kind_of(value) in SEQUENCES:
        return [leaf for item in items_of(value) for leaf in _leaves(item)]
    return [as_real(value)]


def _with_leaves(value: Value, leaves: Iterator[Value]) -> Value:
    kind = kind_of(value)
    if kind not in SEQUENCES:
        return next(leaves)
    items = [_with_leaves(item, leaves) for item in items_of(value)]
    if is_ragged(value):
        return ragged(kind, items, value.present, value.length)
    return sequence(kind, items)


def _noise(group: Group, draw: noise.Noise, scale: noise.Scale, rows: int) -> Array:
    check_room(rows, group.width)
    if 2 * group.count > group.width:
        return draw(group.rng, scale, (rows, group.width))
    lanes = group.lanes()
    few = draw(group.rng, scale[lanes] if type(scale) is np.ndarray else scale, (rows, len(lanes)))
    spread = np.zeros((rows, group.width), few.dtype)
    for row, drawn in zip(spread, few, strict=True):
        row[lanes] = drawn
    return spread


def _ordinary(scale: Value, largest: float) -> tuple[Any, Any]:
    """A scale that is safe to draw with in every lane, and where it is the one that was given."""
    real = as_real(scale)
    if real is None:
        return 1.0, False
    fine = (real > 0) & (real < largest)
    return np.where(fine, real, 1.0) if type(real) is np.ndarray else float(real), fine


def _additive(draw: noise.Noise, kind: type) -> Rule:
    def rule(group: Group, value: Value, scale: Value) -> Any:
        centres = _leaves(value)
        if any(c is None or (kind is int and np.result_type(c) == np.float64) for c in centres):
            return NotImplemented
        scale, fine = _ordinary(scale, _LARGEST_SCALE if kind is float else _LARGEST_DISCRETE_SCALE)

        def add() -> Value:
            drawn = _noise(group, draw, scale, len(centres))
            for row, centre in zip(drawn, centres, strict=True):
                row += centre
            bound = int(np.abs(drawn).max(initial=0)) if kind is int else 1
            if bound > LARGEST_INT:
                raise Unsupported("it adds noise to an integer near 2**53")
            noisy = _with_leaves(value, (Numbers(row, kind, bound) for row in drawn))
            if type(noisy) is Items and all(type(item) is Numbers for item in noisy.items):
                noisy.matrix = Numbers(drawn, kind, bound)
            return noisy

        return _unless(fine, add)

    return rule


def _flip(group: Group, p: Value) -> Any:
    chances = _leaves(p)
    if any(chance is None for chance in chances):
        return NotImplemented
    check_room(len(chances), group.width)
    fine = reduce(np.logical_and, [(chance >= 0) & (chance <= 1) for chance in chances], True)
    coins = (Numbers(group.rng.random(group.width) < chance, bool) for chance in chances)
    return _unless(fine, lambda: _with_leaves(p, coins))


def _below(group: Group, ends: Any) -> Numbers:
    ends = np.maximum(ends, 1)
    return Numbers(group.rng.integers(ends, size=group.width), int, int(ends.max()))


def _randrange(group: Group, n: Value) -> Any:
    if kind_of(n) not in (int, bool):
        return NotImplemented
    return _unless(raw(n) > 0, lambda: _below(group, raw(n)))


def _uniform(group: Group, lo: Value, hi: Value) -> Any:
    lo, hi = as_real(lo), as_real(hi)
    if lo is None or hi is None:
        return NotImplemented
    span = np.subtract(hi, lo, dtype=float)
    return _unless(
        np.isfinite(span), lambda: Numbers(group.rng.random(group.width) * span + lo, float)
    )


def _weighted(group: Group, weights: list[Any]) -> Any:
    """A place, with a chance in proportion to its weight. Each weight is an array or a number."""
    varying = np.ndarray in map(type, weights)
    matrix = stack(weights, float, group.width) if varying else np.array(weights, float)
    totals = matrix.cumsum(axis=0)
    fine = (matrix.min(axis=0) >= 0) & (totals[-1] > 1e-280) & (totals[-1] < np.inf)

    def draw() -> Value:
        points = group.rng.random(group.width) * totals[-1]
        if not varying and len(totals) > _FEW_WEIGHTS:
            return Numbers(totals[:-1].searchsorted(points, side="right"), int, len(totals))
        places = np.zeros(group.width, np.min_scalar_type(len(totals)))
        for total in totals[:-1]:
            places += (points >= total).view(np.uint8)
        return Numbers(places.astype(int), int, len(totals))

    return _unless(fine, draw)


def _select(group: Group, scores: Value, scale: Value) -> Any:
    if kind_of(scores) not in SEQUENCES:
        return NotImplemented
    rows = real_rows(without_gaps(scores, group.width), -np.inf)
    scale, fine = _ordinary(scale, np.inf)
    if rows is None or fine is False:
        return NotImplemented
    varying = np.ndarray in map(type, [scale, *rows])
    matrix = stack(rows, float, group.width) if varying else np.array(rows, float)
    weights = np.exp((matrix - matrix.max(axis=0)) / scale)
    return _also_odd(_weighted(group, list(weights)), fine)


def _also_odd(result: Any, fine: Any) -> Any:
    if type(fine) is not np.ndarray or result is NotImplemented:
        return result if np.all(fine) else NotImplemented
    value, odd = result if type(result) is Except else (result, False)
    return Except(value, odd | ~fine)


def _choice(group: Group, values: Value, weights: Value = None) -> Any:
    if type(values) is range:
        if max(abs(values.start), abs(values.stop), abs(values.step)) > LARGEST_INT // 2:
            return NotImplemented
    elif type(values) is str:
        values = list(values)
    elif kind_of(values) not in SEQUENCES:
        return NotImplemented
    values = without_gaps(values, group.width)
    length = raw(length_of(values))
    if weights is None:
        chosen = _unless(length > 0, lambda: _below(group, length))
    elif kind_of(weights) in SEQUENCES and (
        rows := real_rows(without_gaps(weights, group.width), 0)
    ):
        chosen = _also_odd(_weighted(group, rows), length == raw(length_of(weights)))
    else:
        return NotImplemented
    if chosen is NotImplemented:
        return chosen
    place, odd = chosen if type(chosen) is Except else (chosen, None)
    places = place.array if odd is None else place.array * ~odd
    if type(values) is range:
        value = Numbers(
            places * values.step + values.start, int, max(abs(values.start), abs(values.stop))
        )
    elif items_of(values):
        value = pick(values, places, group.width)
    else:
        return NotImplemented
    return value if odd is None else Except(value, odd)


_RULES: dict[Distribution, Rule] = {
    Distribution.LAPLACE: _additive(noise.laplace, float),
    Distribution.GAUSSIAN: _additive(noise.gaussian, float),
    Distribution.EXPONENTIAL: _additive(noise.exponential, float),
    Distribution.GUMBEL: _additive(noise.gumbel, float),
    Distribution.DISCRETE_LAPLACE: _additive(noise.discrete_laplace, int),
    Distribution.DISCRETE_GAUSSIAN: _additive(noise.discrete_gaussian, int),
    Distribution.SELECT: _select,
    Distribution.FLIP: _flip,
    Distribution.RANDRANGE: _randrange,
    Distribution.UNIFORM: _uniform,
    Distribution.CHOICE: _choice,
}


def _error_of(call: Meaning) -> Meaning:
    """Arguments that no rule takes go to the real noise call, only to see what it raises."""

    def meaning(*args: Any) -> Any:
        call(*args)
        raise Unsupported(f"the lanes cannot run dp.{call.__name__} on these arguments")

    return meaning


DRAW_OPERATIONS = {
    distribution: Operation(_error_of(call), _RULES[distribution])
    for call, distribution in DRAWS.items()
}
