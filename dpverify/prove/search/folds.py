"""A count that each iteration takes afresh from a growing list, such as `sum(out)`, is a counter."""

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
    """Over the items that both see, a fold gives what it gave in the iteration before."""
    back = loop.at(a.plus(loop.index, -1))
    for state in _folds(trace, loop):
        inner = state.loop
        known = a.and_(a.le(ONE, loop.index), a.le(inner.index, back(inner.count)))
        same = a.eq(state.term, back(state.term))
        yield Invariant(inner, a.implies(known, same), (state,), anywhere=True)
