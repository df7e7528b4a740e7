"""A count taken afresh from a growing list in each iteration, as `sum(out)` is, is a counter."""

from __future__ import annotations

from collections.abc import Iterator

from dpverify.prove.coupling import Invariant
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.terms import ONE, Sort, Term
from dpverify.prove.model.trace import Loop, State, Trace


def _folds(trace: Trace, loop: Loop) -> Iterator[State]:
    lists = sum(state.bit for state in loop.states if not state.is_scalar)
    for inner in trace.loops:
        for state in inner.states if inner.entry.loop is loop else ():
            if state.sort is not Sort.BOOL and state.is_scalar and state.next.mask & lists:
                yield state


def running_folds(trace: Trace, loop: Loop) -> list[Term]:
    """Each fold of the items that the list has at the head of the iteration."""
    found = []
    for state in _folds(trace, loop):
        lengths = [s.term for s in loop.states if s.term in a.monomials(state.loop.count)]
        length = a.plus(state.loop.count, -a.monomials(state.loop.count).get(ONE, 0))
        found.append(state.loop.at(lengths[0] if lengths else length)(state.term))
    return found


def fold_invariants(trace: Trace, loop: Loop) -> Iterator[Invariant]:
    """Over the items that both see, the next iteration's fold gives what this one's does."""
    for state in _folds(trace, loop):
        inner, later = state.loop, loop.at(a.plus(loop.index, 1))(state.term)
        same = a.implies(a.le(inner.index, inner.count), a.eq(later, state.term))
        yield Invariant(inner, same, (state,), anywhere=True, looks_ahead=True)
