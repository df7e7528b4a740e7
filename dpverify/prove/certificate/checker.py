"""Decides whether a certificate bounds the privacy loss. docs/proofs.md gives the argument.

The coupling maps the noise of the first run to noise for the second. Each function here lists what
must be shown for one step of the argument; `checked_cost` puts all of it to the solver.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

from dpverify.api.distributions import ADDITIVE, INTEGER_NOISE, Distribution
from dpverify.position import Position
from dpverify.prove.certificate.accounts import Account, Charge, charges
from dpverify.prove.certificate.chances import chance
from dpverify.prove.certificate.claims import Cost, at_most
from dpverify.prove.certificate.splitting import possible_cases
from dpverify.prove.certificate.tails import chance_of, has_bound
from dpverify.prove.coupling import Coupling, Invariant, View, alike, log_ratio, twin
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import substitution
from dpverify.prove.logic.solver import Solver
from dpverify.prove.logic.terms import FALSE, ONE, TRUE, ZERO, Sort, Term, variable
from dpverify.prove.model.ancestry import is_random, time_of, unsettled, variables_in
from dpverify.prove.model.trace import (
    Choice,
    Computed,
    Draw,
    Loop,
    Observation,
    Place,
    State,
    Time,
    Trace,
    before,
)
from dpverify.prove.model.values import leaves
from dpverify.prove.theory import Theory


@dataclass(frozen=True)
class Certificate:
    coupling: Coupling
    invariants: tuple[Invariant, ...]
    bounds: Mapping[Account, Term]  # on the total of each


@dataclass(frozen=True)
class Duty:
    formula: Term
    position: Position | None  # None for the outcome
    failure: str  # what to tell the user if it cannot be shown
    now: Time | None = None  # if it is a step of the induction over time, which


class Rejected(Exception):
    def __init__(self, duty: Duty) -> None:
        super().__init__(duty.failure)
        self.duty = duty


def discharge(theory: Theory, duties: Iterable[Duty]) -> None:
    for duty in duties:
        if not theory.proves(duty.formula, duty.now):
            raise Rejected(duty)


def _rule(holds: bool, place: Place, failure: str = "the coupling is malformed") -> Duty:
    return Duty(a.truth(holds), place.position, failure)


def checked_cost(trace: Trace, solver: Solver, certificate: Certificate) -> Cost:
    """Raises Rejected unless the certificate holds."""
    coupling = certificate.coupling
    discharge(Theory(trace, solver), well_formed(coupling))
    theory = Theory(trace, solver, coupling, certificate.invariants)
    for loop in dict.fromkeys(invariant.loop for invariant in certificate.invariants):
        for anywhere in (False, True):
            own = [x for x in certificate.invariants if (x.loop, x.anywhere) == (loop, anywhere)]
            formulas = [invariant.formula for invariant in own]
            try:
                discharge(theory, _kept(theory, loop, a.and_(*formulas), anywhere))
            except Rejected:  # all at once is quicker, but may be too much for the solver
                discharge(theory, (d for x in formulas for d in _kept(theory, loop, x, anywhere)))
    for symbol in sorted(coupling.shared, key=lambda symbol: symbol.bit):
        discharge(theory, sharing(symbol))
    discharge(theory, same_outcome(trace, coupling))
    for view in coupling.views:
        discharge(theory, _odds(theory, view, False))
    discharge(theory, _paid(theory, certificate))
    return total_cost(trace, certificate)


def well_formed(coupling: Coupling) -> Iterator[Duty]:
    """Given the observations, each draw's image depends on earlier draws alone: a shear."""
    members = [member for view in coupling.views for member in view.members]
    named = [*coupling.shifts, *coupling.shared, *members]
    for symbol in named:
        yield _rule(named.count(symbol) == 1 and not isinstance(symbol, Observation), symbol.place)
        is_additive = isinstance(symbol, Draw) and symbol.distribution in ADDITIVE
        yield _rule(is_additive == (symbol in coupling.shifts), symbol.place)
        if isinstance(symbol, Choice):
            is_whole = not symbol.partner or symbol.partner in coupling.shared
            yield _rule(is_whole and not symbol.rests_on, symbol.place)
    for draw, shift in coupling.shifts.items():
        ahead = unsettled(shift, draw.place)
        yield _rule(all(isinstance(x.data, Observation) for x in ahead), draw.place)
        is_whole = shift.sort is Sort.INT or draw.distribution not in INTEGER_NOISE
        yield _rule(is_whole, draw.place, "integer noise cannot hide a move that is not whole")
    for tail in coupling.tails:
        yield Duty(has_bound(tail), tail.draw.place.position, "this noise has no known tail")
    for view in coupling.views:
        place, own = view.place, {member.term for member in view.members}
        read = [x for member in view.members for x in member.causes()]
        ahead = [x for term in (*view.terms, *read) for x in unsettled(term, place)]
        orders = [member.place.order for member in view.members]
        together = all(member.place.loop is place.loop for member in view.members)
        free = all(not unsettled(term, place) for case in view.ratios for term in case)
        yield _rule(own.issuperset(ahead) and together and free and orders == sorted(orders), place)


