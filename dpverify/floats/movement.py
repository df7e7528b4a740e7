"""A cheap guide to rounding: how far the values that get noise move between two inputs.

Both inputs run on the same random numbers, so one run of each shows what would take thousands of
samples. It is only a guide: the witness is certified as any other.
"""

from __future__ import annotations

import functools
import math
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from types import FrameType
from typing import Any, TypeAlias

import numpy as np

from dpverify.api.distributions import Distribution
from dpverify.api.mechanism import Mechanism
from dpverify.api.noise import DRAWS
from dpverify.outcomes import Raised, Template
from dpverify.position import Position
from dpverify.sample.arguments import arguments_for
from dpverify.sample.blackbox import BlackBox
from dpverify.sample.limits import time_limit
from dpverify.sample.runner import Case
from dpverify.search.table import Numbers

MAX_CALLS = 64  # that are recorded in a run
UNSEEDED_RUNS = 41  # whose median stands for one run, where the function has its own generator

_UNCENTRED = (Distribution.RANDRANGE, Distribution.UNIFORM, Distribution.CHOICE)
_WATCHED = {draw.__code__: kind for draw, kind in DRAWS.items() if kind not in _UNCENTRED}


@dataclass(frozen=True)
class Site:
    position: Position
    distribution: Distribution


# The largest move at each noise call, in scales; under None, that of the outcome's own numbers.
Movement: TypeAlias = dict[Site | None, float]


@dataclass(frozen=True)
class Trace:
    calls: list[tuple[Site, Numbers, float]]  # with the values and the scale
    template: Template
    numbers: Numbers


class Tracer:
    def __init__(self, mechanism: Mechanism, seed: int, reads_outcome: bool) -> None:
        """With `reads_outcome` the outcome counts too, as it must if noise is added by hand."""
        self._mechanism, self._seed, self._reads_outcome = mechanism, seed, reads_outcome
        self._calls: list[tuple[Site, Numbers, float]] = []
        self._runs = 1
        self._is_first = True  # of the runs of a trace: the others are not recorded

        @functools.wraps(mechanism.function)
        def watched(*arguments: Any, **named: Any) -> Any:
            before = sys.getprofile()
            sys.setprofile(self._record if self._is_first else None)
            self._is_first = False
            try:
                return mechanism.function(*arguments, **named)
            finally:
                sys.setprofile(before)

        self._black_box = BlackBox(replace(mechanism, function=watched))

    def calibrate(self, case: Case, seconds: float) -> None:
        """Finds out whether a seed repeats a run. Raises NoOutcome."""
        first, second = (self.trace(case, 0, seconds) for _ in range(2))
        if self.between(first, second).get(None):
            self._runs = UNSEEDED_RUNS

    def trace(self, case: Case, side: int, seconds: float) -> Trace:
        """Raises NoOutcome."""
        arguments = arguments_for(self._mechanism, case.inputs[side], case.parameters)
        self._calls, self._is_first = [], True
        with time_limit(time.monotonic() + seconds), np.errstate(all="ignore"):
            rng = np.random.default_rng(self._seed)
            blocks = self._black_box.sample(arguments, self._runs, rng)
        block = max(blocks, key=lambda block: block.count)
        runs = np.array(block.columns, float).reshape(len(block.columns), block.count)
        return Trace(self._calls, block.template, np.sort(runs)[:, block.count // 2])

    def across(self, case: Case, seconds: float) -> Movement:
        """Raises NoOutcome."""
        return self.between(self.trace(case, 0, seconds), self.trace(case, 1, seconds))

    def between(self, first: Trace, second: Trace) -> Movement:
        moved: Movement = {}
        for (site, one, scale), (other_site, other, _) in zip(
            first.calls, second.calls, strict=False
        ):
            if site != other_site or one.shape != other.shape:
                break  # the runs have parted
            moved[site] = max(moved.get(site, 0.0), _distance(one, other) / scale)
        if first.template == second.template:
            distance = _distance(first.numbers, second.numbers)
            if self._reads_outcome or distance == math.inf:
                moved[None] = distance
        elif isinstance(first.template, Raised) or isinstance(second.template, Raised):
            moved[None] = math.inf
        return moved

    def _record(self, frame: FrameType, event: str, _: Any) -> None:
        if event != "call" or frame.f_code not in _WATCHED or frame.f_back is None:
            return
        code, caller, distribution = frame.f_code, frame.f_back, _WATCHED[frame.f_code]
        site = Site(Position(caller.f_code.co_filename, caller.f_lineno), distribution)
        value, *scale = (frame.f_locals[name] for name in code.co_varnames[: code.co_argcount])
        with suppress(ArithmeticError, TypeError, ValueError):  # the call itself will object
            values = np.array(value, float).ravel()
            if distribution is Distribution.FLIP:
                values = np.log(np.concatenate([values, 1 - values]))
            if (size := float(scale[0]) if scale else 1.0) > 0:
                self._calls.append((site, values, size))
        if len(self._calls) >= MAX_CALLS:
            sys.setprofile(None)


def _distance(first: Numbers, second: Numbers) -> float:
    """The largest difference. NaN is infinitely far from all but itself."""
    differ = (first != second) & ~(np.isnan(first) & np.isnan(second))
    with np.errstate(all="ignore"):
        largest = float(np.abs(first[differ] - second[differ]).max(initial=0.0))
    return math.inf if math.isnan(largest) else largest
