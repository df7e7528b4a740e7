"""Inputs at which floats and machine integers part from the numbers that they stand for."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeAlias

from dpverify.api.domains import Reals
from dpverify.api.formulas import resolve
from dpverify.api.kinds import Kind
from dpverify.api.neighbours import AddRemove, Local, Moves, Pairs, Relation, Replace, Within
from dpverify.search.candidates.constants import Constants, leaves
from dpverify.search.candidates.moves import Space
from dpverify.search.candidates.pairs import records_of
from dpverify.search.candidates.ranked import distinct
from dpverify.search.candidates.values import notable, wants_integers

Pair: TypeAlias = tuple[Any, Any]

REACH = 2**32  # distances from zero, where no bound or parameter names more
LARGEST = 2.0**1000  # leaves room to add
RAGGED = 0.7390851332151607  # uses every bit of a double
SUBNORMAL = 1e-310
WIDTHS = (7, 8, 15, 16, 31, 32, 63, 64)  # a machine integer wraps at 2 to one of these
PRECISIONS = (24, 11)  # of single and half floats
SHORT, LONG = 400, 70_000  # records


@dataclass(frozen=True)
class Walk:
    """A chain of neighbours: pair `t` leads from input `t` to input `t + 1`."""

    pair: Callable[[int], Pair]
    steps: int = 1


class Inputs(Protocol):
    """Proposals for one private parameter. The caller checks that they are neighbours."""

    def ragged(self) -> Iterator[Pair]:
        """Small pairs whose sides have different low bits."""

    def special(self) -> Iterator[Pair]:
        """Signed zeros, subnormal numbers, NaN and infinities."""

    def walks(self) -> Iterator[Walk]:
        """Where doubles may round or overflow."""

    def narrow(self, long: bool) -> Iterator[Pair]:
        """Where types narrower than Python's own round or wrap; on short lists, or on long ones."""


def inputs_for(
    relation: Relation, kind: Kind, parameters: dict[str, Any], named: Sequence[float]
) -> Inputs | None:
    """None where the user lists the pairs. `named` has the numbers of the code and parameters."""
    if isinstance(relation, Pairs):
        return None
    if isinstance(relation, Within | Moves):
        space = Space.of(relation, parameters, wants_integers(kind))
        return _Numbers(space, isinstance(relation, Within), named) if space.distance > 0 else None
    return _Records(relation, wants_integers(kind), parameters, named)


def _step(pair: Pair) -> Walk:
    return Walk(lambda _: pair)


def _power_below(number: float) -> float:
    return math.ldexp(0.5, math.frexp(number)[1])


