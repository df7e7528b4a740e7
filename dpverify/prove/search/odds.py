"""How much likelier a result of a view can be in one run than in the other."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace as changed
from itertools import product

from dpverify.prove.certificate.chances import chance
from dpverify.prove.certificate.claims import at_most
from dpverify.prove.certificate.splitting import possible_cases
from dpverify.prove.coupling import View, alike, twin
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.fractions import over_one_denominator, quotient
from dpverify.prove.logic.rewriting import replace
from dpverify.prove.logic.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Sort,
    Term,
    mask_of,
    subterms,
    variable,
)
from dpverify.prove.model.ancestry import is_public
from dpverify.prove.search.supremum import supremum
from dpverify.prove.theory import Theory

MAX_FLAGS = 3
MAX_UNKNOWNS = 4


class Unbounded(Exception):
    """One run can give a result that the other cannot, as far as we can tell."""


def with_odds(theory: Theory, view: View, both_ways: bool) -> View:
    """The view with a ratio for each case of the inputs."""
    few = len(view.terms) <= MAX_FLAGS
    options = [
        (TRUE, FALSE) if x.sort is Sort.BOOL and few else (variable("result", x.sort),)
        for x in view.terms
    ]
    results = mask_of(x for option in options for x in option)
    firsts = [chance(view, result) for result in product(*options)]
    chances = [theory.resolve(x) for first in firsts for x in (first, twin(first))]
    odds = _Odds(theory, view)
    by_ratio: dict[tuple[Term, Term], list[Term]] = {}
    for case, values in possible_cases(theory, view, TRUE, chances, results):
        ratios = [ONE]
        if view.place.loop and case is TRUE:
            case = _inputs_differ(theory, view)
        for pair in zip(values[::2], values[1::2], strict=True):
            for guard, (p, q) in possible_cases(theory, view, case, list(pair)):
                ratios += odds.ratios(guard, p, q)
                ratios += odds.ratios(guard, q, p) if both_ways else ()
        for guard, ratio in odds.highest(case, list(dict.fromkeys(ratios))):
            # In a loop, each case may have its own reason to be rare.
            by_ratio.setdefault((ratio, guard if view.place.loop else TRUE), []).append(guard)
    ratios_by_case = ((a.or_(*cases), x) for (x, _), cases in by_ratio.items() if x is not ONE)
    return changed(view, ratios=tuple(ratios_by_case))


def _inputs_differ(theory: Theory, view: View) -> Term:
    """Where the runs give the draws the same to work on, there is nothing to pay."""
    own = sum(member.bit for member in view.members)
    parts = subterms([*view.terms, *(x for member in view.members for x in member.causes())])
    inputs = [x for part in parts if part.mask & own for x in part.args if not x.mask & own]
    inputs += [x for member in view.members for x in member.causes() if not x.mask & own]
    inputs += [x for x in view.terms if not x.mask & own]
    return theory.resolve(a.not_(a.and_(*map(alike, inputs))))


class _Odds:
    def __init__(self, theory: Theory, view: View) -> None:
        self._theory, self._view = theory, view

    def ratios(self, case: Term, p: Term, q: Term) -> list[Term]:
        """Public terms of which the largest is at least `p / q`, if that is highest at a corner."""
        if p is q or p is ZERO:
            return []
        unknown = list(dict.fromkeys(x for term in (p, q) for x in _private_parts(term)))
        if len(unknown) > MAX_UNKNOWNS:
            raise Unbounded
        ends = [self._ends(case, x) for x in unknown]
        corners = (dict(zip(unknown, corner, strict=True)) for corner in product(*ends))
        pairs = [(replace(p, corner), replace(q, corner)) for corner in corners]
        for each in (x for pair in pairs for x in pair):
            self._theory.learn_sign(over_one_denominator(each)[0])
        return [_ratio(*pair) for pair in pairs if self._counts(case, *pair)]

    def _counts(self, case: Term, p: Term, q: Term) -> bool:
        if over_one_denominator(q)[0] is not ZERO:
            return True
        where = a.and_(self._view.applies, case)
        if not self._theory.proves(a.implies(where, at_most(p, ZERO)), self._view.place.time):
            raise Unbounded
        return False

    def _ends(self, case: Term, x: Term) -> tuple[Term, Term]:
        where = a.and_(self._view.applies, case)
        high, low = (supremum(self._theory, end, where) for end in (x, a.neg(x)))
        if high is None or low is None:
            raise Unbounded
        return a.neg(low), high

    def highest(self, case: Term, ratios: list[Term]) -> Iterator[tuple[Term, Term]]:
        best, *others = ratios
        for n, other in enumerate(others):
            is_lower = at_most(other, best)
            if self._theory.proves(is_lower):
                continue
            if not self._theory.proves(at_most(best, other)):
                yield from self.highest(a.and_(case, is_lower), [best, *others[n + 1 :]])
                case = a.and_(case, a.not_(is_lower))
            best = other
        yield case, best


def _private_parts(term: Term) -> Iterator[Term]:
    for monomial in a.monomials(term):
        yield from (atom for atom in a.factors(monomial) if not is_public(atom))


def _ratio(p: Term, q: Term) -> Term:
    (top, under_top), (bottom, under_bottom) = over_one_denominator(p), over_one_denominator(q)
    whole = quotient(a.mul(top, under_bottom), a.mul(bottom, under_top))
    if len(a.monomials(whole)) == 1:
        return whole
    return a.mul(quotient(top, bottom), quotient(under_bottom, under_top))
