"""Says what a floating-point or timing witness means, where it arises, and how to repair it."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace

from dpverify.api.mechanism import Mechanism
from dpverify.events.nodes import AllOf, Event, IsNegativeZero, Not, Number, OnGrid, Sum
from dpverify.events.table import Table
from dpverify.floats.joins import joins
from dpverify.floats.movement import Gauge
from dpverify.floats.timing import RELATIVE_RESOLUTION, RESOLUTION
from dpverify.lang.ir import Program
from dpverify.results import Remark, Violation
from dpverify.sample.limits import NoOutcome
from dpverify.sample.runner import Case
from dpverify.witness import Witness

SECONDS = 0.1

ONE_CALL = (
    "let one noise call take the value, as in dp.laplace(value, scale) or dp.gaussian(value, sigma)"
)
EXACT_VALUE = (
    "compute the value exactly: subtract a public offset first, add with math.fsum or Python's "
    "integers, keep to double precision, and clamp with dp.clamp, which also takes care of NaN"
)
FIXED_TIME = "do the same work on every input and for every draw, or answer after a fixed delay"


def _bit_test(event: Event) -> OnGrid | IsNegativeZero | None:
    """The part of an event that looks at bits."""
    parts = event.events if isinstance(event, AllOf) else (event,)
    tests = (part.event if isinstance(part, Not) else part for part in parts)
    return next((test for test in tests if isinstance(test, OnGrid | IsNegativeZero)), None)


def about_time(violation: Violation) -> Violation:
    meaning = (
        "the time of a call tells the inputs apart; the second count includes every run that is "
        f"within {RELATIVE_RESOLUTION:.0%} and {RESOLUTION} microseconds of the event"
    )
    return replace(violation, meaning=meaning, repair=FIXED_TIME)


def about_floats(
    violation: Violation,
    mechanism: Mechanism,
    program: Program | None,
    witness: Witness,
    seen: Table,
) -> Violation:
    """`seen` holds some outcomes of the first input."""
    assert witness.definition is not None
    test = _bit_test(witness.definition)
    if test is None:
        meaning = "in machine arithmetic these inputs give results too far apart for the noise"
        causes = _moved_too_far(mechanism, Case(witness.inputs, witness.parameters))
        return replace(violation, meaning=meaning, causes=causes, repair=EXACT_VALUE)

    term = test.term if isinstance(test, OnGrid) else Number(test.path)
    number = term.terms[0] if isinstance(term, Sum) else term
    inside = number.values(seen)[witness.definition.holds(seen)]
    example = f"{number.text()} = {inside[0].hex()} ({float(inside[0])!r})" if len(inside) else None
    if isinstance(test, IsNegativeZero):
        meaning = f"{number.text()} is a zero whose sign tells the inputs apart"
        repair = "add 0.0 to the result, which turns -0.0 into 0.0"
        return replace(violation, meaning=meaning, example=example, repair=repair)
    bits = "has no bit set" if test.on else "has a bit set"
    rarely = "less often" if witness.probabilities[1] else "never"
    meaning = f"{term.text()} {bits} below 2**{test.power}; the second input {rarely} did so here"
    remark = "a private value meets noise here, and the rounding of the result shows which"
    causes = tuple(Remark(position, remark) for position in joins(mechanism, program))
    return replace(violation, meaning=meaning, example=example, causes=causes, repair=ONE_CALL)


def _moved_too_far(mechanism: Mechanism, case: Case) -> tuple[Remark, ...]:
    with suppress(NoOutcome):
        moved = Gauge(mechanism, 0, reads_outcome=False).across(case, SECONDS)
        moves = [(move, site.position) for site, move in moved.items() if site and move]
        for move, position in sorted(moves)[-1:]:
            how = f"moves by {move:.4g} times the scale" if move < math.inf else "is not finite"
            return (Remark(position, f"between these inputs, the value given here {how}"),)
    return ()
