"""Guesses at loop invariants of one run, read off the program. Most are false."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from dpverify.prove.coupling import Invariant
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import cases, solutions, substitution
from dpverify.prove.logic.terms import ZERO, Op, Sign, Sort, Term, mask_of, subterms
from dpverify.prove.model.ancestry import ancestors, variables_in
from dpverify.prove.model.trace import Choice, Given, Loop, State, Trace
from dpverify.prove.search.folds import fold_invariants, running_folds


def about(state: State, formula: Term) -> Invariant:
    return Invariant(state.loop, a.implies(state.matters, formula), (state,))


def _numbers(loop: Loop) -> list[State]:
    return [state for state in loop.states if state.sort is not Sort.BOOL]


def of_one_run(trace: Trace, loop: Loop) -> Iterator[Invariant]:
    """Bounds on each number: by where it starts, by the index, and by the loop's own tests."""
    yield from fold_invariants(trace, loop)
    paths = [x for draw in trace.draws if draw.place.loop is loop for x in draw.place.path]
    tests = [x for x in subterms([loop.continues, *paths]) if x.op in (Op.AT_MOST_ZERO, Op.IS_ZERO)]
    yield from (x for state in loop.states if not state.is_scalar for x in _of_list(state))
    for state in _numbers(loop):
        x, first = state.term, state.first
        yield from (about(state, bound) for bound in (a.le(first, x), a.le(x, first)))
        if state.sort is Sort.INT:
            yield about(state, a.le(x, a.add(first, loop.index)))
        yield about(state, a.le(ZERO, x) if state.sort is Sort.INT else a.lt(ZERO, x))
        if state.is_scalar:
            if state.sort is Sort.REAL and a.sub(state.next, x).sign is Sign.POSITIVE:
                yield about(state, a.implies(a.lt(ZERO, loop.index), a.lt(first, x)))
            steps = [step for step in _steps(state) if _is_fixed(step, loop)]
            yield from (about(state, bound) for bound in _by_tests(loop, x, first, steps, tests))
        else:
            own = [y for y in subterms([state.next]) if y.op is Op.AT_MOST_ZERO]
            read = _renamed(own, state, x)
            yield from (about(state, bound) for bound in _by_tests(loop, x, first, [], read))
    for fold in running_folds(trace, loop):
        state, first = fold.data, loop.at(ZERO)(fold)
        for bound in _by_tests(loop, fold, first, [], _renamed(tests, state, fold)):
            yield Invariant(loop, bound, (state,))


def _renamed(tests: list[Term], state: State, name: Term) -> list[Term]:
    """The tests, as if each were of this one value of the state."""
    sums = ((test.op, a.monomials(test.args[0]).items()) for test in tests)
    return [
        a.compare(op, a.combine((name if x.data is state else x, f) for x, f in parts))
        for op, parts in sums
    ]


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


def _of_list(state: State) -> Iterator[Invariant]:
    """What an iteration has stored stays there, and what none has got to is as it was."""
    loop = state.loop
    position = state.variables[len(loop.entry.indices) + 1]
    for place in solutions([state.next], position):
        if _is_fixed(offset := a.sub(place, loop.index), loop):
            step = a.sub(position, offset)
            stored = loop.at(a.plus(step, 1))(state.term)
            yield about(
                state, a.eq(state.term, a.ite(a.within(step, loop.index), stored, state.first))
            )
    if state.sort is Sort.INT and searches_of(state):  # keys that are the index are always new
        yield about(state, a.lt(state.term, loop.index))
        yield about(state, a.eq(state.term, position))
        lengths = (x for x in loop.states if x.is_scalar and x.sort is Sort.INT)
        yield from (about(x, a.eq(x.term, loop.index)) for x in lengths)
    if all(x.public for x in ancestors([state.term]) if isinstance(x, Given)):
        yield from _keys_stay(state, position)


def _keys_stay(keys: State, step: Term) -> Iterator[Invariant]:
    """The key that each step has looked up or added is still there, so a later search finds it."""
    loop = keys.loop
    length = [x for x in loop.states if x.term in keys.matters.applications]
    for found in searches_of(keys):
        there = substitution({step: loop.at(step)(found)})
        stored = substitution({loop.index: a.plus(step, 1), step: there(step)})
        stays = a.and_(there(keys.matters), a.eq(there(keys.term), stored(keys.term)))
        formula = a.implies(a.within(step, loop.index), stays)
        yield Invariant(loop, formula, (keys, *length), at_inputs=True)


def searches_of(state: State) -> list[Term]:
    """Positions found in a list that decide how it grows, as in the keys of a dict."""
    found = [x for x in state.next.applications if isinstance(x.data, Choice)]
    own = [x for x in found if x.data.place.loop is state.loop and not state.is_scalar]
    return [x for x in own if mask_of(x.data.inputs()) & state.bit]
