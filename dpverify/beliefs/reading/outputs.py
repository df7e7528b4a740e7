"""Names each output of a query, or says how much one may reveal if there are too many."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from dpverify.beliefs import limits
from dpverify.beliefs.boxes import length
from dpverify.beliefs.probability import ONE, Mass
from dpverify.beliefs.reading.laws import exponential
from dpverify.beliefs.reading.matching import template_of, typed_number
from dpverify.beliefs.reading.noisy import Noisy
from dpverify.beliefs.reading.run import SURE, Reading, Run, Vague
from dpverify.beliefs.reading.stand_ins import StandIn, settled
from dpverify.beliefs.reading.unknowns import Unknown

_MARGIN = 2  # of a window, for what rounding does to a centre


class Output(NamedTuple):
    """One outcome, or all whose noisy numbers lie beyond the windows and that tell the same."""

    template: Hashable
    numbers: tuple[Any, ...]
    beyond: tuple[Any, ...]  # for each number beyond its window, all that it could reveal


@dataclass(frozen=True, eq=False)
class Many(Vague):
    """Too many outputs to list. After any, a field is as hard to guess as one of so many values."""

    hidden: dict[int, Mass]  # of each field that the output depends on


@dataclass
class Outputs:
    """Discrete noise has endless outputs, but a window of them is enough.

    Beyond all the centres, how far a Laplace draw went tells nothing, and any other draw tells
    at most its centre.
    """

    windows: dict[Hashable, tuple[int, int]] = field(default_factory=dict)  # by slot
    # Of the slots that lack a window: the one that they need, and how many centres it holds.
    wanted: dict[Hashable, tuple[int, int, int]] = field(default_factory=dict)

    def __call__(self, outcome: Any, run: Run) -> Reading:
        numbers: list[Any] = []
        template = template_of(outcome, numbers, True)
        if not (self.windows or any(isinstance(number, StandIn) for number in numbers)):
            return Reading({Output(template, tuple(map(typed_number, numbers)), ()): SURE})
        draws = [number.noise.draw for number in numbers if isinstance(number, Noisy)]
        for place, x in enumerate(numbers):
            if isinstance(x, Noisy) and (not x.whole or draws.count(x.noise.draw) > 1):
                numbers[place] = x.drawn()
        endless = [self._lacks_window(x, (template, place)) for place, x in enumerate(numbers)]
        unknowns = [x for x in map(_centre, numbers) if isinstance(x, Unknown)]
        if any(endless) or (unknowns and not run.exact and _are_many(unknowns)):
            widest = max(unknowns, key=Unknown.count, default=None)
            return Reading({_many(numbers): SURE}, None if widest is None else widest.lead)
        named = [_named(x, self.windows.get((template, n))) for n, x in enumerate(numbers)]
        names, beyond = [name for name, _ in named], tuple(x for _, x in named if x is not None)
        undrawn = [place for place, name in enumerate(names) if isinstance(name, Noisy)]
        if not undrawn:
            return Reading({Output(template, tuple(names), beyond): SURE})
        *earlier, last = undrawn
        for place in earlier:
            names[place] = typed_number(names[place].settle())
        # Nothing follows the last draw, so its values need no run each.
        before, number, after = names[:last], names[last], names[last + 1 :]
        centre, reading = settled(number.centre), Reading({})
        for k, chance in number.noise.chances():
            name = typed_number(centre + number.gain * k)
            reading.outcomes[Output(template, (*before, name, *after), beyond)] = chance
        return reading

    def _lacks_window(self, number: Any, slot: Hashable) -> bool:
        if not isinstance(number, Noisy):
            return False
        if number.noise.count() < math.inf:
            return bool(number.noise.count() > limits.SMALL)
        x = number.centre
        low, high, count = (x.low, x.high, x.count()) if isinstance(x, Unknown) else (x, x, 1)
        a, b, n = self.wanted.get(slot, (low, high, 0))
        self.wanted[slot] = min(a, low - _MARGIN), max(b, high + _MARGIN), n + int(count)
        return slot not in self.windows


def _centre(number: Any) -> Any:
    return number.centre if isinstance(number, Noisy) else number


def _are_many(unknowns: list[Unknown]) -> bool:
    counts = {x.fields: x.count() for x in sorted(unknowns, key=Unknown.count) if x.plateau}
    return math.prod(counts.values()) > limits.FEW or not all(x.is_few() for x in unknowns)


def _many(numbers: list[Any]) -> Many:
    hidden: dict[int, Mass] = {}
    for number in numbers:
        if isinstance(centre := _centre(number), Unknown):
            fields = [n for n in range(len(centre.run.box)) if centre.fields >> n & 1]
            is_alone = len(fields) == 1 and fields[0] not in hidden
            hidden |= dict.fromkeys(fields, _hidden(number, centre) if is_alone else 1)
    return Many(hidden)


def _hidden(number: Any, centre: Unknown) -> Mass:
    if not (isinstance(number, Noisy) and centre.terms and abs(number.gain) == 1):
        return centre.fewest()
    draw = number.noise.draw
    if not (number.noise.is_laplace() and number.noise.is_untouched()):
        return 1
    # A step along the side changes no output's chance by more than this factor, so each state
    # has rivals that add up to a geometric series.
    power = -abs(centre.terms[centre.lead]) * number.noise.width / Fraction(draw.law.scale)
    count = length(draw.run.box[centre.lead])
    return max(ONE, (1 - exponential(power * count)[1]) / (1 - exponential(power)[0]))


def _named(number: Any, window: tuple[int, int] | None) -> tuple[Any, Any]:
    """A name for it, or itself if it is yet to be drawn; and what it reveals beyond the window."""
    is_int = number.whole if isinstance(number, StandIn) else type(number) is int
    if not (window and is_int) or window[0] <= number <= window[1]:
        return number if isinstance(number, Noisy) else typed_number(settled(number)), None
    side = "above" if number > window[1] else "below"
    if not isinstance(number, Noisy) or number.noise.count() < math.inf:
        return side, (settled(number),)
    noise, centre, draw = number.noise, settled(number.centre), number.noise.draw
    start = centre + number.gain * (noise.low + 1 if noise.high == math.inf else noise.high)
    shape = None if noise.is_memoryless() else (centre, noise.offset, draw.low, draw.high)
    return side, (draw.law, noise.width, abs(number.gain), start, shape)
