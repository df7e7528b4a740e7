"""Runs the real function once, on known random numbers, and keeps all that can be seen of it."""

from __future__ import annotations

import functools
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpverify.api.mechanism import Mechanism
from dpverify.outcomes import Template
from dpverify.sample.arguments import arguments_for
from dpverify.sample.blackbox import BlackBox
from dpverify.sample.limits import time_limit
from dpverify.sample.recording.stand_ins import StandIns
from dpverify.sample.recording.tape import Call, Tape
from dpverify.sample.runner import Case

MAX_CALLS = 2000  # that are recorded in a run


@dataclass(frozen=True)
class Trace:
    calls: list[Call]
    template: Template
    numbers: NDArray[np.float64]


class Tracer:
    """Its runs are never evidence: the function draws from stand-ins."""

    def __init__(
        self, mechanism: Mechanism, seed: int, most: int = MAX_CALLS, follows_sums: bool = True
    ) -> None:
        self.runs = 1  # for each trace, which then holds the median of the outcomes
        self.side = 0  # of the last trace
        self._mechanism, self._seed = mechanism, seed
        self._new_tape = functools.partial(Tape, most, follows_sums)
        self._tapes: list[Tape] = []
        stand_ins = self._stand_ins = StandIns(mechanism.function)

        @functools.wraps(mechanism.function)
        def recorded(*args: Any, **named: Any) -> Any:
            named = {name: stand_ins.of(value) for name, value in named.items()}
            stand_ins.start_run(self._tapes.pop() if self._tapes else Tape(0, False))
            return mechanism.function(*args, **named)

        self._black_box = BlackBox(replace(mechanism, function=recorded))

    def trace(self, case: Case, side: int, seconds: float, replayed: Trace | None = None) -> Trace:
        """The noise calls give what they gave in `replayed`, if there is one. Raises NoOutcome."""
        arguments = arguments_for(self._mechanism, case.inputs[side], case.parameters)
        tape = self._new_tape(replayed.calls if replayed else ())
        self._tapes, self.side = [tape], side
        rng, deadline = np.random.default_rng(self._seed), time.monotonic() + seconds
        with self._stand_ins.installed(), np.errstate(all="ignore"), time_limit(deadline):
            blocks = self._black_box.sample(arguments, self.runs, rng)
        block = max(blocks, key=lambda block: block.count)
        runs = np.array(block.columns, float).reshape(len(block.columns), block.count)
        return Trace(tape.calls, block.template, np.sort(runs)[:, block.count // 2])


def gaps(first: NDArray[np.float64], second: NDArray[np.float64]) -> NDArray[np.float64]:
    """How far each number moves. NaN is infinitely far from all but itself."""
    with np.errstate(all="ignore"):
        moved = np.nan_to_num(np.abs(first - second), nan=np.inf, posinf=np.inf)
    return np.where((first == second) | (np.isnan(first) & np.isnan(second)), 0.0, moved)
