"""Guesses at loop invariants, read off the program. Most are false."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain

from dpverify.prove.coupling import Invariant, move, twin
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import cases
from dpverify.prove.logic.terms import ZERO, Op, Sort, Term, subterms
from dpverify.prove.model.ancestry import variables_in
from dpverify.prove.model.trace import Loop, State, Trace
from dpverify.prove.search.folds import fold_invariants, running_folds
from dpverify.prove.search.potentials import (
    at_pivots,
    at_start,
    by_counters,
    by_index,
    growth,
    next_head,
)
from dpverify.prove.search.supremum import largest, magnitude
from dpverify.prove.theory import Theory


def about(state: State, formula: Term) -> Invariant:
    return Invariant(state.loop, a.implies(state.matters, formula), (state,))


def _numbers(loop: Loop) -> list[State]:
    return [state for state in loop.states if state.sort is not Sort.BOOL]


def of_one_run(trace: Trace, loop: Loop) -> Iterator[Invariant]:
    """Bounds on each number: by where it starts, by the index, and by the loop's own tests."""
    yield from fold_invariants(trace, loop)
    paths = [x for draw in trace.draws if draw.place.loop is loop for x in draw.place.path]
    tests = [x for x in subterms([loop.continues, *paths]) if x.op in (Op.AT_MOST_ZERO, Op.IS_ZERO)]
    for state in _numbers(loop):
        x, first = state.term, state.first
        yield from (about(state, bound) for bound in (a.le(first, x), a.le(x, first)))
        if state.sort is Sort.INT:
            yield about(state, a.le(x, a.add(first, loop.index)))
        yield about(state, a.le(ZERO, x) if state.sort is Sort.INT else a.lt(ZERO, x))
        if state.is_scalar:
            steps = [step for step in _steps(state) if _is_fixed(step, loop)]
            yield from (about(state, bound) for bound in _by_tests(loop, x, first, steps, tests))
    for fold in running_folds(trace, loop):
        state, first = fold.data, loop.at(ZERO)(fold)
        alike = {x: fold for test in tests for x in test.applications if x.data is state}
        read = [a.compare(x.op, _renamed(x.args[0], alike)) for x in tests]
        for bound in _by_tests(loop, fold, first, [], read):
            yield Invariant(loop, bound, (state,))


def _renamed(term: Term, names: dict[Term, Term]) -> Term:
    return a.combine((names.get(x, x), factor) for x, factor in a.monomials(term).items())


def _steps(state: State) -> set[Term]:
    try:
        return {step for _, step in cases(a.sub(state.next, state.term), limit=8)}
    except a.TooLarge:
        return set()


def _is_fixed(term: Term, loop: Loop) -> bool:
    return variables_in(term) <= set(loop.entry.indices)


def _by_tests(
    loop: Loop, x: Term, first: Term, steps: list[Term], tests: list[Term]
) -> Iterator[Term]:
    found: dict[Term, None] = {}
    for test in tests:
        parts = (
            a.monomials((test.args[0] if test.op is Op.NOT else test).args[0]) if test.mask else {}
        )
        if x in parts:
            fixed = a.combine((part, f) for part, f in parts.items() if _is_fixed(part, loop))
            edge = a.times(fixed, -1 / Fraction(parts[x]))
            units = [a.plus(ZERO, n) for n in (-1, 1)] if x.sort is Sort.INT else []
            for step in dict.fromkeys([ZERO, *units, *sorted(steps, key=lambda s: s.serial)]):
                found[a.add(edge, step)] = found[a.sub(edge, step)] = None
    for edge in found:
        bounds = [a.le(x, edge), a.le(edge, x)]
        bounds += [a.not_(bound) for bound in bounds if edge.sort is not Sort.INT]
        yield from (a.or_(bound, a.eq(x, first)) for bound in bounds)


def plain_relations(theory: Theory, state: State) -> Iterator[Invariant]:
    """A number that differs keeps its distance, or its side, and the bounds of the first run."""
    distance = move(state.term)
    yield keeps_distance(state)
    for direction in theory.trace.directions:
        for side in direction, a.not_(direction):
            yield about(state, a.implies(side, a.le(ZERO, distance)))
            yield about(state, a.implies(side, a.le(distance, ZERO)))
    for x in theory.invariants:
        if x.subjects == (state,) and not x.formula.mask & state.twin.bit:
            yield Invariant(x.loop, twin(x.formula), x.subjects, x.anywhere)


def keeps_distance(state: State) -> Invariant:
    return about(state, a.eq(move(state.term), move(state.first)))


def distance_bounds(theory: Theory, state: State) -> Iterator[Invariant]:
    """How far the two runs' values of a number can drift apart."""
    loop, distance = state.loop, a.ite(state.matters, move(state.term), ZERO)

    def bounded(term: Term, added: Term) -> Invariant:
        return Invariant(loop, a.le(term, a.add(at_start(loop, term), added)), (state,))

    step = growth(theory, loop, distance)
    up = at_pivots(theory, loop, step)
    down = None if up is None else at_pivots(theory, loop, a.neg(step))
    if up is not None and down is not None:
        yield from (bounded(distance, up), bounded(a.neg(distance), down))
        return
    size = a.absolute(distance)
    step = growth(theory, loop, size)
    if (few := at_pivots(theory, loop, step)) is not None:
        yield bounded(size, few)
        return
    counted = by_counters(theory, loop, step) if state.is_scalar else ()
    for added in chain(counted, by_index(theory, loop, step)):
        yield bounded(size, added)
    settled = a.and_(loop.completes, state.next_matters, a.eq(distance, ZERO))
    jump = magnitude(theory, move(state.next), settled, next_head(loop))
    first = magnitude(theory, move(state.first), a.and_(loop.entry.reach, state.first_matters))
    if (most := largest(theory, [jump, first])) is not None:
        yield Invariant(loop, a.le(size, most), (state,))
