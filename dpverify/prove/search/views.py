"""Groups the finite draws that hide private data with the terms through which they are seen."""

from __future__ import annotations

from collections.abc import Iterator

from dpverify.api.distributions import ADDITIVE, Distribution
from dpverify.prove.certificate.chances import NoFormula, chance
from dpverify.prove.coupling import View, twin
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import (
    decide,
    on_leaves,
    replace,
    solutions,
    substitute,
    substitution,
)
from dpverify.prove.logic.terms import FALSE, ONE, ZERO, Op, Term, number, subterms, variable
from dpverify.prove.model.ancestry import unsettled, variables_in
from dpverify.prove.model.trace import Draw, Given, Loop, State
from dpverify.prove.model.values import leaves
from dpverify.prove.search.sharing import roots
from dpverify.prove.theory import Theory


def views_of(theory: Theory, of_selections: bool = False) -> tuple[View, ...]:
    """The theory says which values differ when every finite draw is the same in both runs."""
    trace, found = theory.trace, []
    left_out = ADDITIVE if of_selections else (*ADDITIVE, Distribution.SELECT)
    finite = [x for x in trace.draws if x.distribution not in left_out]
    for loop in dict.fromkeys(draw.place.loop for draw in finite):
        draws = [draw for draw in finite if draw.place.loop is loop]
        readers = _readers(theory, loop, draws)
        while True:
            groups = list(_groups(theory, draws, readers))
            unsummed = [view.members[0] for view in groups if not _has_formula(view)]
            if not unsummed:
                break
            draws = [draw for draw in draws if draw not in unsummed]  # these are shared instead
        found += groups
    return tuple(found)


def _has_formula(view: View) -> bool:
    try:
        chance(view, tuple(variable("result", term.sort) for term in view.terms))
    except (NoFormula, a.TooLarge):
        return False
    return True


def _readers(theory: Theory, loop: Loop | None, draws: list[Draw]) -> list[Term]:
    trace = theory.trace
    markers = {seen.history for seen in trace.observations}
    states = [state for each in trace.loops for state in each.states if state not in markers]
    found = [x for state in states for x in (state.first, *_written(state))]
    found += [each.continues for each in trace.loops]
    found += [x for draw in trace.draws if draw not in draws for x in draw.inputs()]
    skipped = {x for draw in draws for x in (draw.term, draw.place.reach)}
    after = [term for term in roots(trace) if term not in skipped]
    after += [term for _, term in leaves(trace.outcome) if term in skipped]
    if loop is not None and loop.last.op is Op.APPLY and loop.last is not loop.count:
        after = [replace(term, {loop.last: loop.index}) for term in after]
    if loop is not None and not loop.states:  # a call on a whole list, whose entries are read later
        return [_at_own_index(term, loop, draws) for term in found + after]
    return found + after


def _at_own_index(term: Term, loop: Loop, draws: list[Draw]) -> Term:
    read = [x.args[-1] for x in term.applications if x.data in draws]
    return substitution({x: loop.index for x in read if x in variables_in(x)})(term)


def _written(state: State) -> list[Term]:
    """Of an entry that is changed in place, only its new value shows, and not whether it was."""
    position = state.variables[-1]
    for place in () if state.is_scalar else solutions([state.next], position):
        is_old = substitute(state.matters, position, place) is not FALSE
        if is_old and decide(state.next, a.eq(position, place), False) is state.term:
            return [place, substitute(state.next, position, place)]
    return [state.next]


def _groups(theory: Theory, draws: list[Draw], readers: list[Term]) -> Iterator[View]:
    own = {draw.term: draw for draw in draws}

    def among(*terms: Term) -> set[Draw]:
        return {own[x] for term in terms for x in term.applications if x in own}

    def with_causes(members: set[Draw]) -> set[Draw]:
        causes = among(*(x for draw in members for x in draw.causes()))
        return members if causes <= members else with_causes(members | causes)

    def differs(*terms: Term) -> bool:
        same = {x.twin(*x.variables): x.term for x in draws}
        return any(replace(theory.resolve(twin(term)), same) is not term for term in terms)

    seen: dict[Term, set[Draw]] = {}
    visited: set[Term] = set()

    def visit(term: Term) -> None:
        if term in visited or not (members := with_causes(among(term))):
            return
        visited.add(term)
        first = min(members, key=lambda draw: draw.place.order)
        is_folded = any(_joins_state(x) for x in term.applications if among(*x.args))
        if not is_folded and set(unsettled(term, first.place)) <= own.keys():
            seen[_without_totals(term, first)] = members
        else:
            for arg in term.args:
                visit(arg)

    for reader in readers:
        visit(reader)
    leaky = {
        term
        for term, members in seen.items()
        if differs(term, *(x for draw in members for x in draw.causes()))
    }
    # Public randomness that comes first is simply the same in both runs.
    public = {draw for term in seen.keys() - leaky for draw in seen[term]}
    if draws and draws[0] in public:
        yield from _groups(theory, draws[1:], readers)
        return
    groups: list[tuple[set[Draw], list[Term]]] = []
    for term, members in seen.items():
        joined = [group for group in groups if group[0] & members]
        groups = [group for group in groups if group not in joined]
        terms = [x for group in joined for x in group[1]]
        groups.append((members.union(*(group[0] for group in joined)), [*terms, term]))
    for members, terms in groups:
        if leaky.intersection(terms):
            ordered = tuple(sorted(members, key=lambda draw: draw.place.order))
            yield View(ordered, tuple(dict.fromkeys(_plain(term, ordered) for term in terms)))


def _joins_state(application: Term) -> bool:
    """As `total | bit` and `counts[report]` do, which tell no more than what is put in."""
    return any(isinstance(x.data, State) for x in (application, *application.args))


def _without_totals(term: Term, draw: Draw) -> Term:
    """A running total tells no more than what is added to it."""
    if term.op is not Op.SUM:
        return term
    loop, parts = draw.place.loop, a.monomials(term).items()
    return a.combine(
        (x, f) for x, f in parts if not (isinstance(x.data, State) and x.data.loop is loop)
    )


def _branches(term: Term) -> list[Term]:
    return [x for y in term.args[1:] for x in _branches(y)] if term.op is Op.ITE else [term]


def _plain(term: Term, members: tuple[Draw, ...]) -> Term:
    """Reads a remainder as wrapping round at most once, and a 0 or 1 as a flag."""
    wide = [
        m.term for m in members if not m.weights and (m.size.op is not Op.NUMBER or m.size.data > 8)
    ]
    wraps = {}
    for part in subterms([term]):
        if any(x in wide for x in part.applications):
            if isinstance(part.data, Given) and part.data.name == "%":
                x, y = part.args
                wraps[part] = a.ite(a.lt(x, ZERO), a.add(x, y), a.ite(a.lt(x, y), x, a.sub(x, y)))
            elif part.op is Op.FLOOR:
                [x] = part.args
                wraps[part] = a.ite(a.lt(x, ZERO), number(-1), a.indicator(a.le(ONE, x)))
    term = replace(term, wraps)
    tables = {leaf.data if len(leaf.args) == 1 else None for leaf in _branches(term)}
    if len(tables) == 1 and isinstance(table := tables.pop(), Given) and table.public:
        term = on_leaves(lambda leaf: leaf.args[0], term)  # its place in a public list says as much
    if term.op is Op.ITE and all(leaf.op is Op.NUMBER for leaf in term.args[1:]):
        term = term.args[0]
    return term.args[0] if term.op is Op.NOT else term
