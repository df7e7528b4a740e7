"""Guesses at how far apart a loop's variable is in the two runs. Most are false."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from dpverify.prove.coupling import Invariant, alike, move, twin
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic import rewriting
from dpverify.prove.logic.rewriting import solutions, substitute
from dpverify.prove.logic.terms import ZERO, Sort, Term
from dpverify.prove.model.trace import State, Twin
from dpverify.prove.search.candidates import about
from dpverify.prove.search.potentials import (
    at_edges,
    at_pivots,
    at_start,
    by_counters,
    by_index,
    growth,
    next_head,
    touched,
)
from dpverify.prove.search.supremum import largest, magnitude
from dpverify.prove.theory import Theory


def of_both_runs(theory: Theory, state: State) -> Iterator[Invariant]:
    """What holds of the first run holds of the second."""
    for x in theory.about(state):
        if x.subjects == (state,) and not x.formula.mask & state.twin.bit:
            yield replace(x, formula=twin(x.formula))
            if (
                not x.anywhere
                and theory.resolve(twin(entered := x.loop.entry.reach)) is not entered
            ):
                there = twin(a.implies(x.loop.at_head, x.formula))
                yield replace(x, formula=there, anywhere=True)


def exact_distance(theory: Theory, state: State) -> Invariant | None:
    """Of a total whose terms only differ at the pivots. No other guess can add to that."""
    if state.sort is Sort.BOOL:
        return None
    loop, distance = state.loop, move(state.term)
    # In `xs[k] += 1`, the entry that is read is the entry that is written.
    own = {
        substitute(state.term, state.variables[-1], place): state.term
        for place in (() if state.is_scalar else solutions([state.next], state.variables[-1]))
    }
    step = theory.resolve(move(a.sub(rewriting.replace(state.next, own), state.term)))
    if step.mask & sum(x.twin.bit for x in loop.states):
        return None
    if any(loop.index in x.args and isinstance(x.data, Twin) for x in step.applications):
        return None
    few = at_pivots(theory, loop, step, either_way=True)
    return None if few is None else about(state, a.eq(distance, a.add(move(state.first), few)))


def plain(theory: Theory, state: State) -> Iterator[Invariant]:
    """A value that differs keeps its distance or its side, or differs at one record's key."""
    same = alike(state.term) if state.sort is Sort.BOOL else _keeps_distance(state)
    for variable, places in touched(theory, state).items():
        yield about(state, a.or_(same, *(a.eq(variable, place) for place in places)))
        for has_rows in (state.loop.at(x)(state.loop.present) for x in theory.trace.pivots):
            is_unused = a.implies(a.eq(variable, places[0]), a.eq(state.term, state.first))
            yield about(state, a.implies(a.and_(has_rows, twin(has_rows)), same))
            yield about(state, lacks := a.or_(has_rows, is_unused))
            yield about(state, twin(lacks))
    if state.sort is Sort.BOOL:
        return
    yield keeps_distance(state)
    distance = move(state.term)
    for direction in theory.trace.directions:
        for side in direction, a.not_(direction):
            yield about(state, a.implies(side, a.le(ZERO, distance)))
            yield about(state, a.implies(side, a.le(distance, ZERO)))


def _keeps_distance(state: State) -> Term:
    return a.eq(move(state.term), move(state.first))


def keeps_distance(state: State) -> Invariant:
    return about(state, _keeps_distance(state))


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
    if (few := at_pivots(theory, loop, step)) is None:
        few = at_edges(theory, loop, step)
    if few is not None:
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
