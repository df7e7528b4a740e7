"""What is wanted of a function's outcome: which one it is, or whether it is a given one."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Hashable, Mapping, Set
from dataclasses import dataclass, field
from enum import Enum
from numbers import Number
from typing import Any, NamedTuple

from flint import fmpq

from dpverify.api.distributions import Distribution
from dpverify.beliefs import limits
from dpverify.beliefs.boxes import Box, length, point
from dpverify.beliefs.errors import QueryError
from dpverify.beliefs.fields import plain_number
from dpverify.beliefs.probability import ONE, ZERO, Mass
from dpverify.beliefs.reading.noise import Noisy
from dpverify.beliefs.reading.queries import Raised
from dpverify.beliefs.reading.run import Run, Vague
from dpverify.beliefs.reading.stand_ins import StandIn, settled
from dpverify.beliefs.reading.unknowns import Unknown

_DEPTH = 64
_BUCKETS = 64  # up to this many values of a quotient are each given their own box


def _template(value: Any, numbers: list[Any], typed: bool, depth: int = 0) -> Hashable:
    """The value with its numbers taken out. Unless `typed`, equal values have one template."""
    if type(value) in (bool, int, float) or isinstance(value, StandIn | Number):
        numbers.append(value)
        return Number
    if depth > _DEPTH:
        raise QueryError(f"the returned value is nested more than {_DEPTH} deep")
    kind: Any = type(value) if typed else tuple
    if isinstance(value, Mapping):
        items = value.items() if typed else sorted(value.items(), key=lambda item: repr(item[0]))
        kind, value = dict, [*items]
    elif dataclasses.is_dataclass(value) and not isinstance(value, Raised | type):
        kind, value = type(value), [getattr(value, f.name) for f in dataclasses.fields(value)]
    elif isinstance(value, Set):
        return frozenset(map(settled, value))
    elif not isinstance(value, list | tuple):
        if type(value).__eq__ is object.__eq__ and not _is_named(value):
            raise QueryError(f"outputs of type `{type(value).__name__}` cannot be compared")
        return type(value), bytes(value) if isinstance(value, bytearray) else value
    return kind, *[_template(plain_number(item), numbers, typed, depth + 1) for item in value]


def _is_named(value: Any) -> bool:
    return value is None or isinstance(value, Enum | type)


def _typed(number: Any) -> tuple[Any, ...]:
    """An observer can tell 1 from True, and 0.0 from -0.0."""
    if type(number) is float:
        return (float, math.nan) if number != number else (float, number, math.copysign(1, number))
    return type(number), number


@dataclass(frozen=True)
class Match:
    """Whether the outcome is this one. Unless `typed`, whether it equals this one."""

    template: Hashable
    numbers: tuple[Any, ...]
    typed: bool

    @classmethod
    def of(cls, output: Any, typed: bool) -> Match:
        if isinstance(output, BaseException):
            output = Raised(type(output), str(output))
        numbers: list[Any] = []
        return cls(_template(plain_number(output), numbers, typed), tuple(numbers), typed)

    def __call__(self, outcome: Any, run: Run) -> tuple[bool, None]:
        if isinstance(outcome, Raised) and self.template == (type, outcome.type):
            return True, None
        numbers: list[Any] = []
        fits = _template(outcome, numbers, self.typed) == self.template
        return fits and all(map(self._is, numbers, self.numbers)), None

    def _is(self, number: Any, seen: Any) -> bool:
        if not isinstance(number, StandIn):
            return bool(_typed(number) == _typed(seen) if self.typed else number == seen)
        if isinstance(number, Noisy) and not number.whole:
            number.settle()  # refuses
        if (self.typed and type(seen) is not (int if number.whole else float)) or number != seen:
            return False
        return number.whole or seen != 0 or self._is(number.settle(), seen)


class Output(NamedTuple):
    """One outcome, or all whose noisy numbers lie beyond the windows and that tell the same."""

    template: Hashable
    numbers: tuple[Any, ...]
    beyond: tuple[Any, ...]  # for each number beyond its window, all that it could reveal


@dataclass(frozen=True)
class Many(Vague):
    """Too many outputs to list. Each leaves this many values of each field equally likely."""

    hidden: tuple[int, ...]


@dataclass
class Outputs:
    """Names each outcome.

    Discrete noise has endless outcomes. Beyond all its centres, how far a Laplace draw went tells
    nothing, and a Gaussian draw tells at most its centre. So a window of them is enough.
    """

    fields: tuple[int, ...]
    windows: dict[Hashable, tuple[int, int]] = field(default_factory=dict)
    centres: dict[Hashable, set[int]] = field(default_factory=dict)

    def __call__(self, outcome: Any, run: Run) -> tuple[Hashable, int | None]:
        numbers: list[Any] = []
        template = _template(outcome, numbers, True)
        if not (self.windows or any(isinstance(number, StandIn) for number in numbers)):
            return Output(template, tuple(map(_typed, numbers)), ()), None
        draws = [number.noise for number in numbers if isinstance(number, Noisy)]
        for place, number in enumerate(numbers):
            if isinstance(number, Noisy) and (not number.whole or draws.count(number.noise) > 1):
                numbers[place] = number.drawn()
        many = [x for n, x in enumerate(numbers) if self._is_many(x, (template, n))]
        if many:
            centre = many[0].centre if isinstance(many[0], Noisy) else many[0]
            return self._many(numbers, run), centre.lead if isinstance(centre, Unknown) else None
        named = [self._named(x, self.windows.get((template, n))) for n, x in enumerate(numbers)]
        beyond = tuple(extra for _, extra in named if extra is not None)
        return Output(template, tuple(name for name, _ in named), beyond), None

    def _is_many(self, number: Any, slot: Hashable) -> bool:
        if not isinstance(number, Noisy):
            return isinstance(number, Unknown) and not (number.run.exact or number.is_few())
        if self._is_many(number.centre, slot):
            return True
        centre, width = settled(number.centre), number.noise.high - number.noise.low
        if width < math.inf:
            return bool(width > limits.SMALL)
        self.centres.setdefault(slot, set()).add(centre)
        return slot not in self.windows

    def _many(self, numbers: list[Any], run: Run) -> Many:
        hidden = {field: length(run.box[field]) for field in self.fields}
        seen = 0
        for number in numbers:
            centre = number.centre if isinstance(number, Noisy) else number
            if isinstance(centre, Unknown):
                fewest = 1 if seen & centre.fields else centre.fewest()
                hidden.update((each, fewest) for each in hidden if centre.fields >> each & 1)
                seen |= centre.fields
        return Many(tuple(hidden.values()))

    def _named(self, number: Any, window: tuple[int, int] | None) -> tuple[Any, Any]:
        is_int = number.whole if isinstance(number, StandIn) else type(number) is int
        if not (window and is_int) or window[0] <= number <= window[1]:
            return _typed(settled(number)), None
        side = "above" if number > window[1] else "below"
        if not isinstance(number, Noisy) or number.noise.high - number.noise.low < math.inf:
            return side, (settled(number),)
        noise, centre = number.noise, settled(number.centre)
        nearest = noise.low + 1 if noise.high == math.inf else noise.high
        forgets = noise.law.distribution is Distribution.DISCRETE_LAPLACE and not (
            noise.low < -1 and noise.high > 0
        )
        start = centre + number.gain * nearest
        return side, (noise.law, abs(number.gain), start, None if forgets else centre)


class Value(NamedTuple):
    """A value to be guessed: its integers are the coordinates of a point."""

    template: Hashable
    box: Box


@dataclass(frozen=True, eq=False)
class Values(Vague):
    """Each value in the box is taken by a share of the states between `low` and `high`."""

    template: Hashable
    box: Box
    low: Mass
    high: Mass
    count: int  # of those that are taken, at most


def values(outcome: Any, run: Run) -> tuple[Hashable, int | None]:
    """The view of a function that the observer wants to guess."""
    numbers: list[Any] = []
    template = _template(outcome, numbers, False)
    if run.has_drawn():
        raise QueryError("a function given as `on` must not be random")
    others, sides = [], []
    share, count, seen, split = ONE, 1, 0, None
    for place, number in enumerate(numbers):
        if isinstance(number, Unknown):
            is_even = number.plateau == (1, 1) and number.terms and not seen & number.fields
            if is_even or _is_worth_keeping(number):
                step = abs(number.terms[number.lead]) if is_even and number.terms else 1
                sides.append(range(number.low, number.high + 1, step))
                most = number.plateau[1] if number.plateau else 1
                if (number.plateau or number.terms) and not seen >> number.lead & 1:
                    share *= min(ONE, fmpq(most, length(run.box[number.lead])))
                count, seen = count * int(number.count()), seen | number.fields
                split = split if is_even else number.lead
                continue
            number = number.settle()
        if number == number and abs(number) != math.inf and number == int(number.real):
            sides.append(point(int(number.real)))
        else:
            others.append((place, number if number == number else math.nan))
    if not seen:
        return Value((template, *others), tuple(sides)), None
    low = share if split is None else ZERO
    return Values((template, *others), tuple(sides), low, share, count), split


def _is_worth_keeping(number: Unknown) -> bool:
    if number.run.exact or not number.whole:
        return False
    if number.terms and not number.at and length(number.run.box[number.shortest()]) <= limits.FEW:
        number.run.enumerate(number.shortest())
    return number.count() > min(_BUCKETS, limits.FEW) if number.plateau else not number.is_few()
