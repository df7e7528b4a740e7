"""Tries couplings, from plain composition on, and keeps the cheapest."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from operator import or_

from dpverify.api.distributions import Distribution
from dpverify.prove.certificate.accounts import Charge, charges
from dpverify.prove.certificate.checker import (
    Certificate,
    Duty,
    Rejected,
    discharge,
    observed,
    same_outcome,
    total_cost,
    well_formed,
)
from dpverify.prove.certificate.claims import Claim, Cost, at_most
from dpverify.prove.coupling import Coupling, View
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.terms import FALSE, ZERO
from dpverify.prove.model.ancestry import has_length
from dpverify.prove.search.bars import bar_proposals
from dpverify.prove.search.costs import GROUPINGS, Bounded, Costs
from dpverify.prove.search.odds import Unbounded, with_odds
from dpverify.prove.search.sharing import settled
from dpverify.prove.search.shifts import Proposal, holding
from dpverify.prove.search.thresholds import threshold_proposals
from dpverify.prove.search.views import views_of
from dpverify.prove.search.winners import winner_proposals
from dpverify.prove.theory import Theory


@dataclass(frozen=True)
class Attempt:
    proposal: Proposal
    theory: Theory
    failure: Duty | None = None  # if the two runs can end differently
    unbounded: tuple[Charge, ...] = ()
    accounts: tuple[Bounded, ...] = ()
    lines: tuple[Bounded, ...] = ()  # each line alone, where that has a bound
    is_enough: bool = False

    @property
    def is_complete(self) -> bool:
        return self.failure is None and not self.unbounded

    @property
    def certificate(self) -> Certificate:
        added = (x for each in self.accounts for x in each.invariants)
        bounds = {each.account: each.bound for each in self.accounts}
        return Certificate(self.theory.coupling, (*self.theory.invariants, *added), bounds)

    @property
    def cost(self) -> Cost:
        return total_cost(self.theory.trace, self.certificate)

    def _rank(self) -> tuple[bool, int, int]:
        growing = sum(len(x.account.sizes) for x in self.accounts if has_length(x.cost))
        return self.failure is not None, len(self.unbounded) + growing, len(self.unbounded)

    def beats(self, other: Attempt) -> bool:
        if self.is_enough or self._rank() != other._rank():
            return self.is_enough or self._rank() < other._rank()
        mine, theirs = (a.add(*(x.cost for x in each.accounts)) for each in (self, other))
        return mine is not theirs and self.theory.proves(at_most(mine, theirs))

    def is_settled(self, proposal: Proposal) -> bool:
        """Whether what these draws cost does not grow with the input."""
        growing = [c for x in self.accounts if has_length(x.cost) for c in x.account.sizes]
        sources = {charge.source for charge in (*self.unbounded, *growing)}
        return self.failure is None and not sources & proposal.shifts.keys()


class Search:
    def __init__(self, base: Theory, claim: Claim, to_the_least: bool = False) -> None:
        self._base = base
        self._claim = claim
        self._to_the_least = to_the_least  # go on even where the claim is met

    def best(self) -> Attempt:
        plain = holding(self._base.trace)
        best = self.attempt(plain, ())
        if best.failure and (views := views_of(best.theory)):
            best = self.attempt(plain, views)
        held = best.theory
        if best.is_enough:
            return best
        if any(draw.distribution is Distribution.SELECT for draw in held.trace.draws):
            # Where the weights have a known sum, their exact odds are better than their spread.
            views = views_of(held, of_selections=True)
            if views and (tried := self.attempt(plain, views)).is_enough:
                return tried
        if best.failure and self._claim.delta is not ZERO:
            for proposal in threshold_proposals(held, plain, self._claim.delta):
                tried = self.attempt(proposal, held.coupling.views)
                if tried.is_enough or (self._to_the_least and tried.is_complete):
                    return tried
        choices = [
            causal
            for options in chain(bar_proposals(held), winner_proposals(held))
            if (causal := [proposal for proposal in options if proposal.is_causal])
        ]
        if len(choices) > 1:
            at_once = reduce(or_, (options[0] for options in reversed(choices)), plain)
            if (tried := self.attempt(at_once, held.coupling.views)).is_enough:
                return tried
        for options in choices:
            start = best.proposal
            for proposal in options:
                tried = self.attempt(start | proposal, held.coupling.views)
                best = tried if tried.beats(best) else best
                if best.is_enough:
                    return best
                if tried.is_settled(proposal):
                    break
        return best

    def attempt(self, proposal: Proposal, views: tuple[View, ...]) -> Attempt:
        coupling = Coupling(proposal.shifts, frozenset(), views, proposal.tails)
        theory = self._base
        try:
            discharge(theory, well_formed(coupling))
            theory = settled(theory, coupling, proposal.hints)
            discharge(theory, same_outcome(theory.trace, coupling))
            theory = self._with_odds(theory)
        except Rejected as rejected:
            return Attempt(proposal, theory, rejected.duty)
        return self.priced(Attempt(proposal, theory))

    def _with_odds(self, theory: Theory) -> Theory:
        views = []
        for view in theory.coupling.views:
            try:
                views.append(with_odds(theory, view, self._claim.is_rho))
            except Unbounded:
                failure = "this draw may give a result for one input that it cannot for the other"
                raise Rejected(Duty(FALSE, view.place.position, failure)) from None
        coupling = replace(theory.coupling, views=tuple(views))
        return Theory(theory.trace, theory.solver, coupling, theory.invariants) if views else theory

    def priced(self, attempt: Attempt) -> Attempt:
        theory, limit, best = attempt.theory, self._claim.limit, None
        costs = Costs(theory, a.sqrt(a.times(limit, 2)) if self._claim.is_rho else limit)
        due = [charge for charge in charges(theory.coupling) if not costs.is_free(charge)]
        for powers in self._powers(theory.coupling, due):
            tried_groups: list[list[tuple[Charge, ...]]] = []
            lines: tuple[Bounded, ...] = ()
            for key in GROUPINGS:
                groups: dict[object, list[Charge]] = {}
                for charge, power in powers.items():
                    groups.setdefault((key(charge), power), []).append(charge)
                if (parts := [tuple(group) for group in groups.values()]) in tried_groups:
                    continue
                tried_groups.append(parts)
                found = {part: costs.bounded(part, powers[part[0]]) for part in parts}
                accounts = tuple(x for x in found.values() if x)
                is_by_line = all(len({c.place.position for c in part}) == 1 for part in parts)
                lines = accounts if is_by_line else lines
                unbounded = tuple(c for part, x in found.items() if x is None for c in part)
                tried = replace(attempt, unbounded=unbounded, accounts=accounts, lines=lines)
                if not unbounded and not self._to_the_least and self._meets(tried):
                    return replace(tried, is_enough=True)
                best = tried if best is None or tried.beats(best) else best
                if unbounded or any(has_length(x.cost) for x in accounts):
                    break  # a joint account is no better than its worst line
        return best or replace(attempt, unbounded=tuple(due))

    def _meets(self, attempt: Attempt) -> bool:
        if any(has_length(x.cost) for x in attempt.accounts) and self._claim.delta is not ZERO:
            return False  # the conversion would be slow to fail, and a better coupling may follow
        try:
            return self._claim.is_met(self._base, attempt.cost)
        except Rejected:
            return False

    def _powers(self, coupling: Coupling, due: list[Charge]) -> Iterator[dict[Charge, int]]:
        """Whether to count each charge in epsilon (1) or in rho (2)."""
        is_rho, has_delta = self._claim.is_rho, self._claim.delta is not ZERO
        gaussians = [charge for charge in due if charge.is_gaussian]
        may_square = not observed(coupling) and not any(charge.is_one_sided for charge in due)
        if is_rho and may_square:
            yield dict.fromkeys(due, 2)
        if not (is_rho and gaussians):
            yield {charge: 2 if charge.is_gaussian else 1 for charge in due}
        if has_delta and may_square and not coupling.views and gaussians != due:
            yield dict.fromkeys(due, 2)
