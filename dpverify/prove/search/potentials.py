"""Bounds on the sum, over a loop's iterations so far, of what each one adds."""

from __future__ import annotations

from collections.abc import Iterator

from dpverify.prove.coupling import move, twin
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import replace, solutions, substitute
from dpverify.prove.logic.terms import ZERO, Op, Sort, Term, mask_of, subterms
from dpverify.prove.model.ancestry import ancestors, is_public, variables_in
from dpverify.prove.model.trace import Choice, Given, Loop, Norm, State, Time
from dpverify.prove.search.folds import running_folds
from dpverify.prove.search.supremum import least_rate, supremum
from dpverify.prove.theory import Theory

MAX_PIVOTS = 24
MAX_POSITIONS = 4


def next_head(loop: Loop) -> Time:
    return tuple(map(loop.at(a.plus(loop.index, 1)), loop.head))


def growth(theory: Theory, loop: Loop, term: Term) -> Term:
    return a.sub(theory.following(loop, term), theory.resolve(term))


def at_pivots(theory: Theory, loop: Loop, added: Term, either_way: bool = False) -> Term | None:
    """If only a few iterations add anything, such as that of the record that differs: their sum."""
    added, index = theory.resolve(added), loop.index
    adds = a.not_(a.eq(added, ZERO)) if either_way else a.lt(ZERO, added)
    if (pivots := pivots_of(theory, loop, adds)) is None:
        return None
    parts = []
    for n, pivot in enumerate(pivots):
        is_new = a.and_(*(a.not_(a.eq(pivot, other)) for other in pivots[:n]))
        parts.append(a.ite(a.and_(a.within(pivot, index), is_new), loop.at(pivot)(added), ZERO))
    return a.add(*parts)


def pivots_of(theory: Theory, loop: Loop, condition: Term) -> list[Term] | None:
    """A few iterations, outside which the condition never holds."""
    condition = theory.resolve(condition)
    found = _pivots(loop, [condition, *theory.facts([condition], next_head(loop))])
    return _covering(theory, loop, condition, {x: a.eq(loop.index, x) for x in found})


def at_edges(theory: Theory, loop: Loop, added: Term) -> Term | None:
    """If only those iterations add anything in which a test turns for good, as at a bin's edge."""
    added, now, later = theory.resolve(added), next_head(loop), loop.at(a.plus(loop.index, 1))
    pivots, turns = mask_of(theory.trace.pivots), {}
    parts = subterms([added, *theory.facts([added], now)]) if pivots else ()
    tests = [x for x in parts if x.op is Op.AT_MOST_ZERO and x.mask & pivots and _is_input(x, loop)]
    for step in (a.sub(later(test.args[0]), test.args[0]) for test in tests[:MAX_PIVOTS]):
        theory.learn_sign(step)
        theory.learn_sign(a.neg(step))
    for test in (x for y in tests[:MAX_PIVOTS] for x in (y, a.not_(y))):
        turns_back = a.and_(loop.completes, test, a.not_(later(test)))
        if theory.ask(turns_back, now, quick=True).impossible:
            turns[test] = a.and_(a.not_(test), later(test))
    edges = _covering(theory, loop, a.lt(ZERO, added), turns) if turns else None
    most = None if edges is None else supremum(theory, added, loop.completes, now)
    if edges is None or most is None:
        return None
    return a.mul(a.maximum(most, ZERO), a.add(*map(a.indicator, edges)))


def _is_input(test: Term, loop: Loop) -> bool:
    """Whether it sets the index against the inputs, and against nothing that a run works out."""
    variables = variables_in(test)
    is_given = all(isinstance(x.data, Given) or x in variables for x in test.applications)
    return is_given and loop.index in variables and variables <= {loop.index, *loop.entry.indices}


def _covering(theory: Theory, loop: Loop, adds: Term, cases: dict[Term, Term]) -> list[Term] | None:
    """The keys of as few cases as we can find, of which one holds wherever `adds` does."""

    def covers(keys: list[Term]) -> bool:
        elsewhere = a.and_(loop.completes, adds, *(a.not_(cases[key]) for key in keys))
        return theory.ask(elsewhere, next_head(loop), quick=True).impossible

    if not covers(kept := list(cases)):
        return None
    for key in kept[::-1]:
        others = [other for other in kept if other is not key]
        if covers(others):
            kept = others
    return kept


