"""A faint loss is found sooner between inputs that lie further apart than neighbours do.

With smooth noise, four times the distance gives about four times the loss, which a sixteenth of
the runs can see. What is found there is only a proposal for the true neighbours at its centre.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any

from dpverify.api.formulas import resolve
from dpverify.api.mechanism import Mechanism
from dpverify.api.neighbours import Moves, Within
from dpverify.sample.runner import Case
from dpverify.search.candidates.moves import Space
from dpverify.search.candidates.values import wants_integers

FACTOR = 4


def widened(mechanism: Mechanism, parameters: Mapping[str, Any]) -> Mechanism | None:
    """The mechanism with its distances multiplied, or None if some relation has none."""
    private = {}
    for name, relation in mechanism.private.items():
        if not isinstance(relation, Within | Moves):
            return None
        distance = FACTOR * resolve(relation.distance, parameters)
        private[name] = dataclasses.replace(relation, distance=distance)
    return dataclasses.replace(mechanism, private=private)


def narrowed(case: Case, mechanism: Mechanism) -> Case:
    """Neighbours under `mechanism`, half-way between the inputs of a widened case."""
    first, second = {}, {}
    for name, relation in mechanism.private.items():
        assert isinstance(relation, Within | Moves)
        integers = wants_integers(mechanism.parameters[name].kind)
        single = isinstance(relation, Within)
        a, b = ([side[name]] if single else side[name] for side in case.inputs)
        moves = [y - x for x, y in zip(a, b, strict=True)]
        start = [x + move * (FACTOR - 1) / (2 * FACTOR) for x, move in zip(a, moves, strict=True)]
        reach = max(map(abs, moves), default=0) or 1
        a, b = Space.of(relation, case.parameters, integers).pair(start, [m / reach for m in moves])
        first[name], second[name] = (a[0], b[0]) if single else (a, b)
    return Case((first, second), case.parameters)
