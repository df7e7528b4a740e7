"""The values that a function to be guessed takes on a box."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

from flint import fmpq

from dpverify.beliefs import limits
from dpverify.beliefs.boxes import Box, length, point
from dpverify.beliefs.errors import QueryError
from dpverify.beliefs.probability import ONE, ZERO, Mass
from dpverify.beliefs.reading.matching import template_of
from dpverify.beliefs.reading.run import SURE, Reading, Run, Vague
from dpverify.beliefs.reading.unknowns import Unknown

_BUCKETS = 64  # up to this many values of a quotient are each given their own box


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


def values(outcome: Any, run: Run) -> Reading:
    """The view of a function that the observer wants to guess."""
    numbers: list[Any] = []
    template = template_of(outcome, numbers, False)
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
        return Reading({Value((template, *others), tuple(sides)): SURE})
    low = share if split is None else ZERO
    return Reading({Values((template, *others), tuple(sides), low, share, count): SURE}, split)


def _is_worth_keeping(number: Unknown) -> bool:
    if number.run.exact or not number.whole:
        return False
    if number.terms and not number.at and length(number.run.box[number.shortest()]) <= limits.FEW:
        number.run.enumerate(number.shortest())
    return number.count() > min(_BUCKETS, limits.FEW) if number.plateau else not number.is_few()
