"""Boxes of integers: a `range` a field, which may have a step and be of any length."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from dpverify.beliefs import limits
from dpverify.beliefs.probability import ZERO, Mass

Box: TypeAlias = tuple[range, ...]  # no side is empty, and each step is positive


class TooManyPieces(ValueError):
    def __init__(self) -> None:
        super().__init__(f"these ranges cut each other into over {limits.PIECES:,} pieces")


def length(side: range) -> int:
    return (side.stop - side.start - 1) // side.step + 1  # `len` stops at 2**63


def volume(sides: Iterable[range]) -> int:
    return math.prod(map(length, sides))


def point(value: int) -> range:
    return range(value, value + 1)


def halves(side: range) -> list[range]:
    middle = length(side) // 2
    return [side[:middle], side[middle:]]


def corners(box: Box) -> list[Box]:
    """Its first state and its last."""
    return [tuple(side[:1] for side in box), tuple(side[-1:] for side in box)]


def with_side(box: Box, field: int, side: range) -> Box:
    return (*box[:field], side, *box[field + 1 :])


def _stretches(sides: Sequence[range]) -> Iterator[tuple[range, list[int], list[int]]]:
    """Sweeps the line. Gives each stretch with the sides that start on it and those left behind."""
    period = math.lcm(*{side.step for side in sides if length(side) > 1})
    counts = [min(length(side), period // side.step) or 1 for side in sides]
    if sum(counts) > limits.PIECES + len(sides):
        raise TooManyPieces
    edges: dict[tuple[int, int], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for index, (side, count) in enumerate(zip(sides, counts, strict=True)):
        for offset in range(count):
            part = side[offset::count]
            edges[part[0] % period, part[0]][0].append(index)
            edges[part[0] % period, part[-1] + period][1].append(index)
    order = sorted(edges)
    for edge, following in zip(order, order[1:] + order[-1:], strict=True):
        yield range(edge[1], following[1], period), *edges[edge]


def _atoms(sides: Sequence[range]) -> Iterator[tuple[range, set[int]]]:
    """Disjoint ranges that make up the sides, each with the sides that hold it."""
    holding: set[int] = set()
    for stretch, started, ended in _stretches(sides):
        holding.difference_update(ended)
        holding.update(started)
        if holding:
            yield stretch, holding


def overlay(boxes: Sequence[Box]) -> Iterator[tuple[Box, list[int]]]:
    """Disjoint boxes that make up the given ones, each with those that hold it."""

    def below(done: Box, members: list[int]) -> Iterator[tuple[Box, list[int]]]:
        field = len(done)
        if len(members) == 1 or field == len(boxes[0]):
            yield done + boxes[members[0]][field:], members
            return
        for side, holding in _atoms([boxes[member][field] for member in members]):
            yield from below((*done, side), [members[index] for index in holding])

    return below((), list(range(len(boxes))))


def peak(weighted: Iterable[tuple[Box, Mass]], known: Mass = ZERO) -> Mass:
    """The largest sum of weights over the boxes that hold one point, or `known` if that is more."""
    merged: dict[Box, Mass] = {}
    for box, weight in weighted:
        merged[box] = merged[box] + weight if box in merged else weight
    if len(merged) < 2 or all(volume(box) == 1 for box in merged):
        return max([known, *merged.values()])
    boxes, weights = list(merged), list(merged.values())
    sides = [box[0] for box in boxes]
    totals, total = [], ZERO
    for stretch, started, ended in _stretches(sides):
        total += sum(weights[i] for i in started) - sum(weights[i] for i in ended)
        if started:  # elsewhere, a subset of the boxes before
            totals.append((total, stretch.start))
    if len(boxes[0]) == 1:
        return max([known, *(total for total, _ in totals)])
    starts = {start: total for total, start in totals}
    for stretch, holding in _atoms(sides):
        if starts.get(stretch.start, ZERO) > known:
            known = peak([(boxes[index][1:], weights[index]) for index in holding], known)
    return known
