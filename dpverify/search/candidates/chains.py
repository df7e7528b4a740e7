"""Leads from one input to another in steps, each to a neighbour."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from dpverify.api.kinds import Kind
from dpverify.api.neighbours import AddRemove, Local, Moves, Relation, Replace, Within
from dpverify.search.candidates.moves import Space
from dpverify.search.candidates.values import wants_integers


class Chain(NamedTuple):
    at: Callable[[int], Any]
    steps: int  # `at(steps)` is the end


def chain(
    start: Any, end: Any, relation: Relation, kind: Kind, parameters: Mapping[str, Any]
) -> Chain:
    """Where neighbours keep their length, `start` is first repeated to that of `end`."""
    match relation:
        case Within():
            lists = _moving([start], [end], Space.of(relation, parameters, wants_integers(kind)))
            return Chain(lambda step: lists.at(step)[0], lists.steps)
        case Moves() if start and end:
            space = Space.of(relation, parameters, wants_integers(kind))
            return _moving(_as_long(start, end), end, space)
        case Replace() if start:
            rest = _as_long(start, end)
            return Chain(lambda step: [*end[:step], *rest[step:]], len(end))
        case AddRemove(by=field):
            leaving, coming = _growing(start, field), _growing(end, field)
            turn = leaving.steps
            return Chain(
                lambda step: leaving.at(turn - step) if step < turn else coming.at(step - turn),
                turn + coming.steps,
            )
        case Local():
            return Chain([start, end].__getitem__, 1)
    return Chain(lambda _: end, 0)


def _as_long(start: Any, end: Any) -> list[Any]:
    return [*itertools.islice(itertools.cycle(start), len(end))]


def _growing(records: Any, field: Any) -> Chain:
    """From no records to all, by one record or one user a step."""
    if field is None:
        return Chain(lambda step: [*records[:step]], len(records))
    ranks: dict[Any, int] = {}
    ranked = [(ranks.setdefault(row[field], len(ranks)), row) for row in records]
    return Chain(lambda step: [row for rank, row in ranked if rank < step], len(ranks))


def _moving(start: list[Any], end: Any, space: Space) -> Chain:
    """One entry after another, each by the whole distance a step."""
    stride = max(int(space.distance), 1) if space.integers else space.distance
    counts = [math.ceil(min(abs(y - x) / stride, 2.0**62)) for x, y in zip(start, end, strict=True)]
    befores = [*itertools.accumulate(counts, initial=0)]

    def at(step: int) -> list[Any]:
        return [
            y if step >= before + count else x + max(step - before, 0) * stride * (1 - 2 * (y < x))
            for x, y, before, count in zip(start, end, befores, counts, strict=False)
        ]

    return Chain(at, befores[-1])
