"""Takes an outcome apart, and tells whether it is a given one."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping, Set
from dataclasses import dataclass
from enum import Enum
from functools import partial
from numbers import Number
from typing import Any

from dpverify.beliefs.errors import QueryError
from dpverify.beliefs.fields import plain_number
from dpverify.beliefs.reading.containers import Range
from dpverify.beliefs.reading.noisy import Noisy
from dpverify.beliefs.reading.queries import Raised
from dpverify.beliefs.reading.run import SURE, Reading, Run
from dpverify.beliefs.reading.stand_ins import StandIn, settled

_DEPTH = 64
_BY_IDENTITY: Any = object.__eq__


def template_of(value: Any, numbers: list[Any], typed: bool, depth: int = 0) -> Any:
    """The value with its numbers taken out. Unless `typed`, equal values have one template."""
    if type(value) in (bool, int, float) or isinstance(value, StandIn | Number):
        numbers.append(value)
        return Number
    if depth > _DEPTH:
        raise QueryError(f"the returned value is nested more than {_DEPTH} deep")
    value = value.plain if isinstance(value, Range) else value
    cls: Any = type(value)
    kind = cls if typed else tuple
    if isinstance(value, Mapping):
        items = value.items() if typed else sorted(value.items(), key=lambda item: repr(item[0]))
        kind, value = dict, [*items]
    elif dataclasses.is_dataclass(value) and not isinstance(value, Raised | type):
        kind, value = type(value), [getattr(value, f.name) for f in dataclasses.fields(value)]
    elif isinstance(value, Set):
        return frozenset(map(settled, value))
    elif not isinstance(value, list | tuple):
        if cls.__eq__ is _BY_IDENTITY and not _is_named(value):
            raise QueryError(f"outputs of type `{type(value).__name__}` cannot be compared")
        return type(value), bytes(value) if isinstance(value, bytearray) else value
    return kind, *[template_of(plain_number(item), numbers, typed, depth + 1) for item in value]


def _is_named(value: Any) -> bool:
    return value is None or isinstance(value, Enum | type)


def typed_number(number: Any) -> tuple[Any, ...]:
    """An observer can tell 1 from True, and 0.0 from -0.0."""
    if type(number) is float:
        return (float, math.nan) if number != number else (float, number, math.copysign(1, number))
    return type(number), number


@dataclass(frozen=True)
class Match:
    """Whether the outcome is this one. Unless `typed`, whether it equals this one."""

    template: Any
    numbers: tuple[Any, ...]
    typed: bool

    @classmethod
    def of(cls, output: Any, typed: bool) -> Match:
        if isinstance(output, BaseException):
            output = Raised(type(output), str(output))
        numbers: list[Any] = []
        return cls(template_of(plain_number(output), numbers, typed), tuple(numbers), typed)

    def __call__(self, outcome: Any, run: Run) -> Reading:
        return Reading({self._fits(outcome): SURE})

    def _fits(self, outcome: Any) -> bool:
        if isinstance(outcome, Raised) and self.template == (type, outcome.type):
            return True
        numbers: list[Any] = []
        fits = template_of(outcome, numbers, self.typed) == self.template
        noisy = [number for number in numbers if isinstance(number, Noisy)]
        draws = [number.noise.draw for number in noisy]
        is_last_use = len(set(draws)) == len(draws)
        return fits and all(map(partial(self._is, is_last_use), numbers, self.numbers))

    def _is(self, is_last_use: bool, number: Any, seen: Any) -> bool:
        if not isinstance(number, StandIn):
            return bool(
                typed_number(number) == typed_number(seen) if self.typed else number == seen
            )
        if isinstance(number, Noisy) and not number.whole:
            number.settle()  # refuses
        if self.typed and type(seen) is not (int if number.whole else float):
            return False
        if isinstance(number, Noisy) and is_last_use and type(seen) is int:
            return number.ends_at(seen)
        if number != seen:
            return False
        return number.whole or seen != 0 or self._is(is_last_use, number.settle(), seen)
