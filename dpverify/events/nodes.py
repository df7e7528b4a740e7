"""The kinds of event, and the terms that they read from an outcome.

A new kind of event or term is a frozen dataclass under `Event` or `Term`. Its fields may hold
numbers, strings, None, templates, other nodes, and tuples of these; JSON then needs no more code.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from dpverify.events.layout import layout_of, pattern
from dpverify.events.table import Mask, Numbers, Table, negative_zeros
from dpverify.outcomes import Block, Box, Slot, Template

NODES: dict[str, type] = {}  # each kind of event and term, by its name in JSON
MAX_TOTAL = 4096  # entries


class Node(ABC):
    def __init_subclass__(cls) -> None:
        NODES[cls.__name__] = cls

    @abstractmethod
    def text(self) -> str:
        """Python-like text over `out`."""


class Term(Node):
    """A number read from an outcome. It is NaN where the outcome has none to read."""

    @abstractmethod
    def values(self, table: Table) -> Numbers: ...


class Event(Node):
    @abstractmethod
    def holds(self, table: Table) -> Mask: ...

    def count(self, blocks: Iterable[Block]) -> int:
        """How many of these outcomes fall in the event."""
        table = Table.of(blocks)
        with np.errstate(all="ignore"):
            return table.count(self.holds(table))


@dataclass(frozen=True)
class Number(Term):
    """The number at a path of `layout`, such as "out[0]" or "len(out)"."""

    path: str

    def values(self, table: Table) -> Numbers:
        return table.column(self.path)

    def text(self) -> str:
        return self.path


@dataclass(frozen=True)
class Total(Term):
    """The sum of a stretch of the list at `path`."""

    path: str
    start: int
    stop: int

    def __post_init__(self) -> None:
        if self.stop - self.start > MAX_TOTAL:
            raise ValueError("the stretch is too long")

    def values(self, table: Table) -> Numbers:
        columns = (table.column(f"{self.path}[{i}]") for i in range(self.start, self.stop))
        return table.kept(self, lambda: sum(columns, np.zeros(len(table))))

    def text(self) -> str:
        return f"sum({self.path}[{self.start}:{self.stop}])"


@dataclass(frozen=True)
class Clamped(Term):
    """As `dp.clamp`, so NaN becomes `low`."""

    term: Term
    low: float
    high: float

    def values(self, table: Table) -> Numbers:
        return np.fmin(np.fmax(self.term.values(table), self.low), self.high)

    def text(self) -> str:
        return f"clamp({self.term.text()}, {_figure(self.low)}, {_figure(self.high)})"


@dataclass(frozen=True)
class Distance(Term):
    term: Term
    centre: float

    def values(self, table: Table) -> Numbers:
        return np.abs(self.term.values(table) - self.centre)

    def text(self) -> str:
        shift = f" {'-+'[self.centre < 0]} {_figure(abs(self.centre))}" if self.centre else ""
        return f"abs({self.term.text()}{shift})"


@dataclass(frozen=True)
class Indicator(Term):
    event: Event

    def values(self, table: Table) -> Numbers:
        return self.event.holds(table).astype(float)

    def text(self) -> str:
        text = self.event.text()
        return f"({text})" if " " in text else text


@dataclass(frozen=True)
class Sum(Term):
    """A weighted sum."""

    weights: tuple[float, ...]
    terms: tuple[Term, ...]

    def values(self, table: Table) -> Numbers:
        def add() -> Numbers:
            total = np.zeros(len(table))
            for weight, term in zip(self.weights, self.terms, strict=True):
                total += weight * term.values(table)
            return total

        return table.kept(self, add)

    def text(self) -> str:
        text = ""
        for weight, term in zip(self.weights, self.terms, strict=True):
            factor = "" if abs(weight) == 1 else f"{_figure(abs(weight))} * "
            inner = f"({term.text()})" if isinstance(term, Sum) else term.text()
            text += f" {'+-'[weight < 0]} {factor}{inner}"
        return text[3:] if text[1] == "+" else f"-{text[3:]}"


@dataclass(frozen=True)
class Between(Event):
    """The term is in this range, ends included. NaN is in no range."""

    term: Term
    low: float = -math.inf
    high: float = math.inf

    def holds(self, table: Table) -> Mask:
        values = self.term.values(table)
        if self.low == -math.inf:
            return values <= self.high
        return values >= self.low if self.high == math.inf else _both(values, self.low, self.high)

    def text(self) -> str:
        term, low, high = self.term.text(), _figure(self.low), _figure(self.high)
        if self.low is self.high and isinstance(self.low, bool):
            return term if self.low else f"not {term}"
        if self.low == self.high:
            return f"{term} == {low}"
        if self.low == -math.inf:
            return f"{term} <= {high}"
        return f"{term} >= {low}" if self.high == math.inf else f"{low} <= {term} <= {high}"


@dataclass(frozen=True)
class IsNan(Event):
    path: str

    def holds(self, table: Table) -> Mask:
        present = table.where_layout(lambda layout: self.path in layout.slots)
        return present & np.isnan(table.column(self.path))

    def text(self) -> str:
        return f"isnan({self.path})"


@dataclass(frozen=True)
class IsNegativeZero(Event):
    path: str

    def holds(self, table: Table) -> Mask:
        return negative_zeros(table.column(self.path))

    def text(self) -> str:
        return f"repr({self.path}) == '-0.0'"


@dataclass(frozen=True)
class OnGrid(Event):
    """The term is a multiple of 2**power; or, unless `on`, a finite number that is none."""

    term: Term
    power: int
    on: bool

    def holds(self, table: Table) -> Mask:
        places = lowest_bit(self.term.values(table))
        return places >= self.power if self.on else places < self.power

    def text(self) -> str:
        return f"{self.term.text()} % 2**{self.power} {'==' if self.on else '!='} 0"


@dataclass(frozen=True)
class Contains(Event):
    """The list, set or dict at `path` holds this number, at any place."""

    path: str
    number: float

    def holds(self, table: Table) -> Mask:
        found = np.zeros(len(table), bool)
        for member in {m for layout in table.layouts for m in layout.members.get(self.path, ())}:
            found |= table.column(member) == self.number
        return found

    def text(self) -> str:
        return f"{_figure(self.number)} in {self.path}"


@dataclass(frozen=True)
class Fact(Event):
    """One of the facts of `layout`, such as "'a' in out" or "raises ValueError"."""

    fact: str

    def holds(self, table: Table) -> Mask:
        return table.where_layout(lambda layout: self.fact in layout.facts)

    def text(self) -> str:
        return self.fact


@dataclass(frozen=True)
class Matches(Event):
    """The outcome has this template and these numbers. None stands for any number."""

    template: Template
    numbers: tuple[float | None, ...]

    def holds(self, table: Table) -> Mask:
        if self.template not in table.templates:
            return np.zeros(len(table), bool)
        found: Mask = table.shapes == table.templates.index(self.template)
        for path, number in zip(layout_of(self.template).slots, self.numbers, strict=True):
            if number is not None:
                found &= table.kept((path, number), partial(np.equal, table.column(path), number))
        return found

    def text(self) -> str:
        return pattern(self.template, self.numbers)


@dataclass(frozen=True)
class AllOf(Event):
    events: tuple[Event, ...]

    def holds(self, table: Table) -> Mask:
        found = np.ones(len(table), bool)
        for event in self.events:
            found &= event.holds(table)
        return found

    def text(self) -> str:
        parts = [f"({e.text()})" if isinstance(e, AnyOf) else e.text() for e in self.events]
        return " and ".join(parts) or "True"


@dataclass(frozen=True)
class AnyOf(Event):
    events: tuple[Event, ...]

    def holds(self, table: Table) -> Mask:
        found = np.zeros(len(table), bool)
        for event in self.events:
            found |= event.holds(table)
        return found

    def text(self) -> str:
        return " or ".join(event.text() for event in self.events) or "False"


@dataclass(frozen=True)
class Not(Event):
    event: Event

    def holds(self, table: Table) -> Mask:
        return ~self.event.holds(table)

    def text(self) -> str:
        return f"not ({self.event.text()})"


def all_of(events: Iterable[Event]) -> Event:
    """The intersection, with no needless nesting."""
    parts = [part for e in events for part in (e.events if isinstance(e, AllOf) else (e,))]
    return parts[0] if len(parts) == 1 else AllOf(tuple(parts))


def lowest_bit(values: Numbers) -> Numbers:
    """The power of two of each float's lowest set bit: 1024 for zero, and NaN if not finite."""
    finite = np.isfinite(values)
    fractions, exponents = np.frexp(np.where(finite, values, 0.0))
    digits = np.ldexp(fractions, 53).astype(np.int64)
    places = exponents + np.frexp((digits & -digits).astype(float))[1] - 54
    return np.where(finite, np.where(digits == 0, 1024.0, places), np.nan)


def box_event(box: Box) -> Event:
    """The event that holds just the outcomes of `box`."""
    numbers: list[float | None] = []
    ranges: list[Event] = []
    slots = layout_of(box.template).slots
    for (path, (_, slot)), (low, high) in zip(slots.items(), box.ranges, strict=True):
        exact = low == high and math.isfinite(low)
        numbers.append(number_in(slot, low) if exact else None)
        least, most = (0, 1) if slot is Slot.BOOL else (-math.inf, math.inf)
        if not exact and (low > least or high < most):
            ranges.append(Between(Number(path), float(low), float(high)))
    return all_of([Matches(box.template, tuple(numbers)), *ranges])


def number_in(slot: Slot, number: float) -> float:
    """A number from a table, with the type that it had in the outcome."""
    if slot is Slot.FLOAT or not math.isfinite(number):
        return float(number)
    return bool(number) if slot is Slot.BOOL else int(number)


def _both(values: Numbers, low: float, high: float) -> Mask:
    return (values >= low) & (values <= high)


def _figure(number: float) -> str:
    return repr(number + 0.0 if type(number) is float else number).removesuffix(".0")
