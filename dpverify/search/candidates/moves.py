"""Pairs for the numeric relations: a list of numbers, and a pattern by which it moves."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from dpverify.api.formulas import resolve
from dpverify.api.neighbours import Moves, Norm, Within
from dpverify.search.candidates.constants import Constants
from dpverify.search.candidates.ranked import distinct, interleaved, ranked_product

LENGTHS = (2, 5, 1, 10, 3, 20, 40, 100)
MAX_LENGTH = 1100

# The direction in which the entry at place i of n moves.
_PATTERNS: tuple[Callable[[int, int], float], ...] = (
    lambda i, n: 1,
    lambda i, n: -1 if i == n - 1 else 1,
    lambda i, n: 1 if i < n // 2 else -1,
    lambda i, n: -1 if i == 0 else 1,
    lambda i, n: i == n - 1,
    lambda i, n: i == 0,
    lambda i, n: 1 - 2 * (i % 2),
    lambda i, n: i < n - 1,
    lambda i, n: -1 if i >= n - 2 else 1,
    lambda i, n: i == n // 2,
    lambda i, n: (i == 0) - (i == n - 1) / 2,
    lambda i, n: 0.5,
    lambda i, n: i < n // 2,
    lambda i, n: i == 1,
)
# How far the entry starts from the level, in distances.
_PROFILES: tuple[Callable[[int, int], float], ...] = (
    lambda i, n: 0,
    lambda i, n: 4 * (i == n - 1) - 4,
    lambda i, n: i,
    lambda i, n: -i,
    lambda i, n: 4 * (i == 0) - 4,
    lambda i, n: 1000 * (i == n - 1) - 1000,
)


@dataclass(frozen=True)
class Space:
    """A numeric relation at given parameters. A single number is a list of one."""

    norm: Norm
    distance: float
    monotone: bool
    low: float
    high: float
    length: int | None
    integers: bool

    @staticmethod
    def of(relation: Within | Moves, parameters: Mapping[str, Any], integers: bool) -> Space:
        if isinstance(relation, Within):
            relation = Moves(Norm.LINF, relation.distance, bounds=relation.bounds, length=1)
        low, high = resolve(relation.bounds, parameters) or (None, None)
        low, high = -math.inf if low is None else low, math.inf if high is None else high
        if integers:
            low = low if math.isinf(low) else math.ceil(low)
            high = high if math.isinf(high) else math.floor(high)
        distance = min(resolve(relation.distance, parameters), high - low)
        distance = 1000.0 if distance == math.inf else float(distance)
        length = resolve(relation.length, parameters)
        length = None if length is None else int(length)
        return Space(relation.norm, distance, relation.monotone, low, high, length, integers)

    def pair(self, start: Sequence[float], way: Sequence[float]) -> tuple[list[Any], list[Any]]:
        """`start`, and `start` moved as far as is allowed in the directions of `way` (-1 to 1)."""
        entries = [*zip(start, self._moves(way), strict=True)]
        ends = {entry: self._ends(*entry) for entry in {*entries}}
        return [ends[entry][0] for entry in entries], [ends[entry][1] for entry in entries]

    def _ends(self, value: float, move: float) -> tuple[float, float]:
        value = min(max(value, self.low - min(move, 0)), self.high - max(move, 0))
        value = round(value) if self.integers else float(value) + 0.0
        moved = min(max(value + move, self.low), self.high)
        if not self.integers and move:
            moved = float(moved)
            if abs(Fraction(moved) - Fraction(value)) > abs(move):  # 0.1 + 1 is too far
                moved = math.nextafter(moved, value)
        return value, moved

    def _moves(self, way: Sequence[float]) -> list[float]:
        way = [float(step) for step in way]
        if self.monotone and min(way, default=0) < 0 < max(way):
            way = [max(step, 0.0) for step in way]
        if self.norm is Norm.ONE_ENTRY:
            last = max((place for place, step in enumerate(way) if step), default=0)
            way = [step * (place == last) for place, step in enumerate(way)]
        power = {Norm.L1: 1, Norm.L2: 2}.get(self.norm)
        size = sum(abs(step) ** power for step in way) ** (1 / power) if power else 1.0
        unit = self.distance / max(size, 1.0)
        if not self.integers:
            # A short binary fraction, since the norm is checked without rounding.
            mantissa, exponent = math.frexp(unit)
            unit = math.ldexp(math.floor(mantissa * 256), exponent - 8) if size > 1 else unit
            return [step * unit for step in way]
        moves: list[float] = []
        left = self.distance ** (power or 1)
        for step in way:
            move = int(math.copysign(max(int(abs(step) * unit), bool(step)), step))
            cost = abs(move) ** (power or 1)
            moves.append(move if cost <= left else 0)
            left -= cost if power and cost <= left else 0
        return moves


def moved_pairs(space: Space, constants: Constants) -> Iterator[tuple[list[Any], list[Any]]]:
    if not space.distance > 0:
        return
    lengths = [*distinct([*LENGTHS[:4], *interleaved(constants.sizes(MAX_LENGTH), LENGTHS[4:])])]
    if space.length is not None:
        lengths = [space.length]
    patterns = [*_PATTERNS]
    if space.norm is not Norm.LINF:
        patterns.insert(0 if space.norm is Norm.ONE_ENTRY else 1, patterns.pop(5))
    distance = space.distance
    named = [y for x in constants.numbers for y in (x, x - distance, x - distance / 2)]
    ends = [end for end in (space.low, space.high) if math.isfinite(end)]
    near = [distance * step for step in (-1, -4, 2, -0.5, 10, -12, 100, -100, 1e4, -1e4, 1e6)]
    levels = [*distinct([0.0, *interleaved(ends, named, near)])]
    shapes = [*ranked_product(lengths, patterns)]
    starts = [*ranked_product(levels, _PROFILES)]
    # Ranks count for less in the shape than in the start: most faults show at any level.
    groups = [shapes[place : place + 4] for place in range(0, len(shapes), 4)]
    for group, (level, profile) in ranked_product(groups, starts):
        for size, pattern in group:
            start = [level + distance * profile(place, size) for place in range(size)]
            yield space.pair(start, [pattern(place, size) for place in range(size)])


def ways(size: int) -> list[list[float]]:
    """The patterns at one length, then each of the first entries moving alone."""
    alone = ([float(place == moving) for place in range(size)] for moving in range(min(size, 40)))
    patterned = ([pattern(place, size) for place in range(size)] for pattern in _PATTERNS)
    return [*distinct([float(step) for step in way] for way in (*patterned, *alone))]
