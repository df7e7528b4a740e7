"""Boxes as the computed search holds them, and the ways in which it changes one."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from dpverify.compute.walks import Sighting
from dpverify.outcomes import Box, Container, Slot, Template

_NARROW = 1e-4  # in scales: a range across which a density hardly changes
STEPS = (1.0, 4.0, 0.2, 0.05)  # in scales
FINE_STEPS = (0.05, 0.01, 0.002)


class Span(NamedTuple):
    """The range of one number of the outcome."""

    low: float
    high: float
    seen: Any  # a value that it can take
    scale: float  # of its noise; 0 if it has none

    @property
    def is_free(self) -> bool:
        return self.low == -math.inf and self.high == math.inf

    def freed(self) -> Span:
        return self._replace(low=-math.inf, high=math.inf)

    def beyond(self, end: float, way: float) -> Span:
        """From `end` upward if `way` is positive, and else downward."""
        end = self._tidy(end, way)
        low, high = (end, math.inf) if way > 0 else (-math.inf, end)
        return Span(low, high, end, self.scale)

    def around(self, value: float) -> Span:
        low = self._tidy(value, 0)
        width = 0 if type(low) is int else _round_size(self.scale * _NARROW)
        return Span(low, low if not width else float(f"{low + width:.15g}"), low, self.scale)

    def shifted(self, distance: float) -> Span:
        if type(self.seen) is int:
            distance = math.copysign(max(abs(distance), 1), distance)
        if self.low > -math.inf and self.high < math.inf:
            return self.around(self.low + distance)
        return self.beyond(self.seen + distance, 1 if self.high == math.inf else -1)

    def _tidy(self, value: float, way: float) -> Any:
        if type(self.seen) is int:
            return math.ceil(value) if way > 0 else math.floor(value)
        digits = 4 - math.floor(math.log10(min(self.scale or 1.0, 1.0)))
        return round(float(value), digits) + 0.0


class Aim(NamedTuple):
    template: Template
    spans: tuple[Span, ...]

    @property
    def box(self) -> Box:
        return Box(self.template, tuple([(span.low, span.high) for span in self.spans]))

    def changed(self, spans: dict[int, Span]) -> Aim:
        return Aim(self.template, tuple([spans.get(i, s) for i, s in enumerate(self.spans)]))

    def with_ranges_of(self, other: Aim) -> Aim:
        """With the other's ranges for its noisy numbers, in order, as far as they go."""
        own = [i for i, span in enumerate(self.spans) if span.scale]
        theirs = [span for span in other.spans if span.scale]
        pairs = zip(own, theirs, strict=False)
        return self.changed({i: s for i, s in pairs if type(s.seen) is type(self.spans[i].seen)})

    def reordered(self, order: Sequence[int]) -> Aim:
        """Each list takes its entries from the positions in `order`, as the inputs have done."""

        def rebuild(template: Template, spans: Iterator[Span]) -> Aim:
            if not isinstance(template, Container):
                return Aim(template, (next(spans),) if isinstance(template, Slot) else ())
            items = [rebuild(item, spans) for item in template.items]
            if template.type == "list":
                items = [items[place] for place in order if place < len(items)]
            whole = Container(template.type, tuple([i.template for i in items]), template.access)
            return Aim(whole, tuple([span for item in items for span in item.spans]))

        return rebuild(self.template, iter(self.spans))


def aim_at(sighting: Sighting) -> Aim:
    """The outcomes like the one sighted, whatever its noisy numbers are."""
    spans = [
        Span(-math.inf, math.inf, number, scale) if scale else exactly(number)
        for number, scale in zip(sighting.numbers, sighting.scales, strict=True)
    ]
    return Aim(sighting.template, tuple(spans))


def exactly(number: Any) -> Span:
    """A number with no noise. One that shows rounding gets room for exact arithmetic to differ."""
    if type(number) is not float or not math.isfinite(number) or float(f"{number:.9g}") == number:
        return Span(number, number, number, 0.0)
    room = abs(number) * 1e-9
    return Span(float(f"{number - room:.10g}"), float(f"{number + room:.10g}"), number, 0.0)


def away_from(first: Sighting, second: Sighting) -> Iterator[Aim]:
    """Outcomes on the far side of the first sighting, as seen from the second."""
    aim = aim_at(first)
    if first.template != second.template:
        return
    pairs = enumerate(zip(aim.spans, second.numbers, strict=True))
    gaps = {i: span.seen - other for i, (span, other) in pairs if span.scale and span.seen != other}
    gaps = {i: gap for i, gap in gaps.items() if math.isfinite(gap)}
    if not gaps:
        return
    for back in (0.0, 0.5):  # halfway back is where two supports may differ
        yield aim.changed(
            {i: aim.spans[i].beyond(aim.spans[i].seen - back * gap, gap) for i, gap in gaps.items()}
        )
    if len(gaps) > 1:
        noisy = {i: span for i, span in enumerate(aim.spans) if span.scale}
        yield aim.changed({i: s.around(s.seen + 2 * gaps.get(i, 0)) for i, s in noisy.items()})


def groups_of(aim: Aim, singly: bool) -> list[list[int]]:
    """Sets of numbers to change together: noisy ones with like ranges, then each alone."""
    alike = defaultdict(list)
    for place, span in enumerate(aim.spans):
        if span.scale:
            alike[span.low > -math.inf, span.high < math.inf].append(place)
    groups = [group for group in alike.values() if len(group) > 1]
    return groups + [[place] for place in range(len(aim.spans)) if singly]


def other_shapes(aim: Aim, group: list[int]) -> Iterator[Aim]:
    """The aim with another kind of range, or another value, for the numbers of `group`."""
    spans = {place: aim.spans[place] for place in group}
    first = spans[group[0]]
    if first.scale:
        for reach, way in product((0, 0.5, 4), (1, -1)):
            yield aim.changed(
                {
                    i: s.beyond(s.seen + way * reach * _round_size(s.scale), way)
                    for i, s in spans.items()
                }
            )
        yield aim.changed({i: span.around(span.seen) for i, span in spans.items()})
    elif type(first.seen) is bool:
        yield aim.changed({group[0]: exactly(not first.seen)})
    elif type(first.seen) is int:
        for way in (1, -1):
            yield aim.changed({group[0]: exactly(first.seen + way)})


def strides(aim: Aim, group: list[int], steps: Sequence[float]) -> Iterator[dict[int, float]]:
    """Distances by which to move the ranges of `group`, together."""
    if all(aim.spans[place].scale and not aim.spans[place].is_free for place in group):
        for step in steps:
            for way in (1, -1):
                yield {i: way * step * _round_size(aim.spans[i].scale) for i in group}


def _round_size(size: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that is at most `size`."""
    power = math.floor(math.log10(size))
    return max(x for digit in (0.5, 1, 2, 5) if (x := float(f"{digit}e{power}")) <= size)
