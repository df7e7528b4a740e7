"""The states of a box on which a linear form of several fields lies in a range, counted exactly."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from dpverify.beliefs import limits
from dpverify.beliefs.boxes import Box, length, volume, with_side

# Each field with what a step along its side adds. The first is positive, and they share no factor.
Form: TypeAlias = tuple[tuple[int, int], ...]


class Uncountable(Exception):
    """The form has too many fields, or steps with too large a common multiple."""


class Tie(NamedTuple):
    form: Form
    low: int | float
    high: int | float


def reduced(terms: dict[int, int]) -> tuple[Form, int]:
    """The form of which these terms are a multiple, and that multiple."""
    ordered = sorted(terms.items())
    unit = math.gcd(*terms.values()) * (1 if ordered[0][1] > 0 else -1)
    return tuple([(field, step // unit) for field, step in ordered]), unit


def is_countable(form: Form) -> bool:
    period = math.lcm(*(step for _, step in form))
    return len(form) * period << len(form) <= limits.TIE_TERMS


def _ends(box: Box, form: Form) -> tuple[int, int]:
    spans = [step * (length(box[field]) - 1) for field, step in form]
    return sum(min(span, 0) for span in spans), sum(max(span, 0) for span in spans)


@lru_cache(maxsize=1024)
def _series(sides: tuple[tuple[int, int], ...]) -> tuple[int, list[tuple[int, int]]]:
    """The generating function of the form's values, as a polynomial over `(1 - t**period)**n`."""
    period = math.lcm(*(step for step, _ in sides))
    polynomial = Counter({0: 1})
    for step, count in sides:
        before, polynomial = polynomial, Counter()
        for power, coefficient in before.items():
            for shift in range(power, power + period, step):
                polynomial[shift] += coefficient
                polynomial[shift + step * count] -= coefficient
    return period, list(polynomial.items())


def _points(box: Box, form: Form, low: int | float, high: int | float) -> int:
    """Of the positions along the form's own sides, how many give it a value in the range."""
    least, most = _ends(box, form)
    low, high = int(max(low, least)), int(min(high, most))
    if low > high:
        return 0
    if not is_countable(form):
        raise Uncountable
    period, terms = _series(tuple([(abs(step), length(box[field])) for field, step in form]))

    def up_to(value: int) -> int:
        return sum(
            coefficient * math.comb((value - power) // period + len(form), len(form))
            for power, coefficient in terms
            if power <= value
        )

    return up_to(high - least) - up_to(low - 1 - least)


def size(box: Box, tie: Tie | None) -> int:
    if tie is None:
        return volume(box)
    return _points(box, *tie) * volume(box) // volume(box[field] for field, _ in tie.form)


def slices(box: Box, tie: Tie, fixed: Collection[int]) -> tuple[int, int]:
    """The fewest and the most states that are left once the fields in `fixed` have values."""
    free = tuple(term for term in tie.form if term[0] not in fixed)
    least, most = _ends(box, tuple(term for term in tie.form if term[0] in fixed))
    others = volume(side for n, side in enumerate(box) if n not in fixed and n not in dict(free))
    fewest = _points(box, free, tie.low - least, tie.high - most)
    widest = _points(box, free, tie.low - most, tie.high - least)
    for field, step in free:  # given the rest, one field has only so much room
        room = int(tie.high - tie.low) // abs(step) + 1
        widest = min(widest, room * volume(box[other] for other, _ in free if other != field))
    return fewest * others, widest * others


def tightened(box: Box, tie: Tie) -> tuple[Box, Tie | None] | None:
    """The same states, without the tie if a box can say it. None if there are none."""
    least, most = _ends(box, tie.form)
    low, high = int(max(tie.low, least)), int(min(tie.high, most))
    if not _points(box, tie.form, low, high):
        return None
    if (low, high) == (least, most):
        return box, None
    if len(tie.form) == 1:
        field = tie.form[0][0]
        return with_side(box, field, box[field][low : high + 1]), None
    return box, Tie(tie.form, low, high)


def narrowed(box: Box, tie: Tie, field: int, part: range) -> tuple[Box, Tie | None] | None:
    """Those of the states that lie in a part of one side."""
    side, terms = box[field], dict(tie.form)
    box = with_side(box, field, part)
    if field not in terms:
        return box, tie
    shift = terms[field] * ((part.start - side.start) // side.step)
    terms[field] *= part.step // side.step
    if length(part) == 1:
        del terms[field]
    form, unit = reduced(terms)
    low, high = int(tie.low) - shift, int(tie.high) - shift
    low, high = (low, high) if unit > 0 else (-high, -low)
    return tightened(box, Tie(form, -(-low // abs(unit)), high // abs(unit)))
