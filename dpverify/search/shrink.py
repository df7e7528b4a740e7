"""Cases that are one step simpler than a given one."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from dpverify.api.neighbours import Local, Moves, Pairs, Relation, Within
from dpverify.sample.runner import Case
from dpverify.search.candidates.cases import Candidates
from dpverify.search.candidates.mutations import aligned, sides
from dpverify.search.candidates.ranked import distinct


def simpler(case: Case, candidates: Candidates) -> Iterator[tuple[str, Case]]:
    """Each with a name for the step, so that one which has failed need not be tried again."""
    for step, found in _steps(case, candidates):
        for covered in candidates.covered([found]):
            yield step, covered


def _steps(case: Case, candidates: Candidates) -> Iterator[tuple[str, Case]]:
    options = candidates.parameters
    fractional = options.fractional(case.parameters)
    for name, value in case.parameters.items():
        if repr(value) != repr(options.base[name]):
            whole = [math.ceil(value), math.floor(value)] if name in fractional else []
            for plainer in (options.base[name], *whole):
                parameters = {**case.parameters, name: plainer}
                if options.is_testable(parameters):
                    yield f"{name}={plainer!r}", Case(case.inputs, parameters)
    first, second = case.inputs
    for name, relation in candidates.mechanism.private.items():
        for step, (a, b) in _simpler_pairs(first[name], second[name], relation):
            inputs = {**first, name: a}, {**second, name: b}
            yield f"{name}: {step}", Case(inputs, case.parameters)


def _simpler_pairs(a: Any, b: Any, relation: Relation) -> Iterator[tuple[str, tuple[Any, Any]]]:
    if isinstance(relation, Pairs | Local):
        return
    yield "still", (a, a)
    if isinstance(relation, Within):
        if a and b:
            yield "at zero", (a - a, b - a)
        return
    places = aligned(list(a), list(b))
    size = len(places)
    for width in distinct(w for w in (size - 1, size * 3 // 4, size // 2, size // 4, 1) if w > 0):
        for start in distinct([0, size - width, *range(0, size - width, width)][:6]):
            cut = places[start : start + width]
            step = f"without {width} {cut[0]}" if len({*map(repr, cut)}) == 1 else f"without {cut}"
            yield step, sides(places[:start] + places[start + width :])
    if isinstance(relation, Moves) and any(x and y for x, y in zip(a, b, strict=True)):
        yield "at zero", ([x - x for x in a], [y - x for x, y in zip(a, b, strict=True)])
        yield "rounded", ([type(x)(round(x)) for x in a], [type(y)(round(y)) for y in b])
