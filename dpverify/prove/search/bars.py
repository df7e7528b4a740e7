"""Shifts for values that are compared with a noisy bar."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from dpverify.prove.coupling import move
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.fractions import quotient
from dpverify.prove.logic.rewriting import cases
from dpverify.prove.logic.terms import ZERO, Term, number
from dpverify.prove.model.trace import Draw, Observation, State
from dpverify.prove.search.candidates import about
from dpverify.prove.search.shifts import Proposal, is_noise, moving, noises_in, slope
from dpverify.prove.search.supremum import largest, supremum_by_direction
from dpverify.prove.theory import Theory


@dataclass(frozen=True)
class _Test:
    """A comparison of a fresh draw with a bar, scaled so that the bar's factor is -1."""

    seen: Observation
    excess: Term
    sign: int  # of that scaling
    noise: Term
    factor: Term
    bar: Term
    sources: frozenset[Draw]  # the draws that the bar is made of


def _sources(term: Term, visited: set[State]) -> set[Draw]:
    if is_noise(term):
        return {term.data}
    if not isinstance(state := term.data, State) or state in visited:
        return set()
    visited.add(state)
    values = [value for x in (state.first, state.next) for _, value in cases(x)]
    parts = [x for value in values for x in value.applications if slope(value, x) is not None]
    return {draw for part in parts for draw in _sources(part, visited)}


def _tests(theory: Theory) -> Iterator[_Test]:
    for seen in theory.trace.observations:
        if seen.excess is None or not (found := next(noises_in(seen.excess), None)):
            continue
        noise, factor = found
        for bar in seen.excess.applications:
            weight = None if bar is noise else slope(seen.excess, bar)
            sources = set() if weight is None else _sources(bar, set())
            if weight is None or not sources or noise.data in sources:
                continue
            if sign := 1 if a.neg(weight).sign else -1 if weight.sign else 0:
                excess, factor = (quotient(x, a.neg(weight)) for x in (seen.excess, factor))
                yield _Test(seen, excess, sign, noise, factor, bar, frozenset(sources))
                break


def bar_proposals(theory: Theory) -> Iterator[Iterator[Proposal]]:
    """For each bar, the ways to treat it. The theory is that of holding every value fixed."""
    groups: list[list[_Test]] = []
    for test in _tests(theory):
        joined = [g for g in groups if any(test.sources & other.sources for other in g)]
        groups = [g for g in groups if g not in joined] + [[x for g in joined for x in g] + [test]]
    for group in groups:
        sides = (group[0].sign, -group[0].sign)
        plain = (found for side in sides if (found := _proposal(theory, group, side)))
        yield _with_variants(plain, group)


def _with_variants(proposals: Iterator[Proposal], tests: list[_Test]) -> Iterator[Proposal]:
    """A bar that is drawn again need not move if nothing is compared with it afterwards."""
    seen, bar = tests[0].seen, tests[0].bar
    loop = seen.place.loop
    for proposal in proposals:
        again = [draw for draw in tests[0].sources if draw.place.loop is loop]
        if loop and again and isinstance(state := bar.data, State) and state.loop is loop:
            is_used = a.not_(a.eq(seen.term, ZERO))
            step, later = proposal.shifts[again[0]], loop.at(a.plus(loop.index, 1))(is_used)
            shifts = {draw: a.ite(later, step, move(draw.centre)) for draw in again}
            hint = about(state, a.implies(is_used, a.eq(move(bar), step)))
            yield proposal | Proposal(shifts, (hint,))
        yield proposal


def _proposal(theory: Theory, tests: list[_Test], side: int) -> Proposal | None:
    """Pays where a value is above the bar (`side` 1) or below it (-1)."""
    drifts = []
    for test in tests:
        draw = test.noise.data
        rest = a.add(a.sub(test.excess, a.mul(test.factor, test.noise)), test.bar)
        free = a.add(a.mul(test.factor, draw.at(test.noise)(move(draw.centre))), move(rest))
        drifts.append(supremum_by_direction(theory, a.times(free, side), test.seen.place.reach))
    if (drift := largest(theory, drifts)) is None:
        return None
    step = a.times(drift, side)
    shifts = {draw: step for test in tests for draw in test.sources}
    words = dict.fromkeys(shifts, ("bar", step))
    for test in tests:
        draw = test.noise.data
        hit = a.eq(test.seen.term, number(side * test.sign))
        paid = moving(a.add(test.excess, test.bar), test.noise, test.factor, step)
        if test.noise is not draw.term:
            # Drawn ahead, in a loop of its own: its comparison is that of the same position.
            if (
                len(test.noise.args) != len(draw.variables)
                or test.noise.args != test.seen.variables
            ):
                return None
            hit, paid = (test.seen.at(draw.term)(x) for x in (hit, paid))
        shifts[draw] = a.ite(hit, paid, shifts.get(draw, move(draw.centre)))
        words[draw] = "above" if side > 0 else "below", step
    return Proposal(shifts, (), words)