def touched(theory: Theory, state: State) -> dict[Term, list[Term]]:
    """For a position in a list or an outer index: its values for the record that differs."""
    loop, found = state.loop, {}
    for variable in state.variables if theory.trace.pivots else ():
        keys = [x for x in solutions([state.next], variable) if x.mask & loop.index.mask]
        keys = [
            x for x in keys if variable is not loop.index and variables_in(x) <= {*state.variables}
        ]
        places = [loop.at(pivot)(key) for key in keys for pivot in theory.trace.pivots]
        if places:
            found[variable] = list(dict.fromkeys([*places, *map(twin, places)]))
    return found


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
    for counter, step in _counters(theory, loop, added):
        for sign in (1, -1) if step is None else (1,):
            unit = a.times(growth(theory, loop, counter), sign) if step is None else step
            if rate := least_rate(theory, added, unit, loop.completes, now):
                yield a.times(a.sub(counter, at_start(loop, counter)), rate * sign)
                break


def by_index(theory: Theory, loop: Loop, added: Term) -> Iterator[Term]:
    if (most := supremum(theory, added, loop.completes, next_head(loop))) is not None:
        yield a.mul(most, loop.index)


def positions_read(theory: Theory, loop: Loop, term: Term, norm: Norm) -> list[Term]:
    """The entries of a list at a bounded distance that bear on the term, in one iteration."""
    parts = (x for fact in theory.facts([term], next_head(loop)) for x in fact.applications)
    positions = dict.fromkeys(x.args[-1] for x in parts if x.data is norm.size)
    indices = {loop.index, *loop.entry.indices}
    return [x for x in positions if loop.index in variables_in(x) <= indices][:MAX_POSITIONS]


def _norm_so_far(theory: Theory, loop: Loop, added: Term, norm: Norm) -> Iterator[Term]:
    """For a loop that starts part of the way along the list, runs backwards or takes strides."""
    positions = positions_read(theory, loop, added, norm)
    if positions and positions != [loop.index]:
        is_backwards = a.monomials(positions[0]).get(loop.index, 0) < 0
        totals = [norm.before(a.plus(x, int(is_backwards))) for x in positions]
        yield from dict.fromkeys([*totals, a.add(*totals)])


def _counters(theory: Theory, loop: Loop, added: Term) -> Iterator[tuple[Term, Term | None]]:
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
    # What one user has used of a quota.
    for state in loop.states:
        if state.sort is Sort.INT and not state.is_scalar and state not in theory.coupling.shared:
            for place in touched(theory, state).get(state.variables[-1], ())[:1]:
                used = a.ite(state.matters, move(state.term), ZERO)
                yield a.absolute(substitute(used, state.variables[-1], place)), None
    causes = {None, *ancestors([theory.resolve(added), added])}
    for norm in theory.trace.norms:
        outer = norm.size.variables[:-1]
        counted = norm.size.rests_on if isinstance(norm.size, Choice) else None
        if counted in causes and outer == loop.entry.indices[: len(outer)]:
            # Written with the size in it, so that a query calls on what is known of that.
            step = a.power(norm.size(*outer, loop.index), norm.power)
            total = a.sub(norm.before(*outer, a.plus(loop.index, 1)), step)
            yield from dict.fromkeys([(total, step), (twin(total), twin(step))])
        if counted is None:
            yield from ((x, None) for x in _norm_so_far(theory, loop, added, norm))
    # A sum that another loop makes of public figures, such as a claim of `sum(epsilons)`.
    for other in theory.trace.loops:
        for state in other.states if other.entry.loop is None and other is not loop else ():
            if state.sort is not Sort.BOOL and state.is_scalar and is_public(state(other.last)):
                yield state(loop.index), other.at(loop.index)(a.sub(state.next, state.term))