class _Numbers:
    def __init__(self, space: Space, is_scalar: bool, named: Sequence[float]) -> None:
        self._space, self._is_scalar, self._named = space, is_scalar, named
        self._size = 2 if space.length is None else space.length
        self._unit = max(int(space.distance), 1) if space.integers else space.distance
        reach = self._reach = min(REACH * self._unit, LARGEST)
        self._top = space.high if space.high < math.inf else max(reach, space.low)
        self._bottom = space.low if space.low > -math.inf else min(-reach, space.high)
        self._zero = self._inside(0)

    def ragged(self) -> Iterator[Pair]:
        for level, share in ((0, RAGGED), (0, -RAGGED / 16), (RAGGED * self._unit, RAGGED)):
            yield self._pair([self._zero + level] * self._size, [share] * self._size)
        for number in (*self._named[:4], self._bottom, self._top):
            yield self._pair([number] * self._size, [RAGGED] * self._size)
            yield self._last_moves(_power_below(abs(number)) - self._unit / 2)

    def special(self) -> Iterator[Pair]:
        for other in () if self._space.integers else (-0.0, SUBNORMAL):
            yield self._shaped(([0.0] * self._size, [other] * self._size))

    def walks(self) -> Iterator[Walk]:
        unit, reach = self._unit, self._reach
        spans = [(self._zero, self._zero + reach), (self._zero - reach, self._zero)]
        coarse = [x for x in (2**53 * unit, -(2**53) * unit) if self._bottom <= x <= self._top]
        ends = (self._top, self._bottom, *coarse, *self._named)
        far = [end for end in ends if abs(end) > reach and end == self._inside(end)]
        spans += [(end - 64 * unit, end + 64 * unit) for end in far[:6]]
        for low, high in distinct((self._inside(a), self._inside(b)) for a, b in spans):
            start = int(low) if self._space.integers else low
            for rest in (None, self._zero)[: min(self._size, 2)]:
                steps = max(int((high - low) / unit), 1)
                yield Walk(partial(self._along, start, rest), steps)
        yield from map(_step, self._absorbed(53))

    def narrow(self, long: bool) -> Iterator[Pair]:
        if long:
            return
        for precision in PRECISIONS:
            yield from self._absorbed(precision)
            for end in (self._top, self._bottom, self._reach * 2.0 ** (precision - 28)):
                power = math.copysign(_power_below(abs(self._inside(end)) * 0.99), end)
                tie = power * (1 + 2.0**-precision)  # a cast rounds up from here, and down below
                yield self._last_moves(tie - (0 if self._space.integers else self._unit / 2))
        for edge in (0, *(sign * 2**width for width in WIDTHS for sign in (1, -1))):
            if self._bottom < edge <= self._top:
                yield self._last_moves(edge - self._unit)
                if self._size > 1:
                    yield self._last_moves(edge - self._unit, self._zero)

    def _absorbed(self, precision: int) -> Iterator[Pair]:
        """A large entry, and many that a sum just drops or just rounds up."""
        size = 17 if self._space.length is None else self._size
        if size > 1 and self._top > 0:
            large = _power_below(self._top)
            start, way = [large] + [large * 2.0**-precision] * (size - 1), [0] + [1] * (size - 1)
            yield from (self._pair(start, way), self._pair(start[::-1], way[::-1]))

    def _inside(self, number: float) -> float:
        return min(max(number, self._space.low), self._space.high)

    def _along(self, start: float, rest: float | None, step: int) -> Pair:
        return self._last_moves(start + step * self._unit, rest)

    def _last_moves(self, level: float, rest: float | None = None) -> Pair:
        """The other entries stay at `rest`, or else at the same level."""
        start = [level if rest is None else rest] * (self._size - 1) + [level]
        return self._pair(start[: self._size], ([0] * (self._size - 1) + [1])[: self._size])

    def _pair(self, start: Sequence[float], way: Sequence[float]) -> Pair:
        return self._shaped(self._space.pair([*map(self._inside, start)], way))

    def _shaped(self, lists: Pair) -> Pair:
        return (lists[0][0], lists[1][0]) if self._is_scalar else lists


