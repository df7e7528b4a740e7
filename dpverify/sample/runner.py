"""Runs a mechanism on a pair of inputs, by the fastest sampler that can."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from numpy.random import Generator

from dpverify.api.mechanism import Mechanism
from dpverify.api.membership import are_neighbours
from dpverify.lang.ir import OutsideSubset, Program
from dpverify.outcomes import Block, Sampler
from dpverify.position import Position
from dpverify.sample.arguments import arguments_for
from dpverify.sample.blackbox import BlackBox
from dpverify.sample.limits import NoOutcome, OutOfTime, time_limit

CHUNK_NUMBERS = 1 << 20  # a side, held at once
FIRST_CHUNK = 1 << 12  # runs a side, while the width of an outcome is unknown

Samples: TypeAlias = tuple[list[Block], list[Block]]


@dataclass(frozen=True, eq=False)
class Case:
    """Two values of the private parameters, as plain lists and rows, and all the public ones."""

    inputs: tuple[dict[str, Any], dict[str, Any]]
    parameters: dict[str, Any]

    def swapped(self) -> Case:
        return Case((self.inputs[1], self.inputs[0]), self.parameters)

    def is_covered_by(self, mechanism: Mechanism) -> bool:
        """Whether the claim speaks of this case: allowed parameters, and true neighbours."""
        first, second = self.inputs
        return mechanism.allows(self.parameters) and all(
            are_neighbours(relation, first[name], second[name], self.parameters)
            for name, relation in mechanism.private.items()
        )


class Runner:
    """Samples on lanes if there is a program that they can run, and else calls the function."""

    def __init__(
        self,
        mechanism: Mechanism,
        program: Program | None = None,
        tick: Callable[[], None] | None = None,
    ) -> None:
        """`tick` is called after each piece of work, to show progress."""
        self._tick = tick
        self.mechanism = mechanism
        self.runs = 0
        self._black_box = BlackBox(mechanism)
        self._lanes: Sampler | None = None
        if program is not None and mechanism.batch is None:
            self._lanes = _lanes(program)

    @property
    def on_lanes(self) -> bool:
        return self._lanes is not None

    @property
    def raised_at(self) -> Position | None:
        """Where in its own file the function first raised."""
        error = self._black_box.first_error
        return self._black_box.line_of(error) if error else None

    def leave_lanes(self) -> None:
        self._lanes = None

    def chunks(
        self, case: Case, count: int, rng: Generator, deadline: float = math.inf
    ) -> Iterator[Samples]:
        """`count` fresh runs on each input, in pieces of bounded size. Raises NoOutcome."""
        sides = [arguments_for(self.mechanism, inputs, case.parameters) for inputs in case.inputs]
        size = FIRST_CHUNK
        while count > 0:
            size = min(size, count)
            with time_limit(deadline, self.mechanism.position.file):
                first, second = self._sample(sides, size, rng, deadline)
            self.runs += 2 * size
            count -= size
            if self._tick is not None:
                self._tick()
            yield first, second
            width = max(len(block.columns) for block in (*first, *second))
            size = max(CHUNK_NUMBERS // (width + 4), 16)

    def _sample(
        self, sides: list[dict[str, Any]], count: int, rng: Generator, deadline: float
    ) -> list[list[Block]]:
        if self._lanes is not None:
            try:
                samples = [self._lanes.sample(arguments, count, rng) for arguments in sides]
            except OutsideSubset:
                pass  # on these arguments only: others may stay inside
            except MemoryError:
                raise NoOutcome("ran out of memory") from None
            else:
                if time.monotonic() > deadline:
                    raise OutOfTime
                return samples
        return self._black_box.sample_each(sides, count, rng, deadline)


def _lanes(program: Program) -> Sampler | None:
    from dpverify.sample.lanes import Lanes

    try:
        return Lanes(program)
    except OutsideSubset:
        return None
