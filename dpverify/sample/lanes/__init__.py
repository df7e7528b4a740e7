"""The IR on NumPy lanes: many runs at once, with an array for each variable."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.random import SFC64, Generator

from dpverify.lang.ir import Program
from dpverify.outcomes import Block
from dpverify.sample.lanes.machine import Machine
from dpverify.sample.lanes.steps import steps_of

__all__ = ["Lanes"]


class Lanes:
    """A sampler of the ideal algorithm: the low bits of its floats mean nothing.

    `sample` raises `OutsideSubset` where it cannot give the program Python's meaning, and when
    one batch of lanes is still in a loop after `seconds` of CPU time.
    """

    def __init__(self, program: Program, seconds: float = 3.0) -> None:
        self._steps = steps_of(program)
        self._seconds = seconds

    def sample(self, arguments: dict[str, Any], count: int, rng: Generator) -> list[Block]:
        if count <= 0:
            return []
        # NumPy's fastest generator, and one whose raw words are known to have 64 bits.
        own = Generator(SFC64(rng.bit_generator.random_raw(4)))
        with np.errstate(all="ignore"):
            return Machine(self._steps, self._seconds).run(arguments, count, own)
