"""A number that depends on the state, known by the interval that it lies in."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Hashable
from typing import Any, ClassVar

from dpverify.beliefs import limits
from dpverify.beliefs.boxes import length
from dpverify.beliefs.reading.run import Run
from dpverify.beliefs.reading.stand_ins import Operation, StandIn
from dpverify.beliefs.ties import reduced

_WHOLE_LINE = (-math.inf, math.inf)


class Unknown(StandIn):
    __slots__ = (
        *("low", "high", "name", "fields", "lead"),
        *("at", "over", "depth", "plateau", "terms", "quotient", "repeats"),
    )
    rules: ClassVar[dict[Operation, Operation]] = {}

    def __init__(
        self, run: Run, low: Any, high: Any, name: Hashable, fields: int, lead: int
    ) -> None:
        self.run, self.low, self.high, self.name = run, low, high, name
        self.fields = fields  # a bit for each that it depends on
        self.lead = lead  # the one that widens the interval most
        # If it is monotone in one field: its value at each position along that side.
        self.at: Callable[[int], Any] | None = None
        # If it is monotone in a linear integer of several fields: that, and the function of it.
        self.over: tuple[Unknown, Callable[[int], Any]] | None = None
        self.depth = 0  # of the calls that either function makes
        # If so: the fewest and most positions in a row with one value, the two end runs aside.
        self.plateau: tuple[int, int] | None = None
        # If it is a linear integer: what a step along each side adds to it.
        self.terms: dict[int, int] | None = None
        self.repeats = 1  # positions along its one side that share each value, at least
        self.quotient: tuple[Unknown, int] | None = None  # if it is a linear integer `//` another

    @property
    def whole(self) -> bool:
        return type(self.low) is int

    def origin(self) -> int:
        """Of a linear integer, the value at the first corner of the box."""
        return int(self.name[0])  # type: ignore[index]

    def count(self) -> int | float:
        """At most how many values it takes."""
        count = self.high - self.low + 1 if self.whole else math.inf
        if not self.at:
            return count
        positions = length(self.run.box[self.lead])
        return min(count, positions, positions // self.plateau[0] + 2 if self.plateau else count)

    def is_few(self) -> bool:
        return self.count() <= (limits.FEW if self.at else limits.FEW_TIED)

    def apply(self, operation: Operation, *operands: Any) -> Any:
        rule = self.rules.get(operation)
        return rule(*operands) if rule else NotImplemented

    def settle(self) -> Any:
        run = self.run
        if self.at and (run.exact or self.is_few()):
            side, parts, start = run.box[self.lead], [], 0
            if self.count() == length(side):
                run.enumerate(self.lead)
            while start < length(side):
                value = self.at(start)
                stop = self._first_change(lambda x, value=value: x == value, start)  # type: ignore[misc]
                parts.append(side[start:stop])
                start = stop
            run.cut(self.lead, parts)
        if not self.is_few():
            if run.exact:
                run.enumerate(self.shortest())
            run.give_up(self.lead)
        low, high = self.low, self.high
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if self._at_most(middle) else (middle + 1, high)
        return low

    def fewest(self) -> int:
        """How many positions along the leading side are sure to share each value."""
        if not (self.at and self.plateau):
            return self.repeats
        count = length(self.run.box[self.lead])
        start, end = self.at(0), self.at(count - 1)
        first = self._first_change(lambda x: x == start, 0)
        return min(first, count - self._first_change(lambda x: x == end, 0), self.plateau[0])

    def shortest(self) -> int:
        """Once the other fields are single values, it depends on the longest alone."""
        box = self.run.box
        fields = [field for field in range(len(box)) if self.fields >> field & 1]
        return min(fields, key=lambda field: length(box[field]))

    def compare(self, operation: Operation, other: Any) -> bool:
        if isinstance(other, Unknown):
            if self.whole and other.whole:
                return bool(operation(self.rules[operator.sub](self, other), 0))
            return bool(operation(self._order(other), 0))
        if operation is operator.le or operation is operator.gt:
            return self._at_most(self._down(other)) == (operation is operator.le)
        below = self._below(other)
        if operation is operator.lt or operation is operator.ge:
            return self._at_most(below) == (operation is operator.lt)
        equal = self._down(other) == other and not self._at_most(below) and self._at_most(other)
        return equal == (operation is operator.eq)

    def _order(self, other: Unknown) -> Any:
        """The sign of the difference, without the rounding of a subtraction."""
        if self.name == other.name:
            return 0
        low = (self.low > other.high) - (self.low < other.high)
        high = (self.high > other.low) - (self.high < other.low)
        if low == high:
            return low
        wider = self if self.high - self.low > other.high - other.low else other
        name = self.run.name("order", self.name, other.name)
        return Unknown(self.run, low, high, name, self.fields | other.fields, wider.lead)

    def _down(self, bound: Any) -> Any:
        """The largest number of this one's type that is at most `bound`."""
        if self.whole:
            return math.floor(bound)
        if not self.low <= bound <= self.high:
            return math.inf if bound > self.high else -math.inf
        return float(bound) if float(bound) <= bound else math.nextafter(bound, -math.inf)

    def _below(self, bound: Any) -> Any:
        down = self._down(bound)
        if down != bound:
            return down
        return down - 1 if self.whole else math.nextafter(down, -math.inf)

    def _at_most(self, bound: Any) -> bool:
        run = self.run
        if not self.low <= bound < self.high:
            run.tick()
            return bool(bound >= self.high)
        if self.at:
            side, edge = run.box[self.lead], self._first_change(lambda x: x <= bound, 0)
            run.cut(self.lead, [side[:edge], side[edge:]])
        if self.over:
            line, function = self.over
            edge = _first_change(lambda x: function(x) <= bound, line.low, line.high + 1)
            return line._at_most(edge - 1) == bool(function(line.low) <= bound)
        name, flipped, form = self.name, False, None
        if self.terms:  # one name for all the multiples of a form, whatever is added to them
            form, unit = reduced(self.terms)
            name, flipped, bound = form, unit < 0, (int(bound) - self.origin()) // abs(unit)
            bound = -bound - 1 if flipped else bound
        low, high = run.known.get(name, _WHOLE_LINE)
        if not low <= bound < high:
            return bool(bound >= high) != flipped
        if form:
            run.part(form, bound)
        holds = run.either(self.lead)
        above = math.floor(bound) + 1 if self.whole else math.nextafter(bound, math.inf)
        run.known[name] = (low, bound) if holds else (above, high)
        return holds != flipped

    def _first_change(self, test: Callable[[Any], bool], start: int) -> int:
        """The first position after `start` at which a monotone test turns, or the side's end."""
        at = self.at
        assert at is not None
        return _first_change(lambda n: test(at(n)), start, length(self.run.box[self.lead]))


def _first_change(test: Callable[[int], bool], start: int, stop: int) -> int:
    first = test(start)
    while stop - start > 1:
        middle = (start + stop) // 2
        start, stop = (middle, stop) if test(middle) == first else (start, middle)
    return stop


def linear(run: Run, origin: int, terms: dict[int, int]) -> Any:
    """`origin`, plus for each field its term times the position along that side."""
    low = high = origin
    fields = widest = lead = 0
    for field, step in terms.items():
        span = step * (length(run.box[field]) - 1)
        low, high = (low, high + span) if span > 0 else (low + span, high)
        fields |= 1 << field
        if abs(span) > widest:
            widest, lead = abs(span), field
    if low == high:
        return origin
    number = Unknown(run, low, high, (origin, *sorted(terms.items())), fields, lead)
    number.terms = terms
    if len(terms) == 1:
        number.at = lambda position: origin + step * position
        number.plateau = 1, 1
    return number
