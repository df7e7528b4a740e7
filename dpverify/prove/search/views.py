"""Groups the finite draws that hide private data with the terms through which they are seen."""

from __future__ import annotations

from collections.abc import Iterator

from dpverify.api.distributions import ADDITIVE, Distribution
from dpverify.prove.certificate.chances import NoFormula, chance
from dpverify.prove.coupling import View, twin
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import replace
from dpverify.prove.logic.terms import ONE, ZERO, Op, Term, number, subterms, variable
from dpverify.prove.model.ancestry import unsettled
from dpverify.prove.model.trace import Draw, Given, Loop, State
from dpverify.prove.search.sharing import roots
from dpverify.prove.theory import Theory


def views_of(theory: Theory) -> tuple[View, ...]:
    """The theory says which values differ when every finite draw is the same in both runs."""
    trace, found = theory.trace, []
    finite = [x for x in trace.draws if x.distribution not in (*ADDITIVE, Distribution.SELECT)]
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
    found = [x for each in trace.loops for state in each.states for x in state.inputs()]
    found += [each.continues for each in trace.loops]
    found += [x for draw in trace.draws if draw not in draws for x in draw.inputs()]
    skipped = {x for draw in draws for x in (draw.term, draw.place.reach)}
    after = [term for term in roots(trace) if term not in skipped]
    if loop is not None and loop.last.op is Op.APPLY and loop.last is not loop.count:
        after = [replace(term, {loop.last: loop.index}) for term in after]
    return found + after


def _groups(theory: Theory, draws: list[Draw], readers: list[Term]) -> Iterator[View]:
    own = {draw.term: draw for draw in draws}

    def among(*terms: Term) -> set[Draw]:
        return {own[x] for term in terms for x in term.applications if x in own}

    def with_causes(members: set[Draw]) -> set[Draw]:
        causes = among(*(x for draw in members for x in (*draw.inputs(), *draw.place.path)))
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
        if set(unsettled(term, first.place)) <= own.keys():
            seen[_without_totals(term, first)] = members
        else:
            for arg in term.args:
                visit(arg)

    for reader in readers:
        visit(reader)
    leaky = {
        term
        for term, members in seen.items()
        if differs(term, *(x for draw in members for x in (*draw.inputs(), *draw.place.path)))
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


def _without_totals(term: Term, draw: Draw) -> Term:
    """A running total tells no more than what is added to it."""
    if term.op is not Op.SUM:
        return term
    loop, parts = draw.place.loop, a.monomials(term).items()
    return a.combine(
        (x, f) for x, f in parts if not (isinstance(x.data, State) and x.data.loop is loop)
    )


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
    if term.op is Op.ITE and all(leaf.op is Op.NUMBER for leaf in term.args[1:]):
        term = term.args[0]
    return term.args[0] if term.op is Op.NOT else term
