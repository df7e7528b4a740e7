"""Bounds on the sum, over a loop's iterations so far, of what each one adds."""

from __future__ import annotations

from collections.abc import Iterator

from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.terms import ZERO, Op, Sort, Term, subterms
from dpverify.prove.model.ancestry import is_public, variables_in
from dpverify.prove.model.trace import Loop, Time
from dpverify.prove.search.folds import running_folds
from dpverify.prove.search.supremum import least_rate, supremum
from dpverify.prove.theory import Theory

MAX_PIVOTS = 24


def next_head(loop: Loop) -> Time:
    return tuple(map(loop.at(a.plus(loop.index, 1)), loop.head))


def growth(theory: Theory, loop: Loop, term: Term) -> Term:
    return a.sub(theory.following(loop, term), theory.resolve(term))


def at_pivots(theory: Theory, loop: Loop, added: Term) -> Term | None:
    """If only a few iterations add anything, such as that of the record that differs: their sum."""
    added, now, index = theory.resolve(added), next_head(loop), loop.index
    adds = a.and_(loop.completes, a.lt(ZERO, added))

    def covers(places: list[Term]) -> bool:
        elsewhere = a.and_(adds, *(a.not_(a.eq(index, place)) for place in places))
        return theory.ask(elsewhere, now, quick=True).impossible

    pivots = _pivots(loop, [added, *theory.facts([added], now)])
    if not covers(pivots):
        return None
    for pivot in pivots[::-1]:
        others = [other for other in pivots if other is not pivot]
        if covers(others):
            pivots = others
    parts = []
    for n, pivot in enumerate(pivots):
        is_new = a.and_(*(a.not_(a.eq(pivot, other)) for other in pivots[:n]))
        parts.append(a.ite(a.and_(a.within(pivot, index), is_new), loop.at(pivot)(added), ZERO))
    return a.add(*parts)


def _pivots(loop: Loop, formulas: list[Term]) -> list[Term]:
    """What the index is compared with."""
    found, index = {}, loop.index
    for term in subterms(formula for formula in formulas if formula.mask & index.mask):
        if term.op is Op.IS_ZERO and abs(slope := a.monomials(term.args[0]).get(index, 0)) == 1:
            pivot = a.sub(index, a.times(term.args[0], slope))
            if pivot.sort is Sort.INT and variables_in(pivot) <= set(loop.entry.indices):
                found[pivot] = None
    return list(found)[:MAX_PIVOTS]


def by_counters(theory: Theory, loop: Loop, added: Term) -> Iterator[Term]:
    """Multiples of quantities that grow whenever something is added."""
    now = next_head(loop)
    for counter, step in _counters(theory, loop):
        for sign in (1, -1) if step is None else (1,):
            unit = a.times(growth(theory, loop, counter), sign) if step is None else step
            if rate := least_rate(theory, added, unit, loop.completes, now):
                yield a.times(a.sub(counter, loop.at(ZERO)(counter)), rate * sign)
                break
    most = supremum(theory, added, loop.completes, now)
    if most is not None:
        yield a.mul(most, loop.index)


def _counters(theory: Theory, loop: Loop) -> Iterator[tuple[Term, Term | None]]:
    """Each with its growth in one iteration, unless that follows from the loop."""
    steps = set()
    for state in loop.states:
        if state.sort is not Sort.BOOL and state.is_scalar and state in theory.coupling.shared:
            if (step := a.sub(state.next, state.term)) not in steps and not _resets(
                state.term, step
            ):
                steps.add(step)
                yield state.term, None
    yield from ((fold, None) for fold in running_folds(theory.trace, loop))
    for norm in theory.trace.norms:
        if norm.size.variables[:-1] == loop.entry.indices[: len(norm.size.variables) - 1]:
            args = (*norm.size.variables[:-1], loop.index)
            yield norm.before(*args), a.power(norm.size(*args), norm.power)
    # A sum that another loop makes of public figures, such as a claim of `sum(epsilons)`.
    for other in theory.trace.loops:
        for state in other.states if other.entry.loop is None and other is not loop else ():
            if state.sort is not Sort.BOOL and state.is_scalar and is_public(state(other.last)):
                yield state(loop.index), other.at(loop.index)(a.sub(state.next, state.term))


def _resets(state: Term, step: Term) -> bool:
    return state in a.monomials(step)
