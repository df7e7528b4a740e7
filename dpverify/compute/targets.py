"""Whether a value that may be noisy lies in a box."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from dpverify.compute.flow import Destination, Place
from dpverify.compute.state import Constraint
from dpverify.compute.symbols import Mixture, Noisy
from dpverify.outcomes import SLOTS, Box, Container, Slot, Template, split

_SLOTS = {**SLOTS, Fraction: Slot.FLOAT}


class Target(NamedTuple):
    """A box as a tree, with each range at its slot."""

    template: Template
    ranges: tuple[tuple[float, float], ...]
    items: tuple[Target, ...] = ()


def target_of(box: Box) -> Target:
    def build(template: Template, ranges: Iterator[tuple[float, float]]) -> Target:
        if isinstance(template, Container):
            items = tuple([build(item, ranges) for item in template.items])
            return Target(template, tuple([r for item in items for r in item.ranges]), items)
        return Target(template, (next(ranges),) if isinstance(template, Slot) else ())

    return build(box.template, iter(box.ranges))


class Match:
    """What it takes, beyond what is plain already, for values to lie in their targets."""

    def __init__(self) -> None:
        self.constraints: list[Constraint] = []
        self.unread: list[tuple[Mixture, Target]] = []

    def fits(self, value: Any, target: Target) -> bool:
        kind, template = type(value), target.template
        if kind in _SLOTS:
            if template is not _SLOTS[kind]:
                return False
            low, high = target.ranges[0]
            if low == -math.inf and high == math.inf:
                return True  # NaN too, as in the event that is made from the box
            return bool(low <= (float(value) if kind is Fraction else value) <= high)
        if kind is Noisy:
            if template is not (Slot.INT if value.whole else Slot.FLOAT):
                return False
            needed = value.within(*target.ranges[0])
            self.constraints += needed or ()
            return needed is not None
        if kind is Mixture:
            self.unread.append((value, target))
            return True
        if kind is list or kind is tuple or kind is dict:
            items = [part for item in value.items() for part in item] if kind is dict else value
            return (
                isinstance(template, Container)
                and template.type == kind.__name__
                and len(items) == len(target.items)
                and all(map(self.fits, items, target.items))
            )
        own, numbers = split(value)
        return own == template and all(
            low <= number <= high
            for number, (low, high) in zip(numbers, target.ranges, strict=True)
        )


def may_arrive(items: Sequence[Any], destination: Destination, target: Target) -> bool:
    """False if a list that has just grown to `items` cannot be on its way into the target."""
    for position in destination.path:
        if position >= len(target.items):
            return False
        target = target.items[position]
    spare = len(target.items) - len(items)
    fits = Match().fits
    if destination.place is not Place.INSIDE:
        return spare >= 0 and fits(items[-1], target.items[len(items) - 1])
    return any(all(map(fits, items, target.items[start:])) for start in range(spare + 1))