class _Records:
    def __init__(
        self,
        relation: AddRemove | Replace | Local,
        integers: bool,
        parameters: dict[str, Any],
        named: Sequence[float],
    ) -> None:
        self._relation, self._named = relation, named
        self._record = partial(_nearest, resolve(relation.domain, parameters), integers)
        reach = max([REACH, *map(abs, named)])
        self._high, self._low = (self._record(end, is_end=True) for end in (reach, -reach))
        self._count = 1 if isinstance(relation, Local) else records_of(relation, parameters)
        length = resolve(getattr(relation, "length", None), parameters)
        self._length = None if length is None else int(length)
        # Records may be in the background only where any one of them may come or go.
        self._has_sums = not isinstance(relation, Local) and getattr(relation, "by", None) is None
        ends = [x for x in leaves([self._high, self._low]) if type(x) in (int, float)]
        self._marks = [*distinct(x for x in (*named[:6], *ends, 1) if abs(x) != REACH)]

    def ragged(self) -> Iterator[Pair]:
        marks = sorted({0, *self._marks})
        gaps = sorted(itertools.pairwise(marks), key=lambda gap: gap[0] - gap[1])
        for low, high in gaps:
            yield self._pair(self._record(low * (1 - RAGGED) + high * RAGGED), self._record(low))
        for mark in self._marks:
            yield self._pair(self._record(mark), self._record(0))

    def special(self) -> Iterator[Pair]:
        zero = self._record(0.0)
        for number in (-0.0, SUBNORMAL, math.nan, math.inf, -math.inf):
            if repr(record := self._record(number)) not in map(repr, (zero, self._low, self._high)):
                yield self._pair(record, zero)
                if self._has_sums:
                    yield self._pair(record, zero, [self._high], [self._low])

    def walks(self) -> Iterator[Walk]:
        yield _step(self._pair(self._high, self._low))
        if not self._has_sums or self._count < 1:
            return
        if isinstance(self._relation, AddRemove):
            for record in distinct([self._high, self._low]):
                yield Walk(partial(self._grown, record), SHORT // self._count + 1)
        else:
            for size in (2, 5, 18, 70, SHORT) if self._length is None else (self._length,):
                for order in (1, -1):
                    yield Walk(partial(self._raised, size, order), max(size // self._count, 1))
        yield from map(_step, self._absorbed(53, 1, 32))

    def narrow(self, long: bool) -> Iterator[Pair]:
        if not self._has_sums:
            return
        for precision in PRECISIONS:
            size = 2 ** ((precision + 1) // 2)
            if (2 * size > SHORT) == long:
                yield from self._absorbed(precision, size, size)
        units = [mark for mark in self._marks if mark >= 1]
        for size, unit in sorted({(int((2**w - 1) // u), u) for w in WIDTHS for u in units}):
            if (size > SHORT) == long and size < LONG and size < (self._length or LONG):
                record = self._record(unit)
                yield self._pair(record, self._record(0), [record] * size)

    def _absorbed(self, precision: int, larges: int, smalls: int) -> Iterator[Pair]:
        """One record lifts the sum to a power of two, past which each small one rounds up."""
        for mark in sorted((mark for mark in self._marks if mark > 0), reverse=True)[:2]:
            power = _power_below(mark)
            large = self._record(power)
            small = [self._record(power * 2.0**-precision * larges * 1.002)] * smalls
            yield self._pair(large, self._record(0), [large] * (larges - 1), small)
            yield self._pair(large, self._record(0), small + [large] * (larges - 1))

    def _grown(self, record: Any, step: int) -> Pair:
        return [record] * (step * self._count), [record] * ((step + 1) * self._count)

    def _raised(self, size: int, order: int, step: int) -> Pair:
        highs = (min(place * self._count, size) for place in (step, step + 1))
        first, second = (([self._high] * n + [self._low] * (size - n))[::order] for n in highs)
        return first, second

    def _pair(
        self, record: Any, other: Any, before: Sequence[Any] = (), after: Sequence[Any] = ()
    ) -> Pair:
        """With `record`, and without it or with `other` in its place."""
        if isinstance(self._relation, Local):
            return record, other
        if isinstance(self._relation, AddRemove):
            return [*before, *[record] * self._count, *after], [*before, *after]
        padding = [other] * (self._length or 0)
        first, second = ([*before, *[x] * self._count, *after, *padding] for x in (record, other))
        return first[: self._length], second[: self._length]


def _nearest(domain: Any, integers: bool, number: float, is_end: bool = False) -> Any:
    """The record whose every field is nearest to `number`; if `is_end`, the end on its side."""
    if isinstance(domain, dict):
        return {name: _nearest(part, False, number, is_end) for name, part in domain.items()}
    if isinstance(domain, tuple):
        return tuple(_nearest(part, integers, number, is_end) for part in domain)
    if not (isinstance(domain, Reals | range) or domain in (int, float)) or domain == range(0):
        values = notable(domain, Constants())[:2] or [None]
        return values[0] if number > 0 else values[-1]
    low, high = (domain.lo, domain.hi) if isinstance(domain, Reals) else (None, None)
    low, high = (None if end in (-math.inf, math.inf) else end for end in (low, high))
    if isinstance(domain, range):
        low, high = sorted((domain[0], domain[-1]))
    integers = integers or domain is int or isinstance(domain, range)
    if not math.isfinite(number):
        if not integers and (domain is float or (math.isnan(number) and domain.nan)):
            return number
        number = 0.0
    if low is not None and (number < low or (is_end and number < 0)):
        number = low
    elif high is not None and (number > high or (is_end and number > 0)):
        number = high
    if isinstance(domain, range):
        return domain[(int(number) - domain.start) // domain.step]
    return int(number) if integers else float(number)
