"""Learns events on the low bits of the floats in an outcome.

A float sum is a multiple of the last place of its smaller term. So near zero, `1 + noise` keeps to
a grid that `0 + noise` does not. Each input has its grid, which changes with sign and exponent.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from dpverify.events.nodes import (
    AllOf,
    Between,
    Event,
    IsNegativeZero,
    Not,
    Number,
    OnGrid,
    Sum,
    Term,
    lowest_bit,
)
from dpverify.events.table import Numbers, Table
from dpverify.floats.cuts import Reading, best_of, sharpest, tail
from dpverify.outcomes import Slot
from dpverify.search.learn.contrast import Contrast, Proposal

T = TypeVar("T", bound=Term)

MAX_PATHS = 2000  # that are screened
TELLING_TERMS = 3  # that are studied
NOTABLE = 3.0  # standard deviations, below which a term is not studied
NO_OVERLAP = 3.0  # above this epsilon, the inputs seldom give outputs of one exponent
BINADES = 10
MAX_CUTS = 48


def float_paths(tables: Sequence[Table]) -> list[str]:
    slots = (item for table in tables for layout in table.layouts for item in layout.slots.items())
    return [*dict.fromkeys(path for path, (_, slot) in slots if slot is Slot.FLOAT)][:MAX_PATHS]


def bit_event(contrast: Contrast, factors: Sequence[float], may_join: bool) -> Proposal | None:
    """The best event on bits, if the inputs differ in any. A factor may undo a last scaling."""
    numbers = [Number(path) for path in float_paths(contrast.tables)]
    scaled = [Sum((factor,), (number,)) for number in numbers[:8] for factor in factors if may_join]
    with np.errstate(all="ignore"):
        terms = _telling([*numbers, *scaled], contrast, _bit_gap)
        if may_join and not terms and (contrast.claim.epsilon or 0) > NO_OVERLAP:
            terms = [*_telling(numbers, contrast, _mean_gap)]
        found = [_on_grid(term, contrast) for term in terms]
        return best_of([*found, *(_on_zeros(number, contrast) for number in numbers)])


def exact_tail(contrast: Contrast) -> Proposal | None:
    """The best tail of one number, cut to the last bit. The search's learners keep a margin."""
    slots = (path for table in contrast.tables for layout in table.layouts for path in layout.slots)
    numbers = [Number(path) for path in dict.fromkeys(slots)][:MAX_PATHS]
    found = []
    with np.errstate(all="ignore"):
        for number in _telling(numbers, contrast, _mean_gap):
            values = np.sort(np.concatenate(_finite(number, contrast)))
            marks = values[:: len(values) // MAX_CUTS + 1].tolist()
            width = marks[-1] / 2 - marks[0] / 2
            digits = 2 - math.floor(math.log10(width)) if width else 17
            cuts = np.unique([round(mark, digits) for mark in marks])
            reading = Reading(number.values, partial(tail, number))
            found.append(sharpest(contrast, [AllOf(())], reading, cuts))
    return best_of(found)


def _finite(term: Term, contrast: Contrast) -> list[Numbers]:
    return [values[np.isfinite(values)] for values in map(term.values, contrast.tables)]


def _telling(
    terms: Sequence[T], contrast: Contrast, gap: Callable[[Numbers, Numbers], float]
) -> list[T]:
    """The few in which the inputs differ most, by a measure in standard deviations."""
    sides = {term: _finite(term, contrast) for term in terms}
    gaps = {term: gap(*pair) for term, pair in sides.items() if min(map(len, pair)) > 1}
    apart = [term for term in gaps if gaps[term] > NOTABLE]
    return sorted(apart, key=lambda term: -gaps[term])[:TELLING_TERMS]


def _mean_gap(first: Numbers, second: Numbers) -> float:
    first, second = (side / 2 - first[0] / 2 for side in (first, second))  # large values round
    size = max(np.abs(first).max(), np.abs(second).max())
    first, second = first / size, second / size
    spread = np.sqrt(first.var() / len(first) + second.var() / len(second))
    return float(abs(first.mean() - second.mean()) / spread)


def _bit_gap(first: Numbers, second: Numbers) -> float:
    """In the place of the lowest bit, given the exponent: at one, or at all up to one."""
    values = np.concatenate([first, second])
    is_first = (np.arange(len(values)) < len(first))[values != 0]
    values = values[values != 0]
    _, binade = np.unique(np.frexp(values)[1], return_inverse=True)
    places, sizes = lowest_bit(values), np.bincount(binade)
    places -= (np.bincount(binade, places) / sizes)[binade]
    share = np.bincount(binade, is_first) / sizes
    gaps = np.bincount(binade, places * is_first)
    variances = np.bincount(binade, places**2) * share * (1 - share) + 1e-9
    alone, together = gaps / np.sqrt(variances), gaps.cumsum() / np.sqrt(variances.cumsum())
    return float(np.abs([alone, together]).max(initial=0.0))


def _on_grid(term: Term, contrast: Contrast) -> Proposal | None:
    values = np.concatenate(_finite(term, contrast))
    values = values[values != 0]
    reading = Reading(
        lambda table: lowest_bit(term.values(table)),
        lambda cut, on: OnGrid(term, int(cut) + (not on), on),
    )
    cuts = _commonest(lowest_bit(values), MAX_CUTS)
    return sharpest(contrast, [*_regions(term, values)], reading, cuts)


def _regions(term: Term, values: Numbers) -> Iterator[Event]:
    yield AllOf(())
    ends = [2.0 ** min(int(power), 1023) for power in _commonest(np.frexp(values)[1], BINADES)]
    for end in reversed(ends):
        yield Between(term, -end, end)
    for end in ends:
        for low, high in ((0.0, end), (end / 2, end), (end, np.inf)):
            yield from (Between(term, low, high), Between(term, -high, -low + 0.0))


def _commonest(values: Numbers, count: int) -> Numbers:
    distinct, times = np.unique(values, return_counts=True)
    return np.sort(distinct[np.argsort(-times)[:count]])


def _on_zeros(number: Number, contrast: Contrast) -> Proposal | None:
    negative = IsNegativeZero(number.path)
    if not any(negative.holds(table).any() for table in contrast.tables):
        return None
    reading = Reading(
        lambda table: negative.holds(table).astype(float),
        lambda _, is_negative: negative if is_negative else Not(negative),
    )
    return sharpest(contrast, [Between(number, 0.0, 0.0)], reading, np.arange(2.0))
