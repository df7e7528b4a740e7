"""The ways in which the computed search changes a pair of inputs. It checks each result."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from dpverify.api.mechanism import Mechanism
from dpverify.api.neighbours import Moves, Norm, Within
from dpverify.sample.runner import Case
from dpverify.search.candidates.moves import Space
from dpverify.search.candidates.values import wants_integers

MOST_SINGLY = 12  # entries that are changed one by one; longer lists change by groups
_MOST_LEVELS = 64  # of an integer whose every value is tried


class Numeric(NamedTuple):
    """One numeric private parameter of a case: its first input, and the way to the second."""

    case: Case
    name: str
    space: Space
    start: list[float]
    way: list[float]

    def with_entries(self, start: Sequence[float], way: Sequence[float]) -> Case:
        pair: Sequence[Any] = self.space.pair(start, way)
        if not isinstance(self.case.inputs[0][self.name], list | tuple):
            pair = [side[0] for side in pair]
        first, second = ({**self.case.inputs[i], self.name: pair[i]} for i in (0, 1))
        return Case((first, second), self.case.parameters)

    def groups(self) -> list[list[int]]:
        """Entries to change together: all, those that move alike, equal ones, then each alone."""
        places = range(len(self.start))
        alike: dict[object, list[int]] = defaultdict(list)
        for place in places:
            alike[self.way[place]].append(place)
            alike[self.start[place], self.way[place]].append(place)
        singles = [[place] for place in places if len(places) <= MOST_SINGLY]
        groups = [[*places], *list(alike.values())[: 2 * MOST_SINGLY], *singles]
        return [list(group) for group in dict.fromkeys(map(tuple, groups)) if group]

    def shifted(self, group: list[int], distance: float) -> Case:
        start = [x + distance * (i in group) for i, x in enumerate(self.start)]
        return self.with_entries(start, self.way)

    def levelled(self, group: list[int], level: float) -> Case:
        start = [level if i in group else x for i, x in enumerate(self.start)]
        return self.with_entries(start, self.way)

    def turned(self, group: list[int], step: float) -> Case:
        """The entries of `group` move by `step`. Under a limit on their sum, only they move."""
        shared = self.space.norm is not Norm.LINF and step != 0
        way = [step if i in group else 0 if shared else w for i, w in enumerate(self.way)]
        return self.with_entries(self.start, way)

    def distances(self, noise: float) -> list[float]:
        """Shifts worth trying beside noise of this scale. Powers of two add without rounding."""
        sizes = [4 * noise, noise, noise / 4, self.space.distance]
        powers = dict.fromkeys(2.0 ** round(math.log2(size)) for size in sizes if size > 0)
        return [way * size for size in powers for way in (1, -1)]

    def every_level(self) -> Iterator[Case]:
        """A single integer may go through a hash or a table, where nearby values say nothing."""
        low, high = self.space.low, self.space.high
        if self.space.integers and len(self.start) == 1 and high - low <= _MOST_LEVELS:
            yield from (self.with_entries([x], [1]) for x in range(int(low), int(high)))


def numerics(mechanism: Mechanism, case: Case) -> list[Numeric]:
    found = []
    for name, relation in mechanism.private.items():
        if isinstance(relation, Within | Moves):
            integers = wants_integers(mechanism.parameters[name].kind)
            space = Space.of(relation, case.parameters, integers)
            first, second = (_listed(side[name]) for side in case.inputs)
            way = [(b - a) / (space.distance or 1) for a, b in zip(first, second, strict=True)]
            found.append(Numeric(case, name, space, first, [round(step, 12) for step in way]))
    return found


def exaggerated(mechanism: Mechanism, case: Case, reach: float) -> dict[str, Any] | None:
    """The first input, pushed `reach` further from the second. What is usual there favours it."""
    pushed = dict(case.inputs[0])
    for part in numerics(mechanism, case):
        far = [
            x - (math.copysign(reach, way) if way else 0)
            for x, way in zip(part.start, part.way, strict=True)
        ]
        far = [round(x) for x in far] if part.space.integers else far
        pushed[part.name] = far if isinstance(pushed[part.name], list | tuple) else far[0]
    return pushed if pushed != case.inputs[0] else None


def scaled(mechanism: Mechanism, case: Case, factor: float) -> Case:
    """The numeric inputs multiplied by `factor`, to the nearest step, and moving as before."""
    for index in range(len(numerics(mechanism, case))):
        part = numerics(mechanism, case)[index]
        step = part.space.distance or 1
        case = part.with_entries([round(x * factor / step) * step for x in part.start], part.way)
    return case


def length_of(case: Case) -> int:
    """Of the longest private list; 0 if there is none."""
    values = (value for side in case.inputs for value in side.values())
    return max((len(value) for value in values if type(value) is list), default=0)


def reordered(case: Case, order: Sequence[int]) -> Case:
    """Each private list takes its entries from the positions in `order`."""
    first, second = (
        {
            name: [value[i] for i in order if i < len(value)] if type(value) is list else value
            for name, value in side.items()
        }
        for side in case.inputs
    )
    return Case((first, second), case.parameters)


def stretches(case: Case, length: int) -> Iterator[list[int]]:
    """Orders that reach this length: by repeating all entries evenly, or one of them."""
    now = length_of(case)
    if not 0 < now < length:
        return
    yield [place * now // length for place in range(length)]
    for place in _run_starts(case):
        yield sorted([*range(now), *[place] * (length - now)])


def slides(case: Case) -> Iterator[list[int]]:
    """Orders of the same length, in which one entry is repeated at the cost of later ones."""
    now = length_of(case)
    for place in _run_starts(case):
        for copies in dict.fromkeys((1, now // 2, now - place - 2)):
            if 0 < copies < now - place:
                yield sorted([*range(now), *[place] * copies])[:now]


def cuts(case: Case) -> Iterator[list[int]]:
    """Shorter orders, those that drop the most first."""
    now = length_of(case)
    if now > 3:
        yield from ([*range(now // 2)], [*range(now // 2, now)], [*range(1, now, 2)])
    for place in reversed(_run_starts(case)):
        yield [other for other in range(now) if other != place]


def _run_starts(case: Case) -> list[int]:
    """The first position of each run of equal entries."""
    lists = [value for side in case.inputs for value in side.values() if type(value) is list]
    rows = [[value[i : i + 1] for value in lists] for i in range(length_of(case))]
    return [i for i, row in enumerate(rows) if i == 0 or row != rows[i - 1]][:MOST_SINGLY]


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
