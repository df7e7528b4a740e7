"""Shifts for values of which only the best, or the best few, are named."""

from __future__ import annotations

from collections.abc import Iterator

from dpverify.prove.coupling import Invariant, alike, move, twin
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import Rewriter, cases, replace, solutions, substitute
from dpverify.prove.logic.terms import FALSE, TRUE, ZERO, Sort, Term, number
from dpverify.prove.model.ancestry import original, unsettled
from dpverify.prove.model.trace import Choice, Draw, Loop, Observation, State
from dpverify.prove.search.candidates import about
from dpverify.prove.search.shifts import Proposal, moving, noises_in
from dpverify.prove.search.supremum import largest, supremum_by_direction
from dpverify.prove.theory import Theory

Bid = tuple[Term, Term]  # when it wins, and its key


def winner_proposals(theory: Theory) -> Iterator[Iterator[Proposal]]:
    """For each contest, the ways to treat it. The theory is that of holding every value fixed."""
    for seen in theory.trace.observations:
        if isinstance(choice := seen.value.data, Choice) and choice.keys:
            yield _of_maximum(theory, seen, *choice.keys)
        elif seen.ranking:
            yield _of_ranking(theory, seen)
    for loop in theory.trace.loops:
        yield _of_loop(theory, loop)


def _raising(theory: Theory, bids: list[Bid], paid: str) -> tuple[Proposal, Term] | None:
    """Each winning key rises by the most that any key can; the others keep their noise."""
    entries: list[tuple[Term, Term, Term, Term]] = []
    for wins, keys in bids:
        for guard, key in cases(keys):
            if found := next(noises_in(key), None):
                known = [x for x in a.conjuncts(guard) if not _looks_ahead(x, found[0].data)]
                entries.append((a.and_(wins, *known), key, *found))
    rises = []
    for _, key, noise, factor in entries:
        draw = noise.data
        free = a.mul(factor, draw.at(noise)(move(draw.centre)))
        free = _as_observed(a.add(free, move(a.sub(key, a.mul(factor, noise)))))
        rises.append(supremum_by_direction(theory, free, draw.at(noise)(draw.place.reach)))
    if (rise := largest(theory, rises)) is None:
        return None
    shifts: dict[Draw, Term] = {}
    words = {}
    for wins, key, noise, factor in entries:
        draw = noise.data
        here = a.and_(wins, *map(a.eq, draw.variables, noise.args))
        lifted = _as_observed(moving(key, noise, factor, rise))
        shifts[draw] = a.ite(here, lifted, shifts.get(draw, move(draw.centre)))
        words[draw] = paid, rise if factor.sign else a.neg(rise)
    return Proposal(shifts, (), words), rise


def _as_observed(term: Term) -> Term:
    """Both runs observe the same, so the first run's observation stands for the second's."""

    def first(x: Term) -> Term:
        return original(x.data)(*x.args) if isinstance(original(x.data), Observation) else x

    return Rewriter(-1, first)(term)


def _looks_ahead(term: Term, draw: Draw) -> bool:
    return not all(isinstance(x.data, Observation) for x in unsettled(term, draw.place))


def _of_maximum(theory: Theory, seen: Observation, j: Term, key: Term) -> Iterator[Proposal]:
    bids, stored = [(TRUE, substitute(key, j, seen.term))], []
    for item in key.applications:
        # A list that a loop has filled: the winner is what was put in the winning position.
        if isinstance(state := item.data, State) and not state.is_scalar and item.args[-1] is j:
            position = state.variables[-1]
            for place in solutions([state.next], position):
                put = substitute(state.next, position, place)
                bids.append((a.eq(seen.term, place), replace(key, {item: put})))
            stored.append((state, replace(key, {item: state.term}), a.eq(position, seen.term)))
    if found := _raising(theory, bids, "winner"):
        proposal, rise = found
        hints = [
            about(state, formula)
            for state, own, wins in stored
            for has_won in (wins, a.and_(wins, a.lt(seen.term, state.loop.index)))
            for formula in (a.le(move(own), rise), a.implies(has_won, a.eq(move(own), rise)))
        ]
        yield proposal | Proposal({}, tuple(hints))


def _of_ranking(theory: Theory, seen: Observation) -> Iterator[Proposal]:
    assert seen.ranking is not None
    order, count = seen.ranking
    assert order.keys is not None
    j, key = order.keys
    for noise in key.applications:
        if isinstance(noise.data, Draw) and noise.args and noise.args[-1] is j:
            position = noise.data.variables[-1]
            chosen = seen(*seen.variables[:-1], position)
            if found := _raising(theory, [(chosen, substitute(key, j, position))], "chosen"):
                rank, steps = order.partner, order.loop
                done = a.minimum(steps.index, count)
                ahead = a.or_(a.lt(rank.term, done), a.lt(twin(rank.term), done))
                listed = a.within(rank.variables[-1], steps.count)
                same = a.implies(a.and_(listed, ahead), alike(rank.term))
                # This much is known anyway, but it names the two that the next rank is between.
                named = a.and_(*(a.le(x, steps.count) for x in (order.term, twin(order.term))))
                yield found[0] | Proposal({}, (Invariant(steps, a.and_(same, named), (rank,)),))
            return


def _of_loop(theory: Theory, loop: Loop) -> Iterator[Proposal]:
    """A loop that compares each key with the best so far. The last one to take the lead wins."""
    seen_here = [seen for seen in theory.trace.observations if seen.place.loop is loop]
    own = sum(state.bit for state in loop.states)
    marks: dict[Term, Observation] = {}
    for seen in theory.trace.observations:
        if (state := seen.history) and state.loop is loop:
            marks.setdefault(replace(state.next, {state.term: ZERO}), seen)
    for test in seen_here:
        parts = {} if test.excess is None else a.monomials(test.excess)
        leader = a.combine((part, -factor) for part, factor in parts.items() if part.mask & own)
        key = a.combine((part, factor) for part, factor in parts.items() if not part.mask & own)
        if leader is ZERO or not next(noises_in(key), None):
            continue
        for mark in marks.values():
            for sign in (1, -1):
                if found := _leading(theory, loop, mark, a.times(key, sign), a.times(leader, sign)):
                    yield found


def _leading(
    theory: Theory, loop: Loop, mark: Observation, key: Term, leader: Term
) -> Proposal | None:
    assert mark.history is not None
    states = [state for state in loop.states if state.term in leader.applications]
    at_start = replace(leader, {state.term: state.first for state in states})
    never = a.eq(mark.term, number(-1))
    bids = [(a.not_(never), loop.at(mark.term)(key)), (never, at_start)]
    if not states or not (found := _raising(theory, bids, "winner")):
        return None
    proposal, rise = found
    has_won = a.eq(mark.history.term, mark.term)
    exists = a.and_(*(state.matters for state in states))
    formulas = [
        a.implies(exists, a.le(move(leader), rise)),
        a.implies(a.and_(exists, has_won, a.not_(never)), a.eq(move(leader), rise)),
        a.implies(a.and_(exists, has_won), a.eq(move(leader), rise)),
        a.implies(a.lt(ZERO, loop.index), a.le(ZERO, mark.history.term)),
        a.lt(mark.history.term, loop.index),
    ]
    for state in loop.states:
        if state.sort is not Sort.REAL and state.matters is not FALSE:
            formulas.append(a.implies(a.and_(has_won, state.matters), alike(state.term)))
    subjects = tuple(state for state in loop.states if state.is_scalar)
    return proposal | Proposal({}, tuple(Invariant(loop, x, subjects) for x in formulas))