def induction(
    theory: Theory, loop: Loop, formula: Term, anywhere: bool
) -> list[tuple[Term, Term, Time]]:
    """For the first head of the loop and for the next: what is given, the goal, and the time."""
    first, later = loop.at(ZERO), loop.at(a.plus(loop.index, 1))
    entered = first(loop.in_range) if anywhere else loop.entry.reach
    completed = loop.in_range if anywhere else loop.completes
    return [
        (entered, first(theory.resolve(formula)), tuple(map(first, loop.head))),
        (completed, theory.following(loop, formula), tuple(map(later, loop.head))),
    ]


def _kept(theory: Theory, loop: Loop, formula: Term, anywhere: bool) -> Iterator[Duty]:
    for premise, goal, now in induction(theory, loop, formula, anywhere):
        yield Duty(a.implies(premise, goal), loop.entry.position, "an invariant fails", now)


def sharing(symbol: Computed) -> Iterator[Duty]:
    """The first run's value is one that the second run would work out or draw, where it does."""

    def duty(where: Term, goal: Term, failure: str) -> Duty:
        return Duty(a.implies(twin(where), goal), symbol.place.position, failure)

    reach, differs = symbol.place.reach, f"{symbol.name} can differ between neighbours"
    if isinstance(symbol, State):
        yield duty(a.and_(reach, symbol.first_matters), alike(symbol.first), differs)
        yield duty(a.and_(symbol.loop.completes, symbol.next_matters), alike(symbol.next), differs)
    elif isinstance(symbol, Draw):
        fixed = symbol.centre, symbol.scale, symbol.size, *symbol.weights
        tiers = a.implies(a.within(symbol.scores[0], symbol.size), alike(symbol.tier))
        yield duty(reach, a.and_(*map(alike, fixed), tiers), "these chances depend on private data")
    else:
        yield from (duty(reach, twin(clause.formula), differs) for clause in symbol.clauses)


def observed(coupling: Coupling) -> list[tuple[Draw, Term]]:
    """Each use of an observation in a shift."""
    uses = ((draw, x) for draw, shift in coupling.shifts.items() for x in shift.applications)
    return [(draw, x) for draw, x in uses if isinstance(x.data, Observation)]


def same_outcome(trace: Trace, coupling: Coupling) -> Iterator[Duty]:
    """The trace is the program; the map is one-to-one; and both runs end alike."""
    for hazard in trace.hazards:
        met = a.and_(hazard.place.reach, hazard.condition)
        # The second run is a first run too, unless some of those are left out.
        met = a.or_(met, twin(met)) if coupling.tails else met
        yield Duty(a.not_(met), hazard.place.position, hazard.reason)
    for draw in coupling.shifts:
        same = a.implies(twin(draw.place.reach), alike(draw.scale))
        yield Duty(same, draw.place.position, "the scale of this noise depends on private data")
    # Runs that observe different things have different images, since the images observe the same.
    for seen in dict.fromkeys(x.data for _, x in observed(coupling)):
        yield Duty(alike(seen.term), seen.place.position, f"this {seen.name} can differ")
    for guard, term in leaves(trace.outcome):
        failure = "this outcome can differ between neighbours, and no noise hides that"
        yield Duty(a.implies(guard, alike(term)), None, failure)


def _odds(theory: Theory, view: View, backwards: bool) -> Iterator[Duty]:
    """No result of the view is likelier in the first run than its ratio allows."""
    first = chance(view, tuple(variable("result", term.sort) for term in view.terms))
    first, second = (twin(first), first) if backwards else (first, twin(first))
    place, left = view.place, view.applies
    for case, ratio in (*view.ratios, (TRUE, ONE)):
        here, left = a.and_(left, case), a.and_(left, a.not_(case))
        failure = "the prover cannot bound the odds of this draw"
        yield Duty(a.implies(here, at_most(ONE, ratio)), place.position, failure, place.time)
        chances = [theory.resolve(first), theory.resolve(second)]
        for guard, (p, q) in possible_cases(theory, view, here, chances):
            goal = a.implies(guard, at_most(p, a.mul(ratio, q)))
            yield Duty(goal, place.position, failure, place.time)


