"""Values that depend on draws not yet made. Looking at one forks the run."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NoReturn

from dpverify.compute.chance import CannotCompute, Chance
from dpverify.compute.state import Branch, Constraint, Floor, Number, Run, Terms

NUMBERS = frozenset({bool, int, float, Fraction})  # a Fraction stands for a float
_MOST_VALUES = 4096  # of an integer variable that has to be tried one by one


def is_finite(value: Any) -> bool:
    return type(value) is not float or math.isfinite(value)


class Noisy:
    """An int (if `whole`) or a float: a constant plus multiples of noise variables."""

    __slots__ = ("constant", "run", "terms", "whole")

    def __init__(self, run: Run, terms: Terms, constant: Number, whole: bool) -> None:
        self.run = run
        self.terms = terms
        self.constant = constant
        self.whole = whole

    @property
    def discrete(self) -> bool:
        return self.run.discrete(self.terms)

    def _plus(self, other: Any, sign: int) -> Any:
        if type(other) is not Noisy:
            _require_number(other)
            if not is_finite(other):
                return sign * other
            constant = self.constant + sign * self.run.number(other)
            return Noisy(self.run, self.terms, constant, self.whole and isinstance(other, int))
        joined = dict(self.terms)
        for name, coefficient in other.terms:
            joined[name] = joined.get(name, 0) + sign * coefficient
        terms = tuple([term for term in sorted(joined.items()) if term[1] != 0])
        return self._made(terms, self.constant + sign * other.constant, self.whole and other.whole)

    def _made(self, terms: Terms, constant: Number, whole: bool) -> Any:
        if terms:
            return Noisy(self.run, terms, constant, whole)
        return int(constant) if whole else as_float(constant)

    def _scaled(self, factor: Number, whole: bool) -> Any:
        terms = tuple([(name, c * factor) for name, c in self.terms]) if factor else ()
        return self._made(terms, self.constant * factor, whole)

    def __add__(self, other: Any) -> Any:
        return self._plus(other, 1)

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        return self._plus(other, -1)

    def __rsub__(self, other: Any) -> Any:
        return (-self)._plus(other, 1)

    def __neg__(self) -> Noisy:
        terms = tuple([(name, -c) for name, c in self.terms])
        return Noisy(self.run, terms, -self.constant, self.whole)

    def __mul__(self, other: Any) -> Any:
        if type(other) not in NUMBERS or not is_finite(other):
            return self.settle() * other
        return self._scaled(self.run.number(other), self.whole and isinstance(other, int))

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Any:
        if type(other) not in NUMBERS or not is_finite(other) or other == 0:
            raise CannotCompute("noise is divided by noise, by zero or by infinity")
        return self._scaled(self.run.ratio(1, self.run.number(other)), False)

    def __abs__(self) -> Noisy:
        return self if self >= 0 else -self

    def _above(self, other: Any, strict: bool) -> bool:
        gap = self - other
        if type(gap) is not Noisy:
            return bool(gap > 0 if strict else gap >= 0)
        yes = Branch([Constraint(gap.terms, gap.constant, strict)])
        no = Branch([Constraint((-gap).terms, -gap.constant, not strict)])
        return self.run.fork((yes, no)) == 0

    def __gt__(self, other: Any) -> bool:
        return self._above(other, True)

    def __ge__(self, other: Any) -> bool:
        return self._above(other, False)

    def __lt__(self, other: Any) -> bool:
        return (-self)._above(_negated(other), True)

    def __le__(self, other: Any) -> bool:
        return (-self)._above(_negated(other), False)

    def __eq__(self, other: object) -> bool:
        if type(other) is not Noisy and type(other) not in NUMBERS:
            return False
        gap = self - other
        if type(gap) is not Noisy:
            return bool(gap == 0)
        return gap.discrete and gap >= 0 and gap <= 0

    def __bool__(self) -> bool:
        return self != 0

    def __hash__(self) -> int:
        return hash(self.settle())

    def __repr__(self) -> NoReturn:
        raise CannotCompute("noise is turned into text")

    def floor(self) -> Any:
        if self.whole:
            return self
        if self.discrete:
            return math.floor(self.settle())
        low = high = self.constant
        for name, coefficient in self.terms:
            ends = [coefficient * end for end in self.run.variables[name].support]
            low, high = low + min(ends), high + max(ends)
        low, high = (math.floor(end) if is_finite(end) else end for end in (low, high))
        name = self.run.variable(Floor(self.terms, self.constant, (low, high)))
        return Noisy(self.run, ((name, 1),), 0, True)

    def settle(self) -> Any:
        """A plain number, by trying every value that the variables can take."""
        value = self.constant
        for name, coefficient in self.terms:
            single = ((name, 1),)
            low, high = self.run.range_of(single, self.run.state.bounds)
            if not self.run.discrete(single) or high - low >= _MOST_VALUES:
                raise CannotCompute("noise goes through an operation that is not linear")
            value += coefficient * self._find(name)
        return self._made((), value, self.whole)

    def _find(self, name: int) -> int:
        """Bisects from ends that the path cannot change, so that a replay asks the same."""
        variable = Noisy(self.run, ((name, 1),), 0, True)
        low, high = self.run.variables[name].support
        reach = 1
        while high - low > 0:
            if low == -math.inf:
                middle = 0 if high == math.inf else int(high) - reach
            else:
                middle = int(low) + reach if high == math.inf else int(low + high) // 2
            reach *= 2
            low, high = (middle + 1, high) if variable > middle else (low, middle)
        return int(low)

    def within(self, low: float, high: float) -> list[Constraint] | None:
        """What it takes to lie in a range; None if that has no chance."""
        if low > high or low == math.inf or high == -math.inf:
            return None
        if low == high and not self.discrete:
            return None
        gaps = [self - low] * (low > -math.inf) + [high - self] * (high < math.inf)
        return [Constraint(gap.terms, gap.constant, False) for gap in gaps]


class Mixture:
    """An entry of a list that finite draws have decided, in a way not yet looked at.

    Entries that were decided together share their `chances`, and take the same row.
    """

    __slots__ = ("chances", "options")

    def __init__(self, chances: Rows, options: Sequence[Any]) -> None:
        self.chances = chances
        self.options = options

    def read(self, run: Run) -> Any:
        # A replay must meet the same forks, so the row is only recorded when the step ends.
        row = run.state.settled.get(self.chances, run.reading.get(self.chances))
        if row is None:
            row = run.reading[self.chances] = run.fork(self.chances.branches)
        return self.options[row]

    def _unread(self, *_: object) -> NoReturn:
        raise CannotCompute("a list of random choices is used as a whole")

    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __hash__ = __repr__ = _unread


class Rows:
    """A finite draw that stands for several merged states."""

    __slots__ = ("branches",)

    def __init__(self, chances: Sequence[Chance]) -> None:
        self.branches = [Branch((), chance) for chance in chances]


def as_float(value: Number) -> float | Fraction:
    """A float if one has this very value, else the fraction."""
    rounded = float(value)
    return rounded if rounded == value else Fraction(value)


def mapped(value: Any, leaf: Callable[[Any], Any]) -> Any:
    """`value` with `leaf` applied to everything in it but lists, tuples and dicts."""
    kind = type(value)
    if kind is list or kind is tuple:
        return kind([mapped(item, leaf) for item in value])
    if kind is dict:
        return {leaf(key): mapped(item, leaf) for key, item in value.items()}
    return leaf(value)


def read(value: Any, run: Run) -> Any:
    """`value` with no mixture left in it."""
    if not run.mixtures:
        return value
    return mapped(value, lambda leaf: leaf.read(run) if type(leaf) is Mixture else leaf)


def settled(value: Any, run: Run) -> Any:
    """`value` with nothing random left in it."""
    return mapped(read(value, run), lambda leaf: leaf.settle() if type(leaf) is Noisy else leaf)


def rounded(value: Any) -> Any:
    """`value` with floats for its fractions."""
    return mapped(value, lambda leaf: float(leaf) if type(leaf) is Fraction else leaf)


def ordering(first: Any, second: Any, strict: bool) -> Constraint:
    """That `first` is above `second`. Neither is NaN."""
    if type(first) is not Noisy and type(second) is not Noisy:
        return Constraint((), (first > second) - (first < second), strict)
    gap = first - second
    if type(gap) is Noisy:
        return Constraint(gap.terms, gap.constant, strict)
    return Constraint((), gap, strict)


def _require_number(value: Any) -> None:
    if type(value) not in NUMBERS:
        raise CannotCompute(f"noise is combined with a {type(value).__name__}")


def _negated(value: Any) -> Any:
    if type(value) is not Noisy:
        _require_number(value)
    return -value
