"""Bounds on the sum, over a loop's iterations so far, of what each one adds."""

from __future__ import annotations

from collections.abc import Iterator

from dpverify.prove.coupling import twin
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import replace, solutions
from dpverify.prove.logic.terms import ZERO, Sort, Term
from dpverify.prove.model.ancestry import is_public, variables_in
from dpverify.prove.model.trace import Choice, Loop, Time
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
    """What the index is compared with, and where other loops stop."""
    varying = [formula for formula in formulas if formula.mask & loop.index.mask]
    found = list(solutions(varying, loop.index))
    found += [x for formula in varying for x in formula.applications if isinstance(x.data, Choice)]
    outer = set(loop.entry.indices)
    usable = (x for x in dict.fromkeys(found) if x.sort is Sort.INT and variables_in(x) <= outer)
    return list(usable)[:MAX_PIVOTS]


def at_start(loop: Loop, term: Term) -> Term:
    firsts = {state.term: state.first for state in loop.states}
    firsts |= {twin(x): twin(first) for x, first in firsts.items()}
    return loop.at(ZERO)(replace(term, firsts))


def by_counters(theory: Theory, loop: Loop, added: Term) -> Iterator[Term]:
    """Multiples of quantities that grow whenever something is added."""
    now = next_head(loop)
    for counter, step in _counters(theory, loop):
        for sign in (1, -1) if step is None else (1,):
            unit = a.times(growth(theory, loop, counter), sign) if step is None else step
            if rate := least_rate(theory, added, unit, loop.completes, now):
                yield a.times(a.sub(counter, at_start(loop, counter)), rate * sign)
                break


def by_index(theory: Theory, loop: Loop, added: Term) -> Iterator[Term]:
    if (most := supremum(theory, added, loop.completes, next_head(loop))) is not None:
        yield a.mul(most, loop.index)


def _counters(theory: Theory, loop: Loop) -> Iterator[tuple[Term, Term | None]]:
    """Each with its growth in one iteration, unless that follows from the loop."""
    by_step = {}
    for state in loop.states:
        if state.is_scalar and state in theory.coupling.shared:
            now, later = (
                a.indicator(x) if x.sort is Sort.BOOL else x for x in (state.term, state.next)
            )
            by_step[a.sub(later, now)] = now
    yield from ((counter, None) for counter in by_step.values())
    yield from ((fold, None) for fold in running_folds(theory.trace, loop))
    for norm in theory.trace.norms:
        outer = norm.size.variables[:-1]
        if outer == loop.entry.indices[: len(outer)]:
            # Written with the size in it, so that a query calls on what is known of that.
            step = a.power(norm.size(*outer, loop.index), norm.power)
            total = a.sub(norm.before(*outer, a.plus(loop.index, 1)), step)
            yield from dict.fromkeys([(total, step), (twin(total), twin(step))])
    # A sum that another loop makes of public figures, such as a claim of `sum(epsilons)`.
    for other in theory.trace.loops:
        for state in other.states if other.entry.loop is None and other is not loop else ():
            if state.sort is not Sort.BOOL and state.is_scalar and is_public(state(other.last)):
                yield state(loop.index), other.at(loop.index)(a.sub(state.next, state.term))