def _paid(theory: Theory, certificate: Certificate) -> Iterator[Duty]:
    """Each charge is nothing, or is in an account whose total is within its bound."""
    unpaid = {(charge.source, charge.case): charge for charge in charges(certificate.coupling)}
    for account, bound in certificate.bounds.items():
        place = next(iter(account.sizes)).place
        fixed = not any(
            is_random(x) or variables_in(x) for x in (bound, account.unit, account.scale)
        )
        yield _rule(fixed and account.power in (1, 2), place)
        within = a.and_(
            a.le(account.total, bound), a.lt(ZERO, account.unit), a.lt(ZERO, account.scale)
        )
        yield Duty(within, place.position, "the cost of this noise is above its bound")
        for listed, sizes in account.sizes.items():
            charge = unpaid.pop((listed.source, listed.case), None)
            yield _rule(charge is not None and charge.scale is listed.scale, listed.place)
            assert charge is not None
            yield _rule(len(sizes) == account.power, charge.place)
            yield from covered(charge, sizes)
            yield from _countable(theory, charge, account.power)
    for charge in unpaid.values():
        yield from covered(charge, (ZERO,))


def covered(charge: Charge, sizes: tuple[Term, ...]) -> Iterator[Duty]:
    place, amount = charge.place, charge.amount
    fits = a.and_(place.reach, *(a.le(x, size) for size in sizes for x in (amount, a.neg(amount))))
    goal = a.implies(charge.is_due, a.or_(a.eq(amount, ZERO), fits))
    counted = a.implies(place.reach, a.and_(*(a.le(ZERO, size) for size in sizes)))
    ratios = [ratio for _, ratio in charge.source.ratios] if isinstance(charge.source, View) else []
    logs = a.and_(*(a.implies(at_most(ONE, x), a.le(ZERO, log_ratio(x))) for x in ratios))
    failure = "this draw moves further than was allowed for"
    yield Duty(a.implies(logs, a.and_(goal, counted)), place.position, failure)
    if charge.is_one_sided:
        failure = "this noise can only hide a move in one direction"
        yield Duty(a.implies(charge.is_due, a.le(ZERO, amount)), place.position, failure)


def _countable(theory: Theory, charge: Charge, power: int) -> Iterator[Duty]:
    """Whether the charge may be counted in epsilon (power 1), or in rho (power 2)."""
    place = charge.place
    if power == 1:
        yield _rule(not charge.is_gaussian, place, "Gaussian noise needs a delta or a rho")
        return
    yield _rule(not charge.is_one_sided, place, "one-sided noise cannot be counted in rho")
    if isinstance(charge.source, View):
        yield from _odds(theory, charge.source, True)
    # Its loss is a step of a martingale only if no shift up to here has looked past here.
    now = tuple(map(substitution({i: variable("i") for i in place.indices}), place.time))
    for draw, seen in observed(theory.coupling):
        looks_past = a.and_(a.not_(before(now, draw.time)), before(now, time_of(seen)))
        failure = "a coupling that looks ahead is only sound for pure epsilon"
        yield Duty(a.not_(looks_past), place.position, failure)


def total_cost(trace: Trace, certificate: Certificate) -> Cost:
    """The cost of one step between neighbours, and then of as many as the relation allows."""
    spent = {1: ZERO, 2: ZERO}
    for account, bound in certificate.bounds.items():
        spent[account.power] = a.add(spent[account.power], account.worth(bound))
    squared = [c for account in certificate.bounds if account.power == 2 for c in account.sizes]
    steps = a.maximum(trace.steps, ZERO)
    if spent[1] is not ZERO and spent[2] is not ZERO and steps is not ONE:
        failure = "no rule gives group privacy for a mix of pure and Gaussian costs"
        raise Rejected(Duty(FALSE, squared[0].place.position, failure))
    tails = certificate.coupling.tails
    if tails and (squared or steps is not ONE):
        failure = "a threshold is only counted beside pure costs, and for one record"
        raise Rejected(Duty(FALSE, tails[0].draw.place.position, failure))
    rho = a.times(a.mul(spent[2], a.power(steps, 2)), Fraction(1, 2))
    is_normal = all(charge.distribution is Distribution.GAUSSIAN for charge in squared)
    return Cost(a.mul(spent[1], steps), rho, is_normal, a.add(*map(chance_of, tails)))
