"""A group of lanes that are at the same place in the program."""

from __future__ import annotations

from collections.abc import Set
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from dpverify.outcomes import raised
from dpverify.sample.lanes.tally import Tally
from dpverify.sample.lanes.values import Array, Mask, Value, take


class Finished(Exception):
    """Every lane of the group has its outcome."""


@dataclass(slots=True, eq=False)
class Group:
    tally: Tally
    rng: Generator
    variables: dict[str, Value]
    width: int  # the length of its arrays
    count: int  # how many of the lanes are active
    active: Mask | None = None  # None if all are
    layout: object = field(default_factory=object)  # shared by groups whose lanes line up
    wasted: int = 0  # turns of a loop spent on idle lanes

    def among(self, mask: Mask) -> Mask:
        """The active lanes of `mask`."""
        return mask if self.active is None else mask & self.active

    def lanes(self) -> Array:
        return np.arange(self.width) if self.active is None else self.active.nonzero()[0]

    def part(self, active: Mask, count: int) -> Group:
        """Some of the active lanes, with a copy of the variables."""
        variables = self.variables.copy()
        return Group(
            self.tally, self.rng, variables, self.width, count, active, self.layout, self.wasted
        )

    def _taken(self, lanes: Array | slice, width: int, names: Set[str]) -> Group:
        """These lanes alone."""
        held = self.variables
        variables = {name: take(held[name], lanes) for name in names if name in held}
        return Group(self.tally, self.rng, variables, width, width)

    def compacted(self, names: Set[str]) -> Group:
        return self if self.active is None else self._taken(self.lanes(), self.count, names)

    def between(self, start: int, stop: int, names: Set[str]) -> Group:
        """A stretch of the lanes of a group with none idle."""
        # Views: copies would double the memory just when it has run short.
        return self._taken(slice(start, stop), stop - start, names)

    def drop(self, mask: Mask, count: int) -> None:
        """Make `count` active lanes idle."""
        self.active = ~mask if self.active is None else self.active ^ mask
        self.count -= count
        if not self.count:
            raise Finished

    def fail(self, error: Exception) -> Any:
        """End all the active lanes in `error`."""
        self.tally.add_plain(raised(error), (), self.count)
        self.count = 0
        raise Finished
