"""Finds the number of records at which a result jumps, as when a sum wraps or a cut-off moves."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from dpverify.api.formulas import resolve
from dpverify.api.neighbours import AddRemove, Replace
from dpverify.events.table import Numbers
from dpverify.sample.limits import NoOutcome
from dpverify.sample.recording.tracer import Trace, gaps
from dpverify.sample.runner import Case
from dpverify.search.candidates.cases import Candidates
from dpverify.search.candidates.pairs import values_of
from dpverify.search.candidates.records import TIED, cycled, user_names, with_field

Inputs: TypeAlias = dict[str, Any]

MOST, MOST_BESIDE = 8192, 512  # records that come in: alone, and beside a background
RIVALS = 6  # values in a mixed background
STANDS_OUT = 0.25  # of the largest bend, for an earlier one to count


class _Ramp(NamedTuple):
    """Lists that take in `coming` record by record. Each ousts one of `going`, if there is one."""

    coming: list[Any]
    going: list[Any]
    staying: list[Any]

    def at(self, inputs: Inputs, name: str, count: int) -> Inputs:
        return {**inputs, name: self.coming[:count] + self.going[count:] + self.staying}


def kinks(candidates: Candidates, trace: Callable[..., Trace]) -> Iterator[Case]:
    """The neighbours at the bend of each ramp, for each private list of records."""
    start = next(candidates.cases())
    parameters = start.parameters
    for name in candidates.mechanism.private:
        for ramp in _ramps(candidates, name, parameters):
            at = partial(ramp.at, start.inputs[0], name)
            if count := _kink(at, len(ramp.coming), partial(trace, parameters=parameters)):
                yield from candidates.covered([Case((at(count), at(count - 1)), parameters)])


def _ramps(candidates: Candidates, name: str, parameters: Inputs) -> Iterator[_Ramp]:
    mechanism, constants = candidates.mechanism, candidates.constants(parameters)
    relation = mechanism.private[name]
    if not isinstance(relation, AddRemove | Replace):
        return
    values = values_of(relation, mechanism.parameters[name].kind, parameters, constants)
    for value, other in zip(values[:2], values[1::-1], strict=True):
        if isinstance(relation, Replace):
            length = int(resolve(relation.length, parameters) or MOST)
            yield _Ramp([value] * length, [other] * length, [])
        elif relation.by is not None:
            users = user_names(resolve(relation.domain, parameters)[relation.by], MOST, constants)
            yield _Ramp([with_field(value, relation.by, user) for user in users], [], [])
        else:
            yield _Ramp([value] * MOST, [], [])
            yield _Ramp([value] * MOST_BESIDE, [], [other] * TIED)
            if rivals := values[2:][:RIVALS]:
                yield _Ramp([value] * MOST_BESIDE, [], cycled(rivals, TIED))


def _kink(ramp: Callable[[int], Inputs], most: int, trace: Callable[[Inputs], Trace]) -> int | None:
    """Noise blurs the heights, so each step goes to the half that strays further from the slope."""
    heights: dict[int, Numbers] = {}
    with suppress(NoOutcome):
        for count in (2**power for power in range(1, most.bit_length())):
            if (found := trace(ramp(count)).numbers).shape != heights.get(count // 2, found).shape:
                break
            heights[count] = found

    def bend(low: int, high: int, before: int) -> float:
        slope = (heights[before] - heights[before // 2]) / (before // 2)
        return float(gaps(heights[high] - heights[low], slope * (high - low)).max(initial=0.0))

    with suppress(NoOutcome, ValueError), np.errstate(all="ignore"):
        bends = {low: bend(low, 2 * low, low) for low in [*heights][1:-1]}
        least = STANDS_OUT * max(bends.values(), default=0.0)
        before = next((low for low, size in bends.items() if size >= least > 0), 0)
        low, high = before, 2 * before
        while high - low > 1:
            middle = (low + high) // 2
            heights[middle] = trace(ramp(middle)).numbers
            is_early = bend(low, middle, before) >= bend(middle, high, before)
            low, high = (low, middle) if is_early else (middle, high)
        return high
    return None
